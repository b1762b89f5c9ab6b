#include "config/agents/identity.h"

#include "base/path.h"
#include "config/agents/program.h"
#include "config/agents/runners.h"
#include "config/resolve/resolve.h"
#include "rules/pattern.h"
#include "shared/role.h"

static const char *const interpreters[] = {
	"node",	 "nodejs", "node-*", "node??", "bun",  "bun.exe", "deno", "python*",
	"ruby*", "perl*",  "sh",     "bash",   "dash", "ksh*",	  "zsh*", "busybox",
};
/* Agents start themselves again with these. */
static const char *const harmless_options[] = {
	"--disable-warning=*", "--dns-result-order=*",	 "--enable-source-maps",
	"--expose-gc",	       "--max-old-space-size=*", "--max-semi-space-size=*",
	"--no-deprecation",    "--no-warnings*",	 "--use-openssl-ca",
	"--use-system-ca",
};
static const char *const text_options[] = { "-c", "-?c", "-??c", "-???c", "-c?", "-c??" };
static const char *const loading_variables[] = {
	"LD_*",
	"GCONV_PATH",
	"GLIBC_TUNABLES",
	"OPENSSL_*",
	"NODE_OPTIONS",
	"NODE_PATH",
	"NODE_COMPILE_CACHE",
	"NODE_REPL_*",
	"NODE_V8_COVERAGE",
	"BUN_OPTIONS",
	"BUN_BE_BUN",
	"BUN_CONFIG_FILE",
	"BUN_INSPECT*",
	"BUN_JSC_*",
	"JSC_*",
	"DENO_*",
	"PYTHON*",
	"PERL*",
	"RUBY*",
	"BASH_ENV",
	"BASH_FUNC_*",
	"ENV",
	"ZDOTDIR",
};
/* A path through these leads wherever its process chooses. */
static const char *const magic_places[] = { "/proc", "/dev" };

struct identity_rules {
	struct strv allowed[PATH_CLASSES];
	struct strv not_programs;
	struct strv launched; /* These count even where a command could write them. */
};

static void add_marked(struct strv *out, char mark, const char *glob)
{
	strv_take_unique(out, xasprintf("/%c%s" PATTERN_EXACT, mark, glob));
}

static void add_all_marked(struct strv *out, char mark, const char *const *globs, size_t count)
{
	for (size_t i = 0; i < count; i++)
		add_marked(out, mark, globs[i]);
}

static bool is_plain_path(const char *path)
{
	_cleanup_free_ char *closed = xasprintf("%s/", path);

	return !strstr(closed, "//") && !strstr(closed, "/./") && !strstr(closed, "/../");
}

/* The kernel matches a word as it stands, so one that no pattern can spell is left out. */
static void add_literal(struct strv *out, const char *word)
{
	_cleanup_free_ char *quoted = pattern_quote(word);

	if (*word != '/') {
		for (char *slash = quoted; (slash = strchr(slash, '/'));)
			*slash = WORD_SLASH;
		add_marked(out, MARK_WORD, quoted);
	} else if (is_plain_path(word)) {
		strv_take_unique(out, xasprintf("%s" PATTERN_EXACT, quoted));
	}
}

/* In a profile's glob, '*' also matches '/'. Here it does so only as a whole name. */
static void add_glob(struct identity_rules *rules, const char *glob)
{
	_cleanup_(tokens_clear) struct tokens tokens = { 0 };
	_cleanup_(buf_clear) struct buf pattern = { 0 };
	_cleanup_free_ char *copy = xstrdup(glob);
	const char *last = NULL;

	/* A pattern has no classes of characters. */
	for (char *open = copy, *close;
	     (open = strchr(open, '[')) && (close = strchr(open, ']'));) {
		*open = '?';
		memmove(open + 1, close + 1, strlen(close + 1) + 1);
	}
	for (char *rest = copy, *name; (name = strsep(&rest, "/"));) {
		if (name == copy && *name == '*' && name[1])
			buf_add_str(&pattern, "/**");
		if (*name)
			buf_addf(&pattern, "/%s", streq(name, "*") && rest ? "**" : name);
		last = name;
	}
	buf_add_str(&pattern, PATTERN_EXACT);
	if (!last || !*last || pattern_parse(pattern.at, &tokens) < 0)
		return;
	strv_take_unique(&rules->allowed[IS_PROGRAM], buf_take(&pattern));
	if (!streq(last, "*"))
		add_marked(&rules->allowed[IS_PROGRAM], MARK_NAME, last);
}

