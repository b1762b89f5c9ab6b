/*
 * The table verifier. The input damages a sound table, as random bytes would never pass for one.
 * No query may misread any table, and one that is accepted must give only valid decisions.
 */
#include <assert.h>
#include <stdint.h>

#include "compile/compile.h"
#include "image/matcher.h"
#include "image/query.h"
#include "support/sample.h"

#define QUERIES 16

struct damage {
	uint8_t page;
	uint16_t cell;
	uint32_t flipped;
} __attribute__((packed));

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct policy policy;
static struct image sound;

static void prepare(void)
{
	struct diag diag = { 0 };

	sample_seed(1);
	for (int i = 0; i < 12; i++)
		sample_rule(&policy, "", i % PATH_CLASSES, i % EFFECT_COUNT, i % ORIGIN_COUNT);
	sample_rule(&policy, "/**/a/**", CLASS_READ, EFFECT_DENY, ORIGIN_USER);
	if (policy_compile_forked(&policy, &sound, &diag) < 0)
		abort();
}

static void check_decision(__u32 decision, bool accepted)
{
	assert(!accepted || (DECISION_VERDICT(decision) <= VERDICT_ALLOW &&
			     DECISION_RANK(decision) <= RANK_CLOSED &&
			     DECISION_RULE(decision) <= policy.rules.count));
}

static void query(const struct image *image, char *path, bool accepted)
{
	struct query_file file = {
		{ &path, 1, 1 }, sample_below(2), sample_below(2), sample_below(2), sample_below(2)
	};
	struct destination destination = { .port = sample_below(UINT16_MAX) };
	__u32 state = table_start(image);

	for (const char *byte = path; accepted && *byte; byte++) {
		state = state_step(image, state, *byte);
		assert(cursor_record(image, state, false));
	}
	for (int class = 0; class < PATH_CLASSES; class ++)
		check_decision(query_path(image, class, &file), accepted);
	check_decision(query_abstract(image, path), accepted);
	check_decision(query_destination(image, &destination), accepted);
	query_move(image, &file, &file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	_cleanup_(image_clear) struct image image = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	struct damage damage;
	bool accepted;

	if (!sound.pages)
		prepare();
	/* An input that ends one byte short of a damage cuts off the last page. */
	image.page_count = sound.page_count - (size % sizeof(damage) == sizeof(damage) - 1);
	image.pages = xcalloc(image.page_count, sizeof(*image.pages));
	memcpy(image.pages, sound.pages, image.page_count * sizeof(*image.pages));
	for (size_t at = 0; at + sizeof(damage) <= size; at += sizeof(damage)) {
		memcpy(&damage, data + at, sizeof(damage));
		image.pages[damage.page % image.page_count].cells[damage.cell % TABLE_PAGE_CELLS] ^=
			damage.flipped;
	}

	accepted = image_verify(&image, policy.rules.count, &diag) == 0;
	assert(accepted || size >= sizeof(damage) - 1);
	sample_seed(size);
	for (int i = 0; i < QUERIES; i++) {
		_cleanup_free_ char *path = sample_path("", 4);

		query(&image, path, accepted);
	}
	return 0;
}
