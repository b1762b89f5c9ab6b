#include "daemon/vet/change.h"

#include <sys/param.h>

#include "base/timestamp.h"
#include "daemon/ask/janitor.h"
#include "daemon/ask/requests.h"
#include "daemon/audit/audit.h"
#include "daemon/audit/target.h"

#define CHANGES_PER_USER 256
/* A thread waits in its hook, and holds the directory's lock, for about this long at most. */
#define PATROL_USEC 50000
#define DEADLINE_USEC (120 * USEC_PER_SEC)

void change_free(struct change *change)
{
	struct daemon *daemon = change->hosted->daemon;
	struct holding *holding = &change->hosted->holding;

	for (size_t side = 0; side < CHANGE_SIDES; side++)
		if (change->marks[side])
			change->marks[side]->changes--;
	vec_forget(&holding->vetted, change->waiter.tid);
	vec_forget(&daemon->vetting->changes, change);
	vetter_sweep_soon(daemon);
	json_decref(change->members);
	free(change);
}

bool change_park(struct change *change)
{
	if (change->waiter.parked)
		return true;
	janitor_ensure(change->hosted->daemon);
	change->waiter.parked = holding_park(change->hosted, &change->event) == 0;
	if (change->waiter.parked)
		vec_push(&change->hosted->holding.vetted, change->waiter.tid);
	return change->waiter.parked;
}

void change_refuse(struct change *change, enum reason reason)
{
	if (change_park(change)) {
		if (reason != REASON_POLICY)
			holding_answer(change->hosted, &change->waiter, change_digest(change),
				       reason);
		holding_thaw(change->hosted, &change->waiter);
	}
	change_free(change);
}

static void change_activate_marks(const struct change *change)
{
	for (size_t side = 0; side < CHANGE_SIDES; side++)
		if (change->marks[side])
			marks_activate(
				&change->hosted->daemon->vetting->marks, change->marks[side],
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
		holding_thaw(change->hosted, &change->waiter);
	change_free(change);
}

/*
 * For these the launcher only reads files that the call has looked up already. For the others it
 * needs the directory's lock, or replaces the file, so the call has to start again.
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
	struct marks *marks = &change->hosted->daemon->vetting->marks;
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
		mark->state->launcher = vetter->token;
		json_decref(mark->members);
		mark->members = json_incref(change->members);
	}
	return 0;
}

static void change_offer(struct change *change)
{
	struct hosted *hosted = change->hosted;
	_cleanup_free_ char *workspace =
		json_to_bytes(json_object_get(hosted->description, "workspace"));
	struct vet_change offer = { .id = change->id };
	int r = change_place_marks(change);

	if (r == -EAGAIN)
		return;
	if (r < 0 || (!change_can_wait_in_hook(change) && !change_park(change))) {
		change_refuse(change, r == -EDQUOT ? REASON_TOO_MANY_REQUESTS : REASON_CANNOT_WAIT);
		return;
	}
	/* The launcher may make a copy that no reader must see. */
	if (!change_can_wait_in_hook(change))
		change_activate_marks(change);

	for (size_t side = 0; side < CHANGE_SIDES; side++) {
		offer.names[side].mark = change->event.change.names[side].key;
		offer.names[side].pass = change->event.change.names[side].pass;
	}
	offer.names[CHANGE_TARGET].path = json_to_bytes(json_object_get(change->members, "target"));
	offer.names[CHANGE_SOURCE].path =
		describe_source(&change->event, &hosted->daemon->mounts, workspace);
	vec_push(&change->vetter->news.changes, offer);
	change->is_offered = true;
	vetter_wake(change->vetter);
}

void change_offer_waiting(struct daemon *daemon)
{
	for (size_t i = 0; i < daemon->vetting->changes.count;) {
		struct change *change = daemon->vetting->changes.at[i];
		size_t before = daemon->vetting->changes.count;

		if (!change->is_offered)
			change_offer(change);
		i += daemon->vetting->changes.count == before;
	}
}

static void patrol_schedule(struct daemon *daemon);

