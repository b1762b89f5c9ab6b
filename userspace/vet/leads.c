#include "vet/leads.h"

#include <fnmatch.h>

#include "base/path.h"
#include "config/patterns/glob.h"
#include "config/workspace/git_settings.h"
#include "config/workspace/links.h"
#include "config/workspace/trail.h"
#include "rules/pattern.h"
#include "vet/format.h"

#define WORD_ENDS " \t\r\n;&|()<>`\"',[]=!"
/* A file can name any number, and each costs the kernel's table some states. */
#define SCRIPTS_PER_FILE 64
#define SCAN_MAX_BYTES (256U << 10)

static void leads_add(struct leads *leads, const struct vet_entry *entry, const char *path,
		      const char *tail)
{
	bool is_literal = !strpbrk(tail, "*?\\");
	size_t length = strlen(tail) - (streq(strrchr(tail, '/'), PATTERN_EXACT) ? 2 : 1);
	struct lead lead = { entry, glob_pattern(path, tail),
			     is_literal ? xasprintf("%s%.*s", path, (int)length, tail) : NULL };

	vec_push(leads, lead);
}

/* Adds the path as it reads after each link on the way is resolved. */
static void leads_add_trail(struct leads *leads, const struct vet_entry *entry, const char *path,
			    const char *tail)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(trail_clear) struct trail trail = { 0 };

	if (trail_follow(path, &trail, &ignored) < 0 || streq(trail.end, "/dev/null"))
		return;
	vec_foreach(hop, &trail.hops)
		leads_add(leads, entry, hop->path, tail);
	/* A link that leads to the workspace or above it must not have all of that watched. */
	if (!streq(tail, "/") || !path_below(leads->workspace->root, trail.end))
		leads_add(leads, entry, trail.end, tail);
}

/* Watches a name in every work tree. One that leaves its tree is watched where it leads now. */
static void leads_add_relative(struct leads *leads, const char *name)
{
	_cleanup_free_ char *quoted = pattern_quote(name), *text = xasprintf("**/%s", quoted);
	_cleanup_free_ char *example = NULL;
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(glob_clear) struct glob glob = { 0 };
	struct lead lead = { .entry = &watchlist_text_entry };

	if (glob_parse(text, "/", &glob, &ignored) < 0)
		return;
	example = xasprintf("/any directory%s", glob.tail + strlen("/**"));
	lead.path = example;
	if (lead_is_watched(leads->watchlist, &lead))
		return;
	vec_push(leads,
		 (struct lead){ lead.entry, xasprintf("%s" PATTERN_EXACT, glob.tail), NULL });
}

static bool is_script(const char *path)
{
	_cleanup_close_ int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	char start[2];

	return read(fd, start, sizeof(start)) == sizeof(start) && memcmp(start, "#!", 2) == 0;
}

static bool has_suffix(const char *text, const char *suffix)
{
	size_t length = strlen(text);

	return length > strlen(suffix) && streq(text + length - strlen(suffix), suffix);
}

/* "$PROJECT_DIR/x" and the "/x" of "$(dirname "$0")/x" are tried in each of the directories. */
static char *word_to_path(const struct leads *leads, const char *word, const char *directory,
			  bool follows_quote)
{
	if (*word == '$')
		word = strchr(word, '/') ? strchr(word, '/') + 1 : "";
	else if (follows_quote && *word == '/')
		word++;
	return *word ? git_settings_absolute(leads->workspace, directory, word) : NULL;
}

enum naming {
	NAMING_SCRIPT,	/* a shell script, or a file with an interpreter line */
	NAMING_ANY,	/* any file that exists */
	NAMING_PROGRAM, /* also one that does not exist yet */
};

static bool path_is_named(const struct leads *leads, const char *path, enum naming naming)
{
	_cleanup_free_ char *real = realpath(path, NULL);
	struct stat st;

	if (!links_place_is_shared(leads->workspace, real ?: path) ||
	    watchlist_is_package(leads->watchlist, path))
		return false;
	if (!real)
		return naming == NAMING_PROGRAM || has_suffix(path, ".sh");
	return stat(real, &st) == 0 && S_ISREG(st.st_mode) &&
	       (naming != NAMING_SCRIPT || has_suffix(path, ".sh") || is_script(real));
}

enum syntax {
	SYNTAX_SETTING, /* one command, in which any word may be a file */
	SYNTAX_SHELL,
	SYNTAX_DATA, /* JSON, YAML or TOML, with commands in some of its strings */
};

static bool word_is_interpreter(const char *word)
{
	return fnmatch("@(.|source|exec|sh|bash|dash|zsh|python*([0-9.])|perl|ruby|php|node|bun|deno|tsx)",
		       basename(word), FNM_EXTMATCH) == 0;
}

static bool word_starts_command(const char *text, const char *at, const char *previous)
{
	while (at > text && strchr(" \t!", at[-1]))
		at--;
	return at == text || strchr("\n;&|(`", at[-1]) ||
	       fnmatch("@(if|then|else|do)", previous, FNM_EXTMATCH) == 0;
}

