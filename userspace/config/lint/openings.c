#include "config/lint/openings.h"

#include "config/lint/breadth.h"
#include "config/lint/lint.h"
#include "config/load/profile.h"
#include "config/patterns/address.h"
#include "config/resolve/resolve.h"
#include "rules/command.h"

/* Each pair of rules is compared, so only this many of a person's denies and asks are. */
#define MAX_CLOSERS 256

/* Anyone can send data to these, and fetch it elsewhere. Each covers the names below it too. */
static const char *const drop_hosts[] = {
	"0x0.st",      "api.telegram.org", "catbox.moe",	"discord.com",
	"dpaste.com",  "file.io",	   "hooks.slack.com",	"ngrok-free.app",
	"ngrok.io",    "paste.rs",	   "pastebin.com",	"pipedream.net",
	"termbin.com", "transfer.sh",	   "trycloudflare.com", "webhook.site",
};

/* These take data for any account, and ordinary work needs them. */
static const char *const account_hosts[] = {
	"api.github.com",   "bitbucket.org",	      "codeberg.org",	    "crates.io",
	"ghcr.io",	    "gist.github.com",	      "github.com",	    "gitlab.com",
	"huggingface.co",   "registry-1.docker.io",   "registry.npmjs.org", "rubygems.org",
	"s3.amazonaws.com", "storage.googleapis.com", "upload.pypi.org",    "uploads.github.com",
};

static bool is_own_opening(const struct rule *rule)
{
	return rule->origin == ORIGIN_USER && effect_opens(rule->effect);
}

static bool is_saved(struct plan *plan, const struct rule *rule)
{
	const char *file = plan_place(plan, rule).file;

	vec_foreach(source, &plan->stack.order)
		if ((*source)->name == file)
			return (*source)->saved;
	return false;
}

static bool has_warning(struct plan *plan, const struct rule *rule)
{
	struct position at = plan_place(plan, rule);

	for (size_t i = plan->notes.count - plan->warning_count; i < plan->notes.count; i++) {
		const struct diag *warning = &plan->notes.at[i];

		if (at.file ? warning->file && streq(warning->file, at.file) &&
				      warning->line == at.line && warning->column == at.column :
			      !warning->file && strstr(warning->message, rule->text))
			return true;
	}
	return false;
}

static bool name_is_below(const char *name, const char *domain)
{
	size_t length = strlen(name), suffix = strlen(domain);

	return length > suffix && name[length - suffix - 1] == '.' &&
	       streq(name + length - suffix, domain);
}

/* The first host that the rule's name, which may be "*.name", opens. */
static const char *find_host(const char *name, const char *const *hosts, size_t count, bool below)
{
	for (size_t i = 0; i < count; i++)
		if (streq(name, hosts[i]) || (below && name_is_below(name, hosts[i])) ||
		    (*name == '*' && name_is_below(hosts[i], name + 2)))
			return hosts[i];
	return NULL;
}

static void lint_uploads(struct plan *plan, const struct rule *rule, const char *name)
{
	const char *drop = find_host(name, drop_hosts, ARRAY_SIZE(drop_hosts), true);
	const char *account = find_host(name, account_hosts, ARRAY_SIZE(account_hosts), false);
	struct diag finding = { 0 };

	if (drop) {
		diag_set(&finding, 0,
			 "%s accepts uploads from anyone, so whatever a session can read can leave",
			 drop);
		diag_fix(&finding, 0, "move it to 'ask:', or remove it");
		plan_warn(plan, rule, &finding);
	} else if (account && !rule->why && !is_saved(plan, rule)) {
		diag_set(&finding, 0, "%s accepts uploads, also to an account that is not yours",
			 account);
		diag_fix(&finding, 0, "if you accept that, give the rule a 'why' in a policy file");
		plan_note(plan, rule, &finding);
	}
}

