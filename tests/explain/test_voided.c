/* A nested session is told of the allows that its parent voids, and of no others. */
#include "base/buf.h"
#include "explain/voided.h"
#include "support/layered.h"
#include "support/rows.h"

static const struct row {
	const char *name;
	const char *own;
	struct layered_session parent;
	/* A glob for all notes, each in angle brackets. */
	const char *notes;
} rows[] = {
	{ "the same profile", "{}", PLAIN, "" },
	{ "a narrower child", "extends: none\nexec: {allow: /usr}\nwrite: {allow: src}", PLAIN,
	  "" },
	{ "the same allows", "write: {allow: ~/d}\nconnect: {allow: 'a.org:443'}",
	  OWN("write: {allow: ~/d}\nconnect: {allow: a.org}"), "" },
	{ "a parent with TCP only", "connect: {allow: 'a.org:443'}",
	  OWN("connect: {allow: 'a.org:443/tcp'}"), "" },
	{ "a directory", "write: {allow: ~/d}", PLAIN,
	  "<'write.allow: ~/d' (*policy.yaml:1) is void: the parent asks first, by 'write.default: ask' in the own layer of parent session outer | cordon grant outer write ~/d>" },
	{ "a grant", "read: {grant: .env}", PLAIN,
	  "<'read.grant: .env' (*) is void: the parent denies it, by 'read.deny: **/.env*' * | cordon grant outer read ~/ws/.env>" },
	{ "a part of a directory", "write: {allow: ~/d}", OWN("write: {allow: ~/d/sub}"),
	  "<'write.allow: ~/d' (*) is partly void: *>" },
	{ "a person's deny", "write: {allow: ~/d/sub}", OWN("write: {deny: ~/d}"),
	  "<* is void: the parent denies it, by 'write.deny: ~/d' * | remove the deny *>" },
	{ "a wildcard is granted as it is written", "connect: {allow: '*.a.org:443'}", PLAIN,
	  "<'connect.allow: *.a.org:443' (*) is void: * session outer | cordon grant outer connect '*.a.org:443'>" },
	{ "one in a path gets no made-up remedy", "write: {allow: ~/*.log}", PLAIN,
	  "<'write.allow: ~/*.log' (*) is void: * session outer>" },
	{ "one of two loopback addresses", "connect: {allow: 'localhost:80'}",
	  OWN("connect: {allow: '127.0.0.1:80'}"),
	  "<* is partly void: * | cordon grant outer connect '[[]::1]:80/tcp'>" },
	{ "a socket", "connect: {allow: 'unix:~/s'}", PLAIN,
	  "<* is void: * | cordon grant outer connect unix:~/s>" },
	{ "a port", "listen: {allow: '3000'}", PLAIN,
	  "<* is void: * | cordon grant outer listen 3000/tcp>" },
	{ "a command", "command: {allow: git push}", OWN("command: {ask: git push}"),
	  "<* is void: * | cordon grant outer command 'git push'>" },
	{ "a project of the parent", "connect: {allow: 'a.org:443'}",
	  PROJECT("connect: {allow: a.org}", "connect: {default: deny}"),
	  "<* is void: * in the project layer of parent session outer | *>" },
	{ "a profile's allows share one note", "{}", MODE("{}", READ_ONLY),
	  "<the parent narrows or voids 'write.allow: ${workspace}', 'write.allow: ${cache}', 'write.allow: /tmp', *'write.allow: /dev/shm' | *>" },
	{ "a default", "connect: {default: allow}", PLAIN,
	  "<the parent narrows or voids 'connect.default: allow' | *>" },
};

static void test_row(void **state)
{
	const struct row *row = *state;
	_cleanup_(layers_clear) struct layers own = { 0 }, above = { 0 };
	_cleanup_(voided_clear) struct voided voided = { 0 };
	_cleanup_(judges_clear) struct judges parent = { 0 };
	struct diag diag = { 0 };
	struct buf all = { 0 };

	playground_reset("mkdir -p src ~/d/sub");
	layered_add(&(struct layered_session){ .own = row->own }, NULL, &own);
	layered_add(&row->parent, LAYERED_PARENT, &above);
	assert_int_equal(judges_init(&above, &parent, &diag), 0);

	voided_find(&own.at[0].policy, &parent, &voided);
	vec_foreach(note, &voided.notes) {
		_cleanup_free_ char *text = layered_diag(note);

		buf_addf(&all, "<%s>", text);
	}
	assert_int_equal(voided.notes.count, *row->notes != '\0');
	layered_assert(buf_take(&all), row->notes);
}

int main(void)
{
	return rows_run(rows, test_row);
}
