/*
 * Globs, through the compiler, against the reference. Each line is one of:
 *
 *   CEOglob   a rule: digits for its class, effect and origin, and a glob as a user writes it
 *   CEO=text  the same with a pattern
 *   !glob     an exception to the last rule, or !=text
 *   /path     a path to ask about
 */
#include <assert.h>

#include "compile/compile.h"
#include "config/patterns/glob.h"
#include "config/patterns/variables.h"
#include "rules/pattern.h"
#include "support/reference.h"
#include "support/sample.h"
#include "table/matcher.h"

/* The reference takes time that is exponential in the stars, and the compiler in these together. */
#define MAX_BYTES 256
#define MAX_LINE 48
#define MAX_STARS 6
#define MAX_WILDCARDS 14

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static size_t count_of(const char *text, const char *bytes)
{
	size_t count = 0;

	for (; *text; text++)
		count += strchr(bytes, *text) != NULL;
	return count;
}

static char *pattern_from(const char *text)
{
	static const struct variables variables = { "/home/*",	"/ws", "/tmp/t", "git",
						    "/ws/.git", NULL,  "/c",	 NULL };
	_cleanup_(buf_clear) struct buf expanded = { 0 };
	_cleanup_(glob_clear) struct glob glob = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	size_t prefix_length;
	char *pattern;

	if (*text == '=')
		return reference_is_path_pattern(text + 1) ? xstrdup(text + 1) : NULL;
	/* The environment is no part of the input. */
	if (!*text || strchr(text, '$') ||
	    variables_expand(&variables, text, EXPAND_PATTERN, &expanded, &diag) < 0 ||
	    glob_parse(expanded.at, variables.workspace, &glob, &diag) < 0)
		return NULL;
	pattern = glob_pattern(glob.prefix, glob.tail);
	assert(reference_is_path_pattern(pattern));
	assert(!glob_is_normal(expanded.at, &prefix_length) ||
	       (streq(pattern, expanded.at) && streq(glob.tail, pattern + prefix_length)));
	return pattern;
}

static void take_line(const char *line, struct policy *policy, struct strv *paths)
{
	const unsigned char *kind = (const unsigned char *)line;
	bool exception = *line == '!' && policy->rules.count;
	struct rule *rule;
	char *pattern;

	if (*line == '/' && !strstr(line, "//") && line[strlen(line) - 1] != '/')
		strv_add(paths, line);
	if (*line == '/' || strlen(line) < (exception ? 2 : 4))
		return;
	pattern = pattern_from(line + (exception ? 1 : 3));
	if (!pattern)
		return;
	for (int size = 0; size < 3; size++)
		strv_take_unique(paths, reference_example(pattern, size));
	if (!exception)
		vec_push(&policy->rules,
			 (struct rule){ .class = kind[0] % PATH_CLASSES,
					.effect = (kind[1] - '0' + 50U) % EFFECT_COUNT,
					.origin = kind[2] % ORIGIN_COUNT });
	rule = &policy->rules.at[policy->rules.count - 1];
	strv_take_unique(exception ? &rule->except : &rule->match, pattern);
}

/* Only the table of vetted files has exact patterns, and it has no grants. */
static bool mixes_exact_with_grants(const struct policy *policy)
{
	bool has_exact = false, has_grant = false;

	vec_foreach(rule, &policy->rules) {
		has_grant |= rule->effect == EFFECT_GRANT;
		vec_foreach(pattern, &rule->match)
			has_exact |= streq(strrchr(*pattern, '/'), PATTERN_EXACT);
	}
	return has_exact && has_grant;
}

static void compare(const struct policy *policy, const struct table *table, char *path)
{
	for (int kind = 0; kind < 4; kind++) {
		struct query_file file = { .names = { &path, 1, 1 },
					   .directory = kind & 1 || !path[1],
					   .folded = kind & 2 };

		for (int class = 0;
		     class < PATH_CLASSES && query_place(table, &file, &(struct place){ 0 });
		     class ++)
			assert(reference_accepts(policy, class, &file,
						 query_path(table, class, &file)));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	_cleanup_free_ char *text = xstrndup(size ? (const char *)data : "", size);
	_cleanup_(policy_clear) struct policy policy = { 0 };
	_cleanup_(table_clear) struct table table = { 0 };
	_cleanup_(strv_clear) struct strv paths = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	int r;

	/* The reference keeps that byte for its examples. */
	if (size > MAX_BYTES || count_of(text, "*?") > MAX_WILDCARDS || strchr(text, '\x01'))
		return 0;
	for (size_t class = 0; class < PATH_CLASSES; class ++)
		policy.defaults[class] = (size >> class) % (VERDICT_ALLOW + 1);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (strlen(line) <= MAX_LINE && count_of(line, "*") <= MAX_STARS)
			take_line(line, &policy, &paths);

	if (mixes_exact_with_grants(&policy))
		return 0;
	r = (size % 2 ? policy_compile : sample_compile_forked)(&policy, &table, &diag);
	if (r == -E2BIG)
		return 0;
	assert(r == 0 && table_verify(&table, policy.rules.count, NULL, &diag) == 0);
	vec_foreach(path, &paths)
		compare(&policy, &table, *path);
	return 0;
}
