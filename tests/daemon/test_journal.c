/* A datagram socket stands in for journald. vmtest/fleet/rollout.bats has the real one. */
#include <sys/socket.h>
#include <sys/un.h>

#include "daemon/log/journal.h"
#include "support/playground.h"
#include "support/rows.h"

static char entry[1 << 16];
static ssize_t entry_length;

static int listen_as_journald(void)
{
	struct sockaddr_un address = { AF_UNIX, "socket" };
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0);

	unlink(address.sun_path);
	assert_int_equal(bind(fd, (struct sockaddr *)&address, sizeof(address)), 0);
	return fd;
}

static bool receive(int fd)
{
	entry_length = recv(fd, entry, sizeof(entry) - 1, 0);
	entry[entry_length > 0 ? entry_length : 0] = '\0';
	return entry_length > 0;
}

static void send_record(struct journal *journal, int seq, const char *target)
{
	json_auto_t *record = json_pack("{ss si s[s] so}", "event", "access", "seq", seq, "list",
					"a", "target", json_bytes(target));

	journal_send(journal, record, json_pack("{si}", "bundle_serial", 7));
}

static int setup(void **state)
{
	playground_reset(NULL);
	return 0;
}

static void test_fields(void **state)
{
	static const char framed[] = "\nCORDON_TARGET\n\x0c\0\0\0\0\0\0\0/\nPRIORITY=0\n";
	_cleanup_(journal_freep) struct journal *journal = journal_new("socket");
	_cleanup_close_ int fd = listen_as_journald();

	send_record(journal, 1, "/x");
	assert_true(receive(fd));
	assert_contains(entry, "\nMESSAGE={\"event\":\"access\",\"seq\":1,");
	assert_contains(entry,
			"\nCORDON_SEQ=1\nCORDON_LIST=[\"a\"]\nCORDON_TARGET=/x\nCORDON_HOST=");
	assert_contains(entry, "\nCORDON_BUNDLE_SERIAL=7\n");

	send_record(journal, 2, "/\nPRIORITY=0");
	assert_true(receive(fd));
	assert_non_null(memmem(entry, entry_length, framed, sizeof(framed) - 1));
}

static void test_a_long_target_keeps_its_start(void **state)
{
	_cleanup_(journal_freep) struct journal *journal = journal_new("socket");
	_cleanup_free_ char *target = xasprintf("/start%*s", 100000, "");
	_cleanup_close_ int fd = listen_as_journald();

	memset(target + strlen("/start"), 0xff, 50000);
	send_record(journal, 1, target);
	assert_true(receive(fd));
	assert_true(strcspn(strstr(entry, "={") + 1, "\n") <= JOURNAL_MAX_MESSAGE);
	assert_contains(entry, "\nCORDON_TARGET=/start\\xff");
	assert_contains(entry, "\nCORDON_TRUNCATED=true\n");
}

static void test_no_journal_is_no_loss(void **state)
{
	_cleanup_(journal_freep) struct journal *journal = journal_new("socket");

	send_record(journal, 1, "/x");
	assert_false(journal_flush(journal));
	assert_int_equal(journal_dropped(journal), 0);
}

static void test_a_restart_of_journald(void **state)
{
	_cleanup_(journal_freep) struct journal *journal = journal_new("socket");
	_cleanup_close_ int fd = -1;

	close(listen_as_journald());
	send_record(journal, 1, "/x");
	fd = listen_as_journald();
	send_record(journal, 2, "/x");
	assert_true(receive(fd));
	assert_contains(entry, "\nCORDON_DROPPED=1\n");
	assert_int_equal(journal_dropped(journal), 1);
}

static void test_a_stalled_journald_gets_all_in_order_or_counted(void **state)
{
	_cleanup_(journal_freep) struct journal *journal = journal_new("socket");
	_cleanup_free_ char *target = xasprintf("%*s", 7000, "");
	_cleanup_close_ int fd = listen_as_journald();
	int sent = 0, received = 0;

	while (journal_dropped(journal) < 10 && sent < 10000)
		send_record(journal, sent++, target);
	while (receive(fd)) {
		_cleanup_free_ char *field = xasprintf("\nCORDON_SEQ=%d\n", received++);

		assert_contains(entry, field);
		journal_flush(journal);
	}
	assert_false(journal_flush(journal));
	assert_int_equal(received + 10, sent);
	assert_true(received > (int)JOURNAL_BACKLOG_BYTES / 15000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(test_fields, setup),
		cmocka_unit_test_setup(test_a_long_target_keeps_its_start, setup),
		cmocka_unit_test_setup(test_no_journal_is_no_loss, setup),
		cmocka_unit_test_setup(test_a_restart_of_journald, setup),
		cmocka_unit_test_setup(test_a_stalled_journald_gets_all_in_order_or_counted, setup),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
