#include "cli/common/answer.h"

#include "base/redact.h"
#include "base/shell.h"
#include "client/client.h"
#include "config/layers/grants.h"
#include "config/layers/launch.h"
#include "config/layers/managed.h"
#include "config/lint/breadth.h"
#include "config/lint/lint.h"
#include "config/patterns/variables.h"
#include "config/workspace/autorun.h"
#include "explain/meant.h"
#include "explain/text.h"

#define ID_MAX_DIGITS 20

static const char *const scopes[] = { "once", "session", "directory", "always" };
static const char *const scope_phrases[] = { " once", " for the session", " for the directory",
					     " always" };

static const struct {
	const char *reason;
	const char *phrase;
} reasons[] = {
	{ "grant", "a grant allows it" },	    { "timeout", "nobody answered in time" },
	{ "caller-gone", "the caller has gone" },   { "interrupted", "the caller was interrupted" },
	{ "no-approver", "the last watch closed" }, { "policy", "the policy now denies it" },
	{ "session-end", "the session ended" },	    { "restart", "cordond was restarted" },
};

bool answer_is_id(const char *text)
{
	size_t digits = strspn(text, "0123456789");

	return digits && digits <= ID_MAX_DIGITS && !text[digits];
}

bool answer_is_scope(const char *text)
{
	return name_index(scopes, text) >= 0;
}

bool answer_offers(const json_t *request, const char *scope)
{
	_cleanup_(strv_clear) struct strv offered = { 0 };

	/* Root's saved grants are of no use to another user's sessions. */
	if (streq(scope, "always") &&
	    json_integer_value(json_object_get(request, "uid")) != getuid())
		return false;
	json_to_strv(json_object_get(request, "scopes"), &offered);
	return strv_contains(&offered, scope);
}

/* Root answers for other users. */
static char *request_home(const json_t *request)
{
	uid_t uid = json_integer_value(json_object_get(request, "uid"));
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	char *home = NULL;

	if (uid == getuid())
		workspace_find_home(&home, &ignored);
	else
		managed_layer_home(uid, &home, &ignored);
	return home ?: xstrdup("/");
}

static bool request_is_write(const json_t *request)
{
	return streq(json_member_text(request, "class") ?: "", "write") &&
	       !json_object_get(request, "change");
}

char *answer_directory(const json_t *request)
{
	_cleanup_free_ char *target = json_to_bytes(json_object_get(request, "target"));
	_cleanup_free_ char *home = request_home(request);
	char *meant;

	if (!target || *target != '/' || !answer_offers(request, "directory"))
		return NULL;
	meant = request_is_write(request) ? meant_directory(home, target) : NULL;
	return meant ?: xstrndup(target, strrchr(target, '/') - target ?: 1);
}

bool answer_runs_outside(const json_t *request)
{
	_cleanup_free_ char *target = json_to_bytes(json_object_get(request, "target"));
	_cleanup_free_ char *home = request_home(request);

	return request_is_write(request) && target && autorun_reaches(home, target);
}

bool answer_is_safe_to_offer(const json_t *request, const char *scope)
{
	_cleanup_free_ char *directory = NULL, *home = NULL;

	if (!answer_offers(request, scope))
		return false;
	/* For a directory, even the session's scope covers all that will be below it. */
	if (answer_runs_outside(request))
		return streq(scope, "once") ||
		       (streq(scope, "session") &&
			!json_is_true(json_object_get(request, "directory")));
	directory = streq(scope, "directory") ? answer_directory(request) : NULL;
	if (!directory)
		return true;
	home = request_home(request);
	return !breadth_directory_excess(home, directory) &&
	       !(request_is_write(request) && autorun_reaches(home, directory));
}

json_t *answer_annotate(json_t *request)
{
	_cleanup_free_ char *directory = answer_directory(request);
	json_t *copy = json_copy(request);

	json_object_update_new(copy, json_pack("{so* so*}", "covers", json_bytes(directory),
					       "runs_outside",
					       answer_runs_outside(request) ? json_true() : NULL));
	return copy;
}

