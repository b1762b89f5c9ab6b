/* Installing from files that the real minisign has signed, into a scratch directory. */
#include <sys/wait.h>

#include "bundle/install.h"
#include "support/playground.h"
#include "support/rows.h"

#define EXIT_CRASHED 77

/* "publish SERIAL [KEY [RULES]]" writes and signs the file b. */
#define PRELUDE                                                                         \
	"umask 022; sign() { minisign -S -s ${1:-a}.key -m b >/dev/null; }; "           \
	"publish() { printf 'bundle: {name: %%s, serial: %%s, expires: %%s}\\n%%s\\n' " \
	"${name:-fleet} $1 ${expires:-2999-01-01} \"${3:-read: {deny: [/x]\\}}\" >b; sign $2; }; "

static struct bundle_store store;
static struct diag diag;
/* The fsync() at which the process dies or the disk fails, counting from 1. */
static int fatal_sync, failing_sync;

int fsync(int fd)
{
	if (--fatal_sync == 0)
		_exit(EXIT_CRASHED);
	errno = ENOSPC;
	return --failing_sync == 0 ? -1 : 0;
}

static void shell(const char *script)
{
	_cleanup_free_ char *whole = xasprintf(PRELUDE "%s", script);

	playground_run(whole);
}

static int install(bool replace)
{
	_cleanup_(keyring_clear) struct keyring keyring = { 0 };

	keyring_load("keys", &keyring);
	return install_run(&(struct install){ "store", "b", "conf", &keyring, replace }, &store,
			   &diag);
}

/* As another process would find it. */
static uint64_t stored_serial(void)
{
	assert_int_equal(bundle_store_load("store", &store, &diag), 0);
	assert_true(store.intact);
	return store.installed.serial;
}

static void start(void)
{
	fatal_sync = failing_sync = 0;
	playground_reset(NULL);
	shell("mkdir keys; for k in a z; do minisign -G -W -p $k.pub -s $k.key >/dev/null; done; "
	      "cp a.pub keys; publish 5; cp b good");
	assert_int_equal(install(false), 0);
	shell("cmp good store/bundle.yaml");
}

static const struct refusal {
	const char *name;
	const char *script;
	const char *error;
	bool replaceable;
} refusals[] = {
	{ "tampered", "publish 6; sed -i s/deny/ask/ b", .error = "is not what key" },
	{ "truncated", "publish 6; truncate -s 60 b", .error = "(60 bytes) is not what key" },
	{ "garbage is not parsed", "echo '{' >b", .error = "is not what key" },
	{ "a truncated signature", "publish 6; truncate -s 99 b.minisig",
	  .error = "b.minisig:2: not a whole" },
	{ "another comment", "publish 6; sed -i '3s/$/x/' b.minisig", .error = "trusted comment" },
	{ "unsigned", "publish 6; rm b.minisig", .error = "cannot read b.minisig" },
	{ "a pipe", "rm b; mkfifo b", .error = "not a regular file" },
	{ "too large", "truncate -s 5M b", .error = "larger than 4096 KiB" },
	{ "an unknown key", "publish 6 z", .error = "unknown key" },
	{ "a retired key", "publish 6; rm keys/a.pub", .error = "this machine has no keys" },
	{ "a key that others can write", "publish 6; chmod 666 keys/a.pub",
	  .error = "not every key file" },
	{ "a secret key", "publish 6 z; cp z.key keys/z.pub", .error = "not every key file" },
	{ "expired", "expires=2001-02-03 publish 6", .error = "expired at 2001-02-03T00:00:00Z" },
	{ "an unknown class", "publish 6 a 'raed: {}'", .error = "b:2: unknown key" },
	{ "a bad rule", "publish 6 a 'connect: {deny: [\"a:99999\"]}'", .error = "b:2: " },
	{ "UTF-16", "publish 6; iconv -t UTF-16 b >c; mv c b; sign", .error = "a NUL byte" },
	{ "no bundle", "echo 'monitor: true' >b; sign", .error = "no 'bundle' key" },
	{ "older", "publish 4", "serial 4 is older than the installed 5", true },
	{ "older, with the state lost", "publish 4; echo '{\"v' >store/bundle.json", "is older",
	  true },
	{ "the same serial", "publish 5 a 'monitor: true'", "with other contents", true },
	{ "another name", "name=lab publish 6", "this machine follows 'fleet'", true },
};

