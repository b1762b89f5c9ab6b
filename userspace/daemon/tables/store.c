#include "daemon/tables/store.h"

#include "base/timestamp.h"
#include "proto/policy_pack.h"

#define LINGER_USEC (2 * USEC_PER_SEC)
/* The 40 bits of a serial then last for a year. After that they only need to be far apart. */
#define SERIAL_USEC 30
#define SPARE_MAX_BYTES (4U << 20)

static struct stored_table *table_new(struct table_store *store, struct job_queue queue)
{
	struct stored_table *table = xcalloc(1, sizeof(*table));

	*table = (struct stored_table){ .store = store, .queue = queue, .users = 1 };
	vec_push(&store->all, table);
	return table;
}

static void slot_empty(struct table_store *store, __u32 slot, struct table *view)
{
	maps_unview_table(view);
	maps_drop_table(store->compiler.maps, slot);
	store->taken[slot] = false;
}

/* Emptying a slot and filling it both wait for RCU, and the next launch has the same pages. */
static void slot_spare(struct table_store *store, __u32 slot, const struct table *view)
{
	maps_drop_own_page(store->compiler.maps, slot);
	vec_push(&store->spares, (struct spare_slot){ slot, *view });
	if (store->spares.count <= SPARE_SLOTS)
		return;
	slot_empty(store, store->spares.at[0].slot, &store->spares.at[0].view);
	vec_remove(&store->spares, 0);
}

static void table_free(struct stored_table *table)
{
	struct table_store *store = table->store;

	compilation_release(table->compilation);
	if (table->shares_pages && stored_table_bytes(table) <= SPARE_MAX_BYTES)
		slot_spare(store, TABLE_SLOT(table->name), &table->view);
	else if (table->name)
		slot_empty(store, TABLE_SLOT(table->name), &table->view);
	vec_forget(&store->all, table);
	diag_clear(&table->diag);
	free(table);
}

static int table_take_slot(struct stored_table *table, __u64 name)
{
	int r = maps_view_table(table->store->compiler.maps, TABLE_SLOT(name), &table->view);

	if (r == 0) {
		table->name = name;
		table->store->taken[TABLE_SLOT(name)] = true;
	}
	return r;
}

static bool slot_has_shared_pages(__u32 slot, const struct compilation *compilation)
{
	return (int64_t)compilation->compiler->maps->table_ids[slot] ==
	       maps_id_of(compilation->shared);
}

static bool table_take_spare(struct stored_table *table)
{
	struct table_store *store = table->store;

	for (size_t i = store->spares.count; i-- > 0;) {
		struct spare_slot *spare = &store->spares.at[i];

		if (!slot_has_shared_pages(spare->slot, table->compilation) ||
		    compilation_refill(table->compilation, spare->slot, &spare->view,
				       table->digits) < 0)
			continue;
		table->name = TABLE_NAME(++store->serial, spare->slot);
		table->view = spare->view;
		table->shares_pages = true;
		vec_remove(&store->spares, i);
		return true;
	}
	return false;
}

static int table_install(struct stored_table *table, struct diag *diag)
{
	struct table_store *store = table->store;
	size_t of_user = 0;
	__u32 slot = 1;
	int r;

	r = store->check_quota(
		store->daemon, table->queue.uid,
		table->compilation->template.table.page_count * sizeof(struct table_page), diag);
	if (r < 0)
		return r;
	vec_foreach(other, &store->all)
		of_user += (*other)->queue.uid == table->queue.uid && (*other)->name;
	while (slot < PROOF_TABLE_SLOT && store->taken[slot])
		slot++;
	if (slot == PROOF_TABLE_SLOT || of_user >= TABLES_PER_USER)
		return diag_fix(diag, diag_set(diag, -EDQUOT, "too many policies are in force"),
				QUOTA_FIX);

	if (table_take_spare(table))
		return 0;
	r = compilation_install(table->compilation, slot, table->digits);
	r = r ?: table_take_slot(table, TABLE_NAME(++store->serial, slot));
	table->shares_pages = r == 0 && slot_has_shared_pages(slot, table->compilation);
	return r < 0 ? diag_set_errno(diag, r, "cordond cannot give the kernel a policy") : 0;
}

/* Some other rule tells this TMPDIR from others, so the rules are compiled as they are. */
static void table_order_in_full(struct stored_table *table)
{
	struct compilation *blank = table->compilation;
	struct compile_order order = { table->queue, blank->lineage,
				       .rule_count = blank->rule_count };

	buf_add(&order.input, blank->input.at, blank->input.count);
	packed_fill_in(&order.input, table->digits);
	compiler_hash(&table->store->compiler, &order);
	table->compilation = compiler_want(&table->store->compiler, &order);
	buf_clear(&order.input);
	compilation_release(blank);
}

static void table_finish(struct stored_table *table)
{
	struct compilation *compilation = table->compilation;

	if (!compilation->job && !compilation->error && compilation->input.count &&
	    !template_fits(&compilation->template, table->digits))
		table_order_in_full(table);
	compilation = table->compilation;
	if (compilation->job)
		return;

	table->error = compilation->error ?: table_install(table, &table->diag);
	if (compilation->error)
		diag_set(&table->diag, 0, "%s", compilation->diag.message);
	if (compilation->error && compilation->diag.fix)
		diag_fix(&table->diag, 0, "%s", compilation->diag.fix);
	if (table->error)
		memset(table->hash, 0, sizeof(table->hash));
	compilation_release(TAKE_PTR(table->compilation));
	loop_advance_soon();
}

