#include "daemon/session/envelope.h"

#include "base/timestamp.h"
#include "daemon/session/grants.h"
#include "daemon/session/layers.h"

/* Grants that end closer together than this all end with the first, as no table would be ready. */
#define TOGETHER_USEC 200000

static const struct table_set *tables_latest(const struct session *session)
{
	return session->tables.are_pending ? &session->tables.wanted : &session->tables.current;
}

/* The first deadline from this boot time on, of the session and those around it. */
static uint64_t deadline_from(const struct session *session, uint64_t from)
{
	uint64_t first = NEVER;

	for (; session; session = session->parent) {
		uint64_t own = session_next_expiry(session, from);

		first = MIN(first, own);
	}
	return first;
}

/* The session's row that has just the grants which last until this boot time, or -1. */
static int table_set_row_for(const struct session *session, uint64_t from)
{
	uint64_t first = deadline_from(session, 0), wanted = deadline_from(session, from);

	if (wanted == first)
		return ROW_ALL;
	if (wanted == NEVER)
		return ROW_LASTING;
	return wanted == deadline_from(session, first + TOGETHER_USEC) ? ROW_LATER : -1;
}

static struct stored_table *table_want(const struct session *session, size_t number, uint64_t from)
{
	_cleanup_(layers_clear) struct layers layers = { 0 };
	const struct session *owner = session_layer_owner(session, number);
	struct job_queue queue = { session->uid, LANE_USER };
	bool is_fixed = layer_number_is_fixed(number);
	const struct layer *layer;
	struct layer base;

	if (!owner)
		return NULL;
	/* The parent's table serves for an outer layer, unless an approval here acts on it. */
	if (owner != session) {
		int row = is_fixed ? ROW_ALL : table_set_row_for(session->parent, from);
		size_t outer = number < FIRST_MANAGED_LAYER ? number - LAYER_KINDS : number;

		if (is_fixed || (row >= 0 && !session_has_approval(session)))
			return stored_table_share(tables_latest(session->parent)->rows[row][outer]);
	}
	if (layer_number_is_managed(number))
		queue.lane = LANE_MANAGED;
	else if (session->parent && session->phase == SESSION_COMPILING)
		queue.lane = LANE_SESSION;
	/* The usual launch needs no copy of its rules. */
	if (is_fixed || (number == LAYER_OWN && !session->grants.count))
		layer = session_base_layer(session, number, NEVER, &base) ? &base : NULL;
	else
		layer = session_add_layer(session, number, from, &layers);
	if (!layer)
		return NULL;
	return table_store_want(session->sessions->tables, queue,
				(struct lineage){ layer->kind, owner->parent }, &layer->policy,
				owner->description.tmp);
}

static void table_set_release(struct table_set *set, bool replaced)
{
	for (int row = 0; row < ENVELOPE_ROWS; row++)
		for (size_t i = 0; i < ENVELOPE_TABLES; i++)
			stored_table_release(set->rows[row][i], replaced);
	*set = (struct table_set){ 0 };
}

/* Fills one column of a set that has its deadlines. */
static void table_set_want(struct table_set *set, const struct session *session, size_t number)
{
	struct stored_table *table = set->rows[ROW_ALL][number] = table_want(session, number, 0);
	uint64_t later = set->later_deadline;

	/* A row from which no grant has expired repeats the row before it. */
	table = set->rows[ROW_LATER][number] = set->deadline == NEVER ?
						       stored_table_share(table) :
						       table_want(session, number, later);
	set->rows[ROW_LASTING][number] =
		later == NEVER ? stored_table_share(table) : table_want(session, number, NEVER);
}

void envelope_want(struct session *session)
{
	struct session_tables *tables = &session->tables;
	uint64_t first = deadline_from(session, 0);
	uint64_t later = first == NEVER ? NEVER : deadline_from(session, first + TOGETHER_USEC);
	struct table_set wanted = { .deadline = first, later, session->mode };

	for (size_t i = 0; i < ENVELOPE_TABLES; i++)
		table_set_want(&wanted, session, i);
	table_set_release(&tables->wanted, false);
	tables->wanted = wanted;
	tables->are_pending = true;
	loop_advance_soon();
}

