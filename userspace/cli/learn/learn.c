/* cordon learn: prints a policy for what a session did. */
#include "cli/learn/learn.h"

#include <pwd.h>
#include <sys/mman.h>

#include "base/io.h"
#include "base/shell.h"
#include "cli/common/plan_check.h"
#include "cli/common/print.h"
#include "client/client.h"
#include "config/layers/launch.h"
#include "config/load/profile.h"
#include "config/patterns/environment.h"
#include "explain/refusal.h"
#include "usage/usage.h"

#define MAX_FINDINGS 5

static const char *agent_name;

struct reading {
	const char *wanted; /* An id or a name. */
	struct record start;
	struct strv nested;
	json_t *seen; /* It has a key for each access that has been taken. */
	uint64_t lost;
	bool ended;
	struct needs needs;
	struct learned learned;
	struct learn_report report;
};

static void reading_clear(struct reading *reading)
{
	record_clear(&reading->start);
	strv_clear(&reading->nested);
	json_decref(reading->seen);
	needs_clear(&reading->needs);
	learned_clear(&reading->learned);
	records_clear(&reading->report.refused);
	strv_clear(&reading->report.warnings);
}

/*
 * A name means the newest session that had it, but an id beats any name. The name of a nested
 * session does not count, because any session can choose it.
 */
static void take_start(const struct record *record, void *context)
{
	struct reading *reading = context;

	if (record->event != RECORD_SESSION_START ||
	    (reading->start.event && streq(reading->start.session.self.id, reading->wanted)) ||
	    (record->session.parents.count && !streq(record->session.self.id, reading->wanted)))
		return;
	record_clear(&reading->start);
	codec_copy(&record_codec, record, &reading->start);
}

static void take_nested_start(const struct record *record, void *context)
{
	struct reading *reading = context;

	if (identity_is_nested_in(&record->session, reading->report.session))
		strv_add(&reading->nested, record->session.self.id);
}

static void take_access(struct reading *reading, const struct record *record)
{
	const struct access *access = &record->refusal.access;
	bool made = access->operation == OP_CREATE || access->operation == OP_MKDIR;
	bool needed = access->class != CLASS_SYSTEM && refusal_lacked_rule(&record->refusal);
	_cleanup_free_ char *key =
		xasprintf("%d %d %d %s", access->class, needed, needed && made, access->target);

	if (record->refusal.quiet || (!needed && !record_is_refusal(record)) ||
	    json_object_get(reading->seen, key))
		return;
	json_object_set_new_nocheck(reading->seen, key, json_true());
	if (needed)
		vec_push(&reading->needs.accesses,
			 (struct learn_access){ access->class, xstrdup(access->target),
						access->directory, made });
	else
		records_add(&reading->report.refused, record);
}

static void take_record(const struct record *record, void *context)
{
	struct reading *reading = context;
	const char *id = reading->report.session;
	bool own = streq(record->session.self.id, id);

	/* The daemon also selects sessions that have the id as their name. */
	if (!own && !strv_contains(&reading->nested, record->session.self.id))
		return;
	if (record->event == RECORD_LOST)
		reading->lost += record->count;
	else if (record->event == RECORD_SESSION_END)
		reading->ended |= own;
	else if (record->event == RECORD_ACCESS &&
		 (own || streq(record->refusal.cause.layer_session ?: "", id)))
		take_access(reading, record);
}

