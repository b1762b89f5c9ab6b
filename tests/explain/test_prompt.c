#include "explain/prompt.h"
#include "support/rows.h"
#include "support/standin.h"

#define ROUNDS 300

static char *prompt_for_terminal(struct request *request, size_t columns, size_t rows)
{
	_cleanup_(prompt_clear) struct prompt prompt;

	prompt_compose(&(struct request_list){ request, 1, 1 }, true, columns, rows, &prompt);
	return xasprintf("%s[q] quit\n", prompt.text);
}

static void test_a_prompt_has_every_part(void **state)
{
	_cleanup_(request_clear) struct request request = standin_decode(standin_request(
		"7", "{\"parents\": [{\"session\": \"00000001\", \"name\": \"top\"},"
		     "{\"session\": \"00000002\"}], \"why\": \"private\"}"));
	_cleanup_free_ char *text = prompt_for_terminal(&request, 80, 24);

	assert_string_equal(text,
			    "\nRequest 7\n"
			    "  Session    5f0c1a2b/agent, inside 00000002, inside 00000001/top\n"
			    "  Workspace  /home/u/ws\n"
			    "  Program    /usr/bin/cat (pid 42)\n"
			    "  Arguments  cat -n\n"
			    "  Asked by   rule ~/notes (policy.yaml:3): private\n"
			    "  Directory  /home/u/notes/\n"
			    "  Access     read (open)\n"
			    "  Grants     read\n"
			    "  Target     /home/u/notes/7\n"
			    "[o] once  [s] session  [n] no  [d] directory  [a] always  [q] quit\n");
	assert_in_range(prompt_seconds_left(&request), 3500, 3600);
}

static void test_a_prompt_offers_only_its_scopes(void **state)
{
	_cleanup_(request_clear) struct request request = standin_decode(
		standin_request("7", "{\"scopes\": [\"session\"], \"held\": false}"));
	_cleanup_free_ char *text = prompt_for_terminal(&request, 200, 24);

	assert_contains(text, "\n[s] session  [n] no  [q] quit\n");
	assert_contains(text, "the call has failed");
	assert_null(strstr(text, "Directory"));
}

static const struct grant_case {
	const char *name, *members, *shown, *absent;
} grants[] = {
	{ "two classes", "{\"class\": \"write\", \"grants\": [\"write\", \"read\"]}",
	  " write and read\n", "below" },
	{ "a directory", "{\"directory\": true}", " read of a directory, and all below it\n",
	  "further" },
	{ "a command", "{\"class\": \"command\", \"grants\": [\"command\"]}",
	  " command; 'always' also allows further arguments\n", "Warning" },
	{ "one that cannot be saved",
	  "{\"class\": \"command\", \"grants\": [\"command\"], \"scopes\": [\"once\"]}",
	  " command\n", "further" },
	{ "a socket that leads out",
	  "{\"grants\": [\"connect\"], \"target\": \"unix:/a: b/docker.sock\"}",
	  " this opens a container engine, which", "[...]" },
	{ "another socket", "{\"grants\": [\"connect\"], \"target\": \"unix:/a/db.sock\"}",
	  " connect\n", "Warning" },
};

#define WRITE(target) "{\"class\": \"write\", \"grants\": [\"write\"], \"target\": \"" target "\""
#define NO_LASTING "\n[o] once  [s] session  [n] no  [q] quit\n"

