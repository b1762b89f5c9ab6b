#include "base/alloc.h"
#include "host/workstation.h"
#include "support/rows.h"

static const struct nsswitch_case {
	const char *name, *text, *directory;
	bool lists_systemd;
} cases[] = {
	{ "empty", "", "", true },
	{ "files", "passwd: files\ngroup: compat\nhosts: files dns\n", "", true },
	{ "both", "passwd: sss files systemd\ngroup: files [SUCCESS=merge] systemd sss", "sss",
	  true },
	{ "no systemd", "passwd:files ldap\r\ngroup:files ldap\r\n", "ldap", false },
	{ "not for groups", "passwd: ldap systemd\n\tgroup:\tfiles winbind\n", "ldap", false },
	{ "comments", "# passwd: sss\npasswd: ldap # systemd\n", "ldap", false },
	{ "actions", "passwd: files [ NOTFOUND = return ]db [UNAVAIL", "", true },
};

static void test_nsswitch(void **state)
{
	const struct nsswitch_case *row = *state;
	_cleanup_free_ char *text = xstrdup(row->text);
	bool lists_systemd;

	assert_string_equal(workstation_find_directory(text, &lists_systemd) ?: "", row->directory);
	assert_int_equal(lists_systemd, row->lists_systemd);
}

int main(void)
{
	return rows_run(cases, test_nsswitch);
}
