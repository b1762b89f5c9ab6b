#include "config/lint/copies.h"

#include "config/lint/lint.h"
#include "config/resolve/resolve.h"
#include "table/query.h"

/* A path that the pattern matches, with no '/' at its end. */
static char *pattern_example(const char *pattern)
{
	struct buf path = { 0 };

	for (; *pattern && !streq(pattern, "/"); pattern++) {
		if (*pattern == '\\')
			buf_add_char(&path, *++pattern);
		else
			buf_add_char(&path, *pattern == '*' || *pattern == '?' ? 'x' : *pattern);
	}
	return buf_take(&path);
}

static bool allows(const struct layer_tables *tables, enum access_class class, char *path)
{
	const struct query_file file = { .names = { &path, 1, 1 } };

	for (size_t i = 0; i < tables->count; i++)
		if (DECISION_VERDICT(query_path(&tables->at[i], class, &file)) != VERDICT_ALLOW)
			return false;
	return true;
}

static bool can_run_copy_in(const struct layer_tables *tables, const char *directory)
{
	_cleanup_free_ char *copy = xasprintf("%s/copy", directory);

	return allows(tables, CLASS_WRITE, copy) && allows(tables, CLASS_EXEC, copy);
}

/* A writable and executable place starts at a write or an exec rule, so try each of those. */
static char *find_place(const struct plan *plan, const struct layer_tables *tables)
{
	if (can_run_copy_in(tables, plan->workspace))
		return xstrdup(plan->workspace);
	vec_foreach(rule, &plan->policy.rules) {
		if ((rule->class != CLASS_WRITE && rule->class != CLASS_EXEC) ||
		    !effect_opens(rule->effect) || rule->origin == ORIGIN_BUILTIN)
			continue;
		vec_foreach(pattern, &rule->match) {
			_cleanup_free_ char *directory = pattern_example(*pattern);

			if (can_run_copy_in(tables, directory))
				return *directory ? TAKE_PTR(directory) : xstrdup("/");
		}
	}
	return NULL;
}

static void lint_layer(struct plan *plan, const struct policy *policy,
		       const struct layer_tables *tables, const char *place)
{
	vec_foreach(rule, &policy->rules) {
		_cleanup_free_ char *program = NULL;

		if (rule->class != CLASS_EXEC || rule->effect != EFFECT_DENY)
			continue;
		program = pattern_example(vec_last(&rule->match));
		if (allows(tables, CLASS_READ, program))
			lint_warn(plan, rule,
				  "deny reading it too, or set exec's default to deny and allow no "
				  "writable place",
				  "a session can copy this program to %s and run the copy", place);
	}
}

void copies_lint(struct plan *plan, const struct layer_tables *tables)
{
	_cleanup_free_ char *place = find_place(plan, tables);

	if (!place)
		return;
	lint_layer(plan, &plan->policy, tables, place);
	lint_layer(plan, &plan->project, tables, place);
}
