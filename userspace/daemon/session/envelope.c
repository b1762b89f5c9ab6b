#include "daemon/session/envelope.h"

#include <sys/param.h>

#include "base/timestamp.h"
#include "daemon/api/server.h"
#include "daemon/ask/requests.h"
#include "daemon/audit/refusals.h"
#include "daemon/dns/approved.h"
#include "daemon/dns/names.h"
#include "daemon/session/state.h"
#include "daemon/tables/store.h"

/* Grants that end closer together than this all end with the first, as no table would be ready. */
#define TOGETHER_USEC 200000

static bool number_is_managed(size_t number)
{
	return number >= FIRST_MANAGED_LAYER && number < LEARNING_LAYER;
}

static const struct hosted *layer_owner(const struct hosted *hosted, size_t number)
{
	if (number == VET_LAYER)
		return hosted_vetter(hosted);
	if (number >= FIRST_MANAGED_LAYER)
		return number_is_managed(number) ? hosted_outermost(hosted) :
						   hosted_learner(hosted);
	for (size_t i = 0; hosted && i < number / LAYER_KINDS; i++)
		hosted = hosted->parent;
	return hosted;
}

bool layering_base(const struct hosted *hosted, size_t number, uint64_t time, struct layer *ret)
{
	const struct hosted *owner = layer_owner(hosted, number);
	enum layer_kind kind = number < FIRST_MANAGED_LAYER ? number % LAYER_KINDS : LAYER_OWN;

	if (number_is_managed(number))
		return governance_layer(hosted, number, time, ret);
	if (!owner || !owner->has_policy[kind])
		return false;
	if (number == VET_LAYER) {
		*ret = (struct layer){ .kind = LAYER_VET, .policy = owner->watched };
		return true;
	}
	*ret = (struct layer){ number < FIRST_MANAGED_LAYER ? kind : LAYER_LEARNING,
			       owner == hosted ? NULL : (char *)owner->id, owner->policies[kind],
			       kind == LAYER_MODE && owner->layering.pinned };
	if (ret->kind == LAYER_OWN && owner == hosted_learner(owner))
		for (size_t class = 0; class < TABLE_CLASSES; class ++)
			ret->policy.defaults[class] = VERDICT_ALLOW;
	return true;
}

/* A grant acts on its own session's layers. An approval acts on those around it too. */
static void layer_add_grants(struct layer *layer, const struct hosted *hosted,
			     const struct hosted *owner, uint64_t from)
{
	if (hosted != owner && hosted->parent)
		layer_add_grants(layer, hosted->parent, owner, from);
	vec_foreach(grant, &hosted->grants.given)
		if ((hosted == owner || grant->rule.origin == ORIGIN_ANSWER) &&
		    (!grant->deadline || grant->deadline >= from))
			layer_add_grant(layer, &grant->rule);
}

/* Adds the layer, if it is wanted now, with the grants that last until this boot time or longer. */
static const struct layer *layer_build(const struct hosted *hosted, size_t number, uint64_t from,
				       struct layers *layers)
{
	const struct hosted *owner = layer_owner(hosted, number);
	struct layer base, *layer;

	if (!layering_base(hosted, number, NOT_YET, &base) ||
	    (base.kind == LAYER_MODE && !owner->layering.read_only))
		return NULL;
	layer = layers_add(layers, base.kind, base.session, &base.policy);
	layer->pinned = base.pinned;
	layer_add_grants(layer, hosted, owner, from);
	return layer;
}

void layering_list(const struct hosted *hosted, struct layers *ret)
{
	for (size_t number = 0; number < LEARNING_LAYER; number++)
		layer_build(hosted, number, 0, ret);
}

static const struct table_set *layering_latest(const struct hosted *hosted)
{
	return hosted->layering.pending ? &hosted->layering.wanted : &hosted->layering.current;
}

/* The first deadline from this boot time on, of the session and those around it. */
static uint64_t deadline_from(const struct hosted *hosted, uint64_t from)
{
	uint64_t first = UINT64_MAX;

	for (; hosted; hosted = hosted->parent) {
		uint64_t own = grant_first_deadline(hosted, from);

		first = MIN(first, own);
	}
	return first;
}

