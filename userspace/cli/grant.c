/* cordon grant and cordon revoke: widen a running session, and take that back. */
#include <pwd.h>

#include "base/escape.h"
#include "base/timestamp.h"
#include "cli/common/policy_options.h"
#include "cli/common/usage.h"
#include "client/client.h"
#include "client/session.h"
#include "config/layers/launch.h"
#include "config/lint/lint.h"
#include "config/patterns/variables.h"
#include "explain/example.h"
#include "explain/grant_effect.h"
#include "explain/target.h"
#include "explain/text.h"
#include "proto/policy_json.h"

#define MAX_SPAN_USEC (USEC_PER_SEC * 86400 * 365)

static const char grant_help[] =
	"Usage: cordon grant [--for SPAN] [--json] SESSION CLASS TARGET\n"
	"\n"
	"Allows TARGET in a running session, and in those nested in it whose own rules allow it.\n"
	"A grant lifts the default, asks and a shipped profile's denies. It lifts no deny that a\n"
	"person wrote, no parent's rule and no read-only mode. Where it would change nothing, it\n"
	"names the rule and exits 1.\n"
	"\n"
	"CLASS is read, write, exec, command, connect or listen. TARGET is a rule as in a policy,\n"
	"so a relative path starts at the session's workspace.\n"
	"\n"
	"      --for SPAN  End the grant after this long, such as 30s, 10m or 2h\n"
	"      --json      Print one object a grant\n"
	"  -h, --help      Print this help\n";

static const char revoke_help[] =
	"Usage: cordon revoke [--json] SESSION CLASS TARGET\n"
	"\n"
	"Takes back each grant and approval of a running session that lies within TARGET, and\n"
	"exits 1 if there is none. 'cordon show SESSION' lists them. Files and connections that\n"
	"are open stay so.\n"
	"\n"
	"      --json  Print one object a revoked grant\n"
	"  -h, --help  Print this help\n";

struct change {
	bool json;
	uint64_t span; /* or 0 */
	struct envelope envelope;
	enum access_class class;
	/* A link and its target are a rule each. */
	struct policy grants;
};

static void change_clear(struct change *change)
{
	envelope_clear(&change->envelope);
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
	_cleanup_(target_clear) struct target found = { 0 };

	if (strchr(name, '/') || access(in_workspace, F_OK) == 0 ||
	    target_resolve(CLASS_EXEC, name, &found, &ignored) < 0)
		return 0;
	diag_set(diag, -EINVAL, "'%s' would mean %s, as a rule is not looked up in PATH", name,
		 in_workspace);
	return diag_fix(diag, -EINVAL, "write %s, or else ./%s", found.text, name);
}

static int change_resolve(struct change *change, const char *text, struct diag *diag)
{
	const json_t *row = change->envelope.json;
	_cleanup_free_ char *workspace = json_to_bytes(json_object_get(row, "workspace"));
	_cleanup_free_ char *tmp = json_to_bytes(json_object_get(row, "tmp"));
	uid_t uid = json_integer_value(json_object_get(row, "uid"));
	const struct passwd *owner = uid == getuid() ? NULL : getpwuid(uid);
	int r;

	/* For root too, "~" is the home of the session's user. */
	if (owner && setenv("HOME", owner->pw_dir, 1) < 0)
		return diag_set_errno(diag, -errno, "cannot set HOME");
	r = change->class == CLASS_EXEC ? check_bare_program(workspace, text, diag) : 0;
	r = r	  ?:
		    plan_resolve_grant(workspace, tmp, &change->envelope.layers, change->class,
				       text, &change->grants, diag);
	if (r < 0)
		return r;
	if (diag->message)
		diag_print(diag, "note", stderr);
	diag_clear(diag);
	vec_foreach(grant, &change->grants.rules)
		grant_label(grant);
	return 0;
}

