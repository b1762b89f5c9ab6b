#include "config/layers/launch.h"

#include "base/path.h"
#include "config/agents/agent.h"
#include "config/layers/project.h"
#include "config/lint/lint.h"
#include "config/lint/openings.h"
#include "config/lint/secrets.h"
#include "config/load/profile.h"
#include "config/load/store.h"
#include "config/resolve/builtin.h"
#include "config/resolve/credentials.h"
#include "config/workspace/cache.h"

#define USUAL_BUILTIN_RULES 32

static int check_workspace(const struct policy_options *options, struct plan *plan,
			   struct diag *diag)
{
	const struct workspace *workspace = &plan->found;
	const char *root = workspace->root;

	if (!options->workspace && !options->any_workspace &&
	    (streq(root, "/") || streq(root, workspace->home))) {
		diag_set(diag, -EINVAL, "the workspace would be %s",
			 streq(root, "/") ? "the root directory" : "your home directory");
		return diag_fix(diag, -EINVAL, LINT_WORKSPACE_FIX);
	}
	if (workspace->git.count < workspace->git_claimed.count) {
		struct diag note = { 0 };

		diag_set(&note, 0, "${git} opens nothing in %s, which does not point back at %s",
			 workspace->git_claimed.at[workspace->git.count], root);
		diag_fix(&note, 0,
			 "if it is this workspace's repository, pass it to --allow-write");
		vec_push(&plan->notes, note);
	}
	return 0;
}

/* The lower of the user's limit and the project's, or 0 if neither sets one. */
static uint64_t find_limit(const struct plan *plan, enum limit_kind kind)
{
	uint64_t own = stack_limit(&plan->stack, kind);
	uint64_t limit = MIN(own, stack_limit(&plan->project_files.stack, kind));

	return limit == LIMIT_NONE ? 0 : limit;
}

static int add_mode(struct resolver *resolver, struct diag *diag)
{
	struct source *source;
	int r = stack_add_profile(&resolver->plan->stack, PROFILE_READ_ONLY, (struct position){ 0 },
				  &source, diag);

	resolver_start_layer(resolver, LAYER_MODE);
	resolver_set_defaults(resolver, source);
	vec_foreach(clause, &source->document.clauses)
		r = r ?: resolver_add(resolver, source, clause, diag);
	return r ?: agent_add_to_layer(resolver, false, diag);
}

/* A clause of the own layer. A flag has no source. */
struct entry {
	const struct source *source;
	const struct clause *clause;
};

static int add_rules(struct resolver *resolver, const struct policy_options *options,
		     struct diag *diag)
{
	struct plan *plan = resolver->plan;
	VEC(struct entry) entries = { 0 };
	int r;

	vec_foreach(source, &plan->stack.order)
		vec_foreach(clause, &(*source)->document.clauses)
			vec_push(&entries, (struct entry){ *source, clause });
	vec_foreach(source, &plan->project_files.stack.order)
		vec_foreach(clause, &(*source)->document.clauses)
			if (project_layer_widens(plan) && source_may_widen(*source) &&
			    project_layer_lends(clause))
				vec_push(&entries, (struct entry){ *source, clause });
	vec_foreach(clause, &options->rules)
		vec_push(&entries, (struct entry){ NULL, clause });

	resolver->links.writable.defaults[CLASS_WRITE] = plan->policy.defaults[CLASS_WRITE];
	vec_foreach(entry, &entries)
		resolver_survey(resolver, entry->source, entry->clause);
	/* An incomplete survey would trust too many links, so its overflow must fail the launch. */
	if (resolver->pattern_count <= RESOLVE_MAX_PATTERNS)
		resolver->pattern_count = 0;

	vec_reserve(&plan->policy.rules, entries.count + USUAL_BUILTIN_RULES);
	r = builtin_add_rules(resolver, diag);
	vec_foreach(entry, &entries)
		r = r ?: resolver_add(resolver, entry->source, entry->clause, diag);
	vec_clear(&entries);
	return r;
}

/* The project's settings override the profile's, and the user's override both. */
static int add_all_settings(const struct resolver *resolver, struct diag *diag)
{
	const struct plan *plan = resolver->plan;
	int r = resolver_add_settings(resolver, plan->stack.base, diag);

	vec_foreach(source, &plan->project_files.stack.order)
		if (source_may_widen(*source) ? project_layer_widens(plan) :
						project_layer_has_base(plan))
			r = r ?: resolver_add_settings(resolver, *source, diag);
	vec_foreach(source, &plan->stack.order)
		if (*source != plan->stack.base)
			r = r ?: resolver_add_settings(resolver, *source, diag);
	return r;
}

