#include "daemon/vet/marks.h"

#include "base/timestamp.h"
#include "proto/vet_action.h"

/* How long a reader waits for a verdict, before it is refused. */
#define READER_WAIT_USEC (5 * USEC_PER_SEC)
/* This is far longer than a reader can take from finding a file to opening it. */
#define LINGER_USEC (10 * USEC_PER_SEC)

static __u32 mark_slot(const struct marks *marks, const struct placed_mark *mark)
{
	return mark->state - marks->maps->marks;
}

static void marks_summarise(const struct marks *marks)
{
	__u32 lengths = 0, directories = 0;

	vec_foreach(mark, &marks->all) {
		lengths |= 1U << (*mark)->key.length % 32;
		directories += (*mark)->state->is_directory;
	}
	__atomic_store_n(&marks->maps->mark_summary->directories, directories, __ATOMIC_SEQ_CST);
	__atomic_store_n(&marks->maps->mark_summary->lengths, lengths, __ATOMIC_SEQ_CST);
}

static struct placed_mark *marks_add(struct marks *marks, const struct mark_key *key, __u32 slot)
{
	struct placed_mark *mark = xcalloc(1, sizeof(*mark));

	*mark = (struct placed_mark){ *key, &marks->maps->marks[slot],
				      .settled_at = timestamp_boot() };
	marks->taken[slot] = true;
	vec_push(&marks->all, mark);
	return mark;
}

static void marks_remove(struct marks *marks, struct placed_mark *mark)
{
	maps_drop_mark(marks->maps, &mark->key);
	marks->taken[mark_slot(marks, mark)] = false;
	vec_forget(&marks->all, mark);
	request_clear(&mark->about);
	free(mark);
}

static void mark_adopt(void *marks, const struct mark_key *key, __u32 slot)
{
	__atomic_store_n(&marks_add(marks, key, slot)->state->pass, PASS_NONE, __ATOMIC_SEQ_CST);
}

void marks_adopt(struct marks *marks, const struct maps *maps)
{
	marks->maps = maps;
	maps_list_marks(maps, mark_adopt, marks);
	marks_summarise(marks);
}

struct placed_mark *marks_find(const struct marks *marks, const struct mark_key *key)
{
	vec_foreach(mark, &marks->all)
		if (mark_key_equal(&(*mark)->key, key))
			return *mark;
	return NULL;
}

static bool mark_lingers(const struct placed_mark *mark)
{
	return !mark->state->is_active && !mark->changes;
}

/* A user who is at the limit gives up the mark that has lingered longest. */
static bool marks_make_room(struct marks *marks, uid_t uid)
{
	struct placed_mark *oldest = NULL;
	size_t of_user = 0;

	vec_foreach(mark, &marks->all) {
		if ((*mark)->uid != uid)
			continue;
		of_user++;
		if (mark_lingers(*mark) && (!oldest || (*mark)->settled_at < oldest->settled_at))
			oldest = *mark;
	}
	if (of_user < MARKS_PER_USER && marks->all.count < MARK_SLOTS)
		return true;
	if (oldest)
		marks_remove(marks, oldest);
	return oldest;
}

struct placed_mark *marks_ensure(struct marks *marks, const struct mark_key *key, uid_t uid)
{
	struct placed_mark *mark = marks_find(marks, key);
	__u32 slot = 0;

	if (!mark) {
		if (!marks_make_room(marks, uid))
			return NULL;
		while (marks->taken[slot])
			slot++;
		marks->maps->marks[slot] = (struct mark){ 0 };
		if (maps_add_mark(marks->maps, key, slot) < 0)
			return NULL;
		mark = marks_add(marks, key, slot);
	}
	mark->uid = uid;
	return mark;
}

void marks_activate(struct marks *marks, struct placed_mark *mark, bool is_directory)
{
	mark->state->is_directory |= is_directory;
	mark->state->wait_until = (timestamp_boot() + READER_WAIT_USEC) * 1000;
	__atomic_store_n(&mark->state->is_active, true, __ATOMIC_SEQ_CST);
	marks_summarise(marks);
}

void marks_give_pass(struct placed_mark *mark, const struct change_name *name, uint64_t task)
{
	__atomic_store_n(&mark->state->pass, PASS_NONE, __ATOMIC_SEQ_CST);
	__atomic_store_n(&mark->state->task, task, __ATOMIC_SEQ_CST);
	__atomic_store_n(&mark->state->name, name->name, __ATOMIC_SEQ_CST);
	__atomic_store_n(&mark->state->pass, name->pass, __ATOMIC_SEQ_CST);
	mark->passed_at = timestamp_boot();
}

void marks_settle(struct placed_mark *mark)
{
	__atomic_store_n(&mark->state->pass, PASS_NONE, __ATOMIC_SEQ_CST);
	__atomic_store_n(&mark->state->is_active, false, __ATOMIC_SEQ_CST);
	mark->state->is_mappable = false;
	mark->state->task = 0;
	mark->settled_at = timestamp_boot();
}

uint64_t marks_sweep(struct marks *marks)
{
	uint64_t now = timestamp_boot(), next = UINT64_MAX;

	for (size_t i = marks->all.count; i--;) {
		struct placed_mark *mark = marks->all.at[i];

		if (mark_lingers(mark) && mark->settled_at + LINGER_USEC <= now)
			marks_remove(marks, mark);
		else if (mark_lingers(mark))
			next = MIN(next, mark->settled_at + LINGER_USEC + USEC_PER_SEC);
	}
	marks_summarise(marks);
	return next;
}

/* The kernel flags the envelope and then raises the count, so one of the two shows here. */
void marks_review_temporary(struct marks *marks)
{
	__u32 *count = &marks->maps->mark_summary->temporary;
	__u32 seen = __atomic_load_n(count, __ATOMIC_SEQ_CST);

	for (size_t slot = 0; slot < SESSION_SLOTS && seen; slot++)
		if (__atomic_load_n(&marks->maps->envelopes[slot].has_temporary_watched,
				    __ATOMIC_SEQ_CST))
			return;
	__atomic_compare_exchange_n(count, &seen, 0, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}
