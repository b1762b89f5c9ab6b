#include "cli/common/policy_options.h"

#include "base/suggest.h"
#include "cli/common/usage.h"
#include "config/layers/launch.h"

/* A flag's value is FIRST_FLAG + class * FLAG_EFFECTS + effect. */
#define FIRST_FLAG 1000
#define FLAG_EFFECTS (EFFECT_GRANT + 1)
#define FLAG_COUNT ((size_t)CLASS_COUNT * FLAG_EFFECTS)

const char policy_options_help[] =
	"  -p, --policy PROFILE|FILE  start from a profile (workspace-write, read-only,\n"
	"                             unrestricted, none), or add a file\n"
	"  -w, --workspace DIR        the workspace (default: the git work tree, else .)\n"
	"      --allow-CLASS RULE     allow; CLASS is read, write, exec, command, connect,\n"
	"                             listen or env\n"
	"      --ask-CLASS RULE       ask first (not for listen or env)\n"
	"      --deny-CLASS RULE      deny, whatever allows or grants it\n"
	"      --grant-CLASS RULE     allow, also where a shipped profile denies\n";

static const char *flag_name(size_t flag)
{
	static char names[FLAG_COUNT][sizeof("allow-connect")];

	snprintf(names[flag], sizeof(names[flag]), "%s-%s", effect_names[flag % FLAG_EFFECTS],
		 class_names[flag / FLAG_EFFECTS]);
	return names[flag];
}

struct option *policy_options_table(const struct option *own)
{
	VEC(struct option) table = { 0 };

	for (; own && own->name; own++)
		vec_push(&table, *own);
	vec_push(&table, (struct option){ "policy", required_argument, NULL, 'p' });
	vec_push(&table, (struct option){ "workspace", required_argument, NULL, 'w' });
	for (size_t flag = 0; flag < FLAG_COUNT; flag++)
		vec_push(&table, (struct option){ flag_name(flag), required_argument, NULL,
						  (int)(FIRST_FLAG + flag) });
	vec_push(&table, (struct option){ 0 });
	return table.at;
}

static int take_flag(struct policy_options *options, size_t flag, const char *argument,
		     struct diag *diag)
{
	struct clause clause = { .effect = flag % FLAG_EFFECTS, .match = argument };

	clause.class = flag / FLAG_EFFECTS;
	if (clause.effect == EFFECT_ASK && !class_can_ask(clause.class)) {
		diag_set(diag, -EINVAL, "'%s' has no 'ask'", class_names[clause.class]);
		return diag_fix(diag, -EINVAL, "use --deny-%s", class_names[clause.class]);
	}
	vec_push(&options->rules, clause);
	return 1;
}

int policy_options_take(struct policy_options *options, int option, const char *argument,
			struct diag *diag)
{
	if (option == 'p')
		vec_push(&options->profiles, argument);
	else if (option == 'w')
		options->workspace = argument;
	else if (option >= FIRST_FLAG && (size_t)option < FIRST_FLAG + FLAG_COUNT)
		return take_flag(options, option - FIRST_FLAG, argument, diag);
	else
		return 0;
	return 1;
}

void policy_options_clear(struct policy_options *options)
{
	vec_clear(&options->profiles);
	vec_clear(&options->rules);
}

int options_take_class(const char *command, const char *word, enum access_class *ret)
{
	int class = name_index(class_names, word);
	_cleanup_free_ char *fix = NULL;

	if (class >= 0) {
		*ret = class;
		return 0;
	}
	fix = suggest_fix(word, class_names, CLASS_COUNT);
	return usage_error(command, "unknown class '%s'; %s", word, fix);
}