/* Orders one user's tables: managed changes first, then launches, then what sessions asked for. */
static bool table_goes_first(const struct stored_table *table, const struct stored_table *other)
{
	static const int places[LANES] = { [LANE_USER] = 1, [LANE_SESSION] = 2 };

	return places[table->queue.lane] < places[other->queue.lane];
}

static void install_next(void *context);

static void install_soon(void *context)
{
	struct table_store *store = context;

	timer_set(&store->installer, NEXT_TURN, install_next, store);
}

/* Installing a table waits for the kernel, so the loop does one a turn, and users take turns. */
static void install_next(void *context)
{
	struct table_store *store = context;
	uid_t first = store->installed_uid + 1;
	struct stored_table *next = NULL;

	vec_foreach(entry, &store->all) {
		struct stored_table *table = *entry;

		if (table->compilation && !table->compilation->job &&
		    (!next || table->queue.uid - first < next->queue.uid - first ||
		     (table->queue.uid == next->queue.uid && table_goes_first(table, next))))
			next = table;
	}
	if (!next)
		return;
	store->installed_uid = next->queue.uid;
	table_finish(next);
	install_soon(store);
}

void table_store_init(struct table_store *store, struct workers *workers, const struct maps *maps)
{
	store->compiler = (struct compiler){ workers, maps, install_soon, .context = store };
	/* A table takes longer than SERIAL_USEC to make, so no earlier daemon got this far. */
	store->serial = timestamp_boot() / SERIAL_USEC;
}

struct stored_table *table_store_want(struct table_store *store, struct job_queue queue,
				      struct lineage lineage, const struct policy *policy,
				      const char *tmp)
{
	struct compile_order order = { queue, lineage, .rule_count = policy->rules.count };
	struct stored_table *table = NULL;
	const char *digits;

	policy_pack(policy, &order.input);
	digits = packed_blank_out(&order.input, tmp) ?: "";
	order.has_blanks = *digits;
	compiler_hash(&store->compiler, &order);
	vec_foreach(known, &store->all)
		if (!table && (*known)->queue.uid == queue.uid && streq((*known)->digits, digits) &&
		    memcmp((*known)->hash, order.hash, sizeof(order.hash)) == 0)
			table = stored_table_share(*known);

	if (!table) {
		table = table_new(store, queue);
		memcpy(table->hash, order.hash, sizeof(order.hash));
		memcpy(table->digits, digits, strlen(digits));
		table->compilation = compiler_want(&store->compiler, &order);
		install_soon(store);
	}
	buf_clear(&order.input);
	return table;
}

struct stored_table *table_store_adopt(struct table_store *store, uid_t uid, __u64 name)
{
	struct stored_table *table;

	vec_foreach(known, &store->all)
		if ((*known)->name == name)
			return stored_table_share(*known);
	/* An upgrade has made tables since this store began. */
	store->serial = MAX(store->serial, TABLE_SERIAL(name));
	/* If its first session turns out to be a stray, a later one may still need it. */
	table = table_new(store, (struct job_queue){ .uid = uid });
	table->busy_until = UINT64_MAX;
	if (TABLE_SLOT(name) < TABLE_SLOTS && table_take_slot(table, name) == 0)
		return table;
	table_free(table);
	return NULL;
}

void table_store_drop_strays(struct table_store *store)
{
	vec_foreach(table, &store->all)
		(*table)->busy_until = 0;
	for (__u32 slot = 0; slot < TABLE_SLOTS; slot++)
		if (!store->taken[slot])
			maps_drop_table(store->compiler.maps, slot);
}

struct stored_table *stored_table_share(struct stored_table *table)
{
	if (table)
		table->users++;
	return table;
}

/* Freeing a table waits for the kernel, so each turn of the loop frees one. */
static void remove_next(void *context)
{
	struct table_store *store = context;
	struct stored_table *first = NULL;
	uint64_t next = UINT64_MAX;

	vec_foreach(table, &store->all)
		if (!(*table)->users && (!first || (*table)->busy_until < first->busy_until))
			first = *table;
	if (first)
		next = first->busy_until;
	if (first && next <= timestamp_boot())
		table_free(first);
	timer_set(&store->remover, next, remove_next, store);
}

void stored_table_keep(struct stored_table *table)
{
	struct table_store *store = table ? table->store : NULL;
	struct stored_table **place;

	if (!store || !table->name)
		return;
	for (size_t i = 0; i < KEPT_TABLES; i++)
		if (store->kept[i] == table)
			return;
	place = &store->kept[store->keeps++ % KEPT_TABLES];
	stored_table_release(*place, false);
	*place = stored_table_share(table);
}

void stored_table_release(struct stored_table *table, bool replaced)
{
	uint64_t now = timestamp_boot();

	if (!table)
		return;
	if (replaced)
		table->busy_until = now + LINGER_USEC;
	if (--table->users)
		return;
	if (table->busy_until > now)
		timer_set(&table->store->remover, now, remove_next, table->store);
	else
		table_free(table);
}

size_t table_store_bytes(const struct table_store *store, uid_t uid)
{
	size_t bytes = 0;

	vec_foreach(table, &store->all)
		if ((*table)->queue.uid == uid)
			bytes += stored_table_bytes(*table);
	return bytes;
}