static const struct grant_case writes[] = {
	{ "a shell's start-up file", WRITE("/home/u/.bashrc") "}", " runs outside the session\n",
	  "Directory" },
	{ "it has no wide or lasting scope", WRITE("/home/u/.zshrc") "}", NO_LASTING, "always" },
	{ "a user's unit", WRITE("/home/u/.config/systemd/user/a.service") "}", NO_LASTING,
	  "Directory" },
	{ "a program in PATH", WRITE("/usr/bin/ls") "}", NO_LASTING, "Directory" },
	{ "a directory that would hold such files",
	  WRITE("/home/u/.config/autostart") ", \"directory\": true}",
	  "\n[o] once  [n] no  [q] quit\n", "Directory" },
	{ "any file in the home directory", WRITE("/home/u/notes.txt") "}", "[n] no  [a] always",
	  "Warning" },
	{ "a tool's cache", WRITE("/home/u/.cache/tool/ab/cd/ef") "}",
	  "Directory  /home/u/.cache/tool/\n", "Warning" },
	{ "a part of a tool's directory", WRITE("/home/u/.m2/repository/org/a/b.jar") "}",
	  "Directory  /home/u/.m2/repository/\n", "Warning" },
};

static void test_grant(void **state)
{
	const struct grant_case *row = *state;
	_cleanup_(request_clear) struct request request =
		standin_decode(standin_request("7", row->members));
	_cleanup_free_ char *prompt = prompt_for_terminal(&request, 80, 24);
	_cleanup_free_ char *body = prompt_for_notification(&request);

	assert_contains(prompt, row->shown);
	assert_contains(body, row->shown);
	assert_null(strstr(prompt, row->absent));
	assert_null(strstr(body, row->absent));
}

static void test_scopes(void **state)
{
	const struct grant_case *row = *state;
	_cleanup_(request_clear) struct request request =
		standin_decode(standin_request("7", row->members));
	_cleanup_free_ char *prompt = prompt_for_terminal(&request, 80, 24);

	assert_contains(prompt, row->shown);
	assert_null(strstr(prompt, row->absent));
}

static void test_a_long_target_keeps_both_ends(void **state)
{
	_cleanup_free_ char *members = xasprintf("{\"target\": \"/first/%04000d/z\"}", 0);
	_cleanup_(request_clear) struct request request =
		standin_decode(standin_request("7", members));
	_cleanup_free_ char *text = prompt_for_terminal(&request, 80, 24);

	assert_contains(text, "  Target     /first/0");
	assert_contains(text, "z\nThe target is cut short.");
}

static json_t *random_text(unsigned int *seed)
{
	static const char *const pieces[] = {
		"a",	"/",	    " ",      "\n",	"\r",		"\033[2J",
		"\xff", "\xc2\x9b", "\u202e", "\u4e16", "\n  Target  ", "[o] once"
	};
	_cleanup_(buf_clear) struct buf text = { 0 };

	for (int count = rand_r(seed) % (1 << rand_r(seed) % 11); count >= 0; count--)
		buf_add_str(&text, pieces[rand_r(seed) % ARRAY_SIZE(pieces)]);
	return json_bytes(text.at);
}

/* Returns the number of lines. */
static size_t check_text(const char *text, size_t columns)
{
	json_auto_t *valid_utf8 = json_string(text);
	size_t lines = 0, width = 0;

	assert_non_null(valid_utf8);
	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		/* The one character outside ASCII that may pass is two columns wide. */
		assert_true(strchr("\n\u4e16", *at) || (*at >= ' ' && *at < 0x7f));
		lines += *at == '\n';
		width = *at == '\n' ? 0 : width + (*at < 0x80) + 2 * (size_t)(*at >= 0xc0);
		assert_true(width <= columns);
	}
	return lines;
}

static void test_no_text_breaks_the_layout(void **state)
{
	static const char *const members[] = { "name", "workspace", "exe",    "target",
					       "rule", "why",	    "source", "address" };
	unsigned int seed = 1;

	for (int round = 0; round < ROUNDS; round++) {
		_cleanup_(request_clear) struct request request = { 0 };
		json_t *json = standin_request("7", NULL);
		_cleanup_free_ char *prompt = NULL, *body = NULL;

		for (size_t i = 0; i < ARRAY_SIZE(members); i++)
			json_object_set_new(json, members[i], random_text(&seed));
		json_object_set_new(json, "arguments", json_pack("[o]", random_text(&seed)));
		request = standin_decode(json);
		prompt = prompt_for_terminal(&request, 80, 24);
		body = prompt_for_notification(&request);
		assert_in_range(check_text(prompt, 79), 11, 24);
		assert_null(strstr(strstr(prompt, "\n  Target") + 1, "\n  Target"));
		assert_null(strstr(strstr(prompt, "\n[o]") + 1, "\n[o]"));
		assert_in_range(check_text(body, 300), 8, 9);
	}
}

