#include "daemon/log/journal.h"

#include <endian.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/utsname.h>
#include <syslog.h>

#include "base/buf.h"
#include "daemon/log/record_line.h"

#define IDENTIFIER "cordon-audit"
#define JSON_FLAGS (JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

struct journal {
	int fd;
	struct sockaddr_un address;
	VEC(struct buf) backlog; /* These entries wait for room in journald's queue. */
	size_t backlog_bytes;
	uint64_t dropped;
	uint64_t reported; /* An entry has told of so many of the dropped ones. */
};

struct journal *journal_new(const char *socket_path)
{
	struct journal *journal = xcalloc(1, sizeof(*journal));

	journal->fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	journal->address.sun_family = AF_UNIX;
	snprintf(journal->address.sun_path, sizeof(journal->address.sun_path), "%s", socket_path);
	return journal;
}

/* A value with a newline is sent with its length, so that it cannot pose as another field. */
static void add_field(struct buf *entry, const char *prefix, const char *key, const char *value)
{
	uint64_t length = htole64(strlen(value));

	buf_add_str(entry, prefix);
	for (; *key; key++)
		buf_add_char(entry, (char)(isalnum((unsigned char)*key) ? toupper(*key) : '_'));
	if (strchr(value, '\n')) {
		buf_add_char(entry, '\n');
		buf_add(entry, &length, sizeof(length));
	} else {
		buf_add_char(entry, '=');
	}
	buf_addf(entry, "%s\n", value);
}

static struct buf format_entry(json_t *record)
{
	_cleanup_free_ char *message = record_line(record, JOURNAL_MAX_MESSAGE);
	bool access = streq(json_member_text(record, "event") ?: "", "access");
	struct buf entry = { 0 };
	const char *key;
	json_t *value;

	message[strlen(message) - 1] = '\0';
	buf_addf(&entry, "PRIORITY=%d\nSYSLOG_FACILITY=%d\nSYSLOG_IDENTIFIER=" IDENTIFIER "\n",
		 access ? LOG_NOTICE : LOG_INFO, LOG_FAC(LOG_AUTHPRIV));
	add_field(&entry, "", "MESSAGE", message);
	json_object_foreach(record, key, value) {
		_cleanup_free_ char *json =
			json_is_string(value) ? NULL : json_dumps(value, JSON_FLAGS);

		add_field(&entry, "CORDON_", key, json ?: json_string_value(value) ?: "");
	}
	return entry;
}

bool journal_flush(struct journal *journal)
{
	while (journal->backlog.count) {
		struct buf *entry = journal->backlog.at;

		if (sendto(journal->fd, entry->at, entry->count, MSG_NOSIGNAL,
			   (struct sockaddr *)&journal->address, sizeof(journal->address)) < 0) {
			if (errno == EAGAIN)
				return true;
			journal->dropped++;
		}
		journal->backlog_bytes -= entry->count;
		buf_clear(entry);
		vec_remove(&journal->backlog, 0);
	}
	return false;
}

void journal_send(struct journal *journal, json_t *record, json_t *members)
{
	json_auto_t *added = members, *full = NULL;
	struct utsname system;
	struct buf entry;

	if (access(journal->address.sun_path, F_OK) < 0)
		return;
	journal_flush(journal);
	if (journal->backlog_bytes >= JOURNAL_BACKLOG_BYTES) {
		journal->dropped++;
		return;
	}

	full = json_copy(record);
	if (uname(&system) == 0)
		json_object_set_new(full, "host", json_bytes(system.nodename));
	if (added)
		json_object_update(full, added);
	if (journal->dropped > journal->reported)
		json_object_set_new(full, "dropped",
				    json_integer(journal->dropped - journal->reported));
	journal->reported = journal->dropped;

	entry = format_entry(full);
	journal->backlog_bytes += entry.count;
	vec_push(&journal->backlog, entry);
	journal_flush(journal);
}

uint64_t journal_dropped(const struct journal *journal)
{
	return journal->dropped;
}

void journal_free(struct journal *journal)
{
	journal_flush(journal);
	vec_foreach(entry, &journal->backlog)
		buf_clear(entry);
	vec_clear(&journal->backlog);
	closep(&journal->fd);
	free(journal);
}
