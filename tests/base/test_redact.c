#include "base/redact.h"
#include "base/shell.h"
#include "support/rows.h"

static const struct redact_case {
	const char *name, *command;
	const char *expected; /* NULL for unchanged */
} cases[] = {
	{ "known prefix", "gh ghp_0123456789abcdefghij", "gh [redacted]" },
	{ "inside a word", "a x=sk-ant-0123456789abcdef,y", "a x=[redacted],y" },
	{ "JSON web token", "a eyJhbGciOiJub25lIn0.eyJhIjoxfQ.c2ln", "a [redacted]" },
	{ "random text", "a wJ4lrXUtn7EMI/K7MD9NG/bPxR2iCY1XaMp3EkEy", "a [redacted]" },
	{ "option and value", "a --api-key abc b", "a --api-key [redacted] b" },
	{ "option with value", "a --Password=abc", "a --Password=[redacted]" },
	{ "assignment", "env DB_PASSWORD=abc b", "env DB_PASSWORD=[redacted] b" },
	{ "in a script", "sh -c 'A_KEY=\"abc\" b --token def; c'",
	  "sh -c 'A_KEY=\"[redacted]\" b --token [redacted]; c'" },
	{ "header", "curl -H 'Authorization: Basic abc'", "curl -H 'Authorization: [redacted]'" },
	{ "password in a URL", "git https://me:abc@example.org/x",
	  "git https://me:[redacted]@example.org/x" },
	{ "token as a URL's user", "git https://ghp_0123456789abcdefghij@example.org",
	  "git https://[redacted]@example.org" },
	{ "query", "curl 'http://example.org/?access_token=abc&b=c'",
	  "curl 'http://example.org/?access_token=[redacted]&b=c'" },
	{ "user and password", "curl -u me:abc", "curl -u me:[redacted]" },
	{ "user in a bundle", "curl -su me:abc", "curl -su me:[redacted]" },
	{ "user attached", "curl -ume:abc --user=me:def",
	  "curl -ume:[redacted] --user=me:[redacted]" },
	{ "user in a script", "sh -c 'curl --proxy-user me:abc x'",
	  "sh -c 'curl --proxy-user me:[redacted] x'" },
	{ "hexadecimal token as a URL's user", "git https://0123456789abcdef01234567@example.org",
	  "git https://[redacted]@example.org" },
	{ "setting and value", "aws configure set aws_secret_access_key abc",
	  "aws configure set aws_secret_access_key [redacted]" },
	{ "value with shell characters", "a '--password=ab&cd;ef gh'", "a --password=[redacted]" },
	{ "short names", "env MYSQL_PWD=abc GH_PAT=def",
	  "env MYSQL_PWD=[redacted] GH_PAT=[redacted]" },
	{ "upstream is no user", "git push -u https://example.org/a", NULL },
	{ "private key", "a '-----BEGIN PRIVATE KEY----- abc'", "a [redacted]" },
	{ "commit id", "git show 0123456789abcdef0123456789abcdef01234567", NULL },
	{ "long path", "cat src/main/java/org/example/Http2ConnectionFactoryTest.java", NULL },
	{ "URL with a user", "git clone ssh://git@example.org:22/a.git", NULL },
	{ "prose", "git commit -m 'Refresh the token before it expires'", NULL },
	{ "npm's own variables", "env npm_config_registry=x", NULL },
	{ "option with no value", "a --token --verbose", NULL },
};

static void test_redact(void **state)
{
	_cleanup_(strv_clear) struct strv words = { 0 }, expected = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	const struct redact_case *row = *state;

	assert_int_equal(shell_split(row->command, SHELL_LITERAL, &words, &diag), 0);
	assert_int_equal(
		shell_split(row->expected ?: row->command, SHELL_LITERAL, &expected, &diag), 0);
	redact_words(&words);
	assert_int_equal(words.count, expected.count);
	for (size_t i = 0; i < words.count; i++)
		assert_string_equal(words.at[i], expected.at[i]);
}

int main(void)
{
	return rows_run(cases, test_redact);
}
