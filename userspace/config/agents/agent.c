#include "config/agents/agent.h"

#include "base/path.h"
#include "config/agents/exports.h"
#include "config/agents/identity.h"
#include "config/agents/keys.h"
#include "config/agents/program.h"
#include "config/agents/settings.h"
#include "config/agents/steps.h"
#include "config/agents/transcripts.h"
#include "config/load/profile.h"
#include "config/load/store.h"
#include "config/parse/toml.h"

/* Takes the text over. */
static struct clause *add_clause(struct source *source, enum access_class class, enum effect effect,
				 char *text, const char *why)
{
	struct clause clause = { class, effect, text, { source->name, 1, 1 }, .why = why };

	vec_push(&source->texts, text);
	vec_push(&source->document.clauses, clause);
	return &vec_last(&source->document.clauses);
}

/* A program in the workspace belongs to the repository, whatever its name, so it gets no rule. */
static void add_programs(struct source *source, const struct workspace *workspace,
			 const struct strv *programs)
{
	static const char why[] = "the agent's own program";

	vec_foreach(path, programs) {
		if (path_below(*path, workspace->root) || path_below(workspace->root, *path))
			continue;
		add_clause(source, CLASS_READ, EFFECT_ALLOW, variables_escape(*path), why);
		add_clause(source, CLASS_EXEC, EFFECT_ALLOW, variables_escape(*path), why);
	}
}

/* Grants the agent its transcripts of this workspace, and hides those of other workspaces. */
static void add_transcripts(struct source *source, const struct agent_context *context)
{
	_cleanup_(transcripts_clear) struct transcripts found = { 0 };
	size_t first = source->document.clauses.count;

	transcripts_find(context, &found);
	vec_foreach(grant, &found.grants)
		add_clause(source, CLASS_READ, EFFECT_GRANT, xstrdup(*grant),
			   "the agent's transcripts of this workspace")
			->for_agent = true;
	vec_foreach(grant, &found.shared)
		add_clause(source, CLASS_READ, EFFECT_GRANT, xstrdup(*grant),
			   "what the agent has put aside for its commands");
	vec_foreach(hole, &found.holes) {
		vec_push(&source->holes,
			 (struct node){ NODE_TEXT, .at = { source->name, 1, 1 }, .text = *hole });
		vec_push(&source->texts, TAKE_PTR(*hole));
	}
	vec_foreach(clause, &source->document.clauses) {
		if (clause >= source->document.clauses.at + first || clause->when == WHEN_NOT_OWN) {
			clause->except = source->holes.at;
			clause->except_count = source->holes.count;
		}
	}
}

/* Whether the profile closes the same text to commands, which the grant only gives back. */
static bool is_given_back(const struct source *source, const struct clause *grant)
{
	vec_foreach(clause, &source->document.clauses)
		if (clause->class == grant->class && clause->effect == EFFECT_DENY &&
		    streq(clause->match, grant->match))
			return true;
	return false;
}

/* A profile of the user's own gets no such rules, because its deny would beat its grant. */
static void close_key_file(struct source *source, const struct agent_context *context,
			   const char *variable)
{
	static const char why[] = "it holds the agent's key";
	const struct further_settings *from;
	_cleanup_free_ char *key = agent_exports_find(context, variable, &from), *path = NULL;

	if (!key || !from || !from->path || source->origin == ORIGIN_USER)
		return;
	path = variables_escape(from->path);
	/* The agent writes it under a longer name first. */
	add_clause(source, CLASS_READ, EFFECT_DENY, xasprintf("%s*", path), why);
	add_clause(source, CLASS_READ, EFFECT_GRANT, xasprintf("%s*", path), why)->for_agent = true;
}