/* Reads the operands, and the session that they name. Returns an exit status. */
static int change_prepare(struct change *change, int argc, char **argv)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	char **operands = argv + optind;

	if (argc - optind > 3 && streq(operands[1], "command"))
		return usage_error(argv[0], "give the command as one argument, such as 'git push'");
	if (usage_check_operands(argc, argv,
				 (const char *[]){ "session", "class", "target", NULL }) != 0 ||
	    options_take_class(argv[0], operands[1], &change->class) != 0)
		return EXIT_USAGE;
	if (change->class == CLASS_ENV) {
		diag_set(&diag, 0, "a session's environment is fixed at its launch");
		diag_fix(&diag, 0, "launch it anew, with --grant-env or --deny-env");
		return usage_failure(&diag);
	}
	if (envelope_load_to_change(operands[0], &change->envelope, &diag) < 0 ||
	    change_resolve(change, operands[2], &diag) < 0)
		return usage_failure(&diag);
	return EXIT_SUCCESS;
}

static json_t *change_request(const struct change *change)
{
	json_t *rules = json_array();

	vec_foreach(grant, &change->grants.rules)
		json_array_append_new(rules, rule_to_json(grant));
	return json_pack("{s:s, s:o}", "session", change->envelope.id, "rules", rules);
}

/* Takes over an entry with a class, a target and perhaps the time at which it expires. */
static void change_report(const struct change *change, const char *verb, json_t *entry)
{
	_cleanup_free_ char *access = print_access(entry), *until = print_time(entry, "expires");
	_cleanup_free_ char *session = print_session(change->envelope.json);

	json_object_set_new(entry, "session", json_string(change->envelope.id));
	if (change->json)
		print_json(entry, stdout);
	else if (change->span)
		printf("%s %s in session %s, until %s\n", verb, access, session, until);
	else
		printf("%s %s in session %s\n", verb, access, session);
	json_decref(entry);
}

static void warn_lost(const struct strv *lost)
{
	vec_foreach(loss, lost) {
		_cleanup_(diag_clear) struct diag warning = { 0 };

		diag_set(&warning, 0, "%s", *loss);
		diag_fix(&warning, 0, "use 'cordon revoke', unless you accept that");
		diag_print(&warning, "warning", stderr);
	}
}

static int grant_apply(struct change *change, struct diag *diag)
{
	uint64_t end = change->span ? timestamp_now() + change->span : UINT64_MAX;
	_cleanup_(diag_clear) struct diag remainder = { 0 };
	_cleanup_(strv_clear) struct strv lost = { 0 };
	json_t *request;
	int r;

	/* To outlast an earlier grant is a change. */
	envelope_drop_grants(&change->envelope, end);
	r = outlook_check(&change->envelope.layers, change->envelope.id, &change->grants, diag);
	if (r < 0)
		return r;
	remainder = *diag;
	*diag = (struct diag){ 0 };

	vec_foreach(grant, &change->grants.rules) {
		char *loss = lint_rule_loses(grant);

		if (loss)
			strv_take_unique(&lost, loss);
	}
	request = change_request(change);
	if (lost.count)
		json_object_set_new(request, "lost", json_strv(&lost));
	if (change->span)
		json_object_set_new(request, "for", json_integer((json_int_t)change->span));
	r = client_call("grant", request, NULL, diag);
	if (r < 0)
		return r;

	end = timestamp_now() + change->span;
	vec_foreach(grant, &change->grants.rules)
		change_report(change, "granted",
			      json_pack("{s:s, s:o, s:s*, s:o}", "class", class_names[grant->class],
					"target", json_bytes(grant->text), "expires",
					change->span ? timestamp_format(end).text : NULL, "lost",
					json_strv(&lost)));
	fflush(stdout);
	warn_lost(&lost);
	if (remainder.message)
		diag_print(&remainder, "warning", stderr);
	return 0;
}

