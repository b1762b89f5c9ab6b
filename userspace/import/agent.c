#include "import/agent.h"

#include <fnmatch.h>

#include "config/agents/command.h"
#include "config/load/profile.h"
#include "config/patterns/variables.h"
#include "import/convert.h"

#define LIST(...) ((const char *const[]){ __VA_ARGS__, NULL })

const char *const agent_names[AGENT_KINDS] = { "claude", "codex" };

static const struct needs {
	const char *title;
	const char *const *hosts;
	const char *const *keys;
	const char *key_file;
	/* The agent's settings and program. A rule that names them, or has a wildcard, stays. */
	const char *const *own_paths;
} all_needs[AGENT_KINDS] = {
	[AGENT_CLAUDE] = { "Claude Code", LIST("api.anthropic.com:443", "platform.claude.com:443"),
			   LIST("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN",
				"CLAUDE_CODE_OAUTH_TOKEN"),
			   "~/.claude/.credentials.json",
			   LIST("~/.claude", "~/.claude.json", "~/.local/bin/claude",
				"~/.local/share/claude") },
	[AGENT_CODEX] = { "Codex",
			  LIST("api.openai.com:443", "auth.openai.com:443", "chatgpt.com:443"),
			  LIST("CODEX_API_KEY", "OPENAI_API_KEY"), "~/.codex/auth.json",
			  LIST("~/.codex") },
};

static bool rule_covers(const struct draft *draft, const struct draft_rule *rule, const char *need)
{
	if (rule->class == CLASS_CONNECT)
		return hosts_cover(rule->match, need);
	if (rule->class == CLASS_ENV)
		return fnmatch(rule->match, need, 0) == 0;
	return draft_rule_covers_path(draft, rule, need);
}

static bool restricts(const struct draft_rule *rule, enum access_class class)
{
	return rule->class == class && !rule->removed &&
	       (rule->effect == EFFECT_DENY || rule->effect == EFFECT_ASK);
}

static void spare(const struct item *agent, enum access_class class, const char *need, bool vital)
{
	struct draft *draft = agent->draft;

	vec_foreach(rule, &draft->rules) {
		if (!restricts(rule, class) || !rule_covers(draft, rule, need))
			continue;
		if (!vital && (streq(rule->match, need) || strpbrk(rule->match, "*?")))
			continue;
		rule->removed = streq(rule->match, need);
		strv_take_unique(&rule->except, xstrdup(need));
		draft_report_rule(draft, rule, true,
				  "%s: %s needs %s, so its profile decides what commands get",
				  rule->removed ? "not carried" : "partly carried", agent->key,
				  need);
	}
}

static void open_up(struct item *agent, enum access_class class, const char *need)
{
	spare(agent, class, need, true);
	agent->effect = class == CLASS_ENV ? EFFECT_GRANT : EFFECT_ALLOW;
	agent->for_agent = class == CLASS_CONNECT;
	draft_add(agent, class, need);
}

/* Returns whether it cut a hole. */
static bool spare_path(struct draft *draft, struct draft_rule *rule, const struct clause *clause)
{
	_cleanup_free_ char *pattern = draft_pattern(draft, clause->match);
	bool whole = draft_pattern_covers(pattern, rule->pattern);

	/* The agent can do without what takes a grant, so a rule about just that stands. */
	if (!rule_covers(draft, rule, clause->match) || (whole && clause->effect == EFFECT_GRANT))
		return false;
	rule->removed = whole;
	strv_add(&rule->except, clause->match);
	return true;
}

/* Spares what the agent's profile lets it write, which it must also be able to read. */
static void spare_state(const struct item *agent, const char *name)
{
	_cleanup_(document_clear) struct document profile = { 0 };
	struct draft *draft = agent->draft;

	if (profile_parse(name, (struct position){ 0 }, name, &profile, &draft->error) < 0)
		return;
	vec_foreach(rule, &draft->rules) {
		bool cut = false;

		/* An except cannot name a directory without its contents. */
		vec_foreach(clause, &profile.clauses)
			if (clause->class == CLASS_WRITE && clause->effect != EFFECT_DENY &&
			    !clause->except_count &&
			    (restricts(rule, CLASS_READ) || restricts(rule, CLASS_WRITE)))
				cut |= spare_path(draft, rule, clause);
		node_foreach_item(path, node_member(profile.agent, "notes"))
			if (restricts(rule, CLASS_READ) || restricts(rule, CLASS_WRITE))
				cut |= spare_path(draft, rule,
						  &(struct clause){ CLASS_WRITE, EFFECT_ALLOW,
								    .match = path->text });
		if (cut)
			draft_report_rule(
				draft, rule, true,
				"%s: %s needs its state, so its profile decides what commands get",
				rule->removed ? "not carried" : "partly carried", agent->key);
	}
}

static void spare_agent(struct draft *draft, enum agent_kind kind)
{
	const struct draft_agent *set = &draft->agents[kind];
	const struct needs *needs = &all_needs[kind];
	_cleanup_free_ char *why = xasprintf("%s needs it", needs->title);
	_cleanup_(agent_command_clear) struct agent_command installed = { 0 };
	_cleanup_(catalogue_clear) struct catalogue catalogue = { 0 };
	struct item agent = { draft, needs->title, .why = why };

	vec_foreach(host, &set->hosts)
		open_up(&agent, CLASS_CONNECT, *host);
	for (const char *const *host = needs->hosts; !set->hosts.count && *host; host++)
		open_up(&agent, CLASS_CONNECT, *host);
	/* A grant would pass the real key, for which the profile has a stand-in. */
	vec_foreach(key, &set->keys)
		spare(&agent, CLASS_ENV, *key, true);
	for (const char *const *key = needs->keys; !set->keys.count && *key; key++)
		spare(&agent, CLASS_ENV, *key, true);

	/* Without these it finds neither its stored key nor any program. */
	if (draft->has_default[CLASS_ENV]) {
		open_up(&agent, CLASS_ENV, "HOME");
		open_up(&agent, CLASS_ENV, "PATH");
	}
	for (const char *const *path = needs->own_paths; *path; path++)
		spare(&agent, CLASS_READ, *path, false);
	spare(&agent, CLASS_READ, needs->key_file, true);
	spare(&agent, CLASS_WRITE, needs->key_file, true);
	catalogue_add_shipped(&catalogue);
	agent_command_find(&catalogue, (char *[]){ (char *)agent_names[kind], NULL }, NULL,
			   &installed);
	vec_foreach(program, &installed.programs) {
		_cleanup_free_ char *text = variables_escape(*program);

		spare(&agent, CLASS_READ, text, false);
	}
	spare_state(&agent, agent_names[kind]);
}

bool agent_has_key(const struct draft *draft, const char *variable)
{
	for (size_t i = 0; i < AGENT_KINDS; i++) {
		bool has = strv_contains(&draft->agents[i].keys, variable);

		for (const char *const *key = all_needs[i].keys; *key; key++)
			has |= streq(*key, variable);
		if (has && draft->agents[i].wanted)
			return true;
	}
	return false;
}

void agent_spare(struct draft *draft)
{
	for (size_t i = 0; i < AGENT_KINDS; i++)
		if (draft->agents[i].wanted)
			spare_agent(draft, i);
}
