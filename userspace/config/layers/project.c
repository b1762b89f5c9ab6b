#include "config/layers/project.h"

#include "config/agents/agent.h"
#include "config/load/profile.h"
#include "config/load/store.h"
#include "config/resolve/builtin.h"
#include "config/resolve/credentials.h"

/* An untrusted file must not scroll other notes out of sight. */
#define MAX_NOTES 8

/* The parts of a project's policy that have no effect until it is trusted. */
enum withheld {
	WITHHELD_OPENINGS,
	WITHHELD_SETTINGS,
	WITHHELD_QUIET,
	WITHHELD_CREDENTIALS,
	/* Withholding these two may leave the session wider than the project meant. */
	WITHHELD_VARIABLES,
	WITHHELD_FILES,
	WITHHELD_KINDS,
};

static const char *const withheld_texts[WITHHELD_KINDS] = {
	[WITHHELD_OPENINGS] = "its allows and grants open nothing",
	[WITHHELD_SETTINGS] = "it sets no variable",
	[WITHHELD_QUIET] = "it silences nothing",
	[WITHHELD_CREDENTIALS] = "it defines no credential",
	[WITHHELD_VARIABLES] = "its denies and asks cannot use ${VAR}",
	[WITHHELD_FILES] = "the files that it extends are not read",
};

bool project_layer_widens(const struct plan *plan)
{
	return plan->project_files.in_full && stack_takes_approvals(&plan->stack);
}

/* If the own layer has the same base, a second copy would only cancel the user's allows. */
bool project_layer_has_base(const struct plan *plan)
{
	const char *profile = plan->project_files.stack.profile;

	return profile && !streq(profile, plan->stack.profile);
}

/* An allow of what is allowed by default can only be a hole in the project's own default. */
static bool would_open(const struct plan *plan, const struct clause *clause)
{
	return clause->effect == EFFECT_GRANT ||
	       (clause->effect == EFFECT_ALLOW &&
		(plan->policy.defaults[clause->class] != VERDICT_ALLOW ||
		 startswith(clause->match, "unix:")));
}

static int add_clause(struct resolver *resolver, const struct source *source,
		      const struct clause *clause, bool *withheld, struct diag *diag)
{
	const struct plan *plan = resolver->plan;
	bool distrusted = project_distrusts(&plan->project_files, source), used_variable = false;
	bool lendable = source_may_widen(source) && project_layer_lends(clause);
	bool lent = lendable && project_layer_widens(plan);
	int r;

	if (clause->for_agent && source->origin == ORIGIN_USER)
		return diag_refuse_at(diag, clause->at, "a project's policy has no 'for: agent'",
				      "put the rule in your own policy, or remove 'for'");
	withheld[WITHHELD_OPENINGS] |= lendable && !lent && would_open(plan, clause);
	/* An untrusted quiet rule would keep refusals out of the exit summary. */
	if (distrusted && clause->effect == EFFECT_QUIET) {
		withheld[WITHHELD_QUIET] = true;
		return 0;
	}
	/* copy_grants() brings this grant over from the own layer. */
	if (lent && clause->effect == EFFECT_GRANT)
		return 0;

	/* A session can read its rules, so a variable's value in one would be given away. */
	resolver->variables.withheld = distrusted ? &used_variable : NULL;
	resolver->silent = lent || (distrusted && plan->notes.count >= MAX_NOTES);
	r = resolver_add(resolver, source, clause, diag);
	resolver->variables.withheld = NULL;
	resolver->silent = false;
	withheld[effect_opens(clause->effect) ? WITHHELD_OPENINGS : WITHHELD_VARIABLES] |=
		used_variable;
	return r;
}

/* A session that edits a trusted file ends the trust, and with it the denies that need trust. */
static int protect_file(struct resolver *resolver, const struct source *source, struct diag *diag)
{
	int r = builtin_deny(resolver, CLASS_WRITE, source->path, "the project's policy", diag);
	struct rule *added = &vec_last(&resolver->plan->project.rules);

	added->origin = ORIGIN_SHIPPED;
	/* Only the own layer's grants, which are copied later, may lift it. */
	vec_foreach(grant, &resolver->plan->project.rules)
		if (grant->class == CLASS_WRITE && grant->effect == EFFECT_GRANT)
			strv_add_all(&grant->except, &added->match);
	return r;
}

static int copy_grants(struct resolver *resolver, struct diag *diag)
{
	struct plan *plan = resolver->plan;

	vec_foreach(rule, &plan->policy.rules)
		if (rule->effect == EFFECT_GRANT && rule->origin != ORIGIN_BUILTIN)
			resolver_push(resolver, rule_copy(rule), plan_place(plan, rule));
	if (plan->project.rules.count <= POLICY_MAX_RULES)
		return 0;
	diag_set_at(diag, (struct position){ .file = plan->project_files.path },
		    "with your grants, the project has more than %d rules", POLICY_MAX_RULES);
	return diag_fix(diag, -E2BIG, "name directories instead of their files");
}

