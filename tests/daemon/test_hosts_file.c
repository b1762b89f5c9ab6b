#include <arpa/inet.h>

#include "base/buf.h"
#include "daemon/dns/hosts_file.h"
#include "support/rows.h"

static const struct hosts_case {
	const char *name, *text, *entries;
} cases[] = {
	{ "empty", "", "" },
	{ "aliases", "192.0.2.2 a.test\tb\n", "a.test=::ffff:192.0.2.2 b=::ffff:192.0.2.2 " },
	{ "no last newline", "\n\n  2001:db8::2 a", "a=2001:db8::2 " },
	{ "carriage returns", "::2:1:1 a\r\n::2:1:2 a\r\n", "a=::2:1:1 a=::2:1:2 " },
	{ "comments", "# ::1 a\n::1 b#c d\n", "b=::1 " },
	{ "case and a last dot", "::1 A.Test.\n", "a.test=::1 " },
	{ "bad addresses", "192.0.2 a\nb c\nfe80::1%lo d\n::1\n::1 e\n", "e=::1 " },
	{ "bad names", "::1 a..b * \xff c\n", "c=::1 " },
	{ "a block list", "0.0.0.0 a\n", "" },
};

static void test_parse(void **state)
{
	const struct hosts_case *row = *state;
	_cleanup_(hosts_file_clear) struct hosts_file file = { 0 };
	_cleanup_(buf_clear) struct buf entries = { 0 };
	_cleanup_free_ char *text = xstrdup(row->text);
	char address[INET6_ADDRSTRLEN];

	hosts_file_parse(text, &file);
	vec_foreach(entry, &file)
		buf_addf(&entries, "%s=%s ", entry->name,
			 inet_ntop(AF_INET6, entry->address, address, sizeof(address)));
	assert_string_equal(entries.at ?: "", row->entries);
}

int main(void)
{
	return rows_run(cases, test_parse);
}
