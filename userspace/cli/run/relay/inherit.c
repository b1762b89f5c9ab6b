#include "cli/run/relay/inherit.h"

#include "config/patterns/environment.h"

static bool has_rule(const struct credential *credential, const struct credential_rule *wanted)
{
	vec_foreach(rule, &credential->rules)
		if (rule->verdict == wanted->verdict && streq(rule->text, wanted->text))
			return true;
	return false;
}

/* Whether the relay of the outer one enforces all that the inner one says. It may be stricter. */
static bool is_enforced_by(const struct credential *inner, const struct credential *outer)
{
	_cleanup_free_ char *inner_hosts = credential_hosts_text(inner);
	_cleanup_free_ char *outer_hosts = credential_hosts_text(outer);

	vec_foreach(rule, &inner->rules)
		if (rule->verdict != VERDICT_ALLOW && !has_rule(outer, rule))
			return false;
	vec_foreach(rule, &outer->rules)
		if (rule->verdict == VERDICT_ALLOW && inner->has_allow && !has_rule(inner, rule))
			return false;
	return streq(inner_hosts, outer_hosts) && streq(inner->from, outer->from) &&
	       !outer->for_agent && outer->has_allow >= inner->has_allow;
}

static int check_declared(const struct credential *own, struct position at,
			  const struct credential *outer, struct diag *diag)
{
	if (!outer) {
		diag_set_at(
			diag, at,
			"the enclosing session has no credential %s, and a nested one cannot add it",
			own->name);
		if (own->for_agent)
			return diag_fix(diag, -EPERM,
					"pass the variable as it is, with --grant-env %s",
					own->name);
		return diag_fix(diag, -EPERM, "launch the outermost session with this policy too");
	}
	if (!own->for_agent && !is_enforced_by(own, outer)) {
		diag_set_at(
			diag, at,
			"the enclosing session defines the credential %s otherwise, and only its "
			"definition would be enforced",
			own->name);
		return diag_fix(diag, -EPERM, "define it alike, or leave it out to inherit it");
	}
	if (!getenv(own->name)) {
		diag_set_at(diag, at, "$%s is unset, so the stand-in of that credential is lost",
			    own->name);
		return diag_fix(diag, -ENOENT, "keep the variable as the enclosing session has it");
	}
	return 0;
}

/* A profile's deny is for what looks like a secret, and a stand-in is none. */
static bool is_kept_out(const struct policy *policy, const char *name)
{
	__u32 decision = environment_decide(policy, name, NULL);

	return DECISION_VERDICT(decision) != VERDICT_ALLOW &&
	       DECISION_RANK(decision) != RANK_SHIPPED_DENY;
}

int inherit_credentials(const struct plan *plan, const struct credentials *parent,
			struct credentials *ret, struct strv *stand_ins, struct diag *diag)
{
	for (size_t i = 0; i < plan->credentials.count; i++) {
		const struct credential *own = &plan->credentials.at[i];
		int r = check_declared(own, plan->credential_sources.at[i].at,
				       credentials_find(parent, own->name), diag);

		if (r < 0)
			return r;
	}
	vec_foreach(credential, parent) {
		const char *name = credential->name, *stand_in = getenv(name);

		if (!stand_in || (!credentials_find(&plan->credentials, name) &&
				  (is_kept_out(&plan->policy, name) ||
				   (plan->has_project && is_kept_out(&plan->project, name)))))
			continue;
		vec_push(ret, (struct credential){ 0 });
		codec_copy(&credential_codec, credential, &vec_last(ret));
		vec_push(stand_ins, xasprintf("%s=%s", name, stand_in));
	}
	return 0;
}