static void leads_add_word(struct leads *leads, const char *word, const char *directory,
			   bool follows_quote, enum naming naming, enum syntax syntax)
{
	_cleanup_free_ char *path = word_to_path(leads, word, directory, follows_quote);

	if (!path || !path_is_named(leads, path, naming))
		return;
	leads_add_trail(leads, &watchlist_text_entry, path, PATTERN_EXACT);
	if (syntax == SYNTAX_SETTING && !strchr("/~$", *word))
		leads_add_relative(leads, word);
}

/* A word is a program if it follows an interpreter, or starts a command and has a '/'. */
static void leads_add_words(struct leads *leads, const char *text, const char *directory,
			    enum syntax syntax)
{
	_cleanup_free_ char *previous = xstrdup(""), *entered = NULL;
	size_t most = leads->count + SCRIPTS_PER_FILE;
	const char *at = text, *first = text + strspn(text, WORD_ENDS);

	while (*(at += strspn(at, WORD_ENDS)) && leads->count < most &&
	       at - text < SCAN_MAX_BYTES) {
		_cleanup_free_ char *word = xstrndup(at, strcspn(at, WORD_ENDS));
		bool follows_quote =
			at - text > 1 && strchr("\")", at[-1]) && !strchr(" \t[:,", at[-2]);
		bool is_command = at == first || (syntax != SYNTAX_DATA &&
						  word_starts_command(text, at, previous));
		enum naming naming = syntax == SYNTAX_SETTING ? NAMING_ANY : NAMING_SCRIPT;

		at += strlen(word);
		if (*word == '-' || streq(word, ":") || streq(word, "args"))
			continue;
		if ((is_command && strchr(word, '/')) ||
		    (word_is_interpreter(previous) && strpbrk(word, "./")))
			naming = NAMING_PROGRAM;
		if ((syntax == SYNTAX_SETTING || strpbrk(word, "./")) && !strpbrk(word, ":*#")) {
			leads_add_word(leads, word, directory, follows_quote, naming, syntax);
			if (entered)
				leads_add_word(leads, word, entered, follows_quote, naming,
					       SYNTAX_SHELL);
		}
		if (streq(previous, "cd")) {
			free(entered);
			entered = word_to_path(leads, word, directory, follows_quote);
		}
		free(previous);
		previous = TAKE_PTR(word);
	}
}

/* Submodules mostly have the same settings, and matching one against the globs is slow. */
static void leads_add_values(struct leads *leads, const struct workspace *found)
{
	const struct git_value *harmless = NULL;

	vec_foreach(setting, &found->git_values) {
		if (harmless && streq(setting->key, harmless->key) &&
		    streq(setting->value, harmless->value))
			continue;
		if (format_setting_is_harmless(leads->watchlist, setting->key, setting->value))
			harmless = setting;
		else
			leads_add_words(leads, setting->value, setting->tree, SYNTAX_SETTING);
	}
}

void leads_add_git(struct leads *leads, const struct workspace *found)
{
	vec_foreach(path, &found->git_hooks) {
		struct stat st;

		if (strv_contains(&found->git_unsearched, *path))
			continue;
		if (stat(*path, &st) < 0 || S_ISDIR(st.st_mode))
			leads_add(leads, &watchlist_text_entry, *path, "/");
		if (stat(*path, &st) < 0 || !S_ISDIR(st.st_mode))
			leads_add(leads, &watchlist_text_entry, *path, PATTERN_EXACT);
	}
	vec_foreach(path, &found->git_includes)
		leads_add(leads, &watchlist_include_entry, *path, PATTERN_EXACT);
	vec_foreach(name, &found->git_relative)
		leads_add_relative(leads, *name);
	leads_add_values(leads, found);
}

/* Where the commands of a file run: beside the outermost hidden directory that holds it. */
static char *tree_of(const struct workspace *workspace, const char *path)
{
	const char *inside = path_below(path, workspace->root) ?: path;
	const char *hidden = strstr(inside, "/.git/") ?: strstr(inside, "/.");

	return xstrndup(path, (hidden ?: strrchr(path, '/')) - path ?: 1);
}

void leads_add_settings(struct leads *leads, const char *path, const struct git_config *settings)
{
	_cleanup_(workspace_clear) struct workspace found = {
		.root = xstrdup(leads->workspace->root), .home = xstrdup(leads->workspace->home)
	};
	_cleanup_free_ char *git = xstrndup(path, strrchr(path, '/') - path);
	_cleanup_free_ char *tree = NULL;

	if (!settings->count)
		return;
	tree = git_settings_work_tree(git) ?: tree_of(leads->workspace, path);
	vec_foreach(setting, settings)
		git_settings_take(&found, tree, path, setting);
	leads_add_git(leads, &found);
}

