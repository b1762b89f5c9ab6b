/*
 * Keeps an agent's file tools from what is for the agent alone. They run in its process, so the
 * kernel cannot tell them from the agent. All else that they try is left to the kernel.
 */
#include <fnmatch.h>

#include "base/path.h"
#include "cli/hook/hook.h"
#include "config/parse/agent_section.h"
#include "config/workspace/trail.h"
#include "explain/judges.h"
#include "rules/pattern.h"

#define PROCESS "/proc/@(self|thread-self|+([0-9]))"
/* The other entries of a process lead to its memory, to its descriptors or to other files. */
#define HARMLESS "/@(cgroup|cmdline|comm|limits|maps|mountinfo|mounts|net|net/*|stat|statm|status)"

static bool leads_into_process(const struct trail *trail)
{
	return trail->climbs_proc || (fnmatch(PROCESS "/*", trail->end, FNM_EXTMATCH) == 0 &&
				      fnmatch(PROCESS HARMLESS, trail->end, FNM_EXTMATCH) != 0);
}

/* Gives the real path. Returns false if it may lead the agent elsewhere than the hook. */
static bool follow(const char *path, char **ret)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(trail_clear) struct trail trail = { 0 };
	bool is_known = trail_follow(path, &trail, &ignored) == 0 && !leads_into_process(&trail);

	*ret = xstrdup(trail.end && !trail.climbs_proc ? trail.end : path);
	return is_known;
}

static char *fold(char *text)
{
	for (char *at = text; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return text;
}

/* It disregards case, as the directory may. */
static bool rule_may_cover(const struct rule *rule, const char *pattern)
{
	_cleanup_(strv_clear) struct strv match = { 0 };
	_cleanup_free_ char *folded = fold(xstrdup(pattern));

	vec_foreach(each, &rule->match)
		vec_push(&match, fold(xstrdup(*each)));
	return patterns_cover(&match, folded) && !patterns_cover(&rule->except, pattern);
}

/* Whether a rule opens the file to the agent alone, and it is no place for the tools' notes. */
static bool is_agents(const struct layers *layers, const struct strv *names,
		      enum access_class class)
{
	bool found = false;

	vec_foreach(name, names) {
		_cleanup_free_ char *pattern = pattern_quote(*name);

		vec_foreach(layer, layers) {
			vec_foreach(rule, &layer->policy.rules) {
				if (!rule->for_agent || rule->effect == EFFECT_QUIET)
					continue;
				if (streq(rule->why ?: "", AGENT_NOTES_WHY) &&
				    rule_covers_pattern(rule, pattern))
					return false;
				found |= rule->class == class && rule_may_cover(rule, pattern);
			}
		}
	}
	return found;
}

static bool commands_may(const struct layers *layers, const struct access *access)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(judges_clear) struct judges judges = { 0 };
	struct finding finding;

	return judges_init(layers, &judges, &ignored) == 0 &&
	       judges_access(&judges, access, &finding, &ignored) == 0 &&
	       finding.verdict == VERDICT_ALLOW;
}

/* A tool that writes a file can read it too. */
static bool is_closed(const struct layers *layers, const struct mounts *mounts,
		      struct access *access)
{
	_cleanup_(strv_clear) struct strv names = { 0 };
	struct stat st;

	strv_add(&names, access->target);
	mounts_names(mounts, access->target, &names);
	access->directory = stat(access->target, &st) == 0 && S_ISDIR(st.st_mode);
	if (is_agents(layers, &names, access->class))
		return !commands_may(layers, access);
	access->class = CLASS_READ;
	return is_agents(layers, &names, CLASS_READ) && !commands_may(layers, access);
}

static bool is_near(const struct hook_files *files, const char *path)
{
	_cleanup_free_ char *directory = realpath(files->directory, NULL);
	const char *tmp = getenv("TMPDIR");

	return (directory && path_below(path, directory)) || (tmp && *tmp && path_below(path, tmp));
}

bool hook_guard(const struct hook_files *files, const struct layers *layers, struct access *ret)
{
	_cleanup_(mounts_clear) struct mounts mounts = { 0 };

	if (layers)
		mounts_load(MOUNTS_SELF, &mounts);
	for (enum access_class class = CLASS_READ; class <= CLASS_WRITE; class ++) {
		const struct strv *paths = class == CLASS_READ ? &files->read : &files->written;

		vec_foreach(path, paths) {
			*ret = (struct access){ class, .operation = OP_OPEN };
			if (!follow(*path, &ret->target) ||
			    (layers ? is_closed(layers, &mounts, ret) :
				      !is_near(files, ret->target)))
				return true;
			access_clear(ret);
		}
	}
	return false;
}