static void fit(struct source *source, struct agent_context *context)
{
	bool strict = streq(context->plan->stack.profile, PROFILE_STRICT);
	_cleanup_(strv_clear) struct strv keys = { 0 };

	agent_exports_take_env_file(context);
	agent_settings_read(context);
	agent_exports_read(context);
	agent_settings_find_hosts(context);
	node_foreach_item(entry, node_member(context->section, "keys"))
		agent_settings_find_keys(context, entry, &keys);
	vec_foreach(host, &context->hosts)
		add_clause(source, CLASS_CONNECT, EFFECT_ALLOW, xstrdup(strrchr(*host, '/') + 1),
			   "the API that your settings give the agent")
			->for_agent = true;
	vec_foreach(key, &keys) {
		add_clause(source, CLASS_ENV, EFFECT_GRANT, xstrdup(*key),
			   "the agent's key, for which the session gets a stand-in");
		close_key_file(source, context, *key);
	}
	node_foreach_item(path, node_member(context->section, "notes"))
		add_clause(source, CLASS_WRITE, EFFECT_ALLOW, xstrdup(path->text), AGENT_NOTES_WHY)
			->for_agent = true;
	add_transcripts(source, context);
	/* Strict opens no file that steers later runs, as a write grant would. */
	vec_foreach(clause, &source->document.clauses)
		if (strict && clause->class == CLASS_WRITE && clause->effect == EFFECT_GRANT &&
		    !is_given_back(source, clause))
			clause->effect = EFFECT_QUIET;
}

static bool source_leads_to(const struct source *from, const struct source *to)
{
	if (!from || from == to)
		return from;
	vec_foreach(extended, &from->extends)
		if (source_leads_to(*extended, to))
			return true;
	return false;
}

static int check_place(const struct source *source, const struct workspace *workspace,
		       struct diag *diag)
{
	const char *repository = program_repository(workspace);
	_cleanup_free_ char *real = source->regular ? realpath(source->path, NULL) : NULL;
	const struct node *section = source->document.agent;

	if (!real || !repository || !path_below(real, repository))
		return 0;
	return diag_refuse_at(diag,
			      section ? section[-1].at : (struct position){ .file = source->name },
			      "an agent's profile cannot lie in the workspace",
			      "move it to ~/.config/cordon" STORE_AGENTS "/NAME.yaml%s",
			      section ? ", or remove the key 'agent'" : "");
}

static int load_stack(struct agents *agents, struct plan *plan, const char *const *references,
		      size_t count, struct diag *diag)
{
	_cleanup_(catalogue_clear) struct catalogue usual = { 0 }, given = { 0 };
	_cleanup_(strv_clear) struct strv implied = { 0 };
	struct agent_command *found = &agents->found;
	struct stack *stack = &plan->stack;
	int r = agents->command ? catalogue_add_own(&usual, plan->found.home, diag) : 0;

	if (r == 0 && agents->command) {
		catalogue_add_shipped(&usual);
		agent_command_find(&usual, agents->command, &plan->found, found);
	}
	if (found->profile)
		strv_add(&implied, found->profile);
	strv_add_all(&implied, &found->managers);
	r = r ?: stack_load(references, count, &implied, &plan->found, stack, diag);
	if (r < 0 || !agents->command || found->profile)
		return r;

	/* A file that -p names may describe the command too. */
	catalogue_add_stack(&given, stack);
	if (given.count) {
		agent_command_clear(found);
		agent_command_find(&given, agents->command, &plan->found, found);
	}
	vec_foreach(source, &stack->order)
		if (found->profile && streq((*source)->path, found->profile))
			stack->agent = *source;
	return 0;
}

static char *find_real_directory(const char *path)
{
	char *real = path ? realpath(path, NULL) : NULL;

	if (real)
		*strrchr(real, '/') = '\0';
	return real;
}

/* Where 'make install' puts the files that come with the profiles. */
static char *find_shipped(void)
{
	_cleanup_free_ char *self = realpath("/proc/self/exe", NULL);

	for (int i = 0; self && i < 2 && strrchr(self, '/'); i++)
		*strrchr(self, '/') = '\0';
	return self ? xasprintf("%s/share/cordon/policy", self) : NULL;
}

