#include "cli/run/saving.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "base/escape.h"
#include "base/timestamp.h"
#include "cli/common/print.h"
#include "undo/store/store.h"

/* In the saver, the doorbell and the link come right after the standard streams. */
#define SAVER_DOORBELL 3
#define SAVER_LINK 4

int run_saving_start(struct run_saving *saving, const struct run_options *options,
		     const struct plan *plan, const struct opened *session, int passed[static 2],
		     struct diag *diag)
{
	_cleanup_close_ int channel = passed[0];
	void *memory;

	*saving = (struct run_saving){
		.options = options,
		.setup = { plan->found.home,
			   session->cgroup,
			   { session->id, (char *)options->name, plan->workspace,
			     .started = timestamp_now() },
			   &plan->watchlist,
			   &plan->undo,
			   .doorbell = passed[1] },
		.link = -1,
	};
	if (session->parent && session->has_undo && options->policy.no_undo && !options->quiet)
		print_diag("note", NULL,
			   "--no-undo is void: the parent keeps what this session changes");
	if (session->parent)
		return 0;
	undo_store_note_latest(plan->found.home, plan->workspace, session->id, session->has_undo);
	if (!session->has_undo)
		return 0;
	memory = mmap(NULL, sizeof(struct channel), PROT_READ | PROT_WRITE, MAP_SHARED, channel, 0);
	if (memory == MAP_FAILED)
		return diag_fix(diag, diag_set_errno(diag, -errno, "cannot set up undo"),
				"try again, or launch with --no-undo");
	saving->setup.channel = memory;
	return 0;
}

/* The saver keeps no descriptor of the caller's, whose pipes must close with the command. */
_Noreturn static void saver_become(struct saver_setup *setup, int link)
{
	int doorbell = fcntl(setup->doorbell, F_DUPFD, SAVER_LINK + 1);
	int null = open("/dev/null", O_RDWR);
	sigset_t all;

	link = fcntl(link, F_DUPFD, SAVER_LINK + 1);
	for (int fd = 0; fd < SAVER_DOORBELL; fd++)
		dup2(null, fd);
	setup->doorbell = dup2(doorbell, SAVER_DOORBELL);
	setup->link = dup2(link, SAVER_LINK);
	close_range(SAVER_LINK + 1, ~0U, 0);
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "cordon-saver");
	umask(077);
	if (setpgid(0, 0) == 0 && chdir("/") == 0)
		saver_run(setup);
	_exit(EXIT_SUCCESS);
}

/* From now on, a call that would lose something is an ask. */
static void saving_give_up(struct run_saving *saving)
{
	saving->setup.channel->failure = SAVER_GONE;
	saving->setup.channel->saver = 0;
	closep(&saving->link);
	saving->service.take_input = NULL;
}

static void saving_start_saver(struct run_saving *saving)
{
	int ends[2];

	if (saving->saver)
		return;
	saving->saver = -1;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0) {
		saving->saver = fork();
		if (saving->saver == 0)
			saver_become(&saving->setup, ends[1]);
		close(ends[1]);
		saving->service.fd = saving->link = ends[0];
	}
	if (saving->saver < 0)
		saving_give_up(saving);
	else
		saving->setup.channel->saver = saving->saver;
}

/* First the doorbell is watched, and then the link, on which only the saver's death comes. */
static void take_input(void *context)
{
	struct run_saving *saving = context;

	if (saving->saver)
		saving_give_up(saving);
	else
		saving_start_saver(saving);
}

/* A process in another group may go on changing files while the launcher is stopped. */
static bool take_signal(void *context, const struct signalfd_siginfo *signal)
{
	struct run_saving *saving = context;
	bool has_checkpoint = signal->ssi_signo == SIGCHLD && saving->setup.channel->checkpoint;

	if (has_checkpoint || (signal->ssi_signo == SIGCHLD && signal->ssi_code == CLD_STOPPED) ||
	    signal->ssi_signo == SIGTSTP)
		saving_start_saver(saving);
	if (has_checkpoint && saving->link >= 0)
		send(saving->link, &(char){ SAVER_LOOK }, 1, MSG_DONTWAIT | MSG_NOSIGNAL);
	return false;
}

void run_saving_serve(struct run_saving *saving, struct run_loop *loop)
{
	if (!saving->setup.channel)
		return;
	saver_prepare();
	saving->service = (struct run_service){ saving, .take_signal = take_signal, take_input,
						saving->setup.doorbell };
	run_loop_add(loop, &saving->service);
}

bool run_saving_saw_nothing(const struct run_saving *saving)
{
	const struct channel *channel = saving->setup.channel;

	return channel && !saving->saver && !channel->head && !channel->lost && !channel->is_waived;
}

