#include "support/rows.h"

#include "base/alloc.h"

int rows_run_group(const char *name, const void *rows, size_t size, size_t count,
		   CMUnitTestFunction test)
{
	_cleanup_free_ struct CMUnitTest *tests = xcalloc(count, sizeof(*tests));

	for (size_t i = 0; i < count; i++) {
		void *row = (char *)rows + i * size;

		tests[i] = (struct CMUnitTest){ *(const char **)row, test, NULL, NULL, row };
	}
	return _cmocka_run_group_tests(name, tests, count, NULL, NULL);
}

void rows_assert_contains(const char *text, const char *part, const char *file, int line)
{
	if (text && strstr(text, part))
		return;
	print_error("\"%s\" lacks \"%s\"\n", text ?: "(null)", part);
	_fail(file, line);
}
