#include "table/table.h"

#include "table/matcher.h"

struct verifier {
	const struct table *table;
	const struct table_header *header;
	const struct words *entries;
	size_t rule_count;
	size_t cell_count;
	size_t records_start; /* the first cell of their pages, and the one after them */
	size_t records_end;
	bool *seen;
	struct words pending;
};

static __u32 cell_at(const struct table *table, size_t index)
{
	return table->pages[index / TABLE_PAGE_CELLS].cells[index % TABLE_PAGE_CELLS];
}

static size_t verifier_next(const struct verifier *verifier, size_t cell)
{
	return cell + 1 == verifier->records_start ? verifier->records_end : cell + 1;
}

static bool verifier_reach(struct verifier *verifier, __u32 state)
{
	if (state < STATE_DEAD || state >= verifier->cell_count ||
	    (state >= verifier->records_start && state < verifier->records_end) ||
	    state % TABLE_PAGE_CELLS + TABLE_RECORD_SLOT >= TABLE_PAGE_CELLS)
		return false;
	if (!verifier->seen[state])
		vec_push(&verifier->pending, state);
	verifier->seen[state] = true;
	return true;
}

static bool verifier_check_record(struct verifier *verifier, __u32 index)
{
	const struct table_header *header = verifier->header;
	const struct policy_record *record;

	if (index < header->first_record || index - header->first_record >= header->record_count)
		return false;
	record = &table_record(verifier->table, index)->policy;
	for (int i = 0; i < TABLE_CLASSES; i++) {
		__u32 decision = record->decisions[i];

		if (i == CLASS_LISTEN && (record->flags & STATE_FORKS)) {
			if (!header->has_forks || !verifier_reach(verifier, record->fork))
				return false;
		} else if (DECISION_RANK(decision) > RANK_CLOSED ||
			   DECISION_VERDICT(decision) > VERDICT_ALLOW ||
			   DECISION_RULE(decision) > verifier->rule_count) {
			return false;
		}
	}
	return STATE_OWN_VERDICT(record->flags) <= VERDICT_ALLOW &&
	       record->exec_strictest <= VERDICT_ALLOW && record->exec_loosest <= VERDICT_ALLOW;
}

static bool state_skips(const struct table *table, __u32 state)
{
	return CELL_VALUE(cell_at(table, state + TABLE_RECORD_SLOT)) & STATE_SKIPS;
}

static bool verifier_check_skips(const struct verifier *verifier)
{
	for (size_t i = STATE_DEAD; i < verifier->cell_count; i = verifier_next(verifier, i)) {
		__u32 cell = cell_at(verifier->table, i), owner = i - CELL_LABEL(cell);

		if (CELL_LABEL(cell) != '/' && owner <= i && verifier->seen[owner] &&
		    state_skips(verifier->table, owner) && CELL_VALUE(cell) != owner)
			return false;
		if (verifier->seen[i] && state_skips(verifier->table, i) && CELL_VALUE(cell) != i)
			return false;
	}
	return true;
}

/* Treats the target of every labelled cell as reachable, which keeps the work linear. */
static bool verifier_check_states(struct verifier *verifier)
{
	const struct table *table = verifier->table;

	if (!verifier_reach(verifier, STATE_DEAD) ||
	    !verifier_reach(verifier, verifier->header->start))
		return false;
	for (size_t i = 0; verifier->entries && i < verifier->entries->count; i++)
		if (!verifier_reach(verifier, verifier->entries->at[i]))
			return false;
	for (size_t i = STATE_DEAD; i < verifier->cell_count; i = verifier_next(verifier, i))
		if (CELL_LABEL(cell_at(table, i)) &&
		    !verifier_reach(verifier, CELL_VALUE(cell_at(table, i))))
			return false;

	while (verifier->pending.count) {
		__u32 state = verifier->pending.at[--verifier->pending.count];

		if (!verifier_reach(verifier, CELL_VALUE(cell_at(table, state))) ||
		    !verifier_check_record(verifier, state_record_index(table, state)))
			return false;
	}

	/* The matcher stops reading at the dead state. */
	for (int byte = 0; byte < 256; byte++)
		if (state_step(table, STATE_DEAD, byte) != STATE_DEAD)
			return false;
	return verifier_check_skips(verifier);
}

int table_verify(const struct table *table, size_t rule_count, const struct words *entries,
		 struct diag *diag)
{
	struct verifier verifier = { .table = table, .entries = entries, .rule_count = rule_count };
	const struct table_header *header;
	bool sound;

	if (!table->page_count || table->page_count > TABLE_MAX_PAGES)
		return diag_set(diag, -EINVAL, "the compiled policy has a bad size");
	verifier.header = header = &table->pages[0].records[0].header;
	if (header->magic != TABLE_MAGIC || header->first_record % TABLE_PAGE_RECORDS ||
	    (size_t)header->first_record + header->record_count >
		    table->page_count * TABLE_PAGE_RECORDS)
		return diag_set(diag, -EINVAL, "the compiled policy has a bad header");

	verifier.cell_count = table->page_count * TABLE_PAGE_CELLS;
	verifier.records_start =
		(size_t)header->first_record / TABLE_PAGE_RECORDS * TABLE_PAGE_CELLS;
	verifier.records_end =
		verifier.records_start +
		howmany((size_t)header->record_count, TABLE_PAGE_RECORDS) * TABLE_PAGE_CELLS;
	verifier.seen = xcalloc(verifier.cell_count, sizeof(bool));
	sound = verifier_check_states(&verifier);
	free(verifier.seen);
	words_clear(&verifier.pending);
	return sound ? 0 : diag_set(diag, -EINVAL, "the compiled policy has a bad state");
}

void table_clear(struct table *table)
{
	free(table->pages);
	*table = (struct table){ 0 };
}