static void leads_add_link(struct leads *leads, const char *path, const struct watch *watch,
			   const char *text)
{
	_cleanup_free_ char *target = xasprintf(
		"%.*s/%s", *text == '/' ? 0 : (int)(strrchr(path, '/') - path), path, text);

	vec_foreach(rule, &watch->rules) {
		const struct vet_entry *entry = leads->watchlist->entries.at[*rule];
		_cleanup_(strv_clear) struct strv tails = { 0 };

		watchlist_tails(leads->watchlist, *rule, path, &tails);
		vec_foreach(tail, &tails) {
			/* Under the target's name, nothing else would show that git reads it. */
			bool is_config = entry->format == VET_FORMAT_GIT_CONFIG &&
					 streq(*tail, PATTERN_EXACT);

			leads_add_trail(leads, is_config ? &watchlist_include_entry : entry, target,
					*tail);
		}
	}
}

static void leads_add_scripts(struct leads *leads, const char *path, const char *real,
			      const struct contents *contents)
{
	_cleanup_free_ char *tree = tree_of(leads->workspace, path);
	_cleanup_free_ char *directory = xstrndup(real, strrchr(real, '/') - real);
	bool is_data = fnmatch("*.@(json|jsonc|yml|yaml|toml|md)", path, FNM_EXTMATCH) == 0;
	enum syntax syntax = is_data ? SYNTAX_DATA : SYNTAX_SHELL;

	if (!S_ISREG(contents->mode))
		return;
	leads_add_words(leads, contents->bytes.at, tree, syntax);
	if (!streq(tree, directory) && strstr(contents->bytes.at, "dirname"))
		leads_add_words(leads, contents->bytes.at, directory, syntax);
}

void leads_add_hook(struct leads *leads, const char *path)
{
	_cleanup_(contents_clear) struct contents contents = { 0 };
	_cleanup_free_ char *real = realpath(path, NULL);

	if (!real || !streq(real, path))
		leads_add_trail(leads, &watchlist_text_entry, path, PATTERN_EXACT);
	if (!real)
		return;
	contents = vet_file_read_path(real);
	leads_add_scripts(leads, path, real, &contents);
}

void leads_add_file(struct leads *leads, const char *path, const struct watch *watch,
		    const struct contents *contents)
{
	bool names_scripts = false;

	if (S_ISLNK(contents->mode))
		leads_add_link(leads, path, watch, contents->bytes.at);
	vec_foreach(rule, &watch->rules)
		names_scripts |= leads->watchlist->entries.at[*rule]->names_scripts;
	if (names_scripts)
		leads_add_scripts(leads, path, path, contents);
}

static bool list_below(const char *path, size_t most, struct strv *out)
{
	struct dirent **entries = NULL;
	int count = scandir(path, &entries, NULL, alphasort);
	bool fits = true;

	for (int i = 0; i < count; i++) {
		_cleanup_free_ struct dirent *entry = entries[i];
		_cleanup_free_ char *below = xasprintf("%s/%s", path, entry->d_name);
		struct stat st;

		if (!fits || streq(entry->d_name, ".") || streq(entry->d_name, "..") ||
		    lstat(below, &st) < 0)
			continue;
		fits = out->count < most;
		strv_add(out, below);
		if (S_ISDIR(st.st_mode))
			fits = fits && list_below(below, most, out);
	}
	free(entries);
	return fits;
}

bool lead_list_files(const struct lead *lead, size_t most, struct strv *out)
{
	if (lead->path && has_suffix(lead->pattern, "/"))
		return list_below(lead->path, most, out);
	if (lead->path)
		strv_add(out, lead->path);
	return true;
}

/* A rule of another format would let some changes through that this one must not. */
bool lead_is_watched(const struct watchlist *watchlist, const struct lead *lead)
{
	_cleanup_(watch_clear) struct watch watch = { 0 };
	_cleanup_free_ char *path = NULL;

	if (!lead->path)
		return watchlist_has(watchlist, lead->entry, lead->pattern);
	path = path_extend(lead->path,
			   lead->pattern && has_suffix(lead->pattern, "/") ? "/any name" : "");
	watchlist_find(watchlist, path, 0, &watch);
	vec_foreach(rule, &watch.rules)
		if (watchlist->entries.at[*rule] == lead->entry ||
		    watchlist->entries.at[*rule]->format == VET_FORMAT_TEXT)
			return true;
	return watchlist_is_temporary(path);
}

bool leads_watch(const struct leads *leads, struct watchlist *watchlist)
{
	bool has_grown = false;

	vec_foreach(lead, leads)
		if (!lead_is_watched(watchlist, lead))
			has_grown |= watchlist_add(watchlist, lead->entry, lead->pattern);
	return has_grown;
}

void leads_clear(struct leads *leads)
{
	vec_foreach(lead, leads) {
		free(lead->pattern);
		free(lead->path);
	}
	vec_clear(leads);
}
