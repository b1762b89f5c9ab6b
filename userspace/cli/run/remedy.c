/* What would let another launch pass where a session was refused. */
#include "cli/run/run.h"

#include "base/escape.h"
#include "base/path.h"
#include "base/shell.h"
#include "config/patterns/variables.h"
#include "explain/record.h"

/* Longer arguments are not repeated under each refusal. */
#define SHOWN_ARGUMENT_BYTES 200

static const struct {
	const char *reason;
	const char *advice;
} fixed_advice[] = {
	{ "closed", "this is closed in every policy; do it outside the session" },
	{ "gains-access",
	  "the new name would have more access than the old, or a protected name would move; copy instead" },
	{ "redirects-name",
	  "a symbolic link here would change what a protected name means; do it outside the session" },
	{ "moves-mount", "the directory holds a mount; move it outside the session" },
	{ "unknown-mount", "Cordon cannot name this file; mount its filesystem on the host" },
	{ "too-deep", "Cordon judges paths of up to 256 components; use a shallower one" },
	{ "too-many-names",
	  "bind mounts give the file too many names, or the target begins too many rules with wildcards; unmount some, or anchor those rules" },
	{ "unfoldable-name", "where case is ignored, use ASCII, no short name and no final dot" },
	{ "too-long",
	  "a rule names this program, and its arguments exceed 256 KiB; pass fewer at once" },
	{ "unstable-path", "the path kept being renamed; try again" },
};

/* The reasons of refusals that come from a rule, with what helps besides a grant. */
static const struct ruled {
	const char *reason;
	const char *hint;
} ruled_reasons[] = {
	{ "rule", NULL },
	{ "default", NULL },
	{ "denied", NULL },
	{ "cancelled", NULL },
	{ "no-approver", "to be asked instead, keep 'cordon watch' open in another terminal" },
	{ "expired", "answer in 'cordon watch'; --ask-timeout gives you longer" },
	{ "cannot-wait", "a call that cannot wait passes if it is repeated after the approval" },
	{ "too-many-requests", "answer pending requests in 'cordon watch', to make room for more" },
};

static const struct ruled *ruled_find(const json_t *record)
{
	for (size_t i = 0; i < ARRAY_SIZE(ruled_reasons); i++)
		if (record_has(record, "reason", ruled_reasons[i].reason))
			return &ruled_reasons[i];
	return NULL;
}

const char *run_remedy_hint(const json_t *record)
{
	const struct ruled *ruled = ruled_find(record);

	if (json_object_get(record, "daemon_down"))
		return "'cordon doctor' says whether cordond runs now";
	return ruled && !record_has(record, "layer", "vet") ? ruled->hint : NULL;
}

/* The next session has another TMPDIR, and so has each session that is nested in it. */
static void generalise_tmp(const char *tmp, const char *target, struct remedy *remedy)
{
	_cleanup_free_ char *as_rule = variables_escape(tmp);
	const char *socket = startswith(target, "unix:");

	if (path_below(socket ?: target, tmp))
		remedy_retarget_commands(remedy, socket ? "unix:${tmp}" : "${tmp}");
	vec_foreach(flag, &remedy->flags) {
		const char *path = startswith(*flag, "unix:") ?: *flag;
		const char *rest = path_below(path, as_rule);
		char *general;

		if (!rest)
			continue;
		general = xasprintf("%.*s${tmp}%s", (int)(path - *flag), *flag,
				    startswith(rest, "/" SESSION_TMP_PREFIX) ? "" : rest);
		free(*flag);
		*flag = general;
	}
}

static bool remedy_is_empty(const struct remedy *remedy)
{
	return !remedy->advice && !remedy->flags.count && !remedy->commands.count;
}

/* For a refusal that another launch would not meet. */
static const char *explain_allowed(const struct run_session *session, const json_t *record)
{
	if (record_has(record, "layer", "mode") || record_has(record, "layer_session", session->id))
		return "none needed: 'cordon mode' had made the session read-only";
	if (record_has(record, "layer", "managed"))
		return "none: only your administrator can change the managed policy";
	if (record_has(record, "layer", "parent"))
		return "none needed: the parent allows this now";
	return "none: the rules allow this target itself";
}

