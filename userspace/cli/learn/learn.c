/* cordon learn: prints a policy for what a session did. */
#include "cli/learn/learn.h"

#include <pwd.h>
#include <sys/mman.h>

#include "base/io.h"
#include "base/shell.h"
#include "cli/check.h"
#include "cli/common/usage.h"
#include "client/client.h"
#include "config/layers/launch.h"
#include "config/load/profile.h"
#include "config/patterns/environment.h"
#include "explain/record.h"
#include "explain/text.h"

#define MAX_FINDINGS 5

static const char help[] =
	"Usage: cordon learn [--json] SESSION\n"
	"\n"
	"Prints a short policy that allows what a session of 'cordon run --learn' needed beyond\n"
	"its rules. It installs nothing: read the policy, save it and pass it with -p. Comments\n"
	"name what rules refused, and what is too risky to allow unseen. SESSION may have ended,\n"
	"and a name means the newest session that had it.\n"
	"\n"
	"      --json  Print one object, with the policy's text and its parts\n"
	"  -h, --help  Print this help\n";

struct study {
	const char *wanted; /* an id or a name */
	json_t *start;
	struct strv nested;
	json_t *seen; /* accesses, as keys */
	json_int_t lost;
	bool ended;
	struct lesson lesson;
	struct learned learned;
	struct learn_report report;
};

static void study_clear(struct study *study)
{
	json_decref(study->start);
	strv_clear(&study->nested);
	json_decref(study->seen);
	lesson_clear(&study->lesson);
	learned_clear(&study->learned);
	free(study->report.session);
	free(study->report.profile);
	json_decref(study->report.refused);
	strv_clear(&study->report.warnings);
}

static char *member_bytes(const json_t *object, const char *key)
{
	return json_to_bytes(json_object_get(object, key));
}

/* The newest session stands, but an id beats any name. Any session can give a nested one a name. */
static void take_start(json_t *record, void *context)
{
	struct study *study = context;

	if (record_has(study->start, "session", study->wanted) ||
	    (json_object_get(record, "parents") && !record_has(record, "session", study->wanted)))
		return;
	json_decref(study->start);
	study->start = json_incref(record);
}

static void take_nested_start(json_t *record, void *context)
{
	struct study *study = context;
	const json_t *parent;
	size_t i;

	json_array_foreach(json_object_get(record, "parents"), i, parent)
		if (record_has(parent, "session", study->report.session))
			strv_add(&study->nested, json_member_text(record, "session") ?: "");
}

/* Whether an allow rule in the session's own layer is what the access lacked. */
static bool lacked_rule(const json_t *record)
{
	if (record_has(record, "reason", "learn"))
		return true;
	return (record_has(record, "reason", "default") ||
		record_has(record, "reason", "no-approver")) &&
	       record_has(record, "layer", "own") && record_has(record, "source", "default");
}

static void take_access(struct study *study, json_t *record)
{
	int class = name_index(class_names, json_member_text(record, "class"));
	bool made = record_has(record, "op", "create") || record_has(record, "op", "mkdir");
	bool needed = class >= 0 && lacked_rule(record);
	const char *target = json_member_text(record, "target");
	_cleanup_free_ char *key =
		xasprintf("%d %d %d %s", class, needed, needed && made, target ?: "");

	if (!target || json_is_true(json_object_get(record, "quiet")) ||
	    (!needed && !record_has(record, "verdict", "deny")) ||
	    json_object_get(study->seen, key))
		return;
	json_object_set_new(study->seen, key, json_true());
	if (needed)
		vec_push(&study->lesson.accesses,
			 (struct learn_access){
				 class, member_bytes(record, "target") ?: xstrdup(""),
				 json_is_true(json_object_get(record, "directory")), made });
	else
		json_array_append(study->report.refused, record);
}

