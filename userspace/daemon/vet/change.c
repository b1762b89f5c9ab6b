#include "daemon/vet/change.h"

#include "base/timestamp.h"
#include "daemon/ask/janitor.h"

#define CHANGES_PER_USER 256
/* A thread waits in its hook, and holds the directory's lock, for about this long at most. */
#define PATROL_USEC 50000
#define DEADLINE_USEC (120 * USEC_PER_SEC)

void change_free(struct change *change)
{
	struct vetting *vetting = change->vetting;

	for (size_t side = 0; side < CHANGE_SIDES; side++)
		if (change->marks[side])
			change->marks[side]->changes--;
	vec_forget(&holds_of(vetting->holds, change->session)->vetted, change->waiter.tid);
	vec_forget(&vetting->changes, change);
	vetting_sweep_soon(vetting);
	request_clear(&change->about);
	free(change->path);
	free(change);
}

bool change_park(struct change *change)
{
	if (change->waiter.parked)
		return true;
	janitor_ensure(change->vetting->holds);
	change->waiter.parked =
		holds_park(change->vetting->holds, change->session, &change->event) == 0;
	if (change->waiter.parked)
		vec_push(&holds_of(change->vetting->holds, change->session)->vetted,
			 change->waiter.tid);
	return change->waiter.parked;
}

void change_refuse(struct change *change, enum reason reason)
{
	if (change_park(change)) {
		if (reason != REASON_POLICY)
			holds_answer(change->vetting->holds, change->session, &change->waiter,
				     answer_digest(&change->event), reason);
		holds_thaw(change->vetting->holds, change->session, &change->waiter);
	}
	change_free(change);
}

static void change_activate_marks(const struct change *change)
{
	for (size_t side = 0; side < CHANGE_SIDES; side++)
		if (change->marks[side])
			marks_activate(
				&change->vetting->marks, change->marks[side],
				pass_is_for_directory(change->event.change.names[side].pass));
}

void change_pass(struct change *change)
{
	change_activate_marks(change);
	for (size_t side = 0; side < CHANGE_SIDES; side++)
		if (change->marks[side])
			marks_give_pass(change->marks[side], &change->event.change.names[side],
					change->waiter.task);
	if (change->waiter.parked)
		holds_thaw(change->vetting->holds, change->session, &change->waiter);
	change_free(change);
}

/*
 * For such a change the launcher reads only files that the call has looked up already. For others
 * it needs the directory's lock, or replaces the file, so the call has to start again.
 */
static bool change_can_wait_in_hook(const struct change *change)
{
	const struct change_name *names = change->event.change.names;

	return names[CHANGE_SOURCE].pass == PASS_NONE &&
	       change->event.event.refusal.operation != OP_LINK &&
	       (names[CHANGE_TARGET].pass == PASS_ARRIVE ||
		names[CHANGE_TARGET].pass == PASS_REMOVE);
}

/* Two launchers must not vet one name at once, and none moves a directory that another scans. */
static bool mark_blocks(const struct placed_mark *mark, const struct change *change)
{
	const struct change_name *names = change->event.change.names;

	if (!mark->state->is_active && !mark->changes)
		return false;
	if (vetter_owns(change->vetter, mark))
		return mark->changes && (mark_key_equal(&mark->key, &names[CHANGE_TARGET].key) ||
					 mark_key_equal(&mark->key, &names[CHANGE_SOURCE].key));
	for (size_t side = 0; side < CHANGE_SIDES; side++)
		if (names[side].pass && mark_key_equal(&mark->key, &names[side].key))
			return true;
	return pass_is_for_directory(names[CHANGE_TARGET].pass) && mark->state->is_directory &&
	       mark->uid == change->vetter->uid;
}

/* Returns 0, -EAGAIN while its names are busy, or another errno if there is no point in waiting. */
static int change_place_marks(struct change *change)
{
	struct marks *marks = &change->vetting->marks;
	struct vetter *vetter = change->vetter;

	vec_foreach(mark, &marks->all)
		if (mark_blocks(*mark, change))
			return (*mark)->changes || (*mark)->state->wait_until ? -EAGAIN : -EBUSY;
	for (size_t side = 0; side < CHANGE_SIDES; side++) {
		const struct change_name *name = &change->event.change.names[side];
		struct placed_mark *mark =
			name->pass ? marks_ensure(marks, &name->key, vetter->uid) : NULL;

		if (name->pass && !mark)
			return -EDQUOT;
		if (!mark)
			continue;
		change->marks[side] = mark;
		mark->changes++;
		mark->state->session = vetter->session;
		mark->state->launcher = vetter->launcher.token;
		if (name->pass == PASS_AGAIN)
			continue;
		request_clear(&mark->about);
		codec_copy(&request_codec, &change->about, &mark->about);
	}
	return 0;
}