static void test_refusal(void **state)
{
	const struct refusal *row = *state;

	start();
	shell(row->script);
	assert_true(install(false) < 0);
	shell("cmp good store/bundle.yaml");
	assert_int_equal(stored_serial(), 5);
	assert_contains(store.attempt.error, row->error);
	assert_non_null(store.attempt.fix);

	assert_int_equal(install(true) == 0, row->replaceable);
	shell(row->replaceable ? "cmp b store/bundle.yaml" : "cmp good store/bundle.yaml");
}

static void test_rotation(void **state)
{
	_cleanup_free_ char *first = NULL;

	start();
	first = xstrdup(store.installed.key);
	shell("cp z.pub keys; echo junk >keys/broken.pub; sign z; ls -i store/bundle.yaml >inode");
	assert_int_equal(install(false), 0);
	assert_int_equal(stored_serial(), 5);
	assert_string_equal(install_result_names[store.attempt.result], "unchanged");
	assert_string_not_equal(store.installed.key, first);

	shell("ls -i store/bundle.yaml | cmp inode; rm keys/a.pub; publish 6 z; "
	      "minisign -S -l -s z.key -m b -t legacy >/dev/null");
	assert_int_equal(install(false), 0);
	assert_int_equal(stored_serial(), 6);
	assert_string_equal(store.installed.comment, "legacy");
}

static void test_damage_is_mended_and_allows_no_rollback(void **state)
{
	start();
	shell(": >store/bundle.yaml; publish 4");
	assert_int_equal(install(false), -ESTALE);
	assert_false(store.intact);
	shell("publish 5");
	assert_int_equal(install(false), 0);
	shell("cmp good store/bundle.yaml; publish 4");

	assert_int_equal(bundle_store_empty("store", &diag), 1);
	assert_int_equal(bundle_store_empty("store", &diag), 0);
	assert_int_equal(install(false), 0);
}

static void test_a_later_state_is_left_alone(void **state)
{
	start();
	shell("echo '{\"v\": 2}' | tee later >store/bundle.json; publish 6");
	assert_int_equal(install(false), -EPROTO);
	shell("cmp later store/bundle.json; cmp good store/bundle.yaml");
}

static void check_either_is_whole(void)
{
	shell(stored_serial() == 5 ? "cmp good store/bundle.yaml" : "cmp b store/bundle.yaml");
	assert_non_null(store.installed.key);
	assert_int_equal(install(false), 0);
	assert_int_equal(stored_serial(), 6);
}

/* Each of three files is synced before its rename and after it. */
static void test_a_fault_at_every_step(void **state)
{
	for (int step = 1; step <= 6; step++) {
		int status;

		start();
		shell("publish 6; cp -a store before");
		if (fork() == 0) {
			fatal_sync = step;
			_exit(install(false));
		}
		assert_true(wait(&status) > 0);
		assert_int_equal(WEXITSTATUS(status), EXIT_CRASHED);
		check_either_is_whole();

		shell("rm -r store; mv before store");
		failing_sync = step;
		assert_int_equal(install(false), -ENOSPC);
		check_either_is_whole();
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_rotation),
		cmocka_unit_test(test_damage_is_mended_and_allows_no_rollback),
		cmocka_unit_test(test_a_later_state_is_left_alone),
		cmocka_unit_test(test_a_fault_at_every_step),
	};

	return rows_run(refusals, test_refusal) + cmocka_run_group_tests(tests, NULL, NULL);
}
