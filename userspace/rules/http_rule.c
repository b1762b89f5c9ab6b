#include "rules/http_rule.h"

#include "base/buf.h"
#include "base/strv.h"

#define UPPER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* The ways in which servers differ. A reading is a set of them. */
enum reading {
	READ_ENCODED_SLASH = 1, /* "%2F" separates two segments. */
	READ_PARAMETERS = 2,	/* A segment ends at a ';'. */
	READINGS = 4,
};

static bool is_escape(const char *at)
{
	return *at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
}

char *http_decode(const char *text, size_t length)
{
	_cleanup_free_ char *copy = xstrndup(text, length);
	struct buf out = { 0 };

	for (const char *at = copy; *at; at++) {
		char byte = 0;

		if (is_escape(at))
			byte = (char)strtoul((char[]){ at[1], at[2], '\0' }, NULL, 16);
		if (byte)
			at += 2;
		else
			byte = *at;
		buf_add_char(&out, byte);
	}
	return buf_take(&out);
}

/* Empty segments are left out, because most servers merge slashes and disregard a final one. */
static void split(const char *path, enum reading reading, struct strv *out)
{
	for (size_t length; *path; path += length + (path[length] == '/')) {
		_cleanup_free_ char *decoded = NULL;
		char *rest;

		length = strcspn(path, "/");
		decoded = http_decode(path, length);
		rest = decoded;
		while (rest) {
			char *segment = strsep(&rest, reading & READ_ENCODED_SLASH ? "/" : "");

			if (reading & READ_PARAMETERS)
				*strchrnul(segment, ';') = '\0';
			if (*segment)
				strv_add(out, segment);
		}
	}
}

const char *http_path_flaw(const char *path)
{
	_cleanup_free_ char *decoded = http_decode(path, strlen(path));
	_cleanup_(strv_clear) struct strv segments = { 0 };

	if (*path != '/')
		return "the path does not start with '/'";
	if (strchr(path, '#'))
		return "the path has a fragment";
	for (const char *at = strchr(path, '%'); at; at = strchr(at + 1, '%'))
		if (!is_escape(at))
			return "the path has a '%' that encodes nothing";
	for (const char *at = decoded; *at; at++) {
		if (is_escape(at))
			return "the path is percent-encoded twice, or has a NUL";
		/* These two bytes start the overlong forms of ASCII in UTF-8. */
		if (iscntrl((unsigned char)*at) || strchr("\\\xc0\xc1", *at))
			return "the path has a backslash, a control character or overlong UTF-8";
	}
	split(path, READ_ENCODED_SLASH | READ_PARAMETERS, &segments);
	vec_foreach(segment, &segments)
		if (**segment == '.' && !(*segment)[strspn(*segment, ". ")])
			return "the path has a '.' or '..' segment";
	return NULL;
}

int http_rule_check(const char *rule, struct diag *diag)
{
	static const char form[] =
		"write a method and a path, like \"GET /repos/**\" or \"* /user\"";
	size_t length = *rule == '*' ? 1 : strspn(rule, UPPER_CASE "-");
	const char *path = rule + length + strspn(rule + length, " "), *flaw;

	if (strlen(rule) > HTTP_RULE_MAX_BYTES)
		return diag_refuse(diag, "the rule is too long", "keep it within %d bytes",
				   HTTP_RULE_MAX_BYTES);
	if (!length || rule[length] != ' ')
		return diag_refuse(diag, "the rule does not start with one method in capitals",
				   form);
	if (strpbrk(path, "? "))
		return diag_refuse(diag, "a rule has one path, with no query", form);
	if (strstr(path, "${"))
		return diag_refuse(diag, "variables are not expanded here",
				   "write the path itself");
	flaw = http_path_flaw(path);
	if (flaw)
		return diag_refuse(diag, flaw, form);
	for (const char *at = path; (at = strstr(at, "**")); at += 2)
		if (at[-1] != '/' || (at[2] && at[2] != '/'))
			return diag_refuse(diag, "'**' can only be a whole segment",
					   "use '*' within a segment");
	return 0;
}

static bool segment_matches(const char *pattern, const char *text, bool folds)
{
	const char *star = NULL, *resume = NULL;

	while (*text) {
		if (*pattern == '*') {
			star = ++pattern;
			resume = text;
		} else if (folds ? tolower((unsigned char)*pattern) ==
					   tolower((unsigned char)*text) :
				   *pattern == *text) {
			pattern++;
			text++;
		} else if (star) {
			pattern = star;
			text = ++resume;
		} else {
			return false;
		}
	}
	return !pattern[strspn(pattern, "*")];
}

/* This is the same search one level up, with "**" for '*'. Only the latest one is ever retried. */
static bool segments_match(const struct strv *pattern, const struct strv *path, bool folds)
{
	size_t wanted = 0, at = 0, star = 0, resume = 0;

	while (at < path->count) {
		const char *next = wanted < pattern->count ? pattern->at[wanted] : NULL;

		if (next && streq(next, "**")) {
			star = ++wanted;
			resume = at;
		} else if (next && segment_matches(next, path->at[at], folds)) {
			wanted++;
			at++;
		} else if (star) {
			wanted = star;
			at = ++resume;
		} else {
			return false;
		}
	}
	while (wanted < pattern->count && streq(pattern->at[wanted], "**"))
		wanted++;
	return wanted == pattern->count;
}

bool http_rule_matches(const char *rule, const char *method, const char *path, bool opens)
{
	const char *rest = startswith(rule, "*") ?: startswith(rule, method);

	if (!rest && streq(method, "HEAD"))
		rest = startswith(rule, "GET");
	if (!rest || *rest != ' ')
		return false;
	for (unsigned int reading = 0; reading < READINGS; reading++) {
		_cleanup_(strv_clear) struct strv pattern = { 0 }, segments = { 0 };

		split(strchr(rule, '/'), reading, &pattern);
		split(path, reading, &segments);
		if (segments_match(&pattern, &segments, !opens) != opens)
			return !opens;
	}
	return opens;
}