void run_saving_end(struct run_saving *saving)
{
	struct channel *channel = saving->setup.channel;
	struct undo_summary *summary = &saving->summary;

	if (!channel)
		return;
	if (channel->head)
		saving_start_saver(saving);
	if (saving->saver && (send(saving->link, &(char){ SAVER_END }, 1, MSG_NOSIGNAL) != 1 ||
			      TEMP_FAILURE_RETRY(recv(saving->link, summary, sizeof(*summary),
						      MSG_WAITALL)) != sizeof(*summary)))
		saver_stand_in(&saving->setup, summary);
	/* cordond may now clear the channel, so this comes after all other use of it. */
	__atomic_store_n(&channel->saver, 0, __ATOMIC_RELEASE);
	__atomic_store_n(&channel->launcher, 0, __ATOMIC_RELEASE);
}

/* "changed 14 files, added 3 and removed 212" */
static char *counts_text(const struct undo_summary *summary)
{
	static const enum change_kind kinds[] = { CHANGE_CHANGED, CHANGE_ADDED, CHANGE_REMOVED };
	_cleanup_(strv_clear) struct strv parts = { 0 };
	struct buf text = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		uint64_t count = summary->counts[kinds[i]];

		if (count)
			vec_push(&parts,
				 xasprintf("%s %" PRIu64 "%s", change_kind_names[kinds[i]], count,
					   parts.count ? "" :
					   count == 1  ? " file" :
							 " files"));
	}
	if (summary->in_repositories)
		strv_add(&parts, "wrote in .git");
	for (size_t i = 0; i < parts.count; i++)
		buf_addf(&text, "%s%s",
			 !i		     ? "" :
			 i + 1 < parts.count ? ", " :
					       " and ",
			 parts.at[i]);
	return buf_take(&text);
}

/* Another session may have been launched in the workspace since. */
static char *session_option(const struct saver_setup *setup)
{
	_cleanup_free_ char *latest = NULL, *workspace = NULL;
	_cleanup_(diag_clear) struct diag ignored = { 0 };

	undo_store_find_latest(setup->home, setup->session.workspace, &latest, &workspace,
			       &ignored);
	return streq(latest ?: "", setup->session.id) ?
		       xstrdup("") :
		       xasprintf(" --session %s", setup->session.id);
}

static void print_text(const struct undo_summary *summary, const struct saver_setup *setup,
		       const char *counts, const struct strv *runnable)
{
	_cleanup_free_ char *program = escape_shell(program_invocation_name);
	_cleanup_free_ char *option = session_option(setup);

	fprintf(stderr, "cordon: session %s %s. See '%s diff%s'; take it back with '%s undo%s'.\n",
		setup->session.id, counts, program, option, program, option);
	for (size_t i = 0; i < runnable->count; i++) {
		_cleanup_free_ char *name = escape_terminal(runnable->at[i]);

		fprintf(stderr, "%s%s", i ? ", " : "  read before you run: ", name);
	}
	if (summary->runnable > runnable->count)
		fprintf(stderr, " and %" PRIu64 " more", summary->runnable - runnable->count);
	if (runnable->count)
		fputc('\n', stderr);
	if (summary->unkept)
		fprintf(stderr, "  not kept, so beyond undo: %" PRIu64 "\n", summary->unkept);
}

void run_saving_print(const struct run_saving *saving)
{
	const struct undo_summary *summary = &saving->summary;
	_cleanup_free_ char *counts = counts_text(summary);
	_cleanup_(strv_clear) struct strv runnable = { 0 };
	const char *id = saving->setup.session.id;

	for (size_t i = 0; i < MIN(summary->runnable, SUMMARY_NAMES); i++)
		strv_add(&runnable, summary->runnable_names[i]);
	if (*counts && saving->options->json)
		print_packed(stderr, "{ss ss sI sI sI sI sI so}", "event", "changes", "session", id,
			     "changed", (json_int_t)summary->counts[CHANGE_CHANGED], "added",
			     (json_int_t)summary->counts[CHANGE_ADDED], "removed",
			     (json_int_t)summary->counts[CHANGE_REMOVED], "in_git",
			     (json_int_t)summary->in_repositories, "not_kept",
			     (json_int_t)summary->unkept, "runnable", json_strv(&runnable));
	else if (*counts)
		print_text(summary, &saving->setup, counts, &runnable);
	if (summary->is_incomplete)
		print_diag(
			"warning",
			"check that ~/.local/state/cordon can be written, and that nothing kills cordon-saver",
			"undo does not know of all that session %s has added, or that others changed meanwhile",
			id);
}
