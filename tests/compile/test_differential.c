/* Compiled tables against the reference, on seeded random policies. */
#include "compile/compile.h"
#include "rules/command.h"
#include "rules/pattern.h"
#include "support/reference.h"
#include "support/rows.h"
#include "support/sample.h"
#include "table/matcher.h"

#define FILES_PER_POLICY 60

struct trial {
	unsigned long seed;
	bool forks;
	struct policy policy;
	struct table table;
	/* Over all the seeds of a property. */
	unsigned long exact;
	unsigned long open;
	unsigned long verdicts[VERDICT_ALLOW + 1];
};

static void file_clear(struct query_file *file)
{
	strv_clear(&file->names);
}

static void trial_compile(const struct trial *trial, struct table *ret)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };

	if ((trial->forks ? sample_compile_forked : policy_compile)(&trial->policy, ret, &diag) <
		    0 ||
	    table_verify(ret, trial->policy.rules.count, NULL, &diag) < 0)
		fail_msg("seed %lu: %s", trial->seed, diag.message);
}

static void trial_fail(const struct trial *trial, const char *what, enum access_class class,
		       const struct query_file *file, __u32 decision)
{
	sample_print(&trial->policy, stderr);
	vec_foreach(name, &file->names)
		fprintf(stderr, "name: %s\n", *name);
	fail_msg("seed %lu: %s: %s, directory %d, folded %d, private %d, own %d, decision %#x",
		 trial->seed, what, class_names[class], file->directory, file->folded,
		 file->is_private, file->is_own, decision);
}

static void trial_compare(struct trial *trial, enum access_class class,
			  const struct query_file *file, __u32 decision)
{
	struct verdicts range = reference_judge(&trial->policy, class, file);

	if (trial->forks && *file->names.at[0] == '/' &&
	    !query_place(&trial->table, file, &(struct place){ 0 }))
		return;
	if (!reference_accepts(&trial->policy, class, file, decision))
		trial_fail(trial, "the reference differs", class, file, decision);
	trial->exact += range.strictest == range.loosest;
	trial->open += range.strictest != range.loosest;
	trial->verdicts[DECISION_VERDICT(decision)]++;
}

/* Rules with "**" fork the most, and the sample has few of those. */
static void trial_sample(struct trial *trial)
{
	sample_policy(&trial->policy, "", PATH_CLASSES, true);
	for (unsigned int left = trial->forks ? sample_below(6) : 0; left; left--)
		sample_rule(&trial->policy, sample_below(2) ? "/**" : "/**/a/**",
			    sample_below(PATH_CLASSES), sample_below(EFFECT_COUNT), ORIGIN_USER);
}

static void trial_start(struct trial *trial)
{
	trial_sample(trial);
	trial_compile(trial, &trial->table);
}

static struct query_file sample_file(bool several_names)
{
	struct query_file file = { .directory = !sample_below(3) };

	file.is_private = !sample_below(3);
	file.is_own = !sample_below(4);
	file.folded = several_names && !sample_below(4);
	do
		strv_take_unique(&file.names, sample_below(50) ? sample_path("", 5) : xstrdup("/"));
	while (several_names && file.names.count < 3 && !sample_below(5));
	file.directory |= strv_contains(&file.names, "/");
	return file;
}

static void check_paths(struct trial *trial)
{
	trial_start(trial);
	for (int i = 0; i < FILES_PER_POLICY; i++) {
		_cleanup_(file_clear) struct query_file file = sample_file(true);

		for (int class = 0; class < PATH_CLASSES; class ++)
			trial_compare(trial, class, &file, query_path(&trial->table, class, &file));
	}
}

