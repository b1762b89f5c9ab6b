/*
 * From files to the few directories that hold them. A directory that many programs or projects
 * share never becomes a rule, and whatever is above a shared directory is shared too.
 */
#include "cli/learn/learn.h"

#include <fnmatch.h>

#include "base/buf.h"
#include "base/path.h"
#include "config/patterns/variables.h"
#include "config/workspace/autorun.h"
#include "proto/wire.h"

/* A directory becomes a rule once this many of its entries are needed. */
#define MERGE_ENTRIES 4

/* The lists hold globs. Those of the home directory are relative to it. */
static const char *const shared_in_home[] = {
	"/.*", "/.config/*", "/.local/*", "/.var/app", "/.*/bin",    "/bin",
	"/go", "/go/bin",    "/snap",	  "/Desktop",  "/Documents", "/Downloads",
};
/* A rule for a file of such a name would also open the directory that takes its place. */
static const char *const directories_in_home[] = {
	"/.cache", "/.config", "/.gnupg", "/.local", "/.local/*", "/.ssh", "/.var", "/.var/app",
};
static const char *const shared_in_system[] = {
	"/*",	     "/dev/*",	    "/home/*", "/media/*", "/media/*/*",   "/mnt/*", "/proc/*",
	"/run/user", "/run/user/*", "/sys/*",  "/usr/*",   "/usr/local/*", "/var/*",
};
/* Each entry of these belongs to one program, whose names below it change from run to run. */
static const char *const pools[] = { "/etc", "/opt", "/run", "/usr", "/var" };
static const char *const temporary[] = { "/dev/shm", "/tmp", "/var/tmp" };
/* A write here is allowed file by file. */
static const char *const delicate[] = { "/boot", "/dev", "/etc", "/proc", "/sys" };

static const char *const run_later_in_workspace[] = {
	"/.cordon.yaml",
	"/.git/commondir",
	"/.git/config",
	"/.git/hooks",
};

#define matches(globs, path, flags) globs_match(globs, ARRAY_SIZE(globs), path, flags)

static bool globs_match(const char *const *globs, size_t count, const char *path, int flags)
{
	for (size_t i = 0; path && i < count; i++)
		if (fnmatch(globs[i], path, FNM_PATHNAME | flags) == 0)
			return true;
	return false;
}

struct survey {
	const struct needs *needs;
	enum access_class class;
	/* Sets of paths. The last has the entries of each directory that lead to a tree. */
	json_t *made;
	json_t *trees;
	json_t *entries;
};

static void set_add(json_t *set, const char *path)
{
	json_object_set_new_nocheck(set, path, json_true());
}

static char *parent_of(const char *path)
{
	return xstrndup(path, strrchr(path, '/') - path ?: 1);
}

/* Returns where the next component of a path ends, or NULL after the last. */
static const char *next_end(const char *end)
{
	return *end ? strchrnul(end + 1, '/') : NULL;
}

/* A workspace that holds the home directory is too broad to count as one. */
static const char *in_workspace(const struct needs *needs, const char *path)
{
	return path_below(needs->home, needs->workspace) ? NULL :
							   path_below(path, needs->workspace);
}

static const char *in_home(const struct needs *needs, const char *path)
{
	return streq(needs->home, "/") ? NULL : path_below(path, needs->home);
}

static bool is_temporary(const struct needs *needs, const char *path)
{
	return !in_home(needs, path) && matches(temporary, path, FNM_LEADING_DIR);
}

static bool is_shared(const struct survey *survey, const char *path)
{
	const struct needs *needs = survey->needs;
	const char *inside = in_workspace(needs, path);

	if (path_below(path, needs->tmp))
		return false;
	if (inside)
		return !*inside && survey->class == CLASS_EXEC;
	if (path_below(needs->home, path) || path_below(needs->workspace, path) ||
	    path_below(needs->tmp, path))
		return true;
	if (in_home(needs, path))
		return matches(shared_in_home, in_home(needs, path), 0);
	if (survey->class == CLASS_WRITE)
		return matches(shared_in_system, path, 0) ||
		       (matches(delicate, path, FNM_LEADING_DIR) && !is_temporary(needs, path));
	/* What is installed for everyone holds no secret. */
	if (startswith(path, "/usr/"))
		return streq(path, "/usr/local");
	return matches(shared_in_system, path, 0) || fnmatch("/proc/[0-9]*", path, 0) == 0;
}

