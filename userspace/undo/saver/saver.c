#include "undo/saver/saver.h"

#include <aio.h>
#include <sched.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

#include "base/io.h"
#include "base/timestamp.h"
#include "undo/changes/survey.h"
#include "undo/saver/doorbell.h"
#include "undo/saver/locks.h"
#include "undo/saver/notices.h"
#include "undo/store/store.h"

/* Notices for which no call waits reach the journal this much later at most. */
#define DOZE_NSEC 20000000
#define SYNC_USEC USEC_PER_SEC
/* With a CPU of its own, the saver waits this long for the next call before it sleeps. */
#define SPIN_USEC 50
#define SLICE_NSEC 100000
#define MAX_NAMES 1000000
#define MAX_PLACES 200000

enum wakeup {
	FROM_DOORBELL,
	FROM_TIMER,
	FROM_LAUNCHER,
	FROM_CLIENT,
};

struct saver {
	const struct saver_setup *setup;
	struct channel *channel;
	struct undo_tree tree;
	struct notices notices;
	struct doorbell doorbell;
	int poller;
	int timer;
	int listener;
	bool is_timed;
	bool is_orphan; /* The launcher has died. */
	bool is_over;
	struct aiocb sync;
	uint64_t synced_at;
};

static void saver_watch(const struct saver *saver, int fd, enum wakeup source)
{
	epoll_ctl(saver->poller, EPOLL_CTL_ADD, fd,
		  &(struct epoll_event){ EPOLLIN, .data.u32 = source });
}

static int saver_open_store(void *context)
{
	struct saver *saver = context;
	struct undo_journal *journal = &saver->tree.journal;
	int r;

	if (journal->fd >= 0)
		return 0;
	r = undo_store_create(saver->setup->home, saver->setup->session.id, journal);
	if (r < 0)
		return r;
	saver->listener = undo_store_socket(journal->directory, true);
	saver_watch(saver, saver->listener, FROM_CLIENT);
	return 0;
}

/* A session that has changed nothing, and has no checkpoint, leaves no journal. */
static int saver_flush(struct saver *saver)
{
	const struct undo_tree *tree = &saver->tree;

	if (tree->checkpoints.count == 1 &&
	    (!tree->has_changes ||
	     (tree->journal.fd < 0 && tree_has_only_locks(tree, saver->is_over))))
		return 0;
	return saver_open_store(saver) ?: undo_journal_flush(&saver->tree.journal);
}

static void saver_meet_checkpoints(struct saver *saver)
{
	uint32_t latest = __atomic_load_n(&saver->channel->checkpoint, __ATOMIC_SEQ_CST);
	uint32_t *number = &saver->notices.places.checkpoint;

	if (*number >= latest)
		return;
	/* A flood of checkpoints, whose labels are gone, counts as its last few. */
	*number = MAX(*number, MAX(latest, CHANNEL_LABELS) - CHANNEL_LABELS);
	while (*number < latest) {
		struct checkpoint_label label = saver->channel->labels[++*number % CHANNEL_LABELS];

		label.text[sizeof(label.text) - 1] = '\0';
		tree_add_checkpoint(&saver->tree,
				    &(struct checkpoint){ *number,
							  label.is_prompt ? CHECKPOINT_PROMPT :
									    CHECKPOINT_MANUAL,
							  label.time, .label = label.text });
	}
}

static const struct notice *saver_peek(const struct saver *saver, uint64_t number)
{
	const struct notice *notice = &saver->channel->notices[number % CHANNEL_NOTICES];

	return __atomic_load_n(&notice->sequence, __ATOMIC_SEQ_CST) == number + 1 ? notice : NULL;
}

static void saver_reply(struct saver *saver, const struct notice *notice, enum saver_reply reply)
{
	int r = reply == SAVER_KEPT ? saver_flush(saver) : 0;

	__atomic_store_n(&saver->channel->replies[REPLY_INDEX(notice->call)],
			 notice->call |
				 (r < 0 ? saver_reply_of(r == -EDQUOT ? -ENOSPC : r) : reply),
			 __ATOMIC_RELEASE);
}

