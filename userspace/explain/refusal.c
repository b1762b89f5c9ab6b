#include "explain/refusal.h"

#include "base/escape.h"
#include "base/path.h"
#include "config/patterns/variables.h"
#include "shared/mark.h"

/* No rule can lift a refusal for one of these reasons. */
static const char *const fixed_advice[REASON_COUNT] = {
	[REASON_CLOSED] = "this is closed in every policy; do it outside the session",
	[REASON_GAINS_ACCESS] =
		"the new name would have more access than the old, or a protected name would move; copy instead",
	[REASON_REDIRECTS_NAME] =
		"a symbolic link here would change what a protected name means; do it outside the session",
	[REASON_MOVES_MOUNT] = "the directory holds a mount; move it outside the session",
	[REASON_UNKNOWN_MOUNT] = "Cordon cannot name this file; mount its filesystem on the host",
	[REASON_TOO_DEEP] = "Cordon judges paths of up to 256 components; use a shallower one",
	[REASON_TOO_MANY_NAMES] =
		"bind mounts give the file too many names, or the target begins too many rules with wildcards; unmount some, or anchor those rules",
	[REASON_UNFOLDABLE_NAME] =
		"where case is ignored, use ASCII, no short name and no final dot",
	[REASON_TOO_LONG] =
		"a rule names this program, and its arguments exceed 256 KiB; pass fewer at once",
	[REASON_UNSTABLE_PATH] = "the path kept being renamed; try again",
	[REASON_FAULT] = "no rule refused this; remove the cause and try again",
	[REASON_NO_NAME] =
		"the connection names no host that Cordon can read; have the client send the name (SNI), or allow the address",
	[REASON_QUIC] = "QUIC hides the host's name; use TCP, or allow the address",
};

static const char *const hints[REASON_COUNT] = {
	[REASON_NO_APPROVER] =
		"to be asked instead, launch in a terminal, or keep 'cordon watch' open in one",
	[REASON_EXPIRED] = "--ask-timeout gives you longer to answer",
	[REASON_CANNOT_WAIT] =
		"a call that cannot wait passes if it is repeated after the approval",
	[REASON_TOO_MANY_REQUESTS] = "answer the pending requests, to make room for more",
};

const char *refusal_hint(const struct access_record *refusal)
{
	if (refusal->daemon_down)
		return "'cordon doctor' says whether cordond runs now";
	if (refusal->access.class == CLASS_CREDENTIAL && refusal->reason == REASON_CANNOT_WAIT)
		return "a path of more than 1 KiB raises no request";
	return refusal->cause.layer == CAUSE_VET ? NULL : hints[refusal->reason];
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

/* Says why another launch would not meet the refusal. */
static const char *explain_allowed(const struct cause *cause, const char *session)
{
	if (cause->layer == CAUSE_MODE ||
	    (cause->layer_session && streq(cause->layer_session, session)))
		return "none needed: 'cordon mode' had made the session read-only";
	if (cause->layer == CAUSE_MANAGED)
		return "none: only your administrator can change the managed policy";
	if (cause->layer == CAUSE_PARENT)
		return "none needed: the parent allows this now";
	return "none: the rules allow this target itself";
}

/* A credential's rules are fixed at launch, and no grant or flag changes them. */
static char *advise_credential(const struct access_record *refusal)
{
	const char *target = refusal->access.target, *name = refusal->access.credential ?: "";
	_cleanup_free_ char *rule =
		xasprintf("%.*s %s", (int)strcspn(target, " "), target, strchr(target, '/') ?: "/");
	_cleanup_free_ char *quoted = escape_shell(rule);

	if (streq(refusal->cause.source, "default"))
		return xasprintf("add %s to 'allow' of the credential %s, and launch anew", quoted,
				 name);
	if (refusal->reason == REASON_POLICY)
		return xasprintf("remove or narrow that rule of the credential %s, and launch anew",
				 name);
	return xasprintf("approve it when asked, or move that rule of the credential %s to 'allow'",
			 name);
}

void refusal_find_remedy(const struct access_record *refusal, const struct layers *layers,
			 const char *session, const char *tmp, struct remedy *ret)
{
	const char *advice = fixed_advice[refusal->reason];
	struct access access = refusal->access;

	if (refusal->cause.layer == CAUSE_VET && refusal->reason == REASON_CANNOT_WAIT)
		advice =
			"the file could not be vetted then; try again, with cordond running and without io_uring";
	else if (refusal->cause.layer == CAUSE_VET)
		advice =
			"the file could run outside the session, so the user has to approve the change: when asked, or later with 'cordon apply'";
	else if (refusal->cause.layer == CAUSE_AGENT)
		advice =
			"a command has started the agent anew, which the user has to approve when asked";
	else if (access.operation == OP_INHERIT)
		advice =
			"the agent left its own file or connection open for a command, which was killed; it has to close that on exec";
	else if (refusal->reason == REASON_FILE_TOOL && startswith(access.target, "/proc/"))
		advice = "none: no file tool looks into a process; name the file by its own path";
	else if (refusal->cause.layer == CAUSE_UNDO)
		advice =
			"the user can make room, change the policy's 'undo' key, approve the change when asked, or launch with --no-undo";
	*ret = (struct remedy){ 0 };
	if (advice)
		ret->advice = xstrdup(advice);
	else if (access.class == CLASS_CREDENTIAL)
		ret->advice = advise_credential(refusal);
	if (ret->advice || access.class == CLASS_SYSTEM || refusal->reason == REASON_QUIET)
		return;

	remedy_find_meant(layers, NULL, &access, ret);
	/* If the name is allowed, it was a rule for its address that refused. */
	if (access.address && access.class == CLASS_CONNECT && remedy_is_empty(ret)) {
		access.target = access.address;
		remedy_find(layers, NULL, &access, ret);
	}
	if (remedy_is_empty(ret))
		ret->advice = xstrdup(explain_allowed(&refusal->cause, session));
	generalise_tmp(tmp, refusal->access.target, ret);
}

bool refusal_lacked_rule(const struct access_record *refusal)
{
	if (refusal->access.class == CLASS_CREDENTIAL)
		return false;
	if (refusal->reason == REASON_LEARN)
		return true;
	return (refusal->reason == REASON_DEFAULT || refusal->reason == REASON_NO_APPROVER) &&
	       refusal->cause.layer == CAUSE_OWN && streq(refusal->cause.source, "default");
}
