/* A profile that the build has parsed must be what a user's file with its text would be. */
#include "config/load/profile.h"
#include "support/rows.h"

static const struct shipped_profile {
	const char *name;
	const char *text;
} profiles[] = {
#include "profiles.inc"
};

static void assert_same_tree(const struct node *built, const struct node *parsed)
{
	assert_int_equal(built->kind, parsed->kind);
	assert_int_equal(built->quoted, parsed->quoted);
	assert_int_equal(built->at.line, parsed->at.line);
	assert_int_equal(built->at.column, parsed->at.column);
	assert_string_equal(built->text ?: "no text", parsed->text ?: "no text");
	assert_int_equal(built->items.count, parsed->items.count);
	for (size_t i = 0; i < built->items.count; i++)
		assert_same_tree(&built->items.at[i], &parsed->items.at[i]);
}

static void test_profile(void **state)
{
	const struct shipped_profile *row = *state;
	_cleanup_(document_clear) struct document built = { 0 }, parsed = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };

	if (document_parse(row->name, row->text, strlen(row->text), &parsed, &diag) < 0)
		fail_msg("%s", diag.message);
	assert_int_equal(profile_parse(row->name, (struct position){ 0 }, row->name, &built, &diag),
			 0);
	assert_same_tree(&built.root, &parsed.root);
}

int main(void)
{
	return rows_run(profiles, test_profile);
}