static bool is_pooled(const struct needs *needs, const char *path)
{
	const char *rest = in_home(needs, path);

	if (rest)
		return startswith(rest, "/.") || startswith(rest, "/go/");
	return matches(pools, path, FNM_LEADING_DIR) || is_temporary(needs, path);
}

/* Dot names hold the settings of git, agents and editors, so the root's rule leaves them out. */
static bool is_hidden_from_root(const struct survey *survey, const char *path)
{
	return survey->class == CLASS_WRITE &&
	       startswith(in_workspace(survey->needs, path) ?: "", "/.");
}

static char *workspace_tree(const struct survey *survey, const struct learn_access *access,
			    const char *inside)
{
	const char *end = next_end(inside);

	if (!end || survey->class == CLASS_READ ||
	    (survey->class == CLASS_WRITE && !*end && !access->directory &&
	     !is_hidden_from_root(survey, access->target)))
		end = inside;
	return xstrndup(access->target, end - access->target);
}

/* What to open, with all below it. NULL for a shared directory that was itself the target. */
static char *tree_of(const struct survey *survey, const struct learn_access *access)
{
	const struct needs *needs = survey->needs;
	const char *path = access->target;
	_cleanup_free_ char *directory = access->directory ? xstrdup(path) : parent_of(path);

	if (path_below(path, needs->tmp))
		return xstrdup(needs->tmp);
	if (in_workspace(needs, path))
		return workspace_tree(survey, access, in_workspace(needs, path));
	if (matches(directories_in_home, in_home(needs, path), 0))
		return NULL;
	if (is_shared(survey, directory))
		return access->directory ? NULL : xstrdup(path);
	for (const char *end = directory; is_pooled(needs, path) && (end = next_end(end));) {
		_cleanup_free_ char *start = xstrndup(directory, end - directory);

		if (!is_shared(survey, start))
			return TAKE_PTR(start);
	}
	return TAKE_PTR(directory);
}

static void survey_add_tree(struct survey *survey, const char *tree)
{
	set_add(survey->trees, tree);
	if (is_hidden_from_root(survey, tree))
		return;
	for (const char *end = next_end(tree); end && *end; end = next_end(end)) {
		_cleanup_free_ char *directory = xstrndup(tree, end - tree);
		_cleanup_free_ char *entry = xstrndup(end, next_end(end) - end);

		if (!json_object_get(survey->entries, directory))
			json_object_set_new_nocheck(survey->entries, directory, json_object());
		set_add(json_object_get(survey->entries, directory), entry);
	}
}

/* The outermost directory that stands for the tree. */
static char *survey_merge(const struct survey *survey, const char *tree)
{
	if (is_hidden_from_root(survey, tree) || streq(tree, survey->needs->tmp))
		return xstrdup(tree);
	for (const char *end = next_end(tree); end && *end; end = next_end(end)) {
		_cleanup_free_ char *start = xstrndup(tree, end - tree);

		if (!is_shared(survey, start) &&
		    (json_object_get(survey->trees, start) ||
		     json_object_size(json_object_get(survey->entries, start)) >= MERGE_ENTRIES))
			return TAKE_PTR(start);
	}
	return xstrdup(tree);
}

/* Returns a glob for a random name, but none where it could match another program's settings. */
static char *name_pattern(const struct survey *survey, const char *path)
{
	_cleanup_free_ char *parent = parent_of(path), *pattern = NULL;
	const char *name = basename(path);

	if (streq(parent, "/proc") && !name[strspn(name, "0123456789")])
		return xstrdup("*");
	if (is_temporary(survey->needs, parent))
		return learn_random_name(name);
	pattern = json_object_get(survey->made, path) ? learn_random_name(name) : NULL;
	if (pattern && is_shared(survey, parent) && !strstr(pattern, "tmp") &&
	    (*name == '.' || !streq(parent, survey->needs->home)))
		return NULL;
	return TAKE_PTR(pattern);
}