/* As with settings, the user's word comes after that of a trusted project. */
static int add_credentials(struct resolver *resolver, struct diag *diag)
{
	const struct plan *plan = resolver->plan;
	VEC(const struct source *) sources = { 0 };
	int r;

	vec_foreach(source, &plan->project_files.stack.order)
		if (project_layer_widens(plan) && source_may_widen(*source))
			vec_push(&sources, *source);
	vec_foreach(source, &plan->stack.order)
		vec_push(&sources, *source);
	r = credentials_resolve(resolver, sources.at, sources.count, diag);
	vec_clear(&sources);
	return r;
}

/* A file that arrives with a clone must not say what is harmless. A profile that it names may. */
static int add_watchlist(struct resolver *resolver, struct diag *diag)
{
	const struct plan *plan = resolver->plan;
	VEC(const struct source *) sources = { 0 };
	int r = 0;

	vec_foreach(source, &plan->stack.order)
		vec_push(&sources, *source);
	vec_foreach(source, &plan->project_files.stack.order) {
		const struct node *key = (*source)->document.vet.key;

		if (key && (*source)->origin == ORIGIN_USER)
			r = diag_refuse_at(diag, key->at, "a project's policy has no 'vet'",
					   "put it in your own policy, or deny writing the files");
		else if (!plan->stack.base->document.vet.files.count)
			vec_push(&sources, *source);
	}
	r = r ?: watchlist_resolve(resolver, sources.at, sources.count, diag);
	vec_clear(&sources);
	return r;
}

/*
 * Every base has the settings of the default profile. A file that arrives with a clone must not
 * say what is left out.
 */
static int add_undo(struct resolver *resolver, struct diag *diag)
{
	struct plan *plan = resolver->plan;
	struct source *usual = plan->stack.base;
	int r = 0;

	if (!streq(plan->stack.profile, PROFILE_DEFAULT))
		r = stack_add_profile(&plan->stack, PROFILE_DEFAULT, (struct position){ 0 }, &usual,
				      diag);
	r = r ?: undo_settings_add(resolver, &usual->document.undo, diag);
	vec_foreach(source, &plan->stack.order) {
		resolver->variables.more = (*source)->assigned;
		if (*source != usual)
			r = r ?: undo_settings_add(resolver, &(*source)->document.undo, diag);
	}
	resolver->variables.more = NULL;
	vec_foreach(source, &plan->project_files.stack.order) {
		const struct node *key = (*source)->document.undo.key;

		if (r == 0 && key && (*source)->origin == ORIGIN_USER)
			r = diag_refuse_at(diag, key->at, "a project's policy has no 'undo'",
					   "put it in your own policy");
	}
	return r;
}

static int fill(const struct policy_options *options, struct resolver *resolver, struct diag *diag)
{
	_cleanup_(agents_clear) struct agents agents = { .command = options->command };
	struct plan *plan = resolver->plan;
	const struct workspace *workspace = &plan->found;
	const char *root = workspace->root, *home = workspace->home;
	int r = check_workspace(options, plan, diag);

	if (r < 0)
		return r;
	plan->workspace = xstrdup(root);
	resolver->variables.home = home;
	resolver->variables.workspace = root;
	r = agents_load(&agents, resolver, options->profiles.at, options->profiles.count, diag);
	r = r ?: project_load(workspace, options->assume_trust, &plan->project_files, diag);
	r = r ?: links_init(&resolver->links, workspace, diag);
	if (r < 0)
		return r;

	plan->profile = xstrdup(stack_profile(&plan->stack));
	plan->read_only = plan->stack.read_only || plan->project_files.stack.read_only;
	plan->cache = cache_find(workspace, resolver->variables.tmp, plan->read_only);
	resolver->variables.cache = plan->cache;
	plan->memory_limit = find_limit(plan, LIMIT_MEMORY);
	plan->pids_limit = find_limit(plan, LIMIT_PIDS);
	plan->policy.defaults[CLASS_READ] = plan->policy.defaults[CLASS_ENV] = VERDICT_ALLOW;
	plan->policy.defaults[CLASS_COMMAND] = VERDICT_ALLOW;
	vec_foreach(source, &plan->stack.order)
		resolver_set_defaults(resolver, *source);
	r = add_undo(resolver, diag);
	plan->undo.enabled &= !options->no_undo;
	r = r ?: add_rules(resolver, options, diag);
	r = r ?: add_all_settings(resolver, diag);
	r = r ?: add_credentials(resolver, diag);
	r = r ?: add_watchlist(resolver, diag);
	r = r ?: add_mode(resolver, diag);
	if (r == 0 && plan->project_files.state != PROJECT_ABSENT)
		r = project_layer_add(resolver, diag);
	return r ?: agents_launch(&agents, plan, diag);
}