/* The second is the name that Nix gives a program that it wraps. */
static void add_name(struct identity_rules *rules, const char *name)
{
	_cleanup_free_ char *quoted = pattern_quote(name);
	_cleanup_free_ char *glob = xasprintf("*/%s", quoted);
	_cleanup_free_ char *wrapped = xasprintf("*/.%s-wrapped*", quoted);

	add_glob(rules, glob);
	add_glob(rules, wrapped);
}

static void add_profile(struct identity_rules *rules, const struct source *source)
{
	const struct node *section = source->document.agent;
	const char *file = basename(source->path);
	_cleanup_free_ char *name = xstrndup(file, strcspn(file, "."));

	add_name(rules, name);
	node_foreach_item(other, node_member(section, "names"))
		add_name(rules, other->text);
	node_foreach_item(glob, node_member(section, "paths"))
		add_glob(rules, glob->text);
	node_foreach_item(glob, node_member(section, "programs"))
		add_glob(rules, glob->text);
}

/* An npm package keeps its native program in another package, somewhere in the same tree. */
static void add_entry(struct identity_rules *rules, const char *word)
{
	_cleanup_free_ char *name = pattern_quote(basename(word));
	const char *modules = *word == '/' ? strstr(word, MODULES) : NULL;

	add_literal(&rules->allowed[IS_PROGRAM], word);
	add_marked(&rules->allowed[IS_PROGRAM], MARK_NAME, name);
	add_literal(&rules->launched, word);
	if (modules && is_plain_path(word)) {
		_cleanup_free_ char *tree = xstrndup(word, modules + strlen(MODULES) - 1 - word);

		strv_take_unique(&rules->launched, pattern_quote(tree));
	}
}

/*
 * Finds the program that a command of no known agent starts, behind env and the like. Returns
 * whether that runs a package.
 */
static bool list_launched(char *const *command, struct strv *out)
{
	enum runner_kind kind;
	size_t count = 0, operand;
	char *path, *real;

	while (command[count])
		count++;
	while ((operand = runner_find_operand((const char *const *)command, count, &kind)) &&
	       kind == RUNS_COMMAND) {
		while (operand + 1 < count && strchr(command[operand], '='))
			operand++;
		command += operand;
		count -= operand;
	}
	path = program_locate(*command, getenv("PATH") ?: "/bin:/usr/bin");
	real = path ? realpath(path, NULL) : NULL;
	strv_add(out, *command);
	if (path)
		strv_take_unique(out, path);
	if (real)
		strv_take_unique(out, real);
	return operand && kind == RUNS_PACKAGE;
}

static struct rule *add_rule(struct policy *policy, enum access_class class, enum effect effect,
			     struct strv *patterns)
{
	vec_push(&policy->rules, (struct rule){ class, effect, ORIGIN_USER, xstrdup("agent"),
						xstrdup("built-in"), .match = *patterns });
	*patterns = (struct strv){ 0 };
	return &vec_last(&policy->rules);
}