char *answer_describe_end(const json_t *request)
{
	_cleanup_free_ char *outcome = print_member(request, "outcome");
	_cleanup_free_ char *via = print_member(json_object_get(request, "by"), "via");
	int scope = name_index(scopes, json_member_text(request, "scope") ?: "");

	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		if (streq(json_member_text(request, "reason") ?: "", reasons[i].reason))
			return xasprintf("%s, as %s", outcome, reasons[i].phrase);
	return xasprintf("%s%s%s%s", outcome, scope < 0 ? "" : scope_phrases[scope],
			 *via ? ", through " : "", via);
}

static int refuse_scope(const json_t *request, const struct answer *answer, struct diag *diag)
{
	_cleanup_(buf_clear) struct buf offered = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(scopes); i++)
		if (answer_offers(request, scopes[i]))
			buf_addf(&offered, "%s%s", offered.count ? ", " : "", scopes[i]);
	diag_set(diag, -EINVAL, "request %s cannot be approved with the scope '%s'", answer->id,
		 answer->scope);
	return diag_fix(diag, -EINVAL, "use one of its scopes: %s", offered.at ?: "none");
}

/* Leaves ret alone if the request is not pending. */
static int find_pending(const char *id, json_t **ret, struct diag *diag)
{
	json_auto_t *reply = NULL;
	int r = client_call("requests", NULL, &reply, diag);
	json_t *request;
	size_t i;

	json_array_foreach(json_object_get(reply, "requests"), i, request)
		if (streq(json_member_text(request, "id") ?: "", id))
			*ret = json_incref(request);
	return r;
}

struct end_search {
	const char *id;
	json_t *found;
};

static void consider_end(json_t *record, void *context)
{
	_cleanup_free_ char *id = print_member(record, "request");
	struct end_search *search = context;

	if (streq(id, search->id) && json_object_get(record, "outcome")) {
		json_decref(search->found);
		search->found = json_incref(record);
	}
}

static int explain_late(const char *id, const json_t *ended, struct diag *diag)
{
	_cleanup_free_ char *end = answer_describe_end(ended);

	return diag_set(diag, -EALREADY, "request %s has already ended: %s", id, end);
}

static int explain_unknown(const char *id, struct diag *diag)
{
	json_auto_t *query = json_pack("{s:s}", "event", "request");
	struct end_search search = { .id = id };
	int r = client_read_log(query, consider_end, &search, diag);
	json_auto_t *ended = search.found;

	if (ended)
		return explain_late(id, ended, diag);
	if (r < 0)
		return r;
	diag_set(diag, -ESRCH, "you have no request %s", id);
	return diag_fix(diag, -ESRCH, "'cordon requests' lists those that are pending");
}

/* A rule for the start of a command would cover more than the person saw. */
static int word_command(const char *target, char **ret, struct diag *diag)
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

