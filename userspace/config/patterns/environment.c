#include "config/patterns/environment.h"

#include <fnmatch.h>

#include "base/buf.h"
#include "base/redact.h"
#include "rules/pattern.h"

/* In place of a name, it stands for each variable that has a password in a URL. */
#define URL_PASSWORD ":url-password"
#define GIT_PARAMETERS "GIT_CONFIG_PARAMETERS="

int environment_add_glob(const char *text, struct strv *globs, struct diag *diag)
{
	_cleanup_(buf_clear) struct buf glob = { 0 };

	for (const char *at = text; *at; at++) {
		bool escaped = *at == '\\' && at[1];

		at += escaped;
		if (*at == '=')
			return diag_refuse(diag, "a rule names a variable only",
					   "to give it a value, use env: {set: {NAME: value}}");
		if (!escaped && strchr("$/\\ ,", *at))
			return diag_fix(diag,
					diag_set(diag, -EINVAL, "'%c' in a variable's name", *at),
					"write one name, such as GH_TOKEN or \"AWS_*\"");
		if (escaped || *at == '[')
			buf_add_char(&glob, '\\');
		buf_add_char(&glob, *at);
	}
	vec_push(globs, buf_take(&glob));
	return 0;
}

bool environment_globs_cover(const struct strv *globs, const char *target)
{
	_cleanup_free_ char *inner = xasprintf("/%s", target);

	/* A name is a path of one component. */
	vec_foreach(glob, globs) {
		_cleanup_free_ char *outer = xasprintf("/%s", *glob);

		if (patterns_cover(&(struct strv){ &outer, 1, 1 }, inner))
			return true;
	}
	return false;
}

static bool globs_match(const struct strv *globs, const char *name)
{
	vec_foreach(glob, globs)
		if (fnmatch(*glob, name, 0) == 0)
			return true;
	return false;
}

static bool rule_matches(const struct rule *rule, const char *name, const char *value)
{
	if (rule->class != CLASS_ENV || globs_match(&rule->except, name))
		return false;
	if (strv_contains(&rule->match, URL_PASSWORD))
		return value && redact_url_has_secret(value);
	return globs_match(&rule->match, name);
}

/* A rule about values covers any one name, and no glob. */
static bool is_lifted(const struct policy *policy, const struct rule *deny, const char *name,
		      const char *value)
{
	vec_foreach(grant, &policy->rules)
		if (grant->effect == EFFECT_GRANT && rule_matches(grant, name, value) &&
		    (environment_globs_cover(&deny->match, grant->match.at[0]) ||
		     (strv_contains(&deny->match, URL_PASSWORD) &&
		      streq(grant->match.at[0], name))))
			return true;
	return false;
}

__u32 environment_decide(const struct policy *policy, const char *name, const char *value)
{
	__u32 best = DECISION(RANK_DEFAULT, policy->defaults[CLASS_ENV], 0);

	vec_foreach(rule, &policy->rules) {
		__u32 number = rule - policy->rules.at + 1, decision = 0;

		if (!rule_matches(rule, name, value))
			continue;
		if (rule->effect == EFFECT_ALLOW)
			decision = DECISION(RANK_ALLOW, VERDICT_ALLOW, number);
		else if (rule->effect == EFFECT_GRANT)
			decision = DECISION(RANK_GRANT_OVER_ASK, VERDICT_ALLOW, number);
		else if (rule->effect == EFFECT_DENY && rule->origin != ORIGIN_SHIPPED)
			decision = DECISION(RANK_DENY, VERDICT_DENY, number);
		else if (rule->effect == EFFECT_DENY && !is_lifted(policy, rule, name, value))
			decision = DECISION(RANK_SHIPPED_DENY, VERDICT_DENY, number);
		if (DECISION_RANK(decision) > DECISION_RANK(best))
			best = decision;
	}
	return best;
}

static int compare_names(const char *a, const char *b)
{
	size_t a_length = strcspn(a, "="), b_length = strcspn(b, "=");

	return a_length != b_length ? (a_length > b_length) - (a_length < b_length) :
				      memcmp(a, b, a_length);
}

/* Orders pointers into one array by name, then by place. */
static int compare_slots(const void *left, const void *right)
{
	char **a = *(char **const *)left, **b = *(char **const *)right;

	return compare_names(*a, *b) ?: (a > b) - (a < b);
}

const char *environment_find(const struct strv *entries, const char *name)
{
	for (size_t i = entries->count; i-- > 0;) {
		const char *rest = startswith(entries->at[i], name);

		if (rest && *rest == '=')
			return rest + 1;
	}
	return NULL;
}

void environment_override(struct strv *environment, const struct strv *entries)
{
	size_t first_new = environment->count, kept = 0;
	_cleanup_free_ char ***slots = xcalloc(first_new + entries->count + 1, sizeof(char **));
	char **winner = NULL;

	strv_add_all(environment, entries);
	for (size_t i = 0; i < environment->count; i++)
		slots[i] = &environment->at[i];
	qsort(slots, environment->count, sizeof(char **), compare_slots);

	for (size_t i = environment->count; i-- > 0;) {
		if (winner && compare_names(*winner, *slots[i]) == 0)
			free(TAKE_PTR(*slots[i]));
		else if (slots[i] >= environment->at + first_new)
			winner = slots[i];
	}
	vec_foreach(entry, environment)
		if (*entry)
			environment->at[kept++] = *entry;
	environment->count = kept;
}

/*
 * This is how 'git -c' passes settings on. With GIT_CONFIG_COUNT, git would refuse to start under
 * an agent that removes the variables with KEY in their name.
 */
void environment_add_git_config(struct strv *environment, const struct strv *settings)
{
	_cleanup_(buf_clear) struct buf entry = { 0 };

	if (!settings->count)
		return;
	vec_foreach(variable, environment)
		if (startswith(*variable, GIT_PARAMETERS) && !entry.count)
			buf_add_str(&entry, *variable);
	if (!entry.count)
		buf_add_str(&entry, GIT_PARAMETERS);
	for (size_t i = 0; i < settings->count; i += 2) {
		if (entry.count > strlen(GIT_PARAMETERS))
			buf_add_char(&entry, ' ');
		buf_add_quoted(&entry, settings->at[i]);
		buf_add_char(&entry, '=');
		buf_add_quoted(&entry, settings->at[i + 1]);
	}
	environment_override(environment, &(struct strv){ &entry.at, 1, 1 });
}

static __u32 entry_decide(const struct policy *policy, const char *entry)
{
	_cleanup_free_ char *name = xstrndup(entry, strcspn(entry, "="));

	return environment_decide(policy, name, strchr(entry, '='));
}

void environment_list_secrets(const struct policy *policy, char *const *environment,
			      struct strv *out)
{
	for (; *environment; environment++)
		if (DECISION_RANK(entry_decide(policy, *environment)) == RANK_SHIPPED_DENY)
			strv_take_unique(out, xstrndup(*environment, strcspn(*environment, "=")));
}

void environment_filter(const struct policy *policy, struct strv *environment)
{
	size_t kept = 0;

	vec_foreach(variable, environment) {
		if (DECISION_VERDICT(entry_decide(policy, *variable)) == VERDICT_ALLOW)
			environment->at[kept++] = *variable;
		else
			free(*variable);
	}
	environment->count = kept;
}