static void check_added_deny(struct trial *trial)
{
	_cleanup_(table_clear) struct table narrowed = { 0 };
	enum origin origin = sample_below(ORIGIN_COUNT);

	trial_start(trial);
	sample_rule(&trial->policy, "", sample_below(PATH_CLASSES), EFFECT_DENY, origin);
	trial_compile(trial, &narrowed);
	for (int i = 0; i < FILES_PER_POLICY; i++) {
		/* A grant that lifts a shipped deny outranks those on the file's other names. */
		_cleanup_(file_clear) struct query_file file =
			sample_file(origin != ORIGIN_SHIPPED);

		for (int class = 0; class < PATH_CLASSES; class ++, trial->exact++) {
			__u32 after = query_path(&narrowed, class, &file);

			trial->verdicts[DECISION_VERDICT(after)]++;
			if (DECISION_VERDICT(after) >
			    DECISION_VERDICT(query_path(&trial->table, class, &file)))
				trial_fail(trial, "a deny allows more", class, &file, after);
		}
	}
}

/* It is negative if the file needs too many cursors, and so is denied unjudged. */
static int verdict_below(const struct trial *trial, enum access_class class,
			 const struct query_file *top, const char *rest, bool directory)
{
	_cleanup_(file_clear) struct query_file file = { .directory = directory,
							 .folded = top->folded,
							 .is_private = rest[1] == 'a' };

	vec_foreach(name, &top->names)
		strv_take_unique(&file.names, xasprintf("%s%s", *name, rest));
	if (!query_place(&trial->table, &file, &(struct place){ 0 }))
		return -1;
	return DECISION_VERDICT(query_path(&trial->table, class, &file));
}

/* Whether both places are writable, and the shapes that the kernel compares are alike. */
static bool shapes_let_move(const struct table *table, const struct query_file *from,
			    const struct query_file *to)
{
	struct place old = { 0 }, new = { 0 };
	struct move move = { 0 };

	if (!decision_allows(query_path(table, CLASS_WRITE, from)) ||
	    !decision_allows(query_path(table, CLASS_WRITE, to)))
		return false;
	assert_true(query_place(table, from, &old) && query_place(table, to, &new));
	for (int i = 0; i < PLACE_CURSORS && (old.cursors[i] || new.cursors[i]); i++)
		move_add(&move, table, old.cursors[i], new.cursors[i]);
	return move_keeps(&move);
}

static void check_move(struct trial *trial, const struct query_file *from,
		       const struct query_file *to)
{
	for (int i = 0; i < 10; i++) {
		_cleanup_free_ char *rest = sample_path("", 3);
		bool directory = sample_below(2);

		for (int class = 0; class < PATH_CLASSES; class ++, trial->exact++) {
			int before = verdict_below(trial, class, from, rest, directory);
			int after = verdict_below(trial, class, to, rest, directory);

			if (before < 0 || after < 0)
				continue;
			trial->verdicts[after]++;
			if (class == CLASS_EXEC ? after <= before : after == before)
				continue;
			fprintf(stderr, "to %s, below: %s\n", to->names.at[0], rest);
			trial_fail(trial, "a move changes a verdict", class, from, after);
		}
	}
}

static void check_moves(struct trial *trial)
{
	trial_sample(trial);
	trial->policy.defaults[CLASS_READ] = VERDICT_ALLOW;
	/* A quiet rule only picks one of two ways to refuse, and holds no directory back. */
	vec_foreach(rule, &trial->policy.rules)
		if (rule->effect == EFFECT_QUIET)
			rule->effect = EFFECT_ALLOW;
	trial_compile(trial, &trial->table);

	for (int i = 0; i < FILES_PER_POLICY; i++) {
		_cleanup_(file_clear) struct query_file from = sample_file(true);
		_cleanup_(file_clear) struct query_file to = sample_file(true);

		from.directory = to.directory = true;
		if (!strv_contains(&from.names, "/") && !strv_contains(&to.names, "/") &&
		    shapes_let_move(&trial->table, &from, &to))
			check_move(trial, &from, &to);
	}
}

static struct destination sample_destination(void)
{
	static const __u16 ports[] = { 0, 1, 15, 16, 255, 256, 443, 4095, 4096, 4097, 65535 };
	static const __u8 bytes[] = { 0, 0, 1, 0x7f, 0x80, 0xff };
	struct destination destination = { .address = { [10] = 0xff, 0xff } };

	if (!sample_below(3))
		destination.address[sample_below(2) * 11] = 0x20;
	for (int i = 12; i < 16; i += 3)
		destination.address[i] = bytes[sample_below(ARRAY_SIZE(bytes))];
	destination.port = ports[sample_below(ARRAY_SIZE(ports))];
	destination.udp = sample_below(2);
	return destination;
}