/* The row of the session's that has just the grants which last until this boot time, or -1. */
static int table_set_row_for(const struct hosted *hosted, uint64_t from)
{
	uint64_t first = deadline_from(hosted, 0), wanted = deadline_from(hosted, from);

	if (wanted == first)
		return ROW_ALL;
	if (wanted == UINT64_MAX)
		return ROW_LASTING;
	return wanted == deadline_from(hosted, first + TOGETHER_USEC) ? ROW_LATER : -1;
}

static struct stored_table *table_want(const struct hosted *hosted, size_t number, uint64_t from)
{
	_cleanup_(layers_clear) struct layers layers = { 0 };
	const struct hosted *owner = layer_owner(hosted, number);
	enum job_lane lane = LANE_USER;
	const struct layer *layer;
	const struct table_set *parent =
		owner && owner != hosted ? layering_latest(hosted->parent) : NULL;
	int row =
		!parent || number == VET_LAYER ? ROW_ALL : table_set_row_for(hosted->parent, from);
	struct layer base;

	if (parent && (number == VET_LAYER || (row >= 0 && !grant_has_approval(hosted))))
		return table_store_share(
			parent->rows[row]
				    [number < FIRST_MANAGED_LAYER ? number - LAYER_KINDS : number]);
	if (number_is_managed(number))
		lane = LANE_MANAGED;
	else if (hosted->parent && hosted->phase == HOSTED_COMPILING)
		lane = LANE_SESSION;
	/* The usual launch needs no copy of its rules, and no grant acts on what is watched. */
	if ((number == VET_LAYER || (number == LAYER_OWN && !hosted->grants.given.count)) &&
	    layering_base(hosted, number, NOT_YET, &base))
		layer = &base;
	else
		layer = layer_build(hosted, number, from, &layers);
	if (!layer || !owner)
		return NULL;
	return table_store_want(hosted->daemon, hosted->kernel.uid, lane, &layer->policy,
				json_member_text(owner->description, "tmp"));
}

static void table_set_release(struct table_set *set, bool replaced)
{
	for (int row = 0; row < ENVELOPE_ROWS; row++)
		for (size_t i = 0; i < ENVELOPE_TABLES; i++)
			table_store_release(set->rows[row][i], replaced);
	*set = (struct table_set){ 0 };
}

void layering_start(struct hosted *hosted)
{
	struct layering *layering = &hosted->layering;
	struct table_set wanted = { .deadline = deadline_from(hosted, 0),
				    .later_deadline = UINT64_MAX,
				    .read_only = layering->read_only };

	if (wanted.deadline != UINT64_MAX)
		wanted.later_deadline = deadline_from(hosted, wanted.deadline + TOGETHER_USEC);
	for (size_t i = 0; i < ENVELOPE_TABLES; i++) {
		wanted.rows[ROW_ALL][i] = table_want(hosted, i, 0);
		wanted.rows[ROW_LATER][i] = wanted.deadline == UINT64_MAX ?
						    table_store_share(wanted.rows[ROW_ALL][i]) :
						    table_want(hosted, i, wanted.later_deadline);
		wanted.rows[ROW_LASTING][i] = wanted.later_deadline == UINT64_MAX ?
						      table_store_share(wanted.rows[ROW_LATER][i]) :
						      table_want(hosted, i, UINT64_MAX);
	}
	table_set_release(&layering->wanted, false);
	layering->wanted = wanted;
	layering->pending = true;
	daemon_advance_soon(hosted->daemon);
}

/* The state file comes first, so that the next daemon sees what this one did not finish. */
void layering_change(struct hosted *hosted)
{
	hosted->layering.revision++;
	hosted->layering.awaited = true;
	state_save(hosted);
	vec_foreach(other, &hosted->daemon->sessions)
		if (hosted_encloses(hosted, *other) && (*other)->phase != HOSTED_ENDING)
			layering_start(*other);
}

