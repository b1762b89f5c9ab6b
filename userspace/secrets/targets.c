#include "secrets/targets.h"

#include "config/lint/lint.h"
#include "rules/pattern.h"
#include "vet/store.h"

/* The limit for one directory of secrets. A browser's may have many thousands of entries. */
#define MAX_ENTRIES 256
#define NOTES "links-1" /* the number is the version of the format */
#define NOTE_MAX_BYTES (64U << 20)

static bool rule_hides(const struct rule *rule)
{
	return rule->class == CLASS_READ && rule->when != WHEN_PRIVATE &&
	       rule->origin != ORIGIN_BUILTIN &&
	       (rule->effect == EFFECT_DENY || rule->effect == EFFECT_ASK);
}

static void policy_list_names(const struct policy *policy, const char *root, struct strv *out)
{
	vec_foreach(rule, &policy->rules) {
		for (size_t i = 0; i < rule->match.count && rule_hides(rule); i++) {
			const char *pattern = rule->match.at[i], *name = strrchr(pattern, '/') + 1;
			size_t plain = pattern_plain_length(pattern), length = strlen(root);

			if (pattern[plain] && *name &&
			    memcmp(pattern, root, MIN(plain, length)) == 0)
				strv_add(out, name);
		}
	}
}

void targets_list_names(const struct plan *plan, struct strv *out)
{
	policy_list_names(&plan->policy, plan->workspace, out);
	policy_list_names(&plan->project, plan->workspace, out);
}

static void directory_list_links(const char *path, size_t most, struct strv *out)
{
	_cleanup_(closedirp) DIR *directory = opendir(path);
	const struct dirent *entry;

	for (size_t i = 0; directory && i < most && (entry = readdir(directory)); i++)
		if (entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN)
			vec_push(out, xasprintf("%s/%s", path, entry->d_name));
}

/* A rule such as ~/.aws or ~/.ssh/id_* covers the entries of one directory. */
static void profile_list_links(const struct policy *policy, struct trail_memo *lookups,
			       struct strv *out)
{
	_cleanup_(strv_clear) struct strv listed = { 0 };

	vec_foreach(rule, &policy->rules) {
		_cleanup_free_ char *directory = NULL;
		char *wildcard;

		if (!rule_hides(rule) || rule->origin != ORIGIN_SHIPPED || !rule->match.count)
			continue;
		directory = xstrdup(rule->match.at[rule->match.count - 1]);
		wildcard = strpbrk(directory + pattern_plain_length(directory), "*?");
		if (wildcard && strchr(wildcard, '/'))
			continue;
		if (wildcard)
			*strrchr(directory, '/') = '\0';
		for (char *at = directory; (at = strchr(at, '\\')); at++)
			memmove(at, at + 1, strlen(at));
		if (trail_classify(lookups, directory, strlen(directory)) == TRAIL_MISSING ||
		    (wildcard && strv_contains(&listed, directory)))
			continue;
		directory_list_links(directory, wildcard ? SIZE_MAX : MAX_ENTRIES, out);
		if (wildcard)
			vec_push(&listed, TAKE_PTR(directory));
	}
}

static bool is_granted(const struct policy *policy, const struct rule *rule, const char *link)
{
	vec_foreach(grant, &policy->rules)
		if (grant->effect == EFFECT_GRANT && rule_lifted_by(rule, grant) &&
		    lint_rule_covers(grant, link))
			return true;
	return false;
}

/* A shipped deny spares a tracked target, so that git can work in a repository of dotfiles. */
static void policy_add_target(struct policy *policy, size_t index, const char *link, char *target)
{
	struct rule *rule = &policy->rules.at[index];

	if (rule->origin == ORIGIN_SHIPPED && rule->when == WHEN_ALWAYS &&
	    rule->effect == EFFECT_DENY) {
		struct rule copy = *rule;

		copy.match = (struct strv){ &target, 1, 1 };
		copy.when = WHEN_NOT_OWN;
		vec_push(&policy->rules, rule_copy(&copy));
		return;
	}
	strv_add(&rule->match, target);
	/* Naming the link keeps its directory from being renamed, which would redirect it. */
	strv_add(&rule->match, link);
}

static void policy_close_target(struct policy *policy, size_t rule_count, const char *path,
				const char *real)
{
	_cleanup_free_ char *link = pattern_quote(path), *target = pattern_quote(real);

	for (size_t i = 0; i < rule_count && policy->rules.count < POLICY_MAX_RULES; i++) {
		const struct rule *rule = &policy->rules.at[i];

		if (rule_hides(rule) && lint_rule_covers(rule, link) &&
		    !is_granted(policy, rule, link) && !patterns_cover(&rule->match, target))
			policy_add_target(policy, i, link, target);
	}
}

/* links is an object that maps the bytes of each path to its target. */
static void links_add(json_t *links, const struct strv *paths)
{
	vec_foreach(path, paths) {
		_cleanup_free_ char *target = realpath(*path, NULL);
		struct stat st;

		/* Another user's public file, such as /etc/passwd, is no secret. */
		if (target && stat(target, &st) == 0 && S_ISREG(st.st_mode) &&
		    (st.st_uid == getuid() || !(st.st_mode & S_IROTH)))
			json_object_set_new_nocheck(links, *path, json_bytes(target));
	}
}

/* A session could hide a link from the next survey, so noted links count while they exist. */
static json_t *links_of_workspace(const struct plan *plan, const struct strv *found,
				  bool leaves_note)
{
	json_auto_t *before =
		store_read_note(plan->found.home, NOTES, plan->workspace, NOTE_MAX_BYTES);
	_cleanup_(strv_clear) struct strv visible = { 0 };
	json_auto_t *after = json_array();
	json_t *links = json_object(), *pair, *target;
	const char *path;
	size_t i;

	json_array_foreach(before, i, pair) {
		_cleanup_free_ char *link = json_to_bytes(json_array_get(pair, 0));

		if (link && access(link, F_OK) < 0 && errno == EACCES)
			json_object_set_nocheck(links, link, json_array_get(pair, 1));
		else if (link)
			vec_push(&visible, TAKE_PTR(link));
	}
	links_add(links, &visible);
	links_add(links, found);

	json_object_foreach(links, path, target)
		json_array_append_new(after, json_pack("[oO]", json_bytes(path), target));
	if (leaves_note && (before ? !json_equal(before, after) : json_array_size(after) > 0))
		store_write_note(plan->found.home, NOTES, plan->workspace, after);
	return links;
}

void targets_close(struct plan *plan, const struct strv *found, enum targets_use use)
{
	struct policy *const policies[] = { &plan->policy, &plan->project };
	json_auto_t *links = links_of_workspace(plan, found, use == TARGETS_LAUNCH);
	const char *link;
	json_t *target;

	for (size_t i = 0; i < ARRAY_SIZE(policies); i++) {
		_cleanup_(strv_clear) struct strv of_profile = { 0 };
		size_t rule_count = policies[i]->rules.count;

		if (use != TARGETS_NESTED)
			profile_list_links(policies[i], &plan->lookups, &of_profile);
		links_add(links, &of_profile);
		json_object_foreach(links, link, target) {
			_cleanup_free_ char *real = json_to_bytes(target);

			if (real)
				policy_close_target(policies[i], rule_count, link, real);
		}
	}
}