static int reading_read(struct reading *reading, const char *session, enum record_event event,
			client_record_fn *take, struct diag *diag)
{
	return client_read_log(session, &(struct log_call){ reading->start.seq, .event = event },
			       take, reading, diag);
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

static int reading_find_defaults(struct reading *reading, struct diag *diag)
{
	const char *profile = reading->report.profile;
	_cleanup_(document_clear) struct document base = { 0 };
	int r = profile_parse(streq(profile, PROFILE_READ_ONLY) ? PROFILE_DEFAULT : profile,
			      (struct position){ 0 }, profile, &base, diag);

	for (size_t i = 0; i < TABLE_CLASSES; i++) {
		enum verdict verdict = reading->start.start.defaults[i];

		reading->needs.defaults[i] = verdict;
		reading->report.own_default[i] =
			!base.has_default[i] || base.defaults[i] != verdict;
	}
	return r;
}

static int reading_find(struct reading *reading, struct diag *diag)
{
	const struct description *description = &reading->start.start.description;
	struct needs *needs = &reading->needs;
	int r = reading_read(reading, reading->wanted, RECORD_SESSION_START, take_start, diag);

	if (r < 0)
		return r;
	if (!reading->start.event || !*description->workspace || !*description->tmp) {
		diag_set(diag, -ESRCH,
			 reading->start.event ?
				 "session '%s' is from a release that did not record enough" :
				 "the log that you may read has no start of a session '%s'",
			 reading->wanted);
		return diag_fix(
			diag, -ESRCH,
			"run the command with 'cordon run --learn', or see 'cordon log' for ids");
	}
	reading->report.session = reading->start.session.self.id;
	reading->report.profile = description->profile ?: PROFILE_NONE;
	needs->workspace = xstrdup(description->workspace);
	needs->tmp = xstrdup(description->tmp);
	return find_home(reading->start.session.uid, &needs->home, diag) ?:
		       reading_find_defaults(reading, diag);
}

static int reading_load(struct reading *reading, struct diag *diag)
{
	int r = reading_find(reading, diag);

	r = r ?: reading_read(reading, NULL, RECORD_SESSION_START, take_nested_start, diag);
	r = r ?: reading_read(reading, reading->report.session, RECORD_UNKNOWN, take_record, diag);
	vec_foreach(id, &reading->nested)
		r = r ?: reading_read(reading, *id, RECORD_UNKNOWN, take_record, diag);
	return r;
}

static void warn_of_records(struct reading *reading)
{
	struct strv *warnings = &reading->report.warnings;

	if (!reading->start.start.description.learn)
		strv_add(warnings, "the session ran without --learn, so these are accesses that "
				   "defaults refused, and it may need more");
	if (!reading->ended)
		strv_add(warnings, "the session is still running, and may need more");
	if (reading->lost)
		vec_push(warnings,
			 xasprintf("%" PRIu64 " accesses were not recorded, so rules may be "
				   "missing; learn again with this policy in force",
				   reading->lost));
}

/* No record tells which variable a program looked for, so these are the caller's own. */
static void warn_of_variables(struct reading *reading, const struct plan *plan)
{
	_cleanup_(strv_clear) struct strv names = { 0 };
	_cleanup_free_ char *list = NULL;

	environment_list_secrets(&plan->policy, environ, &names);
	if (!names.count)
		return;
	list = shell_join(names.at, names.count);
	vec_push(&reading->report.warnings,
		 xasprintf("this policy removes these variables, which look like secrets: %s; "
			   "list any that the command needs under 'grant:' in 'env:'",
			   list));
}

/* Lints the policy. A finding removes no rule, because the session needed each. */
static void warn_of_findings(struct reading *reading)
{
	_cleanup_free_ char *text =
		learn_text(&reading->needs, &reading->learned, &reading->report);
	_cleanup_close_ int fd = memfd_create("policy", MFD_CLOEXEC);
	_cleanup_free_ char *path = xasprintf("/proc/self/fd/%d", fd);
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	struct strv *warnings = &reading->report.warnings;
	const char *workspace = reading->needs.workspace;
	const struct policy_options options = {
		.profiles = { (const char *[]){ path }, 1, 1 },
		.workspace = access(workspace, X_OK) == 0 ? workspace : NULL,
		.any_workspace = true,
	};
	size_t count = 0;

	if (fd < 0 || io_write_fd(fd, text, strlen(text)) < 0 ||
	    plan_check(&options, &plan, &diag) < 0)
		vec_push(warnings, xasprintf("this policy has not passed 'cordon check': %s",
					     diag.message ?: strerror(errno)));
	vec_foreach(note, &plan.notes)
		if (note->file && streq(note->file, path) &&
		    streq(plan_note_level(&plan, note), "warning") && count++ < MAX_FINDINGS)
			vec_push(warnings,
				 xasprintf("'cordon check --strict' fails: %s", note->message));
	warn_of_variables(reading, &plan);
}

static void print_object(const struct reading *reading, const char *text)
{
	json_t *rules = json_array(), *gaps = json_array(), *refused = json_array();

	vec_foreach(record, &reading->report.refused)
		json_array_append_new(refused, record_to_json(record));
	vec_foreach(rule, &reading->learned.rules)
		json_array_append_new(rules,
				      json_pack("{ss so so}", "class", class_names[rule->class],
						"match", json_bytes(rule->match), "except",
						json_strv(&rule->except)));
	vec_foreach(gap, &reading->learned.gaps)
		json_array_append_new(gaps, json_pack("{ss so ss}", "class",
						      class_names[gap->class], "target",
						      json_bytes(gap->target), "why", gap->why));
	print_packed(stdout, "{ss ss ss so so so so sI}", "session", reading->report.session,
		     "profile", reading->report.profile, "policy", text, "rules", rules, "left_out",
		     gaps, "refused", refused, "warnings", json_strv(&reading->report.warnings),
		     "lost", (json_int_t)reading->lost);
}

/* Whether the variable is named after the agent, as MY_AGENT_API_KEY is after my-agent. */
static bool is_agents_variable(const char *variable)
{
	const char *name = agent_name;

	for (; *name; name++, variable++)
		if (*variable !=
		    (isalnum((unsigned char)*name) ? toupper((unsigned char)*name) : '_'))
			return false;
	return *variable == '_' && agent_is_variable(variable);
}

/* Takes the removed variables that are the agent's own for its keys, and warns of the others. */
static int learn_variables(struct reading *reading, struct diag *diag)
{
	_cleanup_(strv_clear) struct strv names = { 0 }, others = { 0 };
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_free_ char *list = NULL;
	int r = plan_resolve_default(reading->needs.home, &plan, diag);

	if (r < 0)
		return r;
	plan.policy.defaults[CLASS_ENV] = VERDICT_ALLOW;
	environment_list_secrets(&plan.policy, environ, &names);
	vec_foreach(name, &names)
		if (is_agents_variable(*name))
			learned_add(&reading->learned, CLASS_ENV, xstrdup(*name))->is_grant = true;
		else
			strv_add(&others, *name);
	list = shell_join(others.at, others.count);
	if (others.count)
		vec_push(
			&reading->report.warnings,
			xasprintf(
				"a session does not get these variables, which look like secrets: %s; "
				"list the agent's key under 'keys:' in 'agent:'",
				list));
	return 0;
}

static int save_agent(struct reading *reading, bool json, struct diag *diag)
{
	const char *home = reading->needs.home;
	_cleanup_free_ char *path = learn_agent_path(home, agent_name);
	_cleanup_(strv_clear) struct strv added = { 0 };
	_cleanup_(buf_clear) struct buf omissions = { 0 };

	if (reading->start.session.uid != getuid())
		return diag_refuse(diag, "the session is another user's", "run this as that user");
	if (learn_agent_open_directories(agent_name, &reading->needs, &reading->report.refused,
					 &reading->learned))
		strv_add(&reading->report.warnings,
			 "the agent may write its whole directory; list its settings and hooks "
			 "under 'deny:' in 'write:', as they steer its runs outside a session");
	if (learn_variables(reading, diag) < 0 ||
	    learn_agent_save(home, agent_name, &reading->learned, &added, diag) < 0)
		return -ECANCELED;
	if (json) {
		print_packed(stdout, "{ss so so so}", "session", reading->report.session, "path",
			     json_bytes(path), "added", json_strv(&added), "warnings",
			     json_strv(&reading->report.warnings));
		return 0;
	}
	printf(added.count ? "Added to %s, for each launch of %s:\n" :
			     "Nothing to add to %s for %s.\n",
	       path, agent_name);
	vec_foreach(line, &added)
		printf("  %s\n", *line);
	learn_add_omissions(&omissions, &reading->learned, &reading->report);
	fputs(omissions.at ?: "", stdout);
	fflush(stdout);
	vec_foreach(warning, &reading->report.warnings)
		print_diag("warning", NULL, "%s", *warning);
	return 0;
}

static int take_agent(const char *option, const char *value)
{
	agent_name = value;
	if (session_name_is_valid(value) && isalnum((unsigned char)*value))
		return 0;
	return usage_error("--agent takes the name of a command, with no directory, not '%s'",
			   value);
}

static int learn_run(const struct invocation *invocation)
{
	_cleanup_(reading_clear) struct reading reading = { invocation->operands[0],
							    .seen = json_object() };
	_cleanup_free_ char *text = NULL;

	if (usage_expect(invocation, "session") != 0)
		return EXIT_USAGE;
	if (reading_load(&reading, invocation->diag) < 0)
		return usage_failure(invocation->diag);
	learn_generalise(&reading.needs, &reading.learned);
	warn_of_records(&reading);
	if (agent_name)
		return save_agent(&reading, invocation->json, invocation->diag) < 0 ?
			       usage_failure(invocation->diag) :
			       EXIT_SUCCESS;
	warn_of_findings(&reading);
	text = learn_text(&reading.needs, &reading.learned, &reading.report);
	if (invocation->json)
		print_object(&reading, text);
	else
		fputs(text, stdout);
	/* A user who sends the policy to a file would not see the warnings in its comments. */
	if (!invocation->json && !isatty(STDOUT_FILENO))
		vec_foreach(warning, &reading.report.warnings)
			print_diag("warning", NULL, "%s", *warning);
	return EXIT_SUCCESS;
}

static const struct command_option learn_options[] = {
	{ "agent", 0, "NAME",
	  "Save the rules in your own profile for the command NAME, which each launch of it then gets",
	  .take = take_agent },
	{ 0 },
};

const struct command_spec command_learn = {
	.name = "learn",
	.summary = "Print a policy for what a session did",
	.forms = { "SESSION" },
	.about =
		"Prints a short policy that allows what a session of 'cordon run --learn' needed beyond\n"
		"its rules. Without --agent it installs nothing: read the policy, save it and pass it with\n"
		"-p. Comments name what rules refused, and what is too risky to allow unseen. SESSION may\n"
		"have ended, and a name means the newest session that had it.\n",
	.options = learn_options,
	.json = "Print one object, with the policy's text and its parts",
	.run = learn_run,
};