/* Returns whether a call was waiting. An undo's own changes lie before 'undone'. */
static bool saver_drain(struct saver *saver, uint64_t undone)
{
	struct channel *channel = saver->channel;
	uint32_t checkpoint = saver->notices.places.checkpoint;
	const struct notice *notice;
	bool has_replied = false;

	while (saver_meet_checkpoints(saver), (notice = saver_peek(saver, channel->tail))) {
		bool has_target =
			notice->facts.kind == NOTICE_MOVE || notice->facts.kind == NOTICE_LINK;
		const struct notice *target =
			has_target ? saver_peek(saver, channel->tail + 1) : NULL;
		enum saver_reply reply = SAVER_SESSION_LIMIT;

		if (has_target && !target)
			break;
		if (saver->tree.names.count >= MAX_NAMES)
			channel->failure = SAVER_SESSION_LIMIT;
		else if (notice->facts.kind != NOTICE_OTHERS || channel->tail >= undone)
			reply = notices_take(&saver->notices, notice, target);
		if (notice->call)
			saver_reply(saver, notice, reply);
		has_replied |= notice->call != 0;
		__atomic_fetch_add(&channel->progress, 1, __ATOMIC_RELAXED);
		__atomic_store_n(&channel->tail, channel->tail + 1 + has_target, __ATOMIC_RELEASE);
	}
	/* This comes after the notices of the earlier checkpoint, which say what may be open. */
	if (checkpoint != saver->notices.places.checkpoint)
		notices_keep_open_files(&saver->notices);
	return has_replied;
}

static void saver_catch_up(struct saver *saver)
{
	saver_drain(saver, 0);
	indexes_check(&saver->notices.indexes, &saver->tree, &saver->notices.opener, NULL);
}

/* To wake an idle CPU takes longer than most programs need to get to their next call. */
static bool saver_spin(const struct saver *saver)
{
	uint64_t deadline;

	if (saver->channel->cpu == (__u32)sched_getcpu())
		return false;
	deadline = timestamp_monotonic() + SPIN_USEC;
	while (!saver_peek(saver, saver->channel->tail))
		if (timestamp_monotonic() > deadline)
			return false;
	return true;
}

static void saver_serve(struct saver *saver)
{
	while (saver_drain(saver, 0) && saver_spin(saver))
		continue;
}

/* A thread of the C library does the waiting, so that no call has to. */
static void saver_sync(struct saver *saver)
{
	uint64_t now = timestamp_monotonic();

	if (!saver->notices.has_kept || now < saver->synced_at + SYNC_USEC ||
	    (saver->synced_at && aio_error(&saver->sync) == EINPROGRESS))
		return;
	saver->sync = (struct aiocb){ .aio_fildes = saver->tree.journal.fd,
				      .aio_sigevent.sigev_notify = SIGEV_NONE };
	saver->notices.has_kept = false;
	saver->synced_at = aio_fsync(O_DSYNC, &saver->sync) == 0 ? now : 0;
}

static bool session_is_populated(const char *cgroup)
{
	_cleanup_free_ char *path = path_join(cgroup, "cgroup.events");
	_cleanup_(buf_clear) struct buf events = { 0 };

	return io_read_file(AT_FDCWD, path, PATH_MAX, &events) == 0 &&
	       strstr(events.at, "populated 1");
}

static void saver_tick(struct saver *saver)
{
	struct places *places = &saver->notices.places;
	uint64_t ticks;

	saver->is_timed = read(saver->timer, &ticks, sizeof(ticks)) < 0;
	saver_flush(saver);
	saver_sync(saver);
	/* An open directory would keep its filesystem from being unmounted. */
	opener_leave(&saver->notices.opener);
	if (places->count > MAX_PLACES) {
		memset(saver->channel->places, 0, sizeof(saver->channel->places));
		saver_drain(saver, 0);
		places_forget(places);
	}
	saver->is_over |= saver->is_orphan && !session_is_populated(saver->setup->cgroup);
}