void run_remedy_find(const struct layers *layers, const struct run_session *session,
		     const json_t *record, struct remedy *ret)
{
	_cleanup_free_ char *target = json_to_bytes(json_object_get(record, "target"));
	int class = name_index(class_names, json_member_text(record, "class"));
	const char *address = json_member_text(record, "address");

	*ret = (struct remedy){ 0 };
	if (record_has(record, "layer", "vet")) {
		ret->advice = xstrdup(
			record_has(record, "reason", "cannot-wait") ?
				"the file could not be vetted then; try again, with cordond running and without io_uring" :
				"the file could run outside the session, so the user has to approve the change: in 'cordon watch', or later with 'cordon apply'");
		return;
	}
	if (target && class >= 0 && ruled_find(record)) {
		struct access access = { class, target,
					 json_is_true(json_object_get(record, "directory")) };

		remedy_find_meant(layers, NULL, &access, ret);
		/* The name is allowed, so it was a rule for its address that refused. */
		if (address && class == CLASS_CONNECT && remedy_is_empty(ret)) {
			access.target = address;
			remedy_find(layers, NULL, &access, ret);
		}
		if (remedy_is_empty(ret))
			ret->advice = xstrdup(explain_allowed(session, record));
		generalise_tmp(session->tmp, target, ret);
	}
	for (size_t i = 0; i < ARRAY_SIZE(fixed_advice); i++)
		if (record_has(record, "reason", fixed_advice[i].reason))
			ret->advice = xstrdup(fixed_advice[i].advice);
}

/* A launch with the flags and then these arguments. */
static char *launch_again(char *const *arguments, size_t count, const char *flags)
{
	_cleanup_free_ char *program = escape_shell(program_invocation_name);
	_cleanup_free_ char *original = shell_join(arguments, count);

	if (strlen(original) > SHOWN_ARGUMENT_BYTES)
		return NULL;
	return xasprintf("%s run %s%s%s", program, flags, *original ? " " : "", original);
}

/* 'git worktree add -b' makes its branch first, and would now fail on that. With -B it goes on. */
static void words_reuse_branch(struct strv *words, size_t command, const json_t *record)
{
	bool is_adding = false;

	if (command >= words->count || !streq(basename(words->at[command]), "git") ||
	    !record_has(record, "op", "mkdir"))
		return;
	for (size_t i = command + 2; i < words->count && !streq(words->at[i], "--"); i++) {
		if (is_adding && startswith(words->at[i], "-b"))
			words->at[i][1] = 'B';
		is_adding |= streq(words->at[i - 1], "worktree") && streq(words->at[i], "add");
	}
}

char *run_remedy_command(const struct run_options *options, const json_t *record, const char *flags)
{
	_cleanup_(strv_clear) struct strv words = { 0 };

	for (char **word = options->arguments; *word; word++)
		strv_add(&words, *word);
	words_reuse_branch(&words, options->command - options->arguments, record);
	return launch_again(words.at, words.count, flags);
}

/*
 * Git goes on with a checkout after a file that it cannot replace, and leaves that file as
 * modified. To repeat the checkout then changes nothing.
 */
char *run_remedy_checkout(const struct run_options *options, const char *workspace,
			  const json_t *record, const struct remedy *remedy)
{
	_cleanup_free_ char *target = json_to_bytes(json_object_get(record, "target"));
	const char *inside = target ? path_below(target, workspace) : NULL;
	_cleanup_free_ char *flags = remedy_flags(remedy), *launch = NULL, *git = NULL;
	char *words[] = { "git", "-C", (char *)workspace, "restore", "--", NULL };
	_cleanup_free_ char *path = NULL;

	if (!streq(basename(json_member_text(record, "exe") ?: ""), "git") ||
	    !(record_has(record, "op", "unlink") || record_has(record, "op", "create")) ||
	    !*flags || !inside || !*inside || strstr(inside, "/.git/"))
		return NULL;
	path = xasprintf("%s%s", strpbrk(inside, "*?[\\:") ? ":(literal)" : "", inside + 1);
	words[ARRAY_SIZE(words) - 1] = path;
	git = shell_join(words, ARRAY_SIZE(words));
	launch = launch_again(options->arguments, options->command - options->arguments, flags);
	return launch ? xasprintf("%s %s", launch, git) : NULL;
}