static uint64_t layering_revision(const struct hosted *hosted)
{
	return hosted ? hosted->layering.revision + layering_revision(hosted->parent) : 0;
}

static void envelope_write_row(struct envelope *envelope, const struct table_set *set, int row)
{
	for (size_t i = 0; i < ENVELOPE_TABLES; i++)
		if (set->rows[row][i])
			__atomic_store_n(&envelope->tables[row][i], set->rows[row][i]->name,
					 __ATOMIC_SEQ_CST);
}

/* While a row changes, the earlier of its deadlines holds, so no grant outlasts its own. */
static void envelope_write(const struct hosted *hosted, const struct table_set *set)
{
	struct envelope *envelope = hosted_envelope(hosted);
	__u64 deadline = set->deadline == UINT64_MAX ? 0 : set->deadline * 1000;
	__u64 later = set->later_deadline == UINT64_MAX ? UINT64_MAX : set->later_deadline * 1000;
	__u32 layers = 0;

	for (size_t i = 0; i < MAX_LAYERS; i++)
		layers |= set->rows[ROW_ALL][i] ? 1U << i : 0;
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
		__atomic_store_n(&envelope->vetter, hosted_vetter(hosted)->kernel.id,
				 __ATOMIC_SEQ_CST);
	envelope->revision = layering_revision(hosted);
}

static void layering_note_managed(struct hosted *hosted)
{
	if (hosted->governance.since != NOT_YET)
		return;
	hosted->governance.since = timestamp_boot();
	if (hosted->phase == HOSTED_RUNNING && hosted != hosted->daemon->outside)
		names_admit_local(hosted);
}

int layering_commit_managed(struct hosted *hosted)
{
	struct table_set *current = &hosted->layering.current, *wanted = &hosted->layering.wanted;
	struct envelope *envelope = hosted_envelope(hosted);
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
			table_store_release(current->rows[row][i], true);
			current->rows[row][i] = table_store_share(wanted->rows[row][i]);
		}
	}
	hosted->layering.changed_at = timestamp_boot();
	layering_note_managed(hosted);
	return 0;
}

static void layering_commit(struct hosted *hosted)
{
	struct layering *layering = &hosted->layering;
	bool mode_changes = layering->current.read_only != layering->wanted.read_only;

	envelope_write(hosted, &layering->wanted);
	table_set_release(&layering->current, true);
	layering->current = layering->wanted;
	layering->wanted = (struct table_set){ 0 };
	layering->pending = false;
	layering->changed_at = timestamp_boot();
	layering_note_managed(hosted);
	if (hosted->phase == HOSTED_COMPILING)
		return;

	if (mode_changes)
		audit_record(hosted, "mode", json_pack("{ss}", "mode", hosted_mode(hosted)));
	grant_confirm(hosted);
	chase_allowed_names(hosted);
	desk_judge_again(hosted);
}

/* With nothing to undo, what failed is a narrowing or an enclosing session's change. */
static void layering_fail(struct hosted *hosted, int error, const struct diag *diag)
{
	json_auto_t *reply = failure_to_json(error, diag);
	struct layering *layering = &hosted->layering;
	bool undone = grant_undo(hosted);

	server_settle(hosted->daemon, layering, reply);
	if (undone || layering->read_only != layering->current.read_only) {
		layering->read_only = layering->current.read_only;
		layering_change(hosted);
	} else {
		daemon_warn(error, "cannot change session %s, and so ends it", hosted->id);
		hosted_end(hosted, "policy-failed");
	}
}

/* Returns whether all are there. One that never will be is stored in failed. */
static bool table_set_is_ready(const struct table_set *set, const struct stored_table **failed)
{
	bool ready = true;

	for (int row = 0; row < ENVELOPE_ROWS; row++) {
		for (size_t i = 0; i < ENVELOPE_TABLES; i++) {
			const struct stored_table *table = set->rows[row][i];

			ready &= !table || table->name;
			if (table && table->error)
				*failed = table;
		}
	}
	return ready;
}