void envelope_want_managed(struct session *session)
{
	struct table_set *wanted = &session->tables.wanted;
	const struct table_set before = *wanted;

	for (size_t i = 0; i < ENVELOPE_TABLES; i++) {
		if (!layer_number_is_managed(i))
			continue;
		table_set_want(wanted, session, i);
		for (int row = 0; row < ENVELOPE_ROWS; row++)
			stored_table_release(before.rows[row][i], false);
	}
	loop_advance_soon();
}

static uint64_t session_revision(const struct session *session)
{
	return session ? session->tables.revision + session_revision(session->parent) : 0;
}

static void envelope_write_row(struct envelope *envelope, const struct table_set *set, int row)
{
	for (size_t i = 0; i < ENVELOPE_TABLES; i++)
		if (set->rows[row][i])
			__atomic_store_n(&envelope->tables[row][i], set->rows[row][i]->name,
					 __ATOMIC_SEQ_CST);
}

/* The other tables stay for as long as the session does, if it has them. */
static bool is_in_mask(size_t number)
{
	return number < MAX_LAYERS && number != AGENT_LAYER;
}

/* While a row changes, the earlier of its deadlines holds, so no grant outlasts its own. */
static void envelope_write(const struct session *session, const struct table_set *set)
{
	struct envelope *envelope = session_envelope(session);
	__u64 deadline = set->deadline == NEVER ? 0 : set->deadline * 1000;
	__u64 later = set->later_deadline == NEVER ? NEVER : set->later_deadline * 1000;
	__u32 layers = 0;

	for (size_t i = 0; i < MAX_LAYERS; i++)
		layers |= set->rows[ROW_ALL][i] && is_in_mask(i) ? 1U << i : 0;
	envelope_write_row(envelope, set, ROW_LASTING);
	if (later < envelope->later_deadline)
		__atomic_store_n(&envelope->later_deadline, later, __ATOMIC_SEQ_CST);
	if (deadline && (!envelope->deadline || deadline < envelope->deadline))
		__atomic_store_n(&envelope->deadline, deadline, __ATOMIC_SEQ_CST);
	envelope_write_row(envelope, set, ROW_ALL);
	__atomic_store_n(&envelope->deadline, deadline, __ATOMIC_SEQ_CST);
	envelope_write_row(envelope, set, ROW_LATER);
	__atomic_store_n(&envelope->later_deadline, later, __ATOMIC_SEQ_CST);
	__atomic_store_n(&envelope->layers, layers, __ATOMIC_SEQ_CST);
	if (set->rows[ROW_ALL][VET_LAYER])
		__atomic_store_n(&envelope->vetter, session_vetter(session)->entry.id,
				 __ATOMIC_SEQ_CST);
	envelope->revision = session_revision(session);
}

static void envelope_note_commit(struct session *session)
{
	session->tables.changed_at = timestamp_boot();
	if (session->managed.since != NEVER)
		return;
	session->managed.since = session->tables.changed_at;
	if (session->phase == SESSION_RUNNING && session != &session->sessions->outside)
		session_notify(session, SESSION_MANAGED_CHANGED);
}