static void find_withheld_keys(const struct plan *plan, const struct source *source, bool *withheld)
{
	const struct document *document = &source->document;

	if (!source_may_widen(source) || project_layer_widens(plan))
		return;
	withheld[WITHHELD_SETTINGS] |= document->env_set || document->git_config;
	withheld[WITHHELD_CREDENTIALS] |= document->credentials.entries.count > 0;
	for (size_t i = 0; i < document->extends_count && !plan->project_files.in_full; i++)
		withheld[WITHHELD_FILES] |= !profile_is_name(document->extends[i].text);
}

static bool is_also_given_with_p(const struct plan *plan)
{
	const struct source *file = plan->project_files.stack.loaded.at[0];

	vec_foreach(source, &plan->stack.order)
		if ((*source)->regular && (*source)->device == file->device &&
		    (*source)->inode == file->inode)
			return true;
	return false;
}

static void explain_withheld(struct plan *plan, const bool *withheld)
{
	const struct project *project = &plan->project_files;
	const struct position at = { .file = project->path };
	_cleanup_(buf_clear) struct buf effects = { 0 };
	struct diag note = { 0 };

	for (size_t i = 0; i < WITHHELD_KINDS; i++)
		if (withheld[i])
			buf_addf(&effects, "%s%s", effects.count ? "; " : "", withheld_texts[i]);
	if (!effects.count || is_also_given_with_p(plan))
		return;

	if (project->in_full)
		diag_set_at(&note, at, "under '%s' a project only narrows: %s", plan->profile,
			    effects.at);
	else if (project->changed)
		diag_set_at(&note, at, "no longer trusted, because %s has changed: %s",
			    project->changed, effects.at);
	else
		diag_set_at(&note, at, "not trusted, so it only narrows: %s", effects.at);
	if (stack_takes_approvals(&plan->stack))
		diag_fix(&note, 0,
			 "see what it asks for with 'cordon trust --show', then run "
			 "'cordon trust'");
	else
		diag_fix(&note, 0, "if you have read it and want all of it, pass it with -p");

	if (project->changed || withheld[WITHHELD_VARIABLES] || withheld[WITHHELD_FILES])
		plan_warn(plan, NULL, &note);
	else
		plan_note(plan, NULL, &note);
}

/* Trust passes on rules, and never a default. */
static void explain_loose_defaults(struct plan *plan)
{
	_cleanup_(buf_clear) struct buf classes = { 0 };
	struct diag note = { 0 };

	for (size_t i = 0; i < CLASS_COUNT; i++) {
		bool set = false;

		vec_foreach(source, &plan->project_files.stack.order)
			set |= (*source)->document.has_default[i] &&
			       (source_may_widen(*source) ||
				streq(plan->project_files.stack.profile, PROFILE_UNRESTRICTED));
		if (set && plan->project.defaults[i] > plan->policy.defaults[i])
			buf_addf(&classes, "%s%s", classes.count ? ", " : "", class_names[i]);
	}
	if (!classes.count)
		return;
	diag_set_at(&note, (struct position){ .file = plan->project_files.path },
		    "a project cannot loosen a default, so yours still holds for: %s", classes.at);
	diag_fix(&note, 0, "list what the project needs under 'allow:'");
	plan_note(plan, NULL, &note);
}

static void explain_read_only(struct plan *plan, const struct document *document)
{
	struct diag note = { 0 };

	for (size_t i = 0; i < document->extends_count && !note.message; i++)
		if (streq(document->extends[i].text, PROFILE_READ_ONLY))
			diag_refuse_at(&note, document->extends[i].at,
				       "the project makes the session read-only: every write "
				       "outside its TMPDIR fails",
				       "to write, remove '%s' from this 'extends'",
				       PROFILE_READ_ONLY);
	if (note.message)
		plan_note(plan, NULL, &note);
}

int project_layer_add(struct resolver *resolver, struct diag *diag)
{
	struct plan *plan = resolver->plan;
	const struct stack *stack = &plan->project_files.stack;
	bool withheld[WITHHELD_KINDS] = { 0 };
	int r = 0;

	plan->has_project = true;
	resolver_start_layer(resolver, LAYER_PROJECT);
	vec_foreach(source, &stack->order) {
		if (*source == stack->base && !project_layer_has_base(plan))
			continue;
		if ((*source)->origin == ORIGIN_USER && (*source)->agent)
			return diag_refuse_at(diag, (*source)->document.agent[-1].at,
					      "a project's policy has no 'agent'",
					      "put it in ~/.config/cordon" STORE_AGENTS
					      "/NAME.yaml");
		resolver_set_defaults(resolver, *source);
		find_withheld_keys(plan, *source, withheld);
		vec_foreach(clause, &(*source)->document.clauses)
			r = r ?: add_clause(resolver, *source, clause, withheld, diag);
		r = r ?: credentials_open_hosts(resolver, *source, diag);
	}
	vec_foreach(source, &stack->order)
		if ((*source)->origin == ORIGIN_USER)
			r = r ?: protect_file(resolver, *source, diag);
	r = r ?: agent_add_to_layer(resolver, project_layer_has_base(plan), diag);
	r = r ?: builtin_add_rules(resolver, diag);
	r = r ?: copy_grants(resolver, diag);
	if (r < 0)
		return r;
	vec_foreach(source, &stack->order)
		explain_read_only(plan, &(*source)->document);
	explain_loose_defaults(plan);
	explain_withheld(plan, withheld);
	return 0;
}
