#include "cli/run/launch.h"

#include "base/path.h"
#include "base/tree.h"
#include "cli/common/print.h"
#include "cli/run/agent.h"
#include "cli/run/asking.h"
#include "cli/run/acp/service.h"
#include "cli/run/child.h"
#include "cli/run/identity.h"
#include "cli/run/parent.h"
#include "cli/run/relaying.h"
#include "cli/run/saving.h"
#include "cli/run/seeds.h"
#include "cli/run/streams.h"
#include "cli/run/summary.h"
#include "cli/run/vetting.h"
#include "config/load/profile.h"
#include "config/patterns/environment.h"
#include "secrets/targets.h"
#include "secrets/tracked.h"
#include "shared/blank.h"
#include "shared/mark.h"

#define TMP_NAMES 10000000000ULL
#define TMP_TRIES 100

struct launch {
	struct run_options *options;
	struct plan plan;
	struct run_parent parent;
	struct reply reply; /* What cordond said when it opened the session. */
	struct run_loop loop;
	struct run_signals signals;
	struct run_supervisor supervisor;
	struct run_vetting vetting;
	struct run_saving saving;
	struct run_asking asking;
	struct run_acp acp;
	struct run_relay relay;
	struct moves moves;
	struct strv environment; /* The command's, with a final NULL. */
	char *tmp;
	bool has_tmp; /* The directory is yet to be removed. */
};

static const int fatal_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM };

/* Until the fork the directory is empty, so a signal handler can remove it. */
static const char *empty_tmp;

static void remove_tmp_and_die(int signal)
{
	rmdir(empty_tmp);
	raise(signal);
}