static char *survey_text(const struct survey *survey, const char *path)
{
	const struct needs *needs = survey->needs;
	const char *rest = path_below(path, needs->tmp);
	_cleanup_(buf_clear) struct buf out = { 0 };

	if (rest)
		return xstrdup("${tmp}");
	if (streq(path, "/"))
		return xstrdup(path);
	if ((rest = in_workspace(needs, path)))
		buf_add_str(&out, "${workspace}");
	else if ((rest = in_home(needs, path)))
		buf_add_str(&out, "~");
	else
		rest = path;

	for (const char *end; (end = next_end(rest)); rest = end) {
		_cleanup_free_ char *start = xstrndup(path, end - path);
		_cleanup_free_ char *pattern = name_pattern(survey, start);
		_cleanup_free_ char *literal = variables_escape(start + (rest - path));

		buf_addf(&out, "/%s", pattern ?: literal + 1);
	}
	return learn_is_printable(out.at) ? buf_take(&out) : NULL;
}

char *learn_path_text(const struct needs *needs, const char *path)
{
	return survey_text(&(struct survey){ .needs = needs, .class = CLASS_CONNECT }, path);
}

/* Why no rule should allow the access, or NULL. */
static const char *objection_to(const struct needs *needs, const struct learn_access *access)
{
	const char *path = access->target;

	if (*path != '/')
		return "no rule can name it";
	if (strstr(path, "/" SESSION_TMP_PREFIX) && !path_below(path, needs->tmp))
		return "it is in another session's TMPDIR";
	if (access->directory && fnmatch("/proc/[0-9]*", path, FNM_PATHNAME) == 0)
		return "it is a process outside the session";
	if (access->class == CLASS_WRITE &&
	    ((!in_workspace(needs, path) && autorun_is_setting(needs->home, path)) ||
	     matches(run_later_in_workspace, in_workspace(needs, path), FNM_LEADING_DIR)))
		return "what is written there takes effect outside the session";
	return NULL;
}

/* A write or an exec also takes the right to read. */
static bool survey_wants(const struct survey *survey, const struct learn_access *access)
{
	return access->class == survey->class ||
	       (survey->class == CLASS_READ && access->class <= CLASS_EXEC &&
		!objection_to(survey->needs, access));
}

static void add_holes(const struct survey *survey, const char *tree, struct learned_rule *rule)
{
	const char *inside = in_workspace(survey->needs, tree);

	if (survey->class != CLASS_WRITE || !inside || rule->except.count)
		return;
	if (!*inside)
		strv_add(&rule->except, "${workspace}/.*");
	for (size_t i = 0; *inside && i < ARRAY_SIZE(run_later_in_workspace); i++)
		if (path_below(run_later_in_workspace[i], inside))
			vec_push(&rule->except,
				 xasprintf("${workspace}%s", run_later_in_workspace[i]));
}

static void survey_add_rule(const struct survey *survey, const struct learn_access *access,
			    struct learned *out)
{
	_cleanup_free_ char *own = tree_of(survey, access);
	_cleanup_free_ char *tree = own ? survey_merge(survey, own) : NULL;
	char *text = survey_text(survey, tree ?: access->target);
	struct learned_rule *rule = text ? learned_add(out, survey->class, text) : NULL;

	if (!rule)
		learned_add_gap(out, access, "its name cannot be printed");
	else if (tree)
		add_holes(survey, tree, rule);
	else
		strv_take_unique(&rule->except, path_extend(rule->match, "/*"));
}

void learn_paths(const struct needs *needs, enum access_class class, struct learned *out)
{
	json_auto_t *made = json_object(), *trees = json_object(), *entries = json_object();
	struct survey survey = { needs, class, made, trees, entries };

	vec_foreach(access, &needs->accesses) {
		_cleanup_free_ char *tree = NULL;

		if (access->made)
			set_add(made, access->target);
		if (survey_wants(&survey, access) && !objection_to(needs, access))
			tree = tree_of(&survey, access);
		if (tree)
			survey_add_tree(&survey, tree);
	}
	vec_foreach(access, &needs->accesses) {
		const char *objection;

		if (!survey_wants(&survey, access))
			continue;
		objection = objection_to(needs, access);
		if (objection)
			learned_add_gap(out, access, objection);
		else
			survey_add_rule(&survey, access, out);
	}
}