static void saver_hear_launcher(struct saver *saver)
{
	char word = 0;

	if (read(saver->setup->link, &word, 1) <= 0) {
		saver->is_orphan = true;
		epoll_ctl(saver->poller, EPOLL_CTL_DEL, saver->setup->link, NULL);
	}
	saver->is_over |= word == SAVER_END;
}

/* An undo has added to the journal, and the session goes on from a checkpoint after that. */
static void saver_resume(struct saver *saver)
{
	struct notices *notices = &saver->notices;
	struct undo_tree *tree = &saver->tree;
	uint32_t number;

	places_reset(&notices->places);
	opener_leave(&notices->opener);
	notices->written.count = 0;
	indexes_clear(&notices->indexes);
	if (tree_read(tree, SIZE_MAX) < 0)
		exit(EXIT_FAILURE);
	vec_foreach(name, &tree->names) {
		struct undo_file *file = (*name)->holder;

		if ((*name)->befores && file && S_ISREG(file->type) && !file->is_written) {
			file->is_written = true;
			vec_push(&notices->written, file);
		}
		if ((*name)->befores && name_is_git_index(*name))
			indexes_hold(&notices->indexes, &notices->opener, *name, NULL);
	}
	number = MAX(vec_last(&tree->checkpoints).number, (uint32_t)saver->channel->checkpoint) + 1;
	tree_add_checkpoint(
		tree, &(struct checkpoint){ number, CHECKPOINT_RESUME, .time = timestamp_now() });
	notices->places.checkpoint = number;
	__atomic_store_n(&saver->channel->checkpoint, number, __ATOMIC_SEQ_CST);
	notices_keep_open_files(notices);
	saver_drain(saver, __atomic_load_n(&saver->channel->head, __ATOMIC_SEQ_CST));
	saver_flush(saver);
}

/* A pause ends when the client sends another byte, or dies. */
static void saver_hear_client(struct saver *saver)
{
	_cleanup_close_ int client = accept4(saver->listener, NULL, NULL, SOCK_CLOEXEC);
	char word;

	if (client < 0 || read(client, &word, 1) != 1)
		return;
	saver_catch_up(saver);
	if (saver_flush(saver) < 0 || send(client, &word, 1, MSG_NOSIGNAL) != 1 ||
	    word != SAVER_PAUSE)
		return;
	TEMP_FAILURE_RETRY(read(client, &word, 1));
	saver_resume(saver);
	send(client, &word, 1, MSG_NOSIGNAL);
}

/* Says how deeply it sleeps, and then looks for notices. The kernel does the reverse. */
static void saver_wait(struct saver *saver, bool was_busy)
{
	struct epoll_event events[FROM_CLIENT + 1];
	int count;

	if (!saver->is_timed && (was_busy || saver->is_orphan || saver->notices.has_kept))
		saver->is_timed =
			timerfd_settime(saver->timer, 0,
					&(struct itimerspec){ .it_value.tv_nsec = DOZE_NSEC },
					NULL) == 0;
	doorbell_silence(&saver->doorbell);
	__atomic_store_n(&saver->channel->sleep, saver->is_timed ? SAVER_DOZES : SAVER_SLEEPS,
			 __ATOMIC_SEQ_CST);
	count = epoll_wait(saver->poller, events, ARRAY_SIZE(events),
			   saver_peek(saver, saver->channel->tail) ? 0 : -1);
	saver->channel->sleep = SAVER_AWAKE;
	for (int i = 0; i < count; i++) {
		if (events[i].data.u32 == FROM_TIMER)
			saver_tick(saver);
		else if (events[i].data.u32 == FROM_LAUNCHER)
			saver_hear_launcher(saver);
		else if (events[i].data.u32 == FROM_CLIENT)
			saver_hear_client(saver);
	}
}

