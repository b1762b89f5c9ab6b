/* Policies at the stated limits compile, and one whose wildcards explode is refused quickly. */
#include "base/buf.h"
#include "compile/compile.h"
#include "support/playground.h"
#include "support/rows.h"

#define RULES 10000
/* Of processor time under the sanitisers, which cost several times what a release build does. */
#define REFUSAL_SECONDS 20

/* The rules are PREFIX NAME SUFFIX, under workspace-write. */
static const struct scale_case {
	const char *name, *head, *prefix, *suffix;
	enum access_class class;
	enum verdict listed, unlisted;
	size_t least_bytes;
} large[] = {
	{ "exec allows", "exec:\n default: deny\n allow:", "/opt/", "/bin/tool", CLASS_EXEC,
	  VERDICT_ALLOW, VERDICT_DENY, 0 },
	{ "read grants", "read:\n grant:", "/srv/", "/.env", CLASS_READ, VERDICT_ALLOW,
	  VERDICT_DENY, 0 },
	{ "unix sockets", "connect:\n allow:", "unix:/run/", ".sock", CLASS_CONNECT, VERDICT_ALLOW,
	  VERDICT_ASK, 0 },
	{ "a policy of 1 MiB", "read:\n deny:", "/srv/customers/europe/accounts/",
	  "/documents/contracts/signed/originals/confidential/scans", CLASS_READ, VERDICT_DENY,
	  VERDICT_ALLOW, 1 << 20 },
};

/* Scattered names share little, which is the costly case. */
static char *target_of(const struct scale_case *row, unsigned int number)
{
	return xasprintf("%s%08x%08x%s", row->prefix, number * 2654435761U, number, row->suffix);
}

static void test_large(void **state)
{
	const struct scale_case *row = *state;
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_(judge_clear) struct judge judge = { 0 };
	_cleanup_free_ char *policy = NULL;
	struct diag diag = { 0 };
	struct buf text = { 0 };

	buf_add_str(&text, row->head);
	for (unsigned int i = 0; i < RULES; i++) {
		_cleanup_free_ char *target = target_of(row, i);

		buf_addf(&text, "\n  - %s", target);
	}
	assert_true(text.count >= row->least_bytes);
	policy = buf_take(&text);

	playground_reset(NULL);
	if (playground_load(policy, &plan, &diag) < 0 ||
	    judge_init(&plan.policy, &judge, &diag) < 0)
		fail_msg("%s", diag.message);
	for (unsigned int i = 0; i < RULES + 100; i += 11) {
		_cleanup_free_ char *target = target_of(row, i);
		const struct access access = { row->class, .target = target };
		struct finding finding;

		assert_int_equal(judge_access(&judge, &access, &finding, &diag), 0);
		assert_int_equal(finding.verdict, i < RULES ? row->listed : row->unlisted);
	}
}

#define SHAPED_RULES 1000
#define SHAPED_MAX_PAGES 200

/* In each text, the first %s is one word of a rule and the second another. */
static const struct shape_case {
	const char *name, *head, *rule, *listed;
	enum access_class class;
	enum verdict verdict, otherwise;
} shapes[] = {
	{ "a name at any depth", "read:\n deny:", "**/%s%s", "/srv/%s%s/a", CLASS_READ,
	  VERDICT_DENY, VERDICT_ALLOW },
	{ "a suffix below a name", "read:\n deny:", "**/%s/**/*.%s", "/srv/%s/a/b.%s", CLASS_READ,
	  VERDICT_DENY, VERDICT_ALLOW },
	{ "the same as asks", "read:\n ask:", "**/%s/**/*.%s", "/%s/b.%s", CLASS_READ, VERDICT_ASK,
	  VERDICT_ALLOW },
	{ "the same as allows", "write:\n allow:", "/srv/**/%s/**/*.%s", "/srv/a/%s/b.%s",
	  CLASS_WRITE, VERDICT_ALLOW, VERDICT_ASK },
	{ "a subcommand with an option", "command:\n deny:", "git %s --%s",
	  "git -C dir %s -v --%s=1", CLASS_COMMAND, VERDICT_DENY, VERDICT_ALLOW },
};

static char *shape_fill(const char *text, unsigned int first, unsigned int second)
{
	const char *one = strstr(text, "%s"), *other = strstr(one + 2, "%s");

	return xasprintf("%.*s%08x%.*s%08x%s", (int)(one - text), text, first * 2654435761U,
			 (int)(other - one - 2), one + 2, second * 40503U, other + 2);
}

static void test_shape(void **state)
{
	const struct shape_case *row = *state;
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_(judge_clear) struct judge judge = { 0 };
	_cleanup_(buf_clear) struct buf text = { 0 };
	struct diag diag = { 0 };

	buf_add_str(&text, row->head);
	for (unsigned int i = 0; i < SHAPED_RULES; i++) {
		_cleanup_free_ char *rule = shape_fill(row->rule, i, i);

		buf_addf(&text, "\n  - '%s'", rule);
	}
	playground_reset(NULL);
	if (playground_load(text.at, &plan, &diag) < 0 ||
	    judge_init(&plan.policy, &judge, &diag) < 0)
		fail_msg("%s", diag.message);
	assert_in_range(judge.table.page_count, 1, SHAPED_MAX_PAGES);

	/* The words of two different rules together are no rule. */
	for (unsigned int i = 0; i < SHAPED_RULES; i += 7) {
		_cleanup_free_ char *target = shape_fill(row->listed, i, i + i % 2);
		struct finding finding;

		assert_int_equal(judge_access(&judge,
					      &(struct access){ row->class, .target = target },
					      &finding, &diag),
				 0);
		assert_int_equal(finding.verdict, i % 2 ? row->otherwise : row->verdict);
	}
}

static const struct explosion_case {
	const char *name, *policy;
} explosions[] = {
	{ "a byte at a distance from the end",
	  "read: {deny: '**/*a??????????????????????????????b'}" },
	{ "letters of one name that each have to be remembered",
	  "read: {deny: [/etc/plain, '*a*A', '*b*B', '*c*C', '*d*D', '*e*E', '*f*F', '*g*G', '*h*H',"
	  " '*i*I', '*j*J', '*k*K', '*l*L', '*m*M', '*n*N', '*o*O', '*p*P', '*q*Q', '*r*R']}" },
};

static void test_explosion(void **state)
{
	const struct explosion_case *row = *state;
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	struct table table = { 0 };
	clock_t started;

	playground_reset(NULL);
	started = clock();
	assert_int_equal(playground_load(row->policy, &plan, &diag), 0);
	assert_int_equal(policy_compile(&plan.policy, &table, &diag), -E2BIG);
	assert_in_range((clock() - started) / CLOCKS_PER_SEC, 0, REFUSAL_SECONDS);
	assert_contains(diag.message, "too complex");
	assert_contains(diag.message, "because of rules such as '*");
	assert_contains(diag.message, ".yaml:1)");
	assert_null(strstr(diag.message, "plain"));
	assert_non_null(diag.fix);
}

int main(void)
{
	return rows_run(large, test_large) + rows_run(shapes, test_shape) +
	       rows_run(explosions, test_explosion);
}
