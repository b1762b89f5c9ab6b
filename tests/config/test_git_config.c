/* The parser of git's configuration, beside git itself, on seeded nonsense. */
#include "base/io.h"
#include "config/parse/git_config.h"
#include "support/playground.h"
#include "support/rows.h"

#define MOST_PIECES 12

static const char *const pieces[] = {
	"[core]", "[a \"b\"]", "[a.B]", "[a \"\\\"\"]", "key",	"Key-2",
	"k=v",	  "k = v",     "\n",	"\n",		"\nk=", "\nk=",
	"=",	  " ",	       "\t",	"\r\n",		"\r",	"\"",
	"\"q\"",  "\\\n",      "\\n",	"\\\\",		"\\",	"#",
	";",	  "[",	       "]",	"\xef\xbb\xbf", "\v",	"" /* stands for a NUL */,
};

static void text_make(unsigned int *seed, struct buf *out)
{
	buf_add_str(out, rand_r(seed) % 8 ? "[s]\n" : "");
	for (int left = rand_r(seed) % MOST_PIECES; left >= 0; left--) {
		const char *piece = pieces[(size_t)rand_r(seed) % ARRAY_SIZE(pieces)];

		buf_add(out, piece, strlen(piece) ?: 1);
	}
}

/* As 'git config --list --null' prints it, up to the error if there is one. */
static void text_list(const struct buf *text, struct buf *out)
{
	_cleanup_(git_config_clear) struct git_config config = { 0 };
	int r = git_config_parse(text->at, text->count, &config);

	vec_foreach(setting, &config) {
		buf_addf(out, "%s%s%s", setting->key, setting->value ? "\n" : "",
			 setting->value ?: "");
		buf_add(out, "", 1);
	}
	buf_add_str(out, r < 0 ? "bad" : "good");
}

/* Later releases of git keep the kind of a blank inside a value, and earlier ones do not. */
static void blanks_level(struct buf *text)
{
	vec_foreach(byte, text)
		if (*byte == '\t' || *byte == '\r')
			*byte = ' ';
}

static void test_same_as_git(void **state)
{
	unsigned int seed = 1, count = getenv("CORDON_LONG") ? 20000 : 1000, good = 0;

	playground_reset(NULL);
	for (unsigned int i = 0; i < count; i++) {
		_cleanup_(buf_clear) struct buf text = { 0 }, ours = { 0 }, theirs = { 0 };

		text_make(&seed, &text);
		assert_int_equal(io_replace_file("text", 0600, text.at, text.count), 0);
		playground_run(
			"{ git config -f text -lz 2>/dev/null && printf good || printf bad; } >list");
		assert_int_equal(io_read_file(AT_FDCWD, "list", 1 << 20, &theirs), 0);
		text_list(&text, &ours);
		blanks_level(&ours);
		blanks_level(&theirs);
		if (ours.count != theirs.count || memcmp(ours.at, theirs.at, ours.count) != 0) {
			playground_run("od -c text list");
			fail_msg("round %u gives %s", i, ours.at);
		}
		good += ours.at[ours.count - 2] == 'o';
	}
	assert_in_range(good, count / 10, count - count / 10);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_same_as_git) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