static void change_offer(struct change *change)
{
	const struct naming naming = { change->vetting->audit->mounts,
				       change->session->description.workspace, NULL };
	struct vet_change offer = { .id = change->id };
	int r = change_place_marks(change);

	if (r == -EAGAIN)
		return;
	if (r < 0 || (!change_can_wait_in_hook(change) && !change_park(change))) {
		change_refuse(change, r == -EDQUOT ? REASON_TOO_MANY_REQUESTS : REASON_CANNOT_WAIT);
		return;
	}
	/* The launcher may make a copy that no reader must see. */
	if (!change_can_wait_in_hook(change) &&
	    change->event.change.names[CHANGE_TARGET].pass != PASS_AGAIN)
		change_activate_marks(change);

	for (size_t side = 0; side < CHANGE_SIDES; side++) {
		offer.names[side].mark = change->event.change.names[side].key;
		offer.names[side].pass = change->event.change.names[side].pass;
	}
	offer.names[CHANGE_TARGET].path = xstrdup(change->path);
	if (change->event.source.length)
		offer.names[CHANGE_SOURCE].path =
			event_path(&change->event.source, change->event.source_bytes, &naming);
	/* A launcher that fetches nothing must not fill the daemon. A dropped change times out. */
	if (change->vetter->news.changes.count > CHANGES_PER_USER) {
		vet_change_clear(change->vetter->news.changes.at);
		vec_remove(&change->vetter->news.changes, 0);
	}
	vec_push(&change->vetter->news.changes, offer);
	change->is_offered = true;
	vetter_wake(change->vetter);
}

void change_offer_waiting(struct vetting *vetting)
{
	for (size_t i = 0; i < vetting->changes.count;) {
		struct change *change = vetting->changes.at[i];
		size_t before = vetting->changes.count;

		if (!change->is_offered)
			change_offer(change);
		i += vetting->changes.count == before;
	}
}

static void on_patrol(void *context)
{
	struct vetting *vetting = context;
	uint64_t now = timestamp_boot();

	change_offer_waiting(vetting);
	for (size_t i = vetting->changes.count; i--;) {
		struct change *change = vetting->changes.at[i];

		if (now >= change->since + DEADLINE_USEC ||
		    (now >= change->since + PATROL_USEC && !change_park(change)))
			change_refuse(change, REASON_CANNOT_WAIT);
	}
	if (vetting->changes.count)
		timer_within(&vetting->patrol, PATROL_USEC, on_patrol, vetting);
}

/* Returns whether the event only repeats a change, as after a signal. */
static bool change_replace_earlier(struct vetting *vetting, struct session *session,
				   const struct ask_event *event)
{
	vec_foreach(entry, &vetting->changes) {
		struct change *change = *entry;

		if (change->session != session || change->waiter.task != event->ask.task)
			continue;
		if (change->waiter.call == event->ask.call &&
		    change->event.ask.digest == event->ask.digest &&
		    memcmp(&change->event.change, &event->change, sizeof(event->change)) == 0) {
			change->waiter.parked = false;
			change_park(change);
			return true;
		}
		if (change->waiter.parked)
			holds_thaw(change->vetting->holds, session, &change->waiter);
		change_free(change);
		break;
	}
	return false;
}

static size_t changes_count(const struct vetting *vetting, uid_t uid)
{
	size_t count = 0;

	vec_foreach(change, &vetting->changes)
		count += (*change)->session->uid == uid;
	return count;
}

void change_take(struct vetting *vetting, struct session *session, const struct ask_event *event)
{
	_cleanup_(target_clear) struct target target = { 0 };
	struct change *change;

	/* A thread that has stopped waiting may be doing something else by now. */
	if (session->phase != SESSION_RUNNING || !event->ask.task || !session_vetter(session) ||
	    timestamp_boot() * 1000 > event->ask.since + PARK_DEADLINE_NS)
		return;
	holds_hurry(vetting->holds);
	if (change_replace_earlier(vetting, session, event))
		return;

	change = xcalloc(1, sizeof(*change));
	*change = (struct change){
		.vetting = vetting,
		.id = vetting->last_change = MAX(vetting->last_change + 1, timestamp_boot()),
		.session = session,
		.vetter = vetter_ensure(vetting, session),
		.waiter = waiter_of(event, false),
		.since = timestamp_boot(),
		.event = *event,
	};
	vec_push(&vetting->changes, change);
	audit_describe_ask(vetting->audit, session, event, &change->about, &target);
	change->path = TAKE_PTR(target.name);

	if (!change->vetter || !change->path || target.is_cut || event->source.truncated)
		change_refuse(change, REASON_CANNOT_WAIT);
	else if (changes_count(vetting, session->uid) > CHANGES_PER_USER)
		change_refuse(change, REASON_TOO_MANY_REQUESTS);
	else
		change_offer(change);
	if (vetting->changes.count)
		timer_within(&vetting->patrol, PATROL_USEC, on_patrol, vetting);
}

struct change *change_find(const struct vetter *vetter, uint64_t id)
{
	vec_foreach(change, &vetter->vetting->changes)
		if ((*change)->id == id && (*change)->vetter == vetter && (*change)->is_offered)
			return *change;
	return NULL;
}

void change_end_session(struct vetting *vetting, const struct session *session)
{
	for (size_t i = vetting->changes.count; i--;)
		if (vetting->changes.at[i]->session == session)
			change_free(vetting->changes.at[i]);
	if (session->entry.id && vetting->sessions->maps->mark_summary->temporary)
		vetting_review_temporary_later(vetting);
}