static void add_rules(struct identity_rules *rules, struct plan *plan)
{
	for (size_t class = 0; class < PATH_CLASSES; class ++)
		add_rule(&plan->programs, class, EFFECT_ALLOW, &rules->allowed[class]);
	add_rule(&plan->programs, IS_PROGRAM, EFFECT_DENY, &rules->not_programs);
	add_rule(&plan->programs, IS_PLANTED, EFFECT_DENY, &rules->launched);

	vec_foreach(rule, &plan->policy.rules) {
		struct strv match = { 0 };

		/* A workspace that holds the home holds the agent and its interpreter too. */
		if (rule->class != CLASS_WRITE || !effect_opens(rule->effect) || rule->for_agent ||
		    rule_covers_pattern(rule, plan->found.home))
			continue;
		strv_add_all(&match, &rule->match);
		strv_add_all(&add_rule(&plan->programs, IS_PLANTED, EFFECT_ALLOW, &match)->except,
			     &rule->except);
	}
}

static void add_lists(struct identity_rules *rules)
{
	for (size_t i = 0; i < ARRAY_SIZE(interpreters); i++)
		vec_push(&rules->allowed[IS_INTERPRETER],
			 xasprintf("/**/%s" PATTERN_EXACT, interpreters[i]));
	for (size_t i = 0; i < ARRAY_SIZE(magic_places); i++)
		strv_add(&rules->allowed[IS_PLANTED], magic_places[i]);
	add_all_marked(&rules->allowed[IS_HARMLESS], MARK_WORD, harmless_options,
		       ARRAY_SIZE(harmless_options));
	add_all_marked(&rules->allowed[IS_TEXT_OPTION], MARK_WORD, text_options,
		       ARRAY_SIZE(text_options));
	add_all_marked(&rules->allowed[IS_PROGRAM], MARK_VARIABLE, loading_variables,
		       ARRAY_SIZE(loading_variables));
	add_marked(&rules->allowed[IS_PROGRAM], MARK_NAME, "exe");
}

/*
 * If the command names every wrapper, no other program may lead to the agent. So in
 * "npm test && claude" the project's tests cannot start it. A script's first line adds env and an
 * interpreter.
 */
static void add_wrappers(struct identity_rules *rules, const struct strv *wrappers, bool is_opaque)
{
	struct strv *allowed = &rules->allowed[IS_WRAPPER];

	vec_foreach(word, wrappers) {
		add_literal(allowed, *word);
		add_literal(&rules->launched, *word);
	}
	strv_add(allowed, is_opaque ? "/*/*" : "/**/env" PATTERN_EXACT);
	strv_add(allowed, "/**/coreutils" PATTERN_EXACT);
}

/* npx takes a package from the project, here or further up, and else from its cache. */
static void add_package_places(struct identity_rules *rules, const struct plan *plan)
{
	_cleanup_free_ char *cache = pattern_quote(plan->cache), *directory = realpath(".", NULL);

	vec_push(&rules->launched, xasprintf("%s/**/_npx", cache));
	for (; directory && *directory && path_below(directory, plan->workspace);
	     *strrchr(directory, '/') = '\0') {
		_cleanup_free_ char *modules = path_extend(directory, "/node_modules");

		vec_push(&rules->launched, pattern_quote(modules));
	}
}

void identity_describe(char *const *command, const struct agent_command *found, struct plan *plan)
{
	_cleanup_(strv_clear) struct strv launched = { 0 };
	struct identity_rules rules = { 0 };
	bool is_needed = policy_has_agent_rules(&plan->policy);
	bool has_package;

	vec_foreach(credential, &plan->credentials)
		is_needed |= credential->for_agent;
	if (!is_needed)
		return;
	add_lists(&rules);
	vec_foreach(source, &plan->stack.order)
		if ((*source)->agent)
			add_profile(&rules, *source);
	has_package = found->profile ? found->has_package : list_launched(command, &launched);
	vec_foreach(word, stack_has_agent_profile(&plan->stack) ? &found->entries : &launched)
		add_entry(&rules, *word);
	vec_foreach(word, &found->wrappers)
		add_literal(&rules.not_programs, *word);
	add_wrappers(&rules, found->profile ? &found->wrappers : &launched,
		     !found->profile || found->is_opaque);
	if (has_package)
		add_package_places(&rules, plan);
	add_rules(&rules, plan);
}