/* Guards tmp against fatal signals, or with NULL stops doing so. Ignored ones stay ignored. */
static void guard_tmp(const char *tmp)
{
	struct sigaction old, new = {
		.sa_handler = tmp ? remove_tmp_and_die : SIG_DFL,
		.sa_flags = SA_RESETHAND,
	};

	if (tmp)
		empty_tmp = tmp;
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		if (sigaction(fatal_signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
			sigaction(fatal_signals[i], &new, NULL);
}

/* Like mkdtemp(), but with digits only, so that the daemon can fill them into a kept table. */
static char *make_tmp_in(const char *directory)
{
	_cleanup_free_ char *real =
		directory && *directory == '/' ? realpath(directory, NULL) : NULL;

	for (int tries = 0; real && tries < TMP_TRIES; tries++) {
		_cleanup_free_ char *name = NULL, *path = NULL;
		unsigned long long number;

		if (getentropy(&number, sizeof(number)) < 0)
			break;
		name = xasprintf("/" SESSION_TMP_PREFIX "%0*llu", BLANKS, number % TMP_NAMES);
		path = path_extend(real, name);
		if (mkdir(path, 0700) == 0)
			return TAKE_PTR(path);
		if (errno != EEXIST)
			break;
	}
	return NULL;
}

/*
 * The daemon removes only an outermost session's directory, so a nested one has its own inside its
 * parent's. Where the parent may not write that, the nested session may not either, and gets a name
 * with no directory behind it.
 */
static int make_tmp(struct launch *launch, struct diag *diag)
{
	const char *outer;

	run_parent_find(&launch->parent);
	outer = launch->parent.tmp;
	launch->tmp = make_tmp_in(outer ?: getenv("TMPDIR"));
	if (!launch->tmp && outer)
		launch->tmp = xasprintf("%s/" SESSION_TMP_PREFIX "%d", outer, getpid());
	launch->tmp = launch->tmp ?: make_tmp_in("/tmp");
	if (!launch->tmp)
		return diag_fix(diag,
				diag_set_errno(diag, -errno, "cannot make a directory in /tmp"),
				"set TMPDIR to a directory that you may write");
	launch->has_tmp = true;
	guard_tmp(launch->tmp);
	return 0;
}

static void remove_tmp(struct launch *launch)
{
	int r;

	if (!launch->has_tmp)
		return;
	r = tree_remove(launch->tmp);
	if (r < 0)
		print_diag("warning", NULL, "cannot remove all of %s: %s", launch->tmp,
			   strerror(-r));
	guard_tmp(NULL);
	launch->has_tmp = false;
}

static int check_kept_fds(const struct run_options *options, struct diag *diag)
{
	vec_foreach(fd, &options->kept_fds) {
		if (fcntl((int)*fd, F_GETFD) >= 0)
			continue;
		diag_set(diag, -EBADF, "--keep-fd %u names a descriptor that is not open", *fd);
		return diag_fix(diag, -EBADF, "open it for cordon, as with '%u<FILE'", *fd);
	}
	return 0;
}

/* A nested session waits for an answer no more readily than its parent. */
static void limit_ask(struct launch *launch)
{
	struct run_options *options = launch->options;
	bool is_void = options->ask > launch->parent.ask;

	if (is_void && !options->quiet)
		print_diag("note", NULL, "'--ask %s' is void: the parent has '--ask %s'",
			   ask_mode_names[options->ask], ask_mode_names[launch->parent.ask]);
	if (is_void || launch->parent.ask == ASK_NEVER)
		options->ask = launch->parent.ask;
}

/* Adds to the plan what only the workspace's files can tell. */
static void survey(struct launch *launch)
{
	struct vet *vet = &launch->vetting.vet;
	struct plan *plan = &launch->plan;
	bool is_nested = launch->parent.tmp;
	struct strv link_names = { 0 };

	targets_list_names(plan, &link_names);
	vet_prepare(vet, &plan->watchlist, &plan->found, link_names, is_nested);
	targets_close(plan, &vet->survey.links, is_nested ? TARGETS_NESTED : TARGETS_LAUNCH);
	if (is_nested)
		tracked_inherit(plan, &launch->parent.own);
	else
		tracked_spare(plan, &vet->survey, &vet->history);
}

static int prepare(struct launch *launch, struct diag *diag)
{
	const struct opened *session = &launch->reply.opened;
	struct run_options *options = launch->options;
	int passed[] = { -1, -1 };

	options->policy.command = options->command;
	if (check_kept_fds(options, diag) < 0 || run_identity_assume(options, diag) < 0 ||
	    make_tmp(launch, diag) < 0)
		return -ECANCELED;
	options->policy.keeps_notes = !launch->parent.tmp;
	if ((options->acp && acp_streams_check(options, launch->parent.tmp, diag) < 0) ||
	    plan_load(&options->policy, launch->tmp, &launch->plan, diag) < 0 ||
	    run_streams_close_others(options, diag) < 0)
		return -ECANCELED;
	if (!options->ask && streq(launch->plan.profile, PROFILE_STRICT))
		options->ask = ASK_NEVER;
	limit_ask(launch);
	if (!options->quiet)
		vec_foreach(note, &launch->plan.notes)
			diag_print(note, plan_note_level(&launch->plan, note), stderr);

	survey(launch);
	run_agent_add_hook(&launch->plan, launch->tmp);
	if (relay_plan_make(&launch->plan, &launch->parent, launch->tmp, &launch->relay.plan,
			    diag) < 0 ||
	    run_session_open(options, &launch->plan, &launch->relay.plan, launch->tmp,
			     &launch->reply, passed, diag) < 0 ||
	    run_saving_start(&launch->saving, options, &launch->plan, session, passed, diag) < 0)
		return -ECANCELED;
	if (!options->quiet)
		run_parent_note_void(&launch->plan.policy, session);
	if (options->learn && !options->quiet)
		print_diag("note", NULL,
			   "session %s is learning: "
			   "it may write, run and reach all that no rule refuses",
			   session->id);
	caches_prepare(&launch->plan, session, launch->tmp, &launch->moves);
	run_vetting_start(&launch->vetting, options, &launch->plan, session);
	return 0;
}

/* A managed file has the last word, also over the user's env.set. */
static void apply_managed(const struct managed_policy *managed, struct strv *environment)
{
	_cleanup_(strv_clear) struct strv settings = { 0 };

	for (size_t i = 0; i < MANAGED_FILES; i++) {
		if (!managed_part_refuses(&managed->files[i]))
			continue;
		environment_filter(&managed->files[i].policy, environment);
		vec_foreach(setting, &managed->files[i].env_set)
			strv_add(&settings, *setting);
	}
	environment_override(environment, &settings);
}

/* The child would have to copy each page that this touches, so the launcher does it. */
static void make_environment(struct launch *launch)
{
	struct strv filtered = { 0 }, result = { 0 };

	plan_environment(&launch->plan, environ, &filtered);
	run_agent_extend_path(&launch->plan, launch->tmp, &filtered);
	relay_plan_set_variables(&launch->relay.plan, &launch->plan, &filtered);
	apply_managed(&launch->reply.opened.managed, &filtered);
	relay_plan_restore_variables(&launch->relay.plan, &filtered);
	vec_foreach(variable, &filtered)
		if (!startswith(*variable, "TMPDIR=") && !startswith(*variable, "CORDON_SESSION="))
			strv_add(&result, *variable);
	strv_clear(&filtered);
	vec_push(&result, xasprintf("TMPDIR=%s", launch->tmp));
	vec_push(&result, xasprintf("CORDON_SESSION=%s", launch->reply.opened.id));
	vec_push(&result, NULL);
	launch->environment = result;
}

/* Fails only if the command never ran. */
static int execute(struct launch *launch, struct diag *diag)
{
	const struct run_options *options = launch->options;
	const struct opened *session = &launch->reply.opened;
	pid_t launcher = getpid(), child;
	struct run_streams streams;
	bool was_uneventful;
	int r;

	run_streams_save(&streams);
	r = options->acp ? run_acp_start(&launch->acp, options, session->id, diag) : 0;
	r = r ?: run_signals_start(&launch->signals, &launch->loop, diag);
	r = r ?: relay_plan_finish(&launch->relay.plan, &launch->plan, &session->managed, diag);
	if (r < 0)
		return r;
	guard_tmp(NULL);
	if (!options->acp)
		run_asking_start(&launch->asking, options, session);
	make_environment(launch);
	child = fork();
	if (child < 0)
		return diag_set_errno(diag, -errno, "cannot start the command");
	if (child == 0) {
		if (options->acp)
			acp_streams_enter(&launch->acp.streams);
		run_agent_write_files(&launch->plan, launch->tmp);
		run_child_enter(options, session, &launch->signals, launcher);
		seeds_plant(&launch->moves, launch->plan.workspace);
		run_child_exec(launch->plan.command.at ?: options->command, launch->environment.at);
	}

	run_streams_release(&streams, options);
	run_saving_serve(&launch->saving, &launch->loop);
	run_relay_serve(&launch->relay, &launch->loop, session);
	run_asking_serve(&launch->asking, &launch->loop);
	for (size_t i = 0; options->acp && i < ACP_WAITS; i++)
		run_loop_add(&launch->loop, &launch->acp.services[i]);
	run_supervise_start(&launch->supervisor, &launch->loop, child);
	run_vetting_serve(&launch->vetting, &launch->loop, &launch->supervisor);
	run_loop_serve(&launch->loop);
	run_relay_end(&launch->relay);

	/* Nothing that the session could undo is cleaned up before it is empty. */
	r = run_session_end(session, &was_uneventful, diag);
	run_relay_clear(&launch->relay);
	run_asking_end(&launch->asking);
	run_streams_restore(&streams);
	vet_end(&launch->vetting.vet, r == 0 && run_saving_saw_nothing(&launch->saving));
	run_saving_end(&launch->saving);
	remove_tmp(launch);
	run_signals_end(&launch->signals);
	run_acp_end(&launch->acp);

	if (options->quiet)
		return 0;
	if (r == 0 && (!was_uneventful || options->learn))
		r = run_summary_print(options, &launch->plan, session, launch->tmp, diag);
	if (r < 0) {
		diag_set(diag, 0, "the summary of refusals is unavailable: %s", diag->message);
		diag_fix(diag, 0, "when cordond is back, see 'cordon log --session %s'",
			 session->id);
		diag_print(diag, "warning", stderr);
	}
	run_vetting_print(&launch->vetting);
	run_saving_print(&launch->saving);
	if (options->learn || (launch->supervisor.status && !launch->supervisor.interrupted))
		run_summary_print_removed(options, &launch->plan);
	return 0;
}

int run_launch(struct run_options *options)
{
	/* The process ends after this, so the many blocks of the plan need not be freed. */
	static struct launch launch;
	_cleanup_(diag_clear) struct diag diag = { 0 };
	bool has_run;

	/* Jansson would open /dev/urandom for this. */
	json_object_seed(arc4random());
	launch.options = options;
	has_run = prepare(&launch, &diag) == 0 && execute(&launch, &diag) == 0;
	if (!has_run)
		diag_print(&diag, "error", stderr);
	remove_tmp(&launch);
	run_acp_clear(&launch.acp);
	run_relay_clear(&launch.relay);
	vet_clear(&launch.vetting.vet);
	return has_run ? run_supervise_exit(&launch.supervisor) : EXIT_LAUNCH_FAILED;
}
