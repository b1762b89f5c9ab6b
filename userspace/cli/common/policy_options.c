#include "cli/common/policy_options.h"

#include "base/suggest.h"
#include "cli/common/print.h"
#include "usage/usage.h"

struct policy_options policy_options_given;

static int take_profile(const char *name, const char *value)
{
	vec_push(&policy_options_given.profiles, value);
	return 0;
}

/* The name is EFFECT-CLASS. */
static int take_rule(const char *name, const char *value)
{
	_cleanup_free_ char *effect = xstrndup(name, strcspn(name, "-"));
	const char *class = name + strlen(effect) + 1;
	struct clause clause = { .class = name_index(class_names, class),
				 .effect = name_index(effect_names, effect),
				 .match = value };
	_cleanup_free_ char *fix = NULL;

	if (clause.effect != EFFECT_ASK || class_can_ask(clause.class)) {
		vec_push(&policy_options_given.rules, clause);
		return 0;
	}
	fix = xasprintf("use --deny-%s", class);
	print_diag("error", fix, "'%s' has no 'ask'", class);
	return EXIT_USAGE;
}

/* Completion leaves out an option that has no help, and offers values by the placeholder. */
#define RULE_OPTION(name, placeholder, help)                                       \
	{                                                                          \
		name, 0, placeholder, help, .take = take_rule, .is_unlisted = true \
	}
#define RULE_OPTIONS(effect, text, listen_and_env)                                                 \
	{ effect "-CLASS", 0, "RULE", .help = (text) }, RULE_OPTION(effect "-read", "FILE", text), \
		RULE_OPTION(effect "-write", "FILE", text),                                        \
		RULE_OPTION(effect "-exec", "FILE", text),                                         \
		RULE_OPTION(effect "-command", "PROGRAM", text),                                   \
		RULE_OPTION(effect "-connect", "HOST", text),                                      \
		RULE_OPTION(effect "-listen", "PORT", listen_and_env),                             \
		RULE_OPTION(effect "-env", "VARIABLE", listen_and_env)

const struct command_option policy_options_table[] = {
	{ "policy", 'p', "PROFILE|FILE",
	  "Start from a profile (workspace-write, read-only, unrestricted, none), or add a file",
	  .take = take_profile },
	WORKSPACE_OPTION(&policy_options_given.workspace),
	RULE_OPTIONS("allow", "Allow. CLASS is read, write, exec, command, connect, listen or env",
		     "Allow"),
	RULE_OPTIONS("ask", "Ask first (not for listen or env)", NULL),
	RULE_OPTIONS("deny", "Deny, whatever allows or grants it", "Deny"),
	RULE_OPTIONS("grant", "Allow, also where a shipped profile denies", "Grant"),
	{ "no-undo",
	  .help = "Keep nothing for 'cordon undo', and ask before commands that discard work",
	  .flag = &policy_options_given.no_undo },
	{ 0 },
};

int policy_options_read_class(const char *word, enum access_class *ret)
{
	int class = name_index(class_names, word);
	_cleanup_free_ char *fix = NULL;

	if (class >= 0) {
		*ret = class;
		return 0;
	}
	fix = suggest_fix(word, class_names, CLASS_COUNT);
	return usage_error("unknown class '%s'; %s", word, fix);
}
