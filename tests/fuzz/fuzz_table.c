/*
 * The table verifier. The input damages a sound table, as random bytes would never pass for one.
 * No query may misread any table, and one that is accepted must give only valid decisions.
 */
#include <assert.h>

#include "compile/compile.h"
#include "support/sample.h"
#include "table/matcher.h"
#include "table/query.h"

#define QUERIES 16

struct damage {
	uint8_t page;
	uint16_t cell;
	uint32_t flipped;
} __attribute__((packed));

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct policy policy;
static struct table sound;

static void prepare(void)
{
	struct diag diag = { 0 };

	sample_seed(1);
	for (int i = 0; i < 12; i++)
		sample_rule(&policy, "", i % PATH_CLASSES, i % EFFECT_COUNT, i % ORIGIN_COUNT);
	sample_rule(&policy, "/**/a/**", CLASS_READ, EFFECT_DENY, ORIGIN_USER);
	if (sample_compile_forked(&policy, &sound, &diag) < 0)
		abort();
}

static void check_decision(__u32 decision, bool accepted)
{
	assert(!accepted || (DECISION_VERDICT(decision) <= VERDICT_ALLOW &&
			     DECISION_RANK(decision) <= RANK_CLOSED &&
			     DECISION_RULE(decision) <= policy.rules.count));
}

static void query(const struct table *table, char *path, bool accepted)
{
	struct query_file file = {
		{ &path, 1, 1 }, sample_below(2), sample_below(2), sample_below(2), sample_below(2)
	};
	struct destination destination = { .port = sample_below(UINT16_MAX) };
	__u32 state = table_start(table);

	for (const char *byte = path; accepted && *byte; byte++) {
		state = state_step(table, state, *byte);
		assert(cursor_record(table, state, false));
	}
	for (int class = 0; class < PATH_CLASSES; class ++)
		check_decision(query_path(table, class, &file), accepted);
	check_decision(query_abstract(table, path), accepted);
	check_decision(query_destination(table, &destination), accepted);
	move_add(&(struct move){ 0 }, table, table_start(table), state);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	_cleanup_(table_clear) struct table table = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	struct damage damage;
	bool accepted;

	if (!sound.pages)
		prepare();
	/* An input that ends one byte short of a damage cuts off the last page. */
	table.page_count = sound.page_count - (size % sizeof(damage) == sizeof(damage) - 1);
	table.pages = xcalloc(table.page_count, sizeof(*table.pages));
	memcpy(table.pages, sound.pages, table.page_count * sizeof(*table.pages));
	for (size_t at = 0; at + sizeof(damage) <= size; at += sizeof(damage)) {
		memcpy(&damage, data + at, sizeof(damage));
		table.pages[damage.page % table.page_count].cells[damage.cell % TABLE_PAGE_CELLS] ^=
			damage.flipped;
	}

	accepted = table_verify(&table, policy.rules.count, NULL, &diag) == 0;
	assert(accepted || size >= sizeof(damage) - 1);
	sample_seed(size);
	for (int i = 0; i < QUERIES; i++) {
		_cleanup_free_ char *path = sample_path("", 4);

		query(&table, path, accepted);
	}
	return 0;
}