int command_grant(int argc, char **argv)
{
	static const struct option options[] = {
		{ "for", required_argument, NULL, 'f' },
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	_cleanup_(change_clear) struct change change = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	int option, status;

	while ((option = usage_next_option(argc, argv, "h", options)) >= 0) {
		if (option == 'j')
			change.json = true;
		else if (option != 'f')
			return option == 'h' ? usage_help(grant_help) : EXIT_USAGE;
		else if (timestamp_parse_span(optarg, &change.span) < 0 || !change.span ||
			 change.span > MAX_SPAN_USEC)
			return usage_error(
				"grant",
				"--for takes a span from 1ms to 365d, such as 30s, 10m or 2h, not '%s'",
				optarg);
	}
	status = change_prepare(&change, argc, argv);
	return status ?: grant_apply(&change, &diag) < 0 ? usage_failure(&diag) : EXIT_SUCCESS;
}

/* If the session's layers allow the target, says by what, and how to end that. */
static void describe_allowance(const struct change *change, const struct envelope *envelope,
			       struct diag *ret)
{
	const struct rule *target = &change->grants.rules.at[change->grants.rules.count - 1], *rule;
	_cleanup_(examples_clear) struct examples examples = { 0 };
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(jury_clear) struct jury jury = { 0 };
	_cleanup_free_ char *cause = NULL, *word = NULL;
	struct access access;
	struct ruling ruling;

	examples_find(target, &examples);
	if (!examples.list.count)
		return;
	access = example_access(examples.list.at, change->class);
	if (jury_init(&envelope->layers, &jury, &ignored) != 0 ||
	    jury_access(&jury, &access, &ruling, &ignored) != 0 ||
	    ruling.finding.verdict != VERDICT_ALLOW)
		return;

	rule = ruling.finding.rule;
	cause = ruling_describe(&ruling);
	diag_set(ret, 0, "it stays allowed by %s", cause);
	if (rule && envelope_grant_of(envelope, rule)) {
		word = escape_shell(rule->text);
		diag_fix(ret, 0, "cordon revoke %s %s %s", envelope->id, class_names[rule->class],
			 word);
	} else if (!ruling.finding.fixed) {
		diag_fix(ret, 0, "that is part of the launch; launch anew with --deny-%s",
			 class_names[change->class]);
	}
}

static int revoke_apply(struct change *change, struct diag *diag)
{
	_cleanup_(diag_clear) struct diag rest = { 0 }, ignored = { 0 };
	_cleanup_(envelope_clear) struct envelope after = { 0 };
	json_auto_t *reply = NULL;
	json_t *revoked, *entry;
	size_t i;
	int r;

	r = client_call("revoke", change_request(change), &reply, diag);
	if (r < 0)
		return r;
	revoked = json_object_get(reply, "revoked");
	json_array_foreach(revoked, i, entry)
		change_report(change, "revoked", json_incref(entry));
	fflush(stdout);

	if (envelope_load(change->envelope.id, &after, &ignored) == 0)
		describe_allowance(change, &after, &rest);
	if (json_array_size(revoked)) {
		if (rest.message)
			diag_print(&rest, "warning", stderr);
		return 0;
	}
	diag_set(diag, -ENOENT, "session %s has no grant within %s %s%s%s", change->envelope.id,
		 class_names[change->class], change->grants.rules.at[0].text,
		 rest.message ? "; " : "", rest.message ?: "");
	if (rest.fix)
		return diag_fix(diag, -ENOENT, "%s", rest.fix);
	return diag_fix(diag, -ENOENT, "'cordon show %s' lists its grants", change->envelope.id);
}

int command_revoke(int argc, char **argv)
{
	_cleanup_(change_clear) struct change change = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	int status;

	if (!usage_read_options(argc, argv, revoke_help, &change.json, &status))
		return status;
	status = change_prepare(&change, argc, argv);
	return status ?: revoke_apply(&change, &diag) < 0 ? usage_failure(&diag) : EXIT_SUCCESS;
}