static void take_record(json_t *record, void *context)
{
	struct study *study = context;
	bool own = record_has(record, "session", study->report.session);

	/* The daemon also selects sessions that have the id as their name. */
	if (!own && !strv_contains(&study->nested, json_member_text(record, "session") ?: ""))
		return;
	if (record_has(record, "event", "lost"))
		study->lost += json_integer_value(json_object_get(record, "count"));
	else if (record_has(record, "event", "session-end"))
		study->ended |= own;
	else if (record_has(record, "event", "access") &&
		 (own || record_has(record, "layer_session", study->report.session)))
		take_access(study, record);
}

static int study_read(struct study *study, const char *session, const char *event,
		      client_record_fn *take, struct diag *diag)
{
	json_auto_t *query = json_pack("{so* ss* sO*}", "session", json_bytes(session), "event",
				       event, "after", json_object_get(study->start, "seq"));

	return client_read_log(query, take, study, diag);
}

static int find_home(uid_t uid, char **ret, struct diag *diag)
{
	const struct passwd *user;

	if (uid == getuid())
		return workspace_find_home(ret, diag);
	user = getpwuid(uid);
	if (!user || *user->pw_dir != '/')
		return diag_set(diag, -ENOENT, "uid %u, the session's user, has no home directory",
				uid);
	*ret = realpath(user->pw_dir, NULL) ?: xstrdup(user->pw_dir);
	return 0;
}

static int study_find_defaults(struct study *study, struct diag *diag)
{
	const json_t *defaults = json_object_get(study->start, "defaults");
	const char *profile = study->report.profile;
	_cleanup_(document_clear) struct document base = { 0 };
	int r = profile_parse(streq(profile, PROFILE_READ_ONLY) ? PROFILE_DEFAULT : profile,
			      (struct position){ 0 }, profile, &base, diag);

	for (int class = 0; class < CLASS_COUNT; class ++) {
		int verdict =
			name_index(verdict_names, json_member_text(defaults, class_names[class]));

		study->lesson.defaults[class] = verdict < 0 ? VERDICT_DENY : verdict;
		study->report.own_default[class] =
			verdict >= 0 &&
			(!base.has_default[class] || (int)base.defaults[class] != verdict);
	}
	return r;
}

static int study_find(struct study *study, struct diag *diag)
{
	struct lesson *lesson = &study->lesson;
	int r = study_read(study, study->wanted, "session-start", take_start, diag);

	if (r < 0)
		return r;
	study->report.session = member_bytes(study->start, "session");
	study->report.profile = member_bytes(study->start, "profile") ?: xstrdup(PROFILE_NONE);
	lesson->workspace = member_bytes(study->start, "workspace");
	lesson->tmp = member_bytes(study->start, "tmp");
	if (!study->report.session || !lesson->workspace || !lesson->tmp) {
		diag_set(diag, -ESRCH,
			 study->start ?
				 "session '%s' is from a release that did not record enough" :
				 "the log that you may read has no start of a session '%s'",
			 study->wanted);
		return diag_fix(
			diag, -ESRCH,
			"run the command with 'cordon run --learn', or see 'cordon log' for ids");
	}
	return find_home(json_integer_value(json_object_get(study->start, "uid")), &lesson->home, diag) ?:
		       study_find_defaults(study, diag);
}

static int study_load(struct study *study, struct diag *diag)
{
	int r = study_find(study, diag) ?:
			study_read(study, NULL, "session-start", take_nested_start, diag);

	r = r ?: study_read(study, study->report.session, NULL, take_record, diag);
	vec_foreach(id, &study->nested)
		r = r ?: study_read(study, *id, NULL, take_record, diag);
	return r;
}

static void warn_of_records(struct study *study)
{
	struct strv *warnings = &study->report.warnings;

	if (!json_is_true(json_object_get(study->start, "learn")))
		strv_add(warnings, "the session ran without --learn, so these are accesses that "
				   "defaults refused, and it may need more");
	if (!study->ended)
		strv_add(warnings, "the session is still running, and may need more");
	if (study->lost)
		vec_push(warnings, xasprintf("%lld accesses were not recorded, so rules may be "
					     "missing; learn again with this policy in force",
					     study->lost));
}

