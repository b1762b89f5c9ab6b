#include "daemon/tables/store.h"

#include "base/timestamp.h"
#include "daemon/session/quota.h"
#include "proto/policy_pack.h"

#define LINGER_USEC (2 * USEC_PER_SEC)
#define KEPT_TABLES 8
/* The 40 bits of a serial then last for a year. After that they only need to be far apart. */
#define SERIAL_USEC 30

struct table_store {
	VEC(struct stored_table *) all;
	bool taken[TABLE_SLOTS];
	uint64_t serial;
	sd_event_source *timer;
	sd_event_source *installer;
	uid_t installed_uid;
	struct stored_table *kept[KEPT_TABLES];
	size_t keeps;
};

void table_store_start(struct daemon *daemon)
{
	daemon->tables = xcalloc(1, sizeof(*daemon->tables));
	/* Each table takes longer than this to make, so no earlier daemon got here. */
	daemon->tables->serial = timestamp_boot() / SERIAL_USEC;
}

static struct stored_table *table_new(struct daemon *daemon, uid_t uid)
{
	struct stored_table *table = xcalloc(1, sizeof(*table));

	*table = (struct stored_table){ .daemon = daemon, .uid = uid, .users = 1 };
	vec_push(&daemon->tables->all, table);
	return table;
}

static void table_free(struct stored_table *table)
{
	struct daemon *daemon = table->daemon;

	build_release(table->build);
	maps_unview_table(&table->view);
	if (table->name) {
		maps_drop_table(&daemon->maps, TABLE_SLOT(table->name));
		daemon->tables->taken[TABLE_SLOT(table->name)] = false;
	}
	vec_forget(&daemon->tables->all, table);
	diag_clear(&table->diag);
	free(table);
}

static int table_take_slot(struct stored_table *table, __u64 name)
{
	int r = maps_view_table(&table->daemon->maps, TABLE_SLOT(name), &table->view);

	if (r == 0) {
		table->name = name;
		table->daemon->tables->taken[TABLE_SLOT(name)] = true;
	}
	return r;
}

static int table_install(struct stored_table *table, struct diag *diag)
{
	struct table_store *store = table->daemon->tables;
	size_t of_user = 0;
	__u32 slot = 1;
	int r;

	r = quota_check_bytes(table->daemon, table->uid,
			      table->build->template.table.page_count * sizeof(struct table_page),
			      diag);
	if (r < 0)
		return r;
	vec_foreach(other, &store->all)
		of_user += (*other)->uid == table->uid && (*other)->name;
	while (slot < PROOF_TABLE_SLOT && store->taken[slot])
		slot++;
	if (slot == PROOF_TABLE_SLOT || of_user >= TABLES_PER_USER)
		return diag_fix(diag, diag_set(diag, -EDQUOT, "too many policies are in force"),
				QUOTA_FIX);

	r = build_install(table->build, slot, table->digits);
	r = r ?: table_take_slot(table, TABLE_NAME(++store->serial, slot));
	return r < 0 ? diag_set_errno(diag, r, "cordond cannot give the kernel a policy") : 0;
}

/* Some other rule tells this TMPDIR from others, so the rules are compiled as they are. */
static void table_order_in_full(struct stored_table *table)
{
	struct build *blank = table->build;
	struct build_order order = { .queue = table->queue, .rule_count = blank->rule_count };

	buf_add(&order.input, blank->input.at, blank->input.count);
	packed_fill_in(&order.input, table->digits);
	build_order_seal(&order);
	table->build = build_want(table->daemon, &order);
	buf_clear(&order.input);
	build_release(blank);
}

static void table_finish(struct stored_table *table)
{
	struct build *build = table->build;

	if (!build->job && !build->error && build->input.count &&
	    !template_fits(&build->template, table->digits))
		table_order_in_full(table);
	build = table->build;
	if (build->job)
		return;

	if (!build->error)
		table->error = table_install(table, &table->diag);
	else
		table->error = diag_set(&table->diag, build->error, "%s", build->diag.message);
	if (build->error && build->diag.fix)
		diag_fix(&table->diag, build->error, "%s", build->diag.fix);
	if (table->error)
		memset(table->hash, 0, sizeof(table->hash));
	build_release(TAKE_PTR(table->build));
	daemon_advance_soon(table->daemon);
}

/* Among one user's, an administrator's change, and then those that no session asked for. */
static bool table_goes_first(const struct stored_table *table, const struct stored_table *other)
{
	static const int places[LANES] = { [LANE_USER] = 1, [LANE_SESSION] = 2 };

	return places[table->queue % LANES] < places[other->queue % LANES];
}

