#include "daemon/session/undo.h"

#include <sys/pidfd.h>

#include "base/timestamp.h"
#include "daemon/kernel/channel_maps.h"

/* A user gets no more new channels than this while some of theirs serve no session. */
#define CHANNELS_PER_USER 1100
#define SAME_PROMPT_MICROSECONDS (2 * USEC_PER_SEC)

#define FAILURE(reply, text)                                                                     \
	[(reply)-SAVER_FIRST_FAILURE] = {                                                        \
		CLASS_WRITE, EFFECT_ASK, ORIGIN_SHIPPED,                                         \
		"undo",	     "built-in", .why = "the old file cannot be kept for undo, as " text \
	}

static struct rule failures[] = {
	FAILURE(SAVER_FILE_LIMIT, "it is larger than undo.max_file"),
	FAILURE(SAVER_SESSION_LIMIT, "the session has reached undo.max_session"),
	FAILURE(SAVER_DISK_FULL, "the disk is full"),
	FAILURE(SAVER_UNREADABLE, "it cannot be read"),
	FAILURE(SAVER_NO_STORE, "~/.local/state/cordon cannot be written"),
	FAILURE(SAVER_GONE, "cordon-saver has gone or does not respond"),
};

struct layer undo_layer(void)
{
	return (struct layer){ LAYER_UNDO,
			       .policy.rules = { failures, .count = ARRAY_SIZE(failures) } };
}

static bool process_lives(__u32 pid)
{
	return pid && pid <= INT_MAX && kill((pid_t)pid, 0) == 0;
}

/* Returns NULL if the channel is still read, as by a saver that outlives its session. */
static struct channel *channel_view_if_idle(const struct maps *maps, __u32 slot)
{
	_cleanup_(maps_unview_channelp) struct channel *channel = maps_view_channel(maps, slot);

	if (!channel || process_lives(channel->launcher) || process_lives(channel->saver))
		return NULL;
	return TAKE_PTR(channel);
}

/* Channels are reused, because a new one waits for RCU. Returns a slot or a negative errno. */
static int channel_find(const struct sessions *sessions, uid_t uid, struct channel **view)
{
	const struct maps *maps = sessions->maps;
	bool is_taken[CHANNEL_SLOTS] = { false };
	int empty = -1, foreign = -1, busy = -1;
	size_t own = 0;

	sessions_foreach(session, sessions)
		if (session->entry.id && undo_is_on(session))
			is_taken[session_envelope(session)->channel] = true;
	for (int slot = 0; slot < CHANNEL_SLOTS && empty < 0; slot++) {
		const struct channel_owner *owner = &maps->channel_owners[slot];

		own += owner->channel_id && owner->uid == uid;
		if (is_taken[slot])
			continue;
		if (!owner->channel_id)
			empty = slot;
		else if (owner->uid != uid)
			foreign = slot;
		else if (!(*view = channel_view_if_idle(maps, slot)))
			busy = slot;
		else
			return slot;
	}
	if (own >= CHANNELS_PER_USER && busy >= 0)
		empty = busy;
	if (empty < 0)
		empty = MAX(foreign, busy);
	return empty < 0 ? -ENOSPC : maps_make_channel(maps, empty, uid) ?: empty;
}

int undo_attach(struct session *session, struct diag *diag)
{
	_cleanup_(maps_unview_channelp) struct channel *channel = NULL;
	struct envelope *envelope = session_envelope(session);
	int slot;

	if (session->parent) {
		const struct envelope *outer = session_envelope(session->parent);

		envelope->channel = outer->channel;
		envelope->saver_parent = outer->saver_parent;
		envelope->saver = outer->saver;
		return 0;
	}
	if (!session->wants_undo)
		return 0;
	slot = channel_find(session->sessions, session->uid, &channel);
	if (slot >= 0 && !channel)
		channel = maps_view_channel(session->sessions->maps, slot);
	if (!channel)
		return diag_fix(diag,
				diag_set_errno(diag, slot < 0 ? slot : -errno,
					       "cordond cannot set up undo"),
				"try again, or launch with --no-undo");
	memset(channel, 0, sizeof(*channel));
	channel->sleep = SAVER_SLEEPS;
	channel->session = session->entry.id;
	channel->launcher = envelope->saver_parent = session->launcher.pid;
	envelope->channel = slot;
	envelope->saver = session->entry.id;
	return 0;
}

static struct channel *session_view_channel(const struct session *session)
{
	if (!undo_is_on(session))
		return NULL;
	return maps_view_channel(session->sessions->maps, session_envelope(session)->channel);
}

/* The kernel begins the checkpoint at once. The signal has the saver look at open files. */
int undo_add_checkpoint(const struct session *session, bool is_prompt, const char *text,
			uint64_t *ret, struct diag *diag)
{
	_cleanup_(maps_unview_channelp) struct channel *channel = session_view_channel(session);
	struct checkpoint_label *label;

	if (!channel)
		return diag_fix(
			diag, diag_set(diag, -ENODATA, "session %s runs without undo", session->id),
			"launch it without --no-undo");
	*ret = (__u32)channel->checkpoint;
	label = &channel->labels[*ret % CHANNEL_LABELS];
	/* A hook that the user has registered too reports each prompt twice. */
	if (is_prompt && label->is_prompt &&
	    timestamp_now() - label->time < SAME_PROMPT_MICROSECONDS &&
	    strncmp(label->text, text ?: "", sizeof(label->text)) == 0)
		return 0;
	++*ret;
	label = &channel->labels[*ret % CHANNEL_LABELS];
	*label = (struct checkpoint_label){ *ret, timestamp_now(), .is_prompt = is_prompt };
	snprintf(label->text, sizeof(label->text), "%s", text ?: "");
	__atomic_store_n(&channel->checkpoint, *ret, __ATOMIC_SEQ_CST);
	pidfd_send_signal(session_outermost(session)->launcher.pidfd, SIGCHLD, NULL, 0);
	return 0;
}

void undo_waive(const struct session *session)
{
	_cleanup_(maps_unview_channelp) struct channel *channel = session_view_channel(session);

	if (channel)
		__atomic_store_n(&channel->is_waived, true, __ATOMIC_SEQ_CST);
}