int plan_load(const struct policy_options *options, const char *tmp, struct plan *ret,
	      struct diag *diag)
{
	struct resolver resolver = { .plan = ret, .variables.tmp = tmp };
	int r;

	*ret = (struct plan){ 0 };
	r = workspace_find_noted(options->workspace, options->keeps_notes ? STORE_STATE : NULL,
				 &ret->found, diag);
	r = r ?: fill(options, &resolver, diag);
	ret->writable = resolver.links.writable;
	ret->lookups = resolver.links.memo;
	resolver.links.writable = (struct policy){ 0 };
	resolver.links.memo = (struct trail_memo){ 0 };
	links_clear(&resolver.links);
	if (r < 0) {
		plan_clear(ret);
		return r;
	}
	if (!options->workspace)
		lint_workspace(ret, options->any_workspace);
	lint_rules(ret);
	lint_openings(ret);
	lint_secrets(ret);
	return 0;
}

/* Notes where the own layers, also of enclosing sessions, allow writing. Others only narrow. */
static void survey_layers(struct policy *writable, const struct layers *layers)
{
	vec_foreach(layer, layers) {
		if (layer->kind != LAYER_OWN)
			continue;
		if (layer->policy.defaults[CLASS_WRITE] == VERDICT_ALLOW)
			writable->defaults[CLASS_WRITE] = VERDICT_ALLOW;
		vec_foreach(rule, &layer->policy.rules)
			if (rule->class == CLASS_WRITE && effect_opens(rule->effect))
				vec_push(&writable->rules, rule_copy(rule));
	}
}

/* Resolves clauses outside a launch, into the policy and the notes of a scratch plan. */
static int resolve_apart(struct plan *scratch, const char *workspace, const char *tmp,
			 const struct layers *layers, const struct source *source,
			 struct diag *diag)
{
	struct resolver resolver = { .plan = scratch, .lone = !source->path };
	struct workspace *found = &scratch->found;
	int r = workspace_find(workspace, found, diag) ?: links_init(&resolver.links, found, diag);

	scratch->cache = r == 0 ? cache_find(found, tmp ?: PLAN_EXAMPLE_TMP, false) : NULL;
	resolver.variables =
		(struct variables){ found->home, found->root, tmp, .cache = scratch->cache };
	if (layers)
		survey_layers(&resolver.links.writable, layers);
	vec_foreach(clause, &source->document.clauses)
		if (r == 0)
			resolver_survey(&resolver, source, clause);
	vec_foreach(clause, &source->document.clauses)
		r = r ?: resolver_add(&resolver, source, clause, diag);
	r = r ?: watchlist_resolve(&resolver, &source, 1, diag);
	links_clear(&resolver.links);
	return r;
}

int plan_resolve_default(const char *workspace, struct plan *ret, struct diag *diag)
{
	struct source *source;
	int r;

	*ret = (struct plan){ 0 };
	r = stack_add_profile(&ret->stack, PROFILE_DEFAULT, (struct position){ 0 }, &source, diag);
	return r ?: resolve_apart(ret, workspace, PLAN_EXAMPLE_TMP, NULL, source, diag);
}

int plan_resolve_grant(const char *workspace, const char *tmp, const struct layers *layers,
		       enum access_class class, const char *text, struct policy *ret,
		       struct diag *diag)
{
	struct clause clause = { .class = class, .effect = EFFECT_GRANT, .match = text };
	const struct source typed = { .origin = ORIGIN_USER,
				      .document.clauses = { &clause, 1, 1 } };
	_cleanup_(plan_clear) struct plan scratch = { 0 };
	int r;

	*ret = (struct policy){ 0 };
	r = resolve_apart(&scratch, workspace, tmp, layers, &typed, diag);
	if (r < 0)
		return r;
	if (!scratch.policy.rules.count)
		return diag_fix(diag, diag_set(diag, -ENOENT, "'%s' names nothing here", text),
				"write the path in full");
	if (scratch.notes.count) {
		diag_clear(diag);
		*diag = scratch.notes.at[--scratch.notes.count];
	}
	*ret = scratch.policy;
	scratch.policy = (struct policy){ 0 };
	return 0;
}
