#include "support/playground.h"

#include "base/io.h"
#include "config/layers/launch.h"
#include "explain/typed.h"
#include "support/rows.h"

static char top[] = "/tmp/cordon-test.XXXXXX";

static int shell(const char *format, ...) _printf_(1, 2);
static int shell(const char *format, ...)
{
	_cleanup_free_ char *command = NULL;
	va_list args;

	va_start(args, format);
	command = xvasprintf(format, args);
	va_end(args);
	return system(command); /* NOLINT(cert-env33-c): the scripts are the tests' own */
}

static void playground_remove(void)
{
	shell("rm -rf %s", top);
}

void playground_reset(const char *script)
{
	_cleanup_free_ char *home = NULL;
	static bool made;

	if (!made) {
		assert_non_null(mkdtemp(top));
		atexit(playground_remove);
		made = true;
	}
	home = xasprintf("%s/home", top);
	assert_int_equal(chdir(top), 0);
	clearenv();
	setenv("PATH", "/usr/bin:/bin", 1);
	setenv("TOP", top, 1);
	setenv("HOME", home, 1);
	assert_int_equal(shell("rm -rf %s/* && mkdir -p home/ws", top), 0);
	assert_int_equal(chdir("home/ws"), 0);
	if (script)
		playground_run(script);
}

void playground_run(const char *script)
{
	assert_int_equal(shell("set -e; %s", script), 0);
}

void playground_write(const char *path, const char *text)
{
	setenv("TEXT", text, 1);
	assert_int_equal(
		shell("mkdir -p $(dirname %s) && printf %%s \"$TEXT\" | sed \"s|[$]PWD|$PWD|\" >%s",
		      path, path),
		0);
	unsetenv("TEXT");
}

int playground_load(const char *policy, struct plan *ret, struct diag *diag)
{
	_cleanup_free_ char *path = xasprintf("%s/policy.yaml", top);
	const char *profiles[] = { path };
	const struct policy_options options = { .profiles = { profiles, 1, 1 } };

	assert_int_equal(io_replace_file(path, 0644, policy, strlen(policy)), 0);
	return plan_load(&options, PLAN_EXAMPLE_TMP, ret, diag);
}

static enum verdict judge_policy(const struct policy *policy, const char *question)
{
	_cleanup_free_ char *name = xstrndup(question, strcspn(question, " "));
	_cleanup_(access_clear) struct access access = { 0 };
	_cleanup_(judge_clear) struct judge judge = { 0 };
	int class = name_index(class_names, name);
	struct finding finding = { 0 };
	struct diag diag = { 0 };

	assert_true(class >= 0);
	if (judge_init(policy, &judge, &diag) < 0 ||
	    access_resolve(class, question + strlen(name) + 1, &access, &diag) < 0 ||
	    judge_access(&judge, &access, &finding, &diag) < 0)
		fail_msg("%s", diag.message);
	return finding.verdict;
}

enum verdict playground_judge(const struct plan *plan, const char *question)
{
	_cleanup_(layers_clear) struct layers layers = { 0 };
	enum verdict strictest = VERDICT_ALLOW;

	plan_layers(plan, &layers);
	vec_foreach(layer, &layers) {
		enum verdict verdict = judge_policy(&layer->policy, question);

		if (verdict < strictest)
			strictest = verdict;
	}
	return strictest;
}