static struct variables make_variables(struct agents *agents, const struct variables *usual)
{
	struct variables variables = *usual;

	if (!agents->quoted_workspace) {
		agents->quoted_workspace = toml_quote(usual->workspace);
		agents->shipped = find_shipped();
		agents->more[0] =
			(struct variable){ AGENT_SHIPPED, agents->shipped, &agents->more[1] };
		agents->program_directory = find_real_directory(agents->found.program);
		agents->more[1] = (struct variable){ AGENT_PROGRAM_DIRECTORY,
						     agents->program_directory, &agents->more[2] };
		agents->more[2] =
			(struct variable){ AGENT_QUOTED_WORKSPACE, agents->quoted_workspace,
					   agents->found.assigned };
	}
	variables.more = agents->more;
	return variables;
}

int agents_load(struct agents *agents, const struct resolver *resolver,
		const char *const *references, size_t count, struct diag *diag)
{
	struct plan *plan = resolver->plan;
	int r = load_stack(agents, plan, references, count, diag);

	if (r < 0)
		return r;
	vec_foreach(each, &plan->stack.order) {
		struct source *source = *each;
		struct agent_context context = { plan, .section = source->document.agent };

		if (!source->agent)
			continue;
		r = check_place(source, &plan->found, diag);
		if (r < 0)
			return r;
		context.variables = make_variables(agents, &resolver->variables);
		source->assigned = agents->found.assigned;
		if (source_leads_to(plan->stack.agent, source))
			context.arguments = &agents->found.arguments;
		fit(source, &context);
		vec_push(&agents->contexts, context);
	}
	if (plan->stack.agent)
		add_programs(plan->stack.agent, &plan->found, &agents->found.programs);
	return 0;
}

int agents_launch(const struct agents *agents, struct plan *plan, struct diag *diag)
{
	_cleanup_(steps_clear) struct steps steps = { agents->command, .found = &agents->found };
	int r = 0;

	if (!agents->command)
		return 0;
	if (agents->found.program)
		plan->program = xstrdup(agents->found.program);
	vec_foreach(context, &agents->contexts)
		r = r ?: steps_take(&steps, context, diag);
	vec_foreach(context, &agents->contexts)
		r = r ?: agent_keys_add(&steps, context, diag);
	if (r < 0)
		return r;
	steps_finish(&steps, plan);
	identity_describe(agents->command, &agents->found, plan);
	return 0;
}

void agents_clear(struct agents *agents)
{
	agent_command_clear(&agents->found);
	vec_foreach(context, &agents->contexts) {
		strv_clear(&context->settings);
		vec_foreach(further, &context->further) {
			free(further->path);
			strv_clear(&further->settings);
		}
		vec_clear(&context->further);
		strv_clear(&context->hosts);
		strv_clear(&context->chosen);
		vec_foreach(source, &context->plan->stack.order)
			(*source)->assigned = NULL;
	}
	vec_clear(&agents->contexts);
	free(agents->shipped);
	free(agents->program_directory);
	free(agents->quoted_workspace);
}

int agent_add_to_layer(struct resolver *resolver, bool all, struct diag *diag)
{
	int r = 0;

	/* The own layer has made the notes already, and its grants are copied to the project's. */
	resolver->silent = true;
	vec_foreach(source, &resolver->plan->stack.order) {
		vec_foreach(each, &(*source)->document.clauses) {
			struct clause clause = *each;

			if (clause.effect == EFFECT_GRANT)
				clause.effect = EFFECT_ALLOW;
			if ((*source)->agent &&
			    (all || (clause.class == CLASS_WRITE && clause.effect != EFFECT_DENY)))
				r = r ?: resolver_add(resolver, *source, &clause, diag);
		}
	}
	resolver->silent = false;
	return r;
}