/* The text of a rule for exactly the target. */
static int word_grant(enum access_class class, const char *target, char **ret, struct diag *diag)
{
	const char *socket = class == CLASS_CONNECT ? startswith(target, "unix:") : NULL;
	_cleanup_free_ char *escaped = variables_escape(socket ?: target);

	if (class == CLASS_COMMAND)
		return word_command(target, ret, diag);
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

json_t *answer_loses(const json_t *request)
{
	_cleanup_free_ char *target = json_to_bytes(json_object_get(request, "target"));
	_cleanup_(policy_clear) struct policy grants = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_(strv_clear) struct strv lost = { 0 };
	_cleanup_free_ char *text = NULL;

	/* The target is absolute, and the session may have removed its workspace. */
	if (!target || !startswith(target, "unix:") ||
	    word_grant(CLASS_CONNECT, target, &text, &diag) < 0 ||
	    plan_resolve_grant("/", NULL, NULL, CLASS_CONNECT, text, &grants, &diag) < 0)
		return NULL;
	vec_foreach(grant, &grants.rules) {
		char *loss = lint_rule_loses(grant);

		if (loss)
			strv_take_unique(&lost, loss);
	}
	return json_strv(&lost);
}

static int send_answer(const json_t *request, const struct answer *answer, json_t **ended,
		       struct diag *diag)
{
	_cleanup_(client_stream_close) struct client_stream stream = { .fd = -1 };
	_cleanup_free_ char *directory = answer_directory(request);
	json_t *arguments =
		json_pack("{s:o*, s:s, s:b, s:s*, s:s, s:o*}", "directory", json_bytes(directory),
			  "id", answer->id, "approve", answer->approve, "scope", answer->scope,
			  "via", answer->via, "lost", answer_loses(request));
	json_auto_t *reply = NULL;
	int r = client_stream_open(&stream, "answer", arguments, &reply, diag);

	if (r == -EALREADY)
		return explain_late(answer->id, reply, diag);
	if (r == -ESRCH)
		return explain_unknown(answer->id, diag);
	if (r == 0)
		*ended = TAKE_PTR(reply);
	return r;
}

static int for_each_grant(const json_t *request, typeof(grants_save) *act, struct diag *diag)
{
	_cleanup_free_ char *workspace = json_to_bytes(json_object_get(request, "workspace"));
	_cleanup_free_ char *target = json_to_bytes(json_object_get(request, "target"));
	_cleanup_(strv_clear) struct strv classes = { 0 };

	json_to_strv(json_object_get(request, "grants"), &classes);
	if (!workspace || !target || !classes.count)
		return diag_set(diag, -EPROTO, "the request names nothing to grant");
	vec_foreach(name, &classes) {
		int class = name_index(class_names, *name), r;
		_cleanup_free_ char *text = NULL;

		if (class < 0)
			return diag_set(diag, -EPROTO, "'%s' is not a class", *name);
		r = word_grant(class, target, &text, diag);
		if (r == 0)
			r = act(workspace, class, text, diag);
		if (r < 0)
			return r;
	}
	return 0;
}

/* Puts what became of the request in front of a message, whose place and fix stay. */
static int explain_unsaved(const char *id, const char *state, struct diag *diag)
{
	_cleanup_free_ char *cause = diag->message;

	diag->message = xasprintf("request %s %s: %s", id, state, cause);
	return -EINVAL;
}

static int approve_always(const json_t *request, const struct answer *answer, json_t **ended,
			  struct diag *diag)
{
	int r;

	if (for_each_grant(request, grants_check, diag) < 0) {
		if (!diag->fix)
			diag_fix(diag, 0, "approve it for the session instead");
		return explain_unsaved(answer->id, "still waits, as its grant cannot be saved",
				       diag);
	}
	r = send_answer(request, answer, ended, diag);
	if (r == 0 && for_each_grant(request, grants_save, diag) < 0)
		return explain_unsaved(answer->id,
				       "is approved for the session, but its grant was not saved",
				       diag);
	return r;
}

int answer_give(const struct answer *answer, json_t **ended, struct diag *diag)
{
	json_auto_t *request = NULL;
	int r;

	if (!answer->approve)
		return send_answer(NULL, answer, ended, diag);
	r = find_pending(answer->id, &request, diag);
	if (r < 0)
		return r;
	/* Nothing is sent: a request with this id could be raised in between, and go unchecked. */
	if (!request)
		return explain_unknown(answer->id, diag);
	if (!answer->scope)
		return send_answer(request, answer, ended, diag);
	if (!answer_offers(request, answer->scope))
		return refuse_scope(request, answer, diag);
	if (streq(answer->scope, "always"))
		return approve_always(request, answer, ended, diag);
	return send_answer(request, answer, ended, diag);
}
