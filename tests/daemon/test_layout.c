/* One release reads the maps of another by the names of their fields. */
#include "daemon/kernel/layout.h"
#include "support/rows.h"

struct old {
	__u64 depth;
	__u32 gone;
	__u16 ports[2];
};

struct new
{
	struct {
		__u32 added;
		__u32 depth;
		__u32 ports[3];
	} as[1];
};

static int add_number(struct btf *btf, size_t bytes)
{
	return btf__add_int(btf, "number", bytes, 0);
}

static void test_convert(void **state)
{
	_cleanup_(layout_clear) struct layout from = { 0 }, to = { 0 }, again = { 0 };
	struct btf *btf = btf__new_empty();
	int u16 = add_number(btf, 2), u32 = add_number(btf, 4), u64 = add_number(btf, 8);
	int two = btf__add_array(btf, u32, u16, 2), three = btf__add_array(btf, u32, u32, 3);
	int old = btf__add_struct(btf, "old", sizeof(struct old)), inner, list, new;
	struct new result = { { { 9, 9, { 9, 9, 9 } } } };

	btf__add_field(btf, "depth", u64, 0, 0);
	btf__add_field(btf, "gone", u32, 64, 0);
	btf__add_field(btf, "ports", two, 96, 0);
	inner = btf__add_struct(btf, NULL, sizeof(struct new));
	btf__add_field(btf, "added", u32, 0, 0);
	btf__add_field(btf, "depth", u32, 32, 0);
	btf__add_field(btf, "ports", three, 64, 0);
	list = btf__add_array(btf, u32, inner, 1);
	new = btf__add_struct(btf, "new", sizeof(struct new));
	btf__add_field(btf, "as", list, 0, 0);
	layout_read(btf, old, &from);
	layout_read(btf, new, &to);
	layout_read(btf, btf__add_typedef(btf, "other", new), &again);
	btf__free(btf);

	assert_true(layouts_are_equal(&to, &again));
	assert_false(layouts_are_equal(&from, &to));
	layout_convert(&from, &(struct old){ 2, 7, { 80, 443 } }, &to, &result, "");
	assert_int_equal(result.as[0].depth, 9);
	layout_convert(&from, &(struct old){ 2, 7, { 80, 443 } }, &to, &result, ".as.0");
	assert_memory_equal(&result, (&(struct new){ { { 9, 2, { 80, 443, 9 } } } }),
			    sizeof(result));
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_convert) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