static void pending_add(struct request_list *pending, const char *members)
{
	_cleanup_free_ char *id = xasprintf("%zu", pending->count + 1);

	vec_push(pending, standin_decode(standin_request(id, members)));
}

static void test_a_burst_has_only_requests_that_are_alike(void **state)
{
	_cleanup_(request_list_clear) struct request_list pending = { 0 };
	_cleanup_(prompt_clear) struct prompt prompt, single;

	pending_add(&pending, NULL);
	pending_add(&pending, "{\"exe\": \"/usr/bin/curl\"}");
	pending_add(&pending, "{\"rule\": \"~/keys\"}");
	pending_add(&pending, "{\"class\": \"write\"}");
	pending_add(&pending, "{\"target\": \"/home/u/notes/sub/a  b\"}");
	prompt_compose(&pending, true, 80, 24, &prompt);
	prompt_compose(&pending, false, 80, 24, &single);
	assert_int_equal(prompt.ids.count, 2);
	assert_int_equal(prompt.ids.at[1], 5);
	assert_contains(prompt.text, "  In         /home/u/notes/\n  Targets    1  'sub/a  b'\n");
	assert_null(strstr(prompt.text, "[d]"));
	assert_int_equal(single.ids.count, 1);
}

static void test_one_key_makes_only_one_process_the_agent(void **state)
{
	_cleanup_(request_list_clear) struct request_list pending = { 0 };
	_cleanup_(prompt_clear) struct prompt prompt;

	pending_add(&pending, "{\"layer\": \"agent\", \"pid\": 71}");
	pending_add(&pending, "{\"layer\": \"agent\", \"pid\": 72}");
	prompt_compose(&pending, true, 80, 24, &prompt);
	assert_int_equal(prompt.ids.count, 1);
	assert_contains(prompt.text, "(pid 71)");
}

static void test_a_burst_answers_no_more_than_it_shows(void **state)
{
	_cleanup_(request_list_clear) struct request_list pending = { 0 };
	_cleanup_(prompt_clear) struct prompt prompt;

	for (int i = 0; i < 100; i++) {
		_cleanup_free_ char *members =
			xasprintf("{\"target\": \"/home/u/notes/a-long-name-%03d\"}", i);

		pending_add(&pending, members);
	}
	prompt_compose(&pending, true, 80, 24, &prompt);
	assert_in_range(prompt.ids.count, 30, 99);
	assert_in_range(check_text(prompt.text, 79), 20, 23);
	for (size_t i = 0; i < pending.count; i++)
		assert_int_equal(!strstr(prompt.text, basename(pending.at[i].access.target)),
				 i >= prompt.ids.count);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_prompt_has_every_part),
		cmocka_unit_test(test_a_prompt_offers_only_its_scopes),
		cmocka_unit_test(test_a_long_target_keeps_both_ends),
		cmocka_unit_test(test_no_text_breaks_the_layout),
		cmocka_unit_test(test_a_burst_has_only_requests_that_are_alike),
		cmocka_unit_test(test_one_key_makes_only_one_process_the_agent),
		cmocka_unit_test(test_a_burst_answers_no_more_than_it_shows),
	};

	setenv("HOME", "/home/u", 1);
	return rows_run(grants, test_grant) + rows_run(writes, test_scopes) +
	       cmocka_run_group_tests(tests, NULL, NULL);
}