/* Installing one waits for the kernel, so each turn of the loop takes one, and users take turns. */
static int on_install(sd_event_source *source, uint64_t due, void *context)
{
	struct daemon *daemon = context;
	uid_t first = daemon->tables->installed_uid + 1;
	struct stored_table *next = NULL;

	vec_foreach(entry, &daemon->tables->all) {
		struct stored_table *table = *entry;

		if (table->build && !table->build->job &&
		    (!next || table->uid - first < next->uid - first ||
		     (table->uid == next->uid && table_goes_first(table, next))))
			next = table;
	}
	if (!next)
		return 0;
	daemon->tables->installed_uid = next->uid;
	table_finish(next);
	table_store_advance(daemon);
	return 0;
}

void table_store_advance(struct daemon *daemon)
{
	daemon_set_timer(daemon, &daemon->tables->installer, 0, on_install, daemon);
}

struct stored_table *table_store_want(struct daemon *daemon, uid_t uid, enum job_lane lane,
				      const struct policy *policy, const char *tmp)
{
	struct build_order order = { .queue = JOB_QUEUE(uid, lane),
				     .rule_count = policy->rules.count };
	struct stored_table *table = NULL;
	const char *digits;

	policy_pack(policy, &order.input);
	digits = packed_blank_out(&order.input, tmp) ?: "";
	order.has_blanks = *digits;
	build_order_seal(&order);
	vec_foreach(known, &daemon->tables->all)
		if (!table && (*known)->uid == uid && streq((*known)->digits, digits) &&
		    memcmp((*known)->hash, order.hash, sizeof(order.hash)) == 0)
			table = table_store_share(*known);

	if (!table) {
		table = table_new(daemon, uid);
		table->queue = order.queue;
		memcpy(table->hash, order.hash, sizeof(order.hash));
		memcpy(table->digits, digits, strlen(digits));
		table->build = build_want(daemon, &order);
		table_store_advance(daemon);
	}
	buf_clear(&order.input);
	return table;
}

struct stored_table *table_store_adopt(struct daemon *daemon, uid_t uid, __u64 name)
{
	struct stored_table *table;

	vec_foreach(known, &daemon->tables->all)
		if ((*known)->name == name)
			return table_store_share(*known);
	/* If its first session turns out to be a stray, a later one may still need it. */
	table = table_new(daemon, uid);
	table->busy_until = UINT64_MAX;
	if (TABLE_SLOT(name) < TABLE_SLOTS && table_take_slot(table, name) == 0)
		return table;
	table_free(table);
	return NULL;
}

void table_store_drop_strays(struct daemon *daemon)
{
	vec_foreach(table, &daemon->tables->all)
		(*table)->busy_until = 0;
	for (__u32 slot = 0; slot < TABLE_SLOTS; slot++)
		if (!daemon->tables->taken[slot])
			maps_drop_table(&daemon->maps, slot);
}

struct stored_table *table_store_share(struct stored_table *table)
{
	if (table)
		table->users++;
	return table;
}

/* Freeing one waits for the kernel, so each turn of the loop frees one. */
static int on_timer(sd_event_source *source, uint64_t due, void *context)
{
	struct daemon *daemon = context;
	struct stored_table *first = NULL;
	uint64_t next = UINT64_MAX;

	vec_foreach(table, &daemon->tables->all)
		if (!(*table)->users && (!first || (*table)->busy_until < first->busy_until))
			first = *table;
	if (first)
		next = first->busy_until;
	if (first && next <= timestamp_boot())
		table_free(first);
	daemon_set_timer(daemon, &daemon->tables->timer, next, on_timer, daemon);
	return 0;
}

void table_store_keep(struct stored_table *table)
{
	struct table_store *store = table ? table->daemon->tables : NULL;
	struct stored_table **place;

	if (!store || !table->name)
		return;
	for (size_t i = 0; i < KEPT_TABLES; i++)
		if (store->kept[i] == table)
			return;
	place = &store->kept[store->keeps++ % KEPT_TABLES];
	table_store_release(*place, false);
	*place = table_store_share(table);
}

void table_store_release(struct stored_table *table, bool replaced)
{
	uint64_t now = timestamp_boot();

	if (!table)
		return;
	if (replaced)
		table->busy_until = now + LINGER_USEC;
	if (--table->users)
		return;
	if (table->busy_until > now)
		daemon_set_timer(table->daemon, &table->daemon->tables->timer, now, on_timer,
				 table->daemon);
	else
		table_free(table);
}

size_t table_store_bytes(const struct daemon *daemon, uid_t uid)
{
	size_t bytes = 0;

	vec_foreach(table, &daemon->tables->all)
		if ((*table)->uid == uid)
			bytes += stored_table_bytes(*table);
	return bytes;
}