static struct address_range sample_range(void)
{
	struct destination a = sample_destination(), b = sample_destination();
	struct address_range range = {
		.prefix_bits = sample_below(4) ? 96 + sample_below(33) : sample_below(129),
		.first_port = a.port < b.port ? a.port : b.port,
		.last_port = a.port < b.port ? b.port : a.port,
		.tcp = a.udp || b.udp,
		.udp = !a.udp || b.udp,
	};

	memcpy(range.address, a.address, sizeof(range.address));
	return range;
}

static bool is_ipv4(const __u8 *address)
{
	return memcmp(address, (const __u8[12]){ [10] = 0xff, 0xff }, 12) == 0;
}

static bool range_holds(const struct address_range *range, const struct destination *to)
{
	for (unsigned int bit = 0; bit < range->prefix_bits; bit++)
		if ((range->address[bit / 8] ^ to->address[bit / 8]) & 0x80 >> bit % 8)
			return false;
	return is_ipv4(to->address) == (is_ipv4(range->address) && range->prefix_bits >= 96) &&
	       range->first_port <= to->port && to->port <= range->last_port &&
	       (to->udp ? range->udp : range->tcp);
}

static void check_addresses(struct trial *trial)
{
	struct address_range ranges[6];

	trial->policy.defaults[CLASS_CONNECT] = sample_below(3);
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		struct rule rule = { .class = CLASS_CONNECT, .effect = sample_below(EFFECT_COUNT) };

		rule.origin = sample_below(ORIGIN_BUILTIN);
		ranges[i] = i && !sample_below(4) ? ranges[i - 1] : sample_range();
		patterns_add_addresses(&rule.match, &ranges[i]);
		vec_push(&trial->policy.rules, rule);
	}
	trial_compile(trial, &trial->table);

	for (int i = 0; i < FILES_PER_POLICY; i++) {
		struct destination to = sample_destination();
		_cleanup_(file_clear) struct query_file key = { 0 };

		strv_take_unique(&key.names, reference_address_key(&to));
		for (size_t j = 0; j < ARRAY_SIZE(ranges); j++)
			assert_int_equal(reference_covers(&trial->policy.rules.at[j],
							  key.names.at[0], false, false),
					 range_holds(&ranges[j], &to));
		trial_compare(trial, CLASS_CONNECT, &key, query_destination(&trial->table, &to));
	}
}

static void check_abstract(struct trial *trial)
{
	sample_policy(&trial->policy, "@name", PATH_CLASSES, true);
	trial_compile(trial, &trial->table);
	for (int i = 0; i < FILES_PER_POLICY; i++) {
		_cleanup_(file_clear) struct query_file key = { 0 };

		strv_take_unique(&key.names, sample_path("@name", 3));
		trial_compare(trial, CLASS_CONNECT, &key,
			      query_abstract(&trial->table, key.names.at[0] + 1));
	}
}

static void sample_words(struct strv *words, unsigned int most, bool for_rule)
{
	static const char *const pool[] = { "a",  "b",	"c",   "/d",  "/d/", "-x", "-x", "-y",
					    "-y", "-z", "-xy", "--l", "--",  "*",  "**", "a*" };

	strv_add(words, "p");
	for (unsigned int left = 1 + sample_below(most); left; left--)
		strv_add(words, pool[sample_below(ARRAY_SIZE(pool) - (for_rule ? 0 : 3))]);
}

