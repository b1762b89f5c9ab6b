/* cordon grant and cordon revoke: widen a running session, and take that back. */
#include <pwd.h>

#include "base/escape.h"
#include "base/timestamp.h"
#include "cli/common/policy_options.h"
#include "cli/common/print.h"
#include "client/client.h"
#include "client/view.h"
#include "config/layers/launch.h"
#include "config/lint/lint.h"
#include "config/patterns/variables.h"
#include "explain/example.h"
#include "explain/grant_effect.h"
#include "explain/text.h"
#include "explain/typed.h"
#include "usage/usage.h"

#define MAX_SPAN_USEC (USEC_PER_SEC * 86400 * 365)

static uint64_t span; /* or 0 */

struct change {
	bool json;
	struct session_view view;
	enum access_class class;
	/* A symbolic link gets one rule, and its target another. */
	struct policy grants;
};

static void change_clear(struct change *change)
{
	session_view_clear(&change->view);
	policy_clear(&change->grants);
}

/* A path is listed and logged as what it turned out to be, and not as it was typed. */
static void grant_label(struct rule *grant)
{
	_cleanup_(examples_clear) struct examples examples = { 0 };

	free(grant->source);
	grant->source = xstrdup("grant");
	if (grant->class > CLASS_EXEC && !rule_names_socket(grant))
		return;
	examples_find(grant, &examples);
	if (!examples.list.count || examples.list.at[0].invented)
		return;
	free(grant->text);
	grant->text = variables_escape(examples.list.at[0].target);
}

/* "cordon why exec NAME" looks in PATH, and a rule does not. */
static int check_bare_program(const char *workspace, const char *name, struct diag *diag)
{
	_cleanup_free_ char *in_workspace = xasprintf("%s/%s", workspace, name);
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(access_clear) struct access found = { 0 };

	if (strchr(name, '/') || access(in_workspace, F_OK) == 0 ||
	    access_resolve(CLASS_EXEC, name, &found, &ignored) < 0)
		return 0;
	diag_set(diag, -EINVAL, "'%s' would mean %s, as a rule is not looked up in PATH", name,
		 in_workspace);
	return diag_fix(diag, -EINVAL, "write %s, or else ./%s", found.target, name);
}

static int change_resolve(struct change *change, const char *text, struct diag *diag)
{
	const char *workspace = change->view.info.description.workspace;
	const char *tmp = change->view.info.description.tmp;
	uid_t uid = change->view.info.uid;
	const struct passwd *owner = uid == getuid() ? NULL : getpwuid(uid);
	int r;

	/* For root too, "~" is the home of the session's user. */
	if (owner && setenv("HOME", owner->pw_dir, 1) < 0)
		return diag_set_errno(diag, -errno, "cannot set HOME");
	r = change->class == CLASS_EXEC ? check_bare_program(workspace, text, diag) : 0;
	if (r == 0)
		r = plan_resolve_grant(workspace, tmp, &change->view.layers, change->class, text,
				       &change->grants, diag);
	if (r < 0)
		return r;
	if (diag->message)
		diag_print(diag, "note", stderr);
	diag_clear(diag);
	vec_foreach(grant, &change->grants.rules)
		grant_label(grant);
	return 0;
}

/* Reads the operands, and the session that they name. Returns as a command does. */
static int change_prepare(struct change *change, const struct invocation *invocation)
{
	struct diag *diag = invocation->diag;
	char **operands = invocation->operands;

	change->json = invocation->json;
	if (invocation->count > 3 && streq(operands[1], "command"))
		return usage_error("give the command as one argument, such as 'git push'");
	if (usage_expect(invocation, "session", "class", "target") != 0 ||
	    policy_options_read_class(operands[1], &change->class) != 0)
		return EXIT_USAGE;
	if (change->class == CLASS_ENV) {
		diag_set(diag, -EINVAL, "a session's environment is fixed at its launch");
		return diag_fix(diag, -EINVAL, "launch it anew, with --grant-env or --deny-env");
	}
	return view_load_to_change(operands[0], &change->view, diag) ?:
		       change_resolve(change, operands[2], diag);
}

static int change_send(const struct change *change, enum method method, const struct strv *lost,
		       struct reply *reply, struct diag *diag)
{
	struct call call = { method, change->view.info.self.id,
			     .grant = { change->grants, span, *lost } };

	return client_call(&call, reply, diag);
}

/* Takes over the grant's JSON. */
static void change_report(const struct change *change, const char *verb, const struct grant *grant,
			  json_t *json)
{
	_cleanup_free_ char *access = grant_text(grant), *until = time_text(grant->expires);
	_cleanup_free_ char *session = session_text(&change->view.info.self);

	json_object_set_new(json, "session", json_string(change->view.info.self.id));
	if (change->json)
		print_json(json, stdout);
	else if (span)
		printf("%s %s in session %s, until %s\n", verb, access, session, until);
	else
		printf("%s %s in session %s\n", verb, access, session);
	json_decref(json);
}

