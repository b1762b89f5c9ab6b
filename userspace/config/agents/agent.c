#include "config/agents/agent.h"

#include "base/path.h"
#include "config/agents/settings.h"
#include "config/agents/transcripts.h"
#include "config/load/profile.h"

/* Takes the text over. */
static void add_clause(struct source *source, enum access_class class, enum effect effect,
		       char *text, const char *why)
{
	struct clause clause = { class, effect, text, { source->name, 1, 1 }, .why = why };

	vec_push(&source->texts, text);
	vec_push(&source->document.clauses, clause);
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
static void add_transcripts(struct source *source, const struct workspace *workspace)
{
	_cleanup_(transcripts_clear) struct transcripts found = { 0 };
	size_t first = source->document.clauses.count;

	transcripts_find(source->agent, workspace, &found);
	vec_foreach(grant, &found.grants)
		add_clause(source, CLASS_READ, EFFECT_GRANT, xstrdup(*grant),
			   "the agent's transcripts of this workspace");
	vec_foreach(hole, &found.holes) {
		vec_push(&source->holes,
			 (struct node){ NODE_TEXT, { source->name, 1, 1 }, .text = *hole });
		vec_push(&source->texts, TAKE_PTR(*hole));
	}
	vec_foreach(clause, &source->document.clauses) {
		if (clause >= source->document.clauses.at + first || clause->when == WHEN_NOT_OWN) {
			clause->except = source->holes.at;
			clause->except_count = source->holes.count;
		}
	}
}

static void set_command(struct plan *plan, char *const *command, char *const *arguments,
			const struct strv *added)
{
	for (; command < arguments; command++)
		strv_add(&plan->command, *command);
	strv_add_all(&plan->command, added);
	for (; *command; command++)
		strv_add(&plan->command, *command);
	vec_push(&plan->command, NULL);
}

void agent_fit(struct plan *plan, char *const *command, const struct agent_command *found)
{
	bool strict = streq(plan->stack.profile, PROFILE_STRICT);

	vec_foreach(each, &plan->stack.order) {
		_cleanup_(agent_setup_clear) struct agent_setup setup = { plan, .strict = strict };
		struct source *source = *each;

		if (!source->agent)
			continue;
		if (found->agent && streq(found->agent, source->agent))
			setup.arguments = found->arguments;
		agent_settings_read(source->agent, &setup);

		vec_foreach(host, &setup.hosts)
			add_clause(source, CLASS_CONNECT, EFFECT_ALLOW, xstrdup(*host),
				   "the API that your settings give the agent");
		vec_foreach(key, &setup.keys)
			add_clause(source, CLASS_ENV, EFFECT_GRANT, xstrdup(*key),
				   "the key that your settings give the agent");
		add_transcripts(source, &plan->found);
		/* Strict opens no file that steers later runs, as a write grant would. */
		vec_foreach(clause, &source->document.clauses)
			if (strict && clause->class == CLASS_WRITE &&
			    clause->effect == EFFECT_GRANT)
				clause->effect = EFFECT_QUIET;
		if (setup.arguments) {
			add_programs(source, &plan->found, &found->programs);
			set_command(plan, command, setup.arguments, &setup.added);
		}
	}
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