/* No record tells which variable a program looked for, so these are the caller's own. */
static void warn_of_variables(struct study *study, const struct plan *plan)
{
	_cleanup_(strv_clear) struct strv names = { 0 };
	_cleanup_free_ char *list = NULL;

	environment_list_secrets(&plan->policy, environ, &names);
	if (!names.count)
		return;
	list = shell_join(names.at, names.count);
	vec_push(
		&study->report.warnings,
		xasprintf(
			"this policy removes these variables, which look like secrets: %s; list any that the command needs under 'grant:' in 'env:'",
			list));
}

/* The rules are what the session needed, so a finding removes none. */
static void warn_of_findings(struct study *study)
{
	_cleanup_free_ char *text = learn_text(&study->lesson, &study->learned, &study->report);
	_cleanup_close_ int fd = memfd_create("policy", MFD_CLOEXEC);
	_cleanup_free_ char *path = xasprintf("/proc/self/fd/%d", fd);
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	struct strv *warnings = &study->report.warnings;
	const char *workspace = study->lesson.workspace;
	const struct policy_options options = {
		.profiles = { (const char *[]){ path }, 1, 1 },
		.workspace = access(workspace, X_OK) == 0 ? workspace : NULL,
		.any_workspace = true,
	};
	size_t count = 0;

	if (fd < 0 || io_write_fd(fd, text, strlen(text)) < 0 ||
	    check_plan(&options, &plan, &diag) < 0)
		vec_push(warnings, xasprintf("this policy has not passed 'cordon check': %s",
					     diag.message ?: strerror(errno)));
	vec_foreach(note, &plan.notes)
		if (note->file && streq(note->file, path) &&
		    streq(plan_note_level(&plan, note), "warning") && count++ < MAX_FINDINGS)
			vec_push(warnings,
				 xasprintf("'cordon check --strict' fails: %s", note->message));
	warn_of_variables(study, &plan);
}

static json_t *study_to_json(const struct study *study, const char *text)
{
	json_t *rules = json_array(), *gaps = json_array();

	vec_foreach(rule, &study->learned.rules)
		json_array_append_new(rules,
				      json_pack("{ss so so}", "class", class_names[rule->class],
						"match", json_bytes(rule->match), "except",
						json_strv(&rule->except)));
	vec_foreach(gap, &study->learned.gaps)
		json_array_append_new(gaps, json_pack("{ss so ss}", "class",
						      class_names[gap->class], "target",
						      json_bytes(gap->target), "why", gap->why));
	return json_pack("{ss ss ss so so sO so sI}", "session", study->report.session, "profile",
			 study->report.profile, "policy", text, "rules", rules, "left_out", gaps,
			 "refused", study->report.refused, "warnings",
			 json_strv(&study->report.warnings), "lost", study->lost);
}

static void study_print(const struct study *study, bool json)
{
	_cleanup_free_ char *text = learn_text(&study->lesson, &study->learned, &study->report);
	json_auto_t *object = json ? study_to_json(study, text) : NULL;

	if (json) {
		print_json(object, stdout);
		return;
	}
	fputs(text, stdout);
	/* Whoever sends the policy to a file sees no comment. */
	for (size_t i = 0; !isatty(STDOUT_FILENO) && i < study->report.warnings.count; i++)
		diag_print(&(struct diag){ .message = study->report.warnings.at[i] }, "warning",
			   stderr);
}

int command_learn(int argc, char **argv)
{
	_cleanup_(study_clear) struct study study = { .seen = json_object(),
						      .report.refused = json_array() };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	bool json;
	int status;

	if (!usage_read_options(argc, argv, help, &json, &status))
		return status;
	if (usage_check_operands(argc, argv, (const char *[]){ "session", NULL }))
		return EXIT_USAGE;

	study.wanted = argv[optind];
	if (study_load(&study, &diag) < 0)
		return usage_failure(&diag);
	learn_generalise(&study.lesson, &study.learned);
	warn_of_records(&study);
	warn_of_findings(&study);
	study_print(&study, json);
	return EXIT_SUCCESS;
}