static void sample_command_rule(struct policy *policy)
{
	static const enum effect effects[] = { EFFECT_ALLOW, EFFECT_QUIET, EFFECT_ASK, EFFECT_ASK,
					       EFFECT_ASK,   EFFECT_DENY,  EFFECT_DENY };
	struct rule rule = { .class = CLASS_COMMAND,
			     .effect = effects[sample_below(ARRAY_SIZE(effects))] };
	_cleanup_(strv_clear) struct strv words = { 0 }, hole = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };

	while (words.count < 3) {
		strv_clear(&words);
		sample_words(&words, 3, true);
	}
	sample_words(&hole, 2, true);
	if (rule.effect == EFFECT_ALLOW)
		command_add_prefix(&rule.match, &words);
	else if (command_add_loose(&rule.match, &words, &diag) == 0 && !sample_below(5))
		assert_int_equal(command_add_exact(&rule.except, &hole, &diag), 0);
	vec_push(&policy->rules, rule);

	/* The rule's own words lift it, if they are a command. */
	vec_foreach(word, &words)
		if (strchr(*word, '*'))
			return;
	if (sample_below(3))
		return;
	rule = (struct rule){ .class = CLASS_COMMAND, .effect = EFFECT_GRANT };
	command_add_prefix(&rule.match, &words);
	vec_push(&policy->rules, rule);
}

/* Whether two different words could each be a value or an operand. */
static bool has_many_readings(const struct strv *words)
{
	_cleanup_(strv_clear) struct strv values = { 0 };

	for (size_t i = 1; i < words->count; i++)
		if (*words->at[i - 1] == '-' && *words->at[i] != '-')
			strv_take_unique(&values, xstrdup(words->at[i]));
	return values.count > 1;
}

static void check_commands(struct trial *trial)
{
	trial->policy.defaults[CLASS_COMMAND] = VERDICT_ALLOW;
	for (unsigned int left = 2 + sample_below(5); left; left--)
		sample_command_rule(&trial->policy);
	trial_compile(trial, &trial->table);

	for (int i = 0; i < 4 * FILES_PER_POLICY; i++) {
		_cleanup_(strv_clear) struct strv words = { 0 };
		_cleanup_(file_clear) struct query_file key = { 0 };
		_cleanup_free_ char *text = NULL;
		__u32 decision;

		sample_words(&words, 8, false);
		text = command_encode(words.at + 1, words.count - 1);
		strv_take_unique(&key.names, xasprintf("%cp%s", KEY_COMMAND, text));
		decision = query_command(&trial->table, "p", "p", text);
		if (!has_many_readings(&words))
			trial_compare(trial, CLASS_COMMAND, &key, decision);
		else if (DECISION_VERDICT(decision) >
			 reference_judge(&trial->policy, CLASS_COMMAND, &key).strictest)
			trial_fail(trial, "many readings allow more", CLASS_COMMAND, &key,
				   decision);
	}
}

static const struct property {
	const char *name;
	void (*check)(struct trial *trial);
	unsigned long seeds;
	unsigned long least_cases;
	bool forks;
} properties[] = {
	{ "paths agree with the reference", check_paths, 600, 100000, false },
	{ "addresses agree with the reference", check_addresses, 100, 5000, false },
	{ "abstract names agree with the reference", check_abstract, 100, 5000, false },
	{ "commands agree with the reference", check_commands, 30, 5000, false },
	{ "adding a deny never allows more", check_added_deny, 200, 40000, false },
	{ "a directory that may move keeps the verdicts below it", check_moves, 400, 20000, false },
	{ "paths agree with the reference, with forks", check_paths, 400, 60000, true },
	{ "commands agree with the reference, with forks", check_commands, 40, 5000, true },
	{ "a directory that may move keeps the verdicts below it, with forks", check_moves, 400,
	  5000, true },
};

static void test_property(void **state)
{
	const struct property *property = *state;
	const char *full = getenv("CORDON_LONG");
	unsigned long seeds = property->seeds * (full && *full ? 10 : 1);
	struct trial trial = { .forks = property->forks };

	for (trial.seed = 1; trial.seed <= seeds; trial.seed++) {
		sample_seed(trial.seed);
		property->check(&trial);
		table_clear(&trial.table);
		policy_clear(&trial.policy);
		trial.policy = (struct policy){ 0 };
	}
	print_message("%lu cases with one right verdict, %lu with a range\n", trial.exact,
		      trial.open);
	assert_true(trial.exact >= property->least_cases);
	for (size_t i = 0; i < ARRAY_SIZE(trial.verdicts); i++)
		assert_true(trial.verdicts[i] > trial.exact / 50);
}

int main(void)
{
	return rows_run(properties, test_property);
}