int envelope_commit_managed(struct session *session)
{
	struct table_set *current = &session->tables.current, *wanted = &session->tables.wanted;
	struct envelope *envelope = session_envelope(session);
	__u32 layers = envelope->layers;

	for (size_t i = FIRST_MANAGED_LAYER; i < LEARNING_LAYER; i++)
		for (int row = 0; row < ENVELOPE_ROWS; row++)
			if (wanted->rows[row][i] && !wanted->rows[row][i]->name)
				return wanted->rows[row][i]->error ?: -EAGAIN;

	for (size_t i = FIRST_MANAGED_LAYER; i < LEARNING_LAYER; i++)
		for (int row = 0; row < ENVELOPE_ROWS && wanted->rows[row][i]; row++)
			__atomic_store_n(&envelope->tables[row][i], wanted->rows[row][i]->name,
					 __ATOMIC_SEQ_CST);
	for (size_t i = FIRST_MANAGED_LAYER; i < LEARNING_LAYER; i++)
		layers = (layers & ~(1U << i)) | (wanted->rows[ROW_ALL][i] ? 1U << i : 0);
	__atomic_store_n(&envelope->layers, layers, __ATOMIC_SEQ_CST);

	for (size_t i = FIRST_MANAGED_LAYER; i < LEARNING_LAYER; i++) {
		for (int row = 0; row < ENVELOPE_ROWS; row++) {
			stored_table_release(current->rows[row][i], true);
			current->rows[row][i] = stored_table_share(wanted->rows[row][i]);
		}
	}
	envelope_note_commit(session);
	return 0;
}

void envelope_clear(struct session *session)
{
	/* The next launch usually has these tables too, unless they name the TMPDIR. */
	for (size_t i = 0; i < ENVELOPE_TABLES && !session->parent; i++) {
		struct stored_table *table = session->tables.current.rows[ROW_ALL][i];

		if (table && i != LAYER_OWN && !*table->digits)
			stored_table_keep(table);
	}
	table_set_release(&session->tables.wanted, false);
	table_set_release(&session->tables.current, false);
}

const struct table *envelope_table(const struct session *session, size_t number)
{
	const struct stored_table *table = session->tables.current.rows[ROW_ALL][number];

	return table ? &table->view : NULL;
}

int envelope_check(const struct session *session, const struct diag **failure)
{
	int r = 0;

	for (int row = 0; row < ENVELOPE_ROWS; row++) {
		for (size_t i = 0; i < ENVELOPE_TABLES; i++) {
			const struct stored_table *table = session->tables.wanted.rows[row][i];

			if (table && table->error) {
				*failure = &table->diag;
				return table->error;
			}
			if (table && !table->name)
				r = -EAGAIN;
		}
	}
	return r;
}

void envelope_commit(struct session *session)
{
	struct session_tables *tables = &session->tables;

	envelope_write(session, &tables->wanted);
	table_set_release(&tables->current, true);
	tables->current = tables->wanted;
	tables->wanted = (struct table_set){ 0 };
	tables->are_pending = false;
	envelope_note_commit(session);
}

int envelope_adopt(struct session *session)
{
	const struct envelope *envelope = session_envelope(session);
	struct table_set *current = &session->tables.current;
	int r = 0;

	for (int row = 0; row < ENVELOPE_ROWS; row++) {
		for (size_t i = 0; i < ENVELOPE_TABLES; i++) {
			if (is_in_mask(i) ? !(envelope->layers & 1U << i) :
					    !envelope->tables[ROW_ALL][i])
				continue;
			current->rows[row][i] = table_store_adopt(
				session->sessions->tables, session->uid, envelope->tables[row][i]);
			if (!current->rows[row][i])
				r = -ENOENT;
		}
	}
	current->mode = current->rows[ROW_ALL][LAYER_MODE] ? MODE_READ_ONLY : MODE_NORMAL;
	return r ?: envelope_table(session, LAYER_OWN) ? 0 : -ENOENT;
}

bool envelope_is_up_to_date(const struct session *session)
{
	return session_envelope(session)->revision == session_revision(session);
}

size_t envelope_own_bytes(const struct session *session)
{
	size_t bytes = 0;

	for (size_t i = 0; i < ENVELOPE_TABLES; i++)
		if (!layer_number_is_managed(i) && session_layer_owner(session, i) == session)
			bytes += stored_table_bytes(tables_latest(session)->rows[ROW_ALL][i]);
	return bytes;
}
