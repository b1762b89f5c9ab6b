#include "explain/offer.h"

#include "base/redact.h"
#include "base/shell.h"
#include "config/layers/launch.h"
#include "config/layers/managed.h"
#include "config/lint/breadth.h"
#include "config/lint/lint.h"
#include "config/patterns/variables.h"
#include "config/workspace/autorun.h"
#include "explain/meant.h"

bool offer_includes(const struct request *request, enum scope scope)
{
	/* Root's saved grants are of no use to another user's sessions. */
	return request_offers(request, scope) &&
	       (scope != SCOPE_ALWAYS || request->session.uid == getuid());
}

/* Root answers for other users, so this need not be the caller's home. */
static char *request_home(const struct request *request)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	char *home = NULL;

	if (request->session.uid == getuid())
		workspace_find_home(&home, &ignored);
	else
		managed_layer_home(request->session.uid, &home, &ignored);
	return home ?: xstrdup("/");
}

static bool request_is_write(const struct request *request)
{
	return request->access.class == CLASS_WRITE && !request_is_change(request) &&
	       !request_is_undo(request) && !request_is_for_role(request);
}

char *offer_directory(const struct request *request)
{
	_cleanup_free_ char *home = request_home(request);
	const char *target = request->access.target;
	char *meant;

	if (*target != '/' || !offer_includes(request, SCOPE_DIRECTORY))
		return NULL;
	meant = request_is_write(request) ? meant_directory(home, target) : NULL;
	return meant ?: xstrndup(target, strrchr(target, '/') - target ?: 1);
}

bool offer_runs_outside(const struct request *request)
{
	_cleanup_free_ char *home = request_home(request);

	return request_is_write(request) && autorun_reaches(home, request->access.target);
}

bool offer_is_safe(const struct request *request, enum scope scope)
{
	_cleanup_free_ char *directory = NULL, *home = NULL;

	if (!offer_includes(request, scope))
		return false;
	/* For a directory, even the session's scope covers all that will be below it. */
	if (offer_runs_outside(request))
		return scope == SCOPE_ONCE ||
		       (scope == SCOPE_SESSION && !request->access.directory);
	directory = scope == SCOPE_DIRECTORY ? offer_directory(request) : NULL;
	if (!directory)
		return true;
	home = request_home(request);
	return !breadth_directory_excess(home, directory) &&
	       !(request_is_write(request) && autorun_reaches(home, directory));
}

json_t *offer_to_json(const struct request *request)
{
	_cleanup_free_ char *directory = offer_directory(request);
	json_t *json = codec_encode(&request_codec, request);

	json_object_update_new(json, json_pack("{so* so*}", "covers", json_bytes(directory),
					       "runs_outside",
					       offer_runs_outside(request) ? json_true() : NULL));
	return json;
}

/* A rule for the start of a command would cover more than the person saw. */
static int command_rule_text(const char *target, char **ret, struct diag *diag)
{
	_cleanup_(strv_clear) struct strv words = { 0 };
	int r;

	if (strstr(target, REDACTED))
		return diag_set(diag, -EINVAL, "the command holds what looks like a secret");
	r = shell_split(target, SHELL_LITERAL, &words, diag);
	if (r < 0)
		return r;
	if (!words.count || streq(words.at[words.count - 1], "..."))
		return diag_set(diag, -EINVAL, "the command is too long to be saved");
	memmove(words.at[0], basename(words.at[0]), strlen(basename(words.at[0])) + 1);
	*ret = shell_join(words.at, words.count);
	return 0;
}

int offer_rule_text(const struct request *request, enum access_class class, char **ret,
		    struct diag *diag)
{
	const char *target = request->access.target;
	const char *socket = class == CLASS_CONNECT ? startswith(target, "unix:") : NULL;
	_cleanup_free_ char *escaped = variables_escape(socket ?: target);

	if (class == CLASS_COMMAND)
		return command_rule_text(target, ret, diag);
	if (socket && (*socket == '/' || *socket == '@'))
		*ret = xasprintf("unix:%s", escaped);
	else if (class == CLASS_CONNECT && !socket && streq(escaped, target))
		*ret = xasprintf("%s%s", target, strchr(target, '/') ? "" : "/tcp");
	else if (*target == '/')
		*ret = TAKE_PTR(escaped);
	else
		return diag_set(diag, -EINVAL, "no rule can name '%s'", target);
	return 0;
}

void offer_list_losses(const struct request *request, struct strv *out)
{
	_cleanup_(policy_clear) struct policy grants = { 0 };
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_free_ char *text = NULL;

	/* The target is absolute, and the session may have removed its workspace. */
	if (startswith(request->access.target, "unix:") &&
	    offer_rule_text(request, CLASS_CONNECT, &text, &ignored) == 0 &&
	    plan_resolve_grant("/", NULL, NULL, CLASS_CONNECT, text, &grants, &ignored) == 0)
		lint_list_losses(&grants, out);
}