static int on_patrol(sd_event_source *source, uint64_t due, void *context)
{
	struct daemon *daemon = context;
	uint64_t now = timestamp_boot();

	change_offer_waiting(daemon);
	for (size_t i = daemon->vetting->changes.count; i--;) {
		struct change *change = daemon->vetting->changes.at[i];

		if (now >= change->since + DEADLINE_USEC ||
		    (now >= change->since + PATROL_USEC && !change_park(change)))
			change_refuse(change, REASON_CANNOT_WAIT);
	}
	patrol_schedule(daemon);
	return 0;
}

static void patrol_schedule(struct daemon *daemon)
{
	struct vetting *vetting = daemon->vetting;

	if (vetting->changes.count &&
	    (!vetting->patrol || sd_event_source_get_enabled(vetting->patrol, NULL) <= 0))
		daemon_set_timer(daemon, &vetting->patrol, timestamp_boot() + PATROL_USEC,
				 on_patrol, daemon);
}

/* Returns whether the event only repeats a change, as after a signal. */
static bool change_replace_earlier(struct hosted *hosted, const struct ask_event *event)
{
	vec_foreach(entry, &hosted->daemon->vetting->changes) {
		struct change *change = *entry;

		if (change->hosted != hosted || change->waiter.task != event->ask.task)
			continue;
		if (change->waiter.call == event->ask.call &&
		    change->event.ask.digest == event->ask.digest &&
		    memcmp(&change->event.change, &event->change, sizeof(event->change)) == 0) {
			change->waiter.parked = false;
			change_park(change);
			return true;
		}
		if (change->waiter.parked)
			holding_thaw(hosted, &change->waiter);
		change_free(change);
		break;
	}
	return false;
}

static size_t changes_count(const struct vetting *vetting, uid_t uid)
{
	size_t count = 0;

	vec_foreach(change, &vetting->changes)
		count += (*change)->hosted->kernel.uid == uid;
	return count;
}

void change_take(struct hosted *hosted, const struct ask_event *event)
{
	struct vetting *vetting = hosted->daemon->vetting;
	const struct ask *ask = &event->ask;
	struct change *change;

	/* A thread that has stopped waiting may be doing something else by now. */
	if (hosted->phase != HOSTED_RUNNING || !ask->task || !hosted_vetter(hosted) ||
	    timestamp_boot() * 1000 > ask->since + PARK_DEADLINE_NS)
		return;
	desk_hurry(hosted->daemon);
	if (change_replace_earlier(hosted, event))
		return;
	change = xcalloc(1, sizeof(*change));
	*change = (struct change){
		.id = vetting->last_change = MAX(vetting->last_change + 1, timestamp_boot()),
		.hosted = hosted,
		.vetter = vetter_ensure(hosted),
		.waiter = { ask->task, ask->call, (pid_t)event->event.pid, (pid_t)ask->tid, false },
		.since = timestamp_boot(),
		.members = hosted_describe(hosted, &event->event, sizeof(*event)),
		.event = *event,
	};
	vec_push(&vetting->changes, change);
	json_object_set_new(change->members, "arguments", describe_arguments(event));
	/* Its verdict may come when the tool call has ended. */
	tool_label(hosted, change->members);
	if (!change->vetter || !change->members || event->event.target.truncated ||
	    event->source.truncated)
		change_refuse(change, REASON_CANNOT_WAIT);
	else if (changes_count(vetting, hosted->kernel.uid) > CHANGES_PER_USER)
		change_refuse(change, REASON_TOO_MANY_REQUESTS);
	else
		change_offer(change);
	patrol_schedule(hosted->daemon);
}

struct change *change_find(const struct vetter *vetter, uint64_t id)
{
	vec_foreach(change, &vetter->daemon->vetting->changes)
		if ((*change)->id == id && (*change)->vetter == vetter && (*change)->is_offered)
			return *change;
	return NULL;
}

void change_end_session(struct hosted *hosted)
{
	struct vetting *vetting = hosted->daemon->vetting;

	for (size_t i = vetting->changes.count; i--;)
		if (vetting->changes.at[i]->hosted == hosted)
			change_free(vetting->changes.at[i]);
	if (hosted->kernel.id && hosted->daemon->maps.mark_summary->temporary)
		vetter_review_temporary_later(hosted->daemon);
}
