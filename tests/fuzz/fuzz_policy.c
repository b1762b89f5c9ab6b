/* The policy parser, the pure parsers of the rules in it, and edits to saved grants. No file is
 * touched. */
#include <assert.h>

#include "base/redact.h"
#include "config/parse/document.h"
#include "config/parse/grants_file.h"
#include "config/patterns/address.h"
#include "config/patterns/command_text.h"
#include "config/patterns/environment.h"
#include "config/patterns/glob.h"
#include "config/patterns/variables.h"
#include "rules/command.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whatever is accepted has to be a pattern that the compiler takes. */
static void check_pattern(const char *pattern)
{
	_cleanup_(tokens_clear) struct tokens tokens = { 0 };

	assert(strlen(pattern) > PATTERN_MAX_BYTES || pattern_parse(pattern, &tokens) == 0);
}

static const struct variables variables = { "/home/*",	"/ws", "/tmp/t", "git",
					    "/ws/.git", NULL,  "/c",	 NULL };

static void try_path(const char *text, struct diag *diag)
{
	_cleanup_(buf_clear) struct buf expanded = { 0 };
	_cleanup_(glob_clear) struct glob glob = { 0 };
	_cleanup_(strv_clear) struct strv tails = { 0 };
	_cleanup_free_ char *pattern = NULL;

	if (variables_expand(&variables, text, EXPAND_PATTERN, &expanded, diag) < 0 ||
	    glob_parse(expanded.at, variables.workspace, &glob, diag) < 0)
		return;
	pattern = glob_pattern(glob.prefix, glob.tail);
	check_pattern(pattern);
	assert(!strstr(pattern, "//") && !strstr(pattern, "/./") && !strstr(pattern, "/../"));
	glob_tails_after(&glob, "/ws/.env", &tails);
}

static void try_destination(const char *text, struct diag *diag)
{
	_cleanup_(strv_clear) struct strv patterns = { 0 };
	struct address_ranges ranges;

	if (address_parse(text, &ranges, diag) < 0)
		return;
	address_add_patterns(&patterns, &ranges);
	assert(patterns.count);
	vec_foreach(pattern, &patterns)
		check_pattern(*pattern);
}

/* Whatever words a rule has, its patterns parse, and the log's redaction takes them too. */
static void try_command(const char *text, struct diag *diag)
{
	_cleanup_(strv_clear) struct strv words = { 0 }, patterns = { 0 };
	_cleanup_(tokens_clear) struct tokens tokens = { 0 };

	if (command_text_parse(&variables, text, &words, diag) < 0)
		return;
	command_add_prefix(&patterns, &words);
	vec_push(&patterns, command_least(patterns.at[0]));
	command_add_loose(&patterns, &words, diag);
	command_add_exact(&patterns, &words, diag);
	vec_foreach(pattern, &patterns)
		assert(strlen(*pattern) > PATTERN_MAX_BYTES ||
		       pattern_parse(*pattern, &tokens) == 0);
	redact_words(&words);
}

static void try_rule(enum access_class class, const char *text)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_(strv_clear) struct strv globs = { 0 };

	if (class == CLASS_CONNECT)
		try_destination(text, &diag);
	else if (class == CLASS_LISTEN)
		address_parse_ports(text, &(struct address_range){ 0 }, &diag);
	else if (class == CLASS_COMMAND)
		try_command(text, &diag);
	else if (class == CLASS_ENV)
		environment_add_glob(text, &globs, &diag);
	else
		try_path(text, &diag);
	assert(!diag.message || diag.fix);
}

/* Whatever bytes a grant has, and whatever the file looks like, saving adds just that grant. */
static void try_saving(const char *bytes, size_t size)
{
	_cleanup_(grants_file_clear) struct grants_file before = { 0 }, after = { 0 }, last = { 0 };
	_cleanup_free_ char *path = xasprintf("/%.*sx", (int)(size < 2000 ? size : 2000), bytes);
	const struct saved_grant grant = { size % 2 ? "/ws" : path, CLASS_READ, path, { 0 } };
	_cleanup_(buf_clear) struct buf added = { 0 }, removed = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };

	if (grants_file_parse("grants", bytes, size, &before, &diag) < 0)
		grants_file_clear(&before);
	assert(grants_file_add(&before, &grant, &added) == 1);
	assert(grants_file_parse("grants", added.at, added.count, &after, &diag) == 0);
	assert(after.grants.count == before.grants.count + 1);
	assert(grants_file_remove(&after, &grant, &removed) == 1);
	assert(grants_file_parse("grants", removed.at, removed.count, &last, &diag) == 0);
	assert(last.grants.count == before.grants.count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	_cleanup_(document_clear) struct document document = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };

	try_saving((const char *)data, size);
	if (document_parse("policy", (const char *)data, size, &document, &diag) < 0) {
		assert(diag.file && diag.line && diag.column && diag.message && diag.fix);
		return 0;
	}
	vec_foreach(clause, &document.clauses)
		try_rule(clause->class, clause->match);
	return 0;
}
