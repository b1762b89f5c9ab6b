#include "base/buf.h"
#include "support/playground.h"
#include "support/rows.h"

#define NONE "extends: none\n"
#define PAGER "env: {git_config: {core.pager: \"it's\"}}"

static const struct environment_case {
	const char *name, *policy;
	char *before[5];
	const char *after;
} cases[] = {
	{ "a glob", NONE "env: {deny: [A_*]}", { "A_1=x", "B=y", "a_1=z" }, "B=y a_1=z " },
	{ "deny beats allow and grant",
	  NONE "env: {deny: [A], allow: [A], grant: [A]}",
	  { "A=x" },
	  "" },
	{ "an allowlist", NONE "env: {default: deny, allow: [A]}", { "A=x", "AB=y" }, "A=x " },
	{ "except", NONE "env: {deny: [{match: 'A*', except: AB}]}", { "AB=x", "AC=y" }, "AB=x " },
	{ "brackets are literal", NONE "env: {deny: ['[A]']}", { "A=x", "[A]=y" }, "A=x " },
	{ "set follows the filter", NONE "env: {deny: [A], set: {A: b}}", { "A=x" }, "A=b " },
	{ "set replaces every copy",
	  NONE "env: {set: {A: ''}}",
	  { "A=x", "B=y", "A=z" },
	  "B=y A= " },
	{ "set expands",
	  NONE "env: {set: {A: '${tmp}/*:\\${b}:$c'}}",
	  { NULL },
	  "A=" PLAN_EXAMPLE_TMP "/*:${b}:$c " },
	{ "the profile removes secrets",
	  "",
	  { "GH_TOKEN=x", "AWS_SECRET_ACCESS_KEY=y", "PWD=/" },
	  "PWD=/ " },
	{ "a password in a URL",
	  "",
	  { "A=postgres://a:b@c/d", "B=x redis://:b@c", "C=jdbc:mysql://c/d?e&Password=b",
	    "D=ssh://git@c:22/d:e@f" },
	  "D=ssh://git@c:22/d:e@f " },
	{ "a token or none",
	  "",
	  { "A=https://0123456789abcdef01234@c", "B=pg://a:@c?password=" },
	  "B=pg://a:@c?password= " },
	{ "only a grant of its name lifts that",
	  "env: {allow: [A], grant: [B, 'C*']}",
	  { "A=a://b:c@d", "B=a://b:c@d", "C=a://b:c@d" },
	  "B=a://b:c@d " },
	{ "allow does not lift", "env: {allow: [GH_TOKEN]}", { "GH_TOKEN=x" }, "" },
	{ "grant lifts",
	  "env: {grant: [GH_TOKEN]}",
	  { "GH_TOKEN=x", "NPM_TOKEN=y" },
	  "GH_TOKEN=x " },
	{ "a wide grant does not", "env: {grant: [GH_*]}", { "GH_TOKEN=x" }, "" },
	{ "a setting for git", PAGER, { NULL }, "GIT_CONFIG_PARAMETERS='core.pager'='it'\\''s' " },
	{ "the user's git settings stay",
	  PAGER,
	  { "GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=a.b", "GIT_CONFIG_PARAMETERS='c.d'='e'" },
	  "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=a.b "
	  "GIT_CONFIG_PARAMETERS='c.d'='e' 'core.pager'='it'\\''s' " },
};

static void test_environment(void **state)
{
	const struct environment_case *row = *state;
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_(strv_clear) struct strv after = { 0 };
	_cleanup_(buf_clear) struct buf text = { 0 };

	playground_reset(NULL);
	assert_int_equal(playground_load(row->policy, &plan, &(struct diag){ 0 }), 0);
	plan_environment(&plan, row->before, &after);
	vec_foreach(entry, &after)
		if (!strv_contains(&plan.shipped_env_set, *entry))
			buf_addf(&text, "%s ", *entry);
	assert_string_equal(text.at ?: "", row->after);
}

int main(void)
{
	return rows_run(cases, test_environment);
}
