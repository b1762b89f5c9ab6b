#include "base/redact.h"

#include <fnmatch.h>

#include "base/buf.h"

#define ALNUM "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define NAME_BYTES ALNUM "_-"
#define VALUE_ENDS " \t\n\"'&;"

/* A prefix from token_prefixes makes a token if at least this many bytes follow it. */
#define TOKEN_MIN_REST 12
#define RANDOM_MIN_BYTES 32

static const char *const token_prefixes[] = {
	"ghp_",	 "gho_",  "ghs_",  "ghu_",     "ghr_",	   "github_pat_", "glpat-",  "sk-",
	"xoxb-", "xoxp-", "xoxa-", "sk_live_", "sk_test_", "rk_live_",	  "AKIA",    "ASIA",
	"AIza",	 "ya29",  "npm_",  "pypi-",    "hf_",	   "eyJ",	  "dop_v1_",
};

/* The ends of the names of options, variables and headers whose values are secrets. */
static const char *const secret_names[] = {
	"token",	 "secret",  "password", "passwd",      "passphrase",
	"apikey",	 "api-key", "_key",	"_pass",       "-pass",
	"authorization", "cookie",  "bearer",	"credentials", "secret-key",
	"access-key",	 "_pwd",    "_pat",	"_auth",       "auth-key",
};

static bool name_is_secret(const char *name, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(secret_names); i++) {
		size_t end = strlen(secret_names[i]);

		if (length >= end && strncasecmp(name + length - end, secret_names[i], end) == 0)
			return true;
	}
	return false;
}

/*
 * A hexadecimal hash does not count, as it has one case. Nor does a file name, in which lower case,
 * upper case and digits rarely alternate.
 */
static bool looks_random(const char *text, size_t length)
{
	size_t kinds[3] = { 0 }, changes = 0;
	int previous = -1;

	for (size_t i = 0; i < length; i++) {
		unsigned char byte = text[i];
		int kind = islower(byte) ? 0 : isupper(byte) ? 1 : isdigit(byte) ? 2 : -1;

		if (kind < 0)
			continue;
		kinds[kind]++;
		changes += kind != previous;
		previous = kind;
	}
	return length >= RANDOM_MIN_BYTES && kinds[0] && kinds[1] && kinds[2] &&
	       5 * changes >= 2 * length;
}

/* The length of the token that starts here, or 0. */
static size_t token_length(const char *text)
{
	size_t run = strspn(text, NAME_BYTES), dotted = strspn(text, NAME_BYTES ".");
	size_t base64 = strspn(text, NAME_BYTES "+/");

	for (size_t i = 0; i < ARRAY_SIZE(token_prefixes); i++)
		if (startswith(text, token_prefixes[i]) &&
		    dotted >= strlen(token_prefixes[i]) + TOKEN_MIN_REST &&
		    (!startswith(text, "npm_") || !memchr(text + 4, '_', dotted - 4)))
			return dotted;
	return looks_random(text, base64) ? base64 : looks_random(text, run) ? run : 0;
}

/* text follows "://". Returns where the part to hide ends, and moves start to where it begins. */
static const char *url_secret(const char **start)
{
	size_t authority = strcspn(*start, "/?# \t\n");
	const char *at = memrchr(*start, '@', authority);
	const char *colon = at ? memchr(*start, ':', at - *start) : NULL;

	if (colon)
		*start = colon + 1;
	/* A long user name with no password is a token. */
	return colon || (at && at - *start >= 20) ? at : NULL;
}

bool redact_url_has_secret(const char *text)
{
	for (const char *at = strstr(text, "://"); at; at = strstr(at + 1, "://")) {
		_cleanup_free_ char *url = xstrndup(at, strcspn(at, " \t\n"));
		const char *start = url + strlen("://"), *end = url_secret(&start);

		if ((end && end > start) ||
		    fnmatch("*[?&;]@(password|pwd)=[!&;]*", url, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
			return true;
	}
	return false;
}

/* text follows a name that suggests a secret. The same contract as url_secret(). */
static const char *value_secret(const char **start, bool option, bool whole_word)
{
	const char *text = *start + strspn(*start, "\"'");
	bool header = *text == ':';

	if (*text != '=' && !header && !(option && *text == ' '))
		return NULL;
	*start = text + 1 + strspn(text + 1, " \"'");
	text = *start + strcspn(*start, header ? "\n\"'" : whole_word ? "" : VALUE_ENDS);
	return text > *start ? text : NULL;
}

/* The length of the option here if it takes USER:PASSWORD, as curl's do, or 0. */
static size_t login_option(const char *text)
{
	const char *end = startswith(text, "--user") ?: startswith(text, "--proxy-user");
	size_t letters = strspn(text + 1, "fiksSL");

	if (end)
		return strchr("= ", *end) ? end - text : 0;
	return *text == '-' && text[1 + letters] == 'u' ? letters + 2 : 0;
}

static const char *login_secret(const char *text, const char **start)
{
	const char *user = text + login_option(text), *colon;

	if (user == text)
		return NULL;
	user += strspn(user, "= \"'");
	colon = memchr(user, ':', strcspn(user, VALUE_ENDS));
	if (!colon)
		return NULL;
	*start = colon + 1;
	return *start + strcspn(*start, VALUE_ENDS);
}

static char *redact_text(const char *text)
{
	const char *word = text;
	struct buf out = { 0 };

	if (strstr(text, "PRIVATE KEY-----"))
		return xstrdup(REDACTED);
	while (*text) {
		size_t run = strspn(text, NAME_BYTES), token = run ? token_length(text) : 0;
		const char *start = text + run, *end = NULL;

		if (token) {
			start = text;
			end = text + token;
		} else if (run && startswith(start, "://")) {
			start += strlen("://");
			end = url_secret(&start);
		} else if (run && name_is_secret(text, run)) {
			end = value_secret(&start,
					   *text == '-' || strncasecmp(text, "bearer", run) == 0,
					   text == word && *text == '-');
		} else if (*text == '-') {
			end = login_secret(text, &start);
		}
		if (!end)
			start = text + (run ?: 1);
		buf_add(&out, text, start - text);
		if (end)
			buf_add_str(&out, REDACTED);
		text = end ?: start;
	}
	return buf_take(&out);
}

/* What to write for a word that is the value of the option before it, or NULL. */
static char *redact_value(const char *option, const char *word)
{
	const char *colon = strchr(word, ':');

	/* A plain word such as "token" is more often a subcommand than a setting's name. */
	if (strpbrk(option, "-_") && !strpbrk(option, "= ") && *word != '-' &&
	    name_is_secret(option, strlen(option)))
		return xstrdup(REDACTED);
	if (*option == '-' && login_option(option) == strlen(option) && colon && colon[1] != '/')
		return xasprintf("%.*s:" REDACTED, (int)(colon - word), word);
	return NULL;
}

void redact_words(struct strv *words)
{
	for (size_t i = words->count; i-- > 0;) {
		char *word = words->at[i];

		words->at[i] =
			(i ? redact_value(words->at[i - 1], word) : NULL) ?: redact_text(word);
		free(word);
	}
}