/* Returns false if the session is gone. */
static bool layering_try(struct hosted *hosted)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	const struct stored_table *failed = NULL;
	int r;

	if (!table_set_is_ready(&hosted->layering.wanted, &failed) && !failed) {
		/* A user's grant may be slow to compile, and must not hold this up. */
		if (hosted->phase == HOSTED_RUNNING && hosted->governance.since == NOT_YET)
			layering_commit_managed(hosted);
		return true;
	}
	if (hosted->phase == HOSTED_RUNNING) {
		if (failed)
			layering_fail(hosted, failed->error, &failed->diag);
		else
			layering_commit(hosted);
		return true;
	}

	if (!failed && !governance_is_current(hosted))
		return true;
	r = failed ? failed->error : hosted_install(hosted, &diag);
	if (r < 0) {
		hosted_abandon(hosted, r, failed ? &failed->diag : &diag);
		return false;
	}
	layering_commit(hosted);
	hosted_announce(hosted);
	return true;
}

static bool layering_is_settled(const struct hosted *hosted)
{
	vec_foreach(other, &hosted->daemon->sessions)
		if ((*other)->layering.pending && (*other)->phase == HOSTED_RUNNING &&
		    hosted_encloses(hosted, *other))
			return false;
	return true;
}

void layering_advance(struct daemon *daemon)
{
	for (size_t i = 0; i < daemon->sessions.count;) {
		struct hosted *hosted = daemon->sessions.at[i];

		i += !hosted->layering.pending || hosted->phase == HOSTED_ENDING ||
		     layering_try(hosted);
	}
	vec_foreach(entry, &daemon->sessions) {
		struct hosted *hosted = *entry;

		if (hosted->layering.awaited && hosted->phase == HOSTED_RUNNING &&
		    layering_is_settled(hosted)) {
			hosted->layering.awaited = false;
			server_settle(daemon, &hosted->layering, NULL);
		}
	}
}

int layering_adopt(struct hosted *hosted)
{
	const struct envelope *envelope = hosted_envelope(hosted);
	struct table_set *current = &hosted->layering.current;

	for (int row = 0; row < ENVELOPE_ROWS; row++) {
		for (size_t i = 0; i < ENVELOPE_TABLES; i++) {
			__u64 name =
				envelope->layers & 1U << i || (i == VET_LAYER && envelope->vetter) ?
					envelope->tables[row][i] :
					0;

			current->rows[row][i] =
				name ? table_store_adopt(hosted->daemon, hosted->kernel.uid, name) :
				       NULL;
			if (!current->rows[row][i] && (name || !i))
				return -ENOENT;
		}
	}
	current->read_only = current->rows[ROW_ALL][LAYER_MODE];
	if (envelope->revision != layering_revision(hosted))
		layering_start(hosted);
	return 0;
}

void layering_clear(struct hosted *hosted)
{
	/* The next launch usually watches the same files, and installing a table waits for RCU. */
	if (!hosted->parent)
		table_store_keep(hosted->layering.current.rows[ROW_ALL][VET_LAYER]);
	table_set_release(&hosted->layering.wanted, false);
	table_set_release(&hosted->layering.current, false);
}

const struct table *layering_table(const struct hosted *hosted, size_t number)
{
	const struct stored_table *table = hosted->layering.current.rows[ROW_ALL][number];

	return table ? &table->view : NULL;
}

size_t layering_own_bytes(const struct hosted *hosted)
{
	struct stored_table *const *tables = layering_latest(hosted)->rows[ROW_ALL];
	size_t bytes = 0;

	for (size_t i = 0; i < LAYER_KINDS; i++)
		bytes += tables[i] ? stored_table_bytes(tables[i]) : 0;
	if (hosted == hosted_vetter(hosted) && tables[VET_LAYER])
		bytes += stored_table_bytes(tables[VET_LAYER]);
	if (hosted == hosted_learner(hosted) && tables[LEARNING_LAYER])
		bytes += stored_table_bytes(tables[LEARNING_LAYER]);
	return bytes;
}