static int grant_apply(struct change *change, struct diag *diag)
{
	uint64_t end = span ? timestamp_now() + span : UINT64_MAX;
	_cleanup_(diag_clear) struct diag remainder = { 0 };
	_cleanup_(strv_clear) struct strv lost = { 0 };
	int r;

	/* A grant that outlasts an earlier one is a change, so the earlier one is left out. */
	view_drop_grants(&change->view, end);
	r = grant_effect_check(&change->view.layers, change->view.info.self.id, &change->grants,
			       diag);
	if (r < 0)
		return r;
	remainder = *diag;
	*diag = (struct diag){ 0 };

	lint_list_losses(&change->grants, &lost);
	r = change_send(change, METHOD_GRANT, &lost, NULL, diag);
	if (r < 0)
		return r;

	end = span ? timestamp_now() + span : 0;
	vec_foreach(rule, &change->grants.rules)
		change_report(change, "granted",
			      &(struct grant){ rule->class, rule->text, .expires = end },
			      json_pack("{ss so ss* so}", "class", class_names[rule->class],
					"target", json_bytes(rule->text), "expires",
					span ? timestamp_format(end).text : NULL, "lost",
					json_strv(&lost)));
	fflush(stdout);
	vec_foreach(loss, &lost)
		print_diag("warning", "use 'cordon revoke', unless you accept that", "%s", *loss);
	if (remainder.message)
		diag_print(&remainder, "warning", stderr);
	return 0;
}

/* If the session's layers allow the target, says by what, and how to end that. */
static void describe_allowance(const struct change *change, const struct session_view *view,
			       struct diag *ret)
{
	const struct rule *target = &change->grants.rules.at[change->grants.rules.count - 1], *rule;
	_cleanup_(examples_clear) struct examples examples = { 0 };
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(judges_clear) struct judges judges = { 0 };
	_cleanup_free_ char *cause = NULL, *word = NULL;
	struct access access;
	struct finding finding;

	examples_find(target, &examples);
	if (!examples.list.count)
		return;
	access = example_access(examples.list.at, change->class);
	if (judges_init(&view->layers, &judges, &ignored) != 0 ||
	    judges_access(&judges, &access, &finding, &ignored) != 0 ||
	    finding.verdict != VERDICT_ALLOW)
		return;

	rule = finding.rule;
	cause = finding_describe(&finding);
	diag_set(ret, 0, "it stays allowed by %s", cause);
	if (rule && view_find_grant(view, rule)) {
		word = escape_shell(rule->text);
		diag_fix(ret, 0, "cordon revoke %s %s %s", view->info.self.id,
			 class_names[rule->class], word);
	} else if (!finding.fixed) {
		diag_fix(ret, 0, "that is part of the launch; launch anew with --deny-%s",
			 class_names[change->class]);
	}
}

static int revoke_apply(struct change *change, struct diag *diag)
{
	_cleanup_(diag_clear) struct diag rest = { 0 }, ignored = { 0 };
	_cleanup_(session_view_clear) struct session_view after = { 0 };
	_cleanup_(reply_clear) struct reply reply;
	int r = change_send(change, METHOD_REVOKE, &(struct strv){ 0 }, &reply, diag);

	if (r < 0)
		return r;
	vec_foreach(grant, &reply.revoked)
		change_report(change, "revoked", grant, codec_encode(&grant_codec, grant));
	fflush(stdout);

	if (view_load(change->view.info.self.id, &after, &ignored) == 0)
		describe_allowance(change, &after, &rest);
	if (reply.revoked.count) {
		if (rest.message)
			diag_print(&rest, "warning", stderr);
		return 0;
	}
	diag_set(diag, -ENOENT, "session %s has no grant within %s %s%s%s",
		 change->view.info.self.id, class_names[change->class],
		 change->grants.rules.count ? change->grants.rules.at[0].text : "",
		 rest.message ? "; " : "", rest.message ?: "");
	if (rest.fix)
		return diag_fix(diag, -ENOENT, "%s", rest.fix);
	return diag_fix(diag, -ENOENT, "'cordon show %s' lists its grants",
			change->view.info.self.id);
}

static int grant_run(const struct invocation *invocation)
{
	_cleanup_(change_clear) struct change change = { 0 };

	return change_prepare(&change, invocation) ?: grant_apply(&change, invocation->diag);
}

static int take_span(const char *name, const char *value)
{
	if (timestamp_parse_span(value, &span) == 0 && span && span <= MAX_SPAN_USEC)
		return 0;
	return usage_error("--for takes a span from 1ms to 365d, such as 30s, 10m or 2h, not '%s'",
			   value);
}

static const struct command_option grant_options[] = {
	{ "for", 0, "SPAN", "End the grant after this long, such as 30s, 10m or 2h",
	  .take = take_span },
	{ 0 },
};

const struct command_spec command_grant = {
	.name = "grant",
	.summary = "Widen a running session",
	.forms = { "SESSION CLASS TARGET" },
	.about =
		"Allows TARGET in a running session, and in those nested in it whose own rules allow it.\n"
		"A grant lifts the default, asks and a shipped profile's denies. It lifts no deny that a\n"
		"person wrote, no parent's rule and no read-only mode. Where it would change nothing, it\n"
		"names the rule and exits 1.\n"
		"\n"
		"CLASS is read, write, exec, command, connect or listen. TARGET is a rule as in a policy,\n"
		"so a relative path starts at the session's workspace.\n",
	.options = grant_options,
	.json = "Print one object a grant",
	.run = grant_run,
};

static int revoke_run(const struct invocation *invocation)
{
	_cleanup_(change_clear) struct change change = { 0 };

	return change_prepare(&change, invocation) ?: revoke_apply(&change, invocation->diag);
}

const struct command_spec command_revoke = {
	.name = "revoke",
	.summary = "Take a grant or an approval back",
	.forms = { "SESSION CLASS TARGET" },
	.about =
		"Takes back each grant and approval of a running session that lies within TARGET, and\n"
		"exits 1 if there is none. 'cordon show SESSION' lists them. Files and connections that\n"
		"are open stay so.\n",
	.json = "Print one object a revoked grant",
	.run = revoke_run,
};