/* From Linux 6.12 on, a task with a short slice takes the CPU from the call that has woken it. */
void saver_prepare(void)
{
	struct {
		uint32_t size, policy;
		uint64_t flags;
		int32_t nice;
		uint32_t priority;
		uint64_t runtime, deadline, period;
	} attributes;

	if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) < 0)
		return;
	attributes.runtime = SLICE_NSEC;
	syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static int saver_start(struct saver *saver)
{
	_cleanup_(policy_clear) struct policy watched = { 0 };
	const struct saver_setup *setup = saver->setup;

	watchlist_for_kernel(setup->watched, &watched);
	tree_begin(&saver->tree, &setup->session, &watched);
	saver->notices = (struct notices){
		{ &saver->tree, setup->session.workspace, .settings = setup->settings,
		  saver->channel },
		saver->channel,
		saver_open_store,
		saver,
		.opener.only_looks = true,
	};
	places_init(&saver->notices.places);
	saver->poller = epoll_create1(EPOLL_CLOEXEC);
	saver->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
	if (saver->poller < 0 || saver->timer < 0)
		return -errno;
	saver_watch(saver, setup->doorbell, FROM_DOORBELL);
	saver_watch(saver, saver->timer, FROM_TIMER);
	saver_watch(saver, setup->link, FROM_LAUNCHER);
	return doorbell_open(setup->doorbell, &saver->doorbell);
}

/* Notes how the session has left each name, by which undo knows a later change by someone else. */
static void tree_conclude(struct undo_tree *tree, const struct saver_setup *setup,
			  bool is_incomplete, struct undo_summary *ret)
{
	*ret = (struct undo_summary){ .is_incomplete = is_incomplete };
	if (tree->journal.fd < 0)
		return;
	unlinkat(tree->journal.directory, SAVER_SOCKET, 0);
	if (!tree->has_changes) {
		undo_store_remove(setup->home, setup->session.id);
		return;
	}
	summary_conclude(tree, ret);
	undo_store_prune(setup->home, setup->settings->limits);
	flock(tree->journal.directory, LOCK_UN);
}

void saver_run(const struct saver_setup *setup)
{
	struct saver saver = { setup, setup->channel, UNDO_TREE_EMPTY, .listener = -1 };
	struct channel *channel = setup->channel;
	struct undo_summary summary;
	bool is_incomplete;

	if (saver_start(&saver) < 0)
		return;
	channel->has_started = true;
	while (!saver.is_over) {
		uint64_t order = saver.tree.order, tail = channel->tail;

		saver_serve(&saver);
		saver_wait(&saver, saver.tree.order != order || channel->tail != tail);
	}
	saver_catch_up(&saver);
	is_incomplete = saver_flush(&saver) < 0 || channel->lost || channel->failure;
	/* cordond may now clear the channel, so this comes after all other use of it. */
	__atomic_store_n(&channel->saver, 0, __ATOMIC_RELEASE);
	closep(&saver.listener);
	notices_clear(&saver.notices);
	tree_conclude(&saver.tree, setup, is_incomplete, &summary);
	send(setup->link, &summary, sizeof(summary), MSG_NOSIGNAL);
	if (saver.tree.has_changes)
		fdatasync(saver.tree.journal.fd);
}

void saver_stand_in(const struct saver_setup *setup, struct undo_summary *ret)
{
	_cleanup_(undo_tree_clear) struct undo_tree tree = UNDO_TREE_EMPTY;

	if (undo_store_open(setup->home, setup->session.id, &tree.journal) < 0 ||
	    flock(tree.journal.directory, LOCK_EX) < 0 || tree_read(&tree, SIZE_MAX) < 0)
		closep(&tree.journal.fd);
	tree_conclude(&tree, setup, true, ret);
}