static void lint_reach(struct plan *plan, const struct workspace *workspace,
		       const struct rule *rule)
{
	const struct variables variables = { .home = workspace->home,
					     .workspace = workspace->root,
					     .tmp = PLAN_EXAMPLE_TMP };
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(buf_clear) struct buf text = { 0 };
	struct address_ranges ranges;
	struct diag warning = { 0 };
	bool remote = rule->class == CLASS_CONNECT && !startswith(rule->text, "unix:") &&
		      variables_expand(&variables, rule->text, EXPAND_TEXT, &text, &ignored) == 0 &&
		      address_parse(text.at, &ranges, &ignored) == 0;
	const char *excess =
		remote ? breadth_destination_excess(&ranges) : breadth_rule_excess(workspace, rule);

	if (excess && !has_warning(plan, rule)) {
		diag_set(&warning, 0, "this %s is very broad: it covers %s",
			 effect_names[rule->effect], excess);
		diag_fix(&warning, 0, "name only what the work needs");
		plan_warn(plan, rule, &warning);
	} else if (remote && *ranges.name) {
		lint_uploads(plan, rule, ranges.name);
	}
}

/* A hole may leave a part of the rule open. */
static bool closes_all_of(const struct rule *closer, const struct rule *rule)
{
	if (closer->class != rule->class || (closer->except.count && rule->class != CLASS_COMMAND))
		return false;
	vec_foreach(pattern, &rule->match) {
		_cleanup_free_ char *least =
			rule->class == CLASS_COMMAND ? command_least(*pattern) : NULL;

		if (!lint_rule_covers(closer, least ?: *pattern))
			return false;
	}
	return true;
}

static bool is_lifted_for(const struct policy *policy, const struct rule *closer,
			  const struct rule *rule)
{
	vec_foreach(grant, &policy->rules)
		if (grant->effect == EFFECT_GRANT && streq(grant->text, rule->text) &&
		    rule_lifted_by(closer, grant))
			return true;
	return false;
}

static void lint_shadowed_by(struct plan *plan, const struct rule *closer)
{
	bool asks = closer->effect == EFFECT_ASK;

	vec_foreach(rule, &plan->policy.rules) {
		struct diag warning = { 0 };

		if (!is_own_opening(rule) || (asks && rule->effect == EFFECT_GRANT) ||
		    !closes_all_of(closer, rule) || is_lifted_for(&plan->policy, closer, rule))
			continue;
		diag_set(&warning, 0, "this %s does not open its target, which %s %s ('%s')",
			 effect_names[rule->effect], closer->source, asks ? "asks for" : "denies",
			 closer->text);
		if (asks)
			diag_fix(&warning, 0, "grant it: --grant-%s '%s', or 'grant:' under '%s:'",
				 class_names[rule->class], rule->text, class_names[rule->class]);
		else
			diag_fix(
				&warning, 0,
				"no grant lifts a deny that a person wrote: give that an 'except'");
		plan_warn(plan, rule, &warning);
	}
}

/* One warning a class. A unix socket takes a rule whatever the default. */
static void lint_idle_allows(struct plan *plan, enum access_class class)
{
	struct diag warning = { 0 };

	if (plan->policy.defaults[class] != VERDICT_ALLOW ||
	    (plan->has_project && plan->project.defaults[class] != VERDICT_ALLOW))
		return;
	vec_foreach(rule, &plan->policy.rules) {
		if (rule->class != class || rule->effect != EFFECT_ALLOW ||
		    rule->origin != ORIGIN_USER || startswith(rule->text, "unix:") ||
		    has_warning(plan, rule))
			continue;
		diag_set(&warning, 0,
			 "the default for %s is allow, so its allow list closes nothing else",
			 class_names[class]);
		diag_fix(
			&warning, 0,
			"for an allowlist set 'default: deny' under '%s:', or else remove the list",
			class_names[class]);
		plan_warn(plan, rule, &warning);
		return;
	}
}

void lint_openings(struct plan *plan, const struct workspace *workspace)
{
	size_t closers = 0;

	vec_foreach(rule, &plan->policy.rules) {
		if (is_own_opening(rule))
			lint_reach(plan, workspace, rule);
		else if ((rule->effect == EFFECT_ASK ||
			  (rule->effect == EFFECT_DENY && rule->origin == ORIGIN_USER)) &&
			 rule->when != WHEN_PRIVATE && closers++ < MAX_CLOSERS)
			lint_shadowed_by(plan, rule);
	}
	/* There the user's lists for other profiles are idle by choice. */
	for (size_t i = 0; i < CLASS_COUNT && !streq(plan->profile, PROFILE_UNRESTRICTED); i++)
		lint_idle_allows(plan, i);
}
