#include "compile/subset.h"

#include "compile/blame.h"
#include "compile/fork.h"
#include "compile/output.h"
#include "compile/readings.h"

/*
 * Literal rules need about one state a node. Below what it matched, each rule also needs a copy of
 * the states that follow the rules which match anywhere. Only wildcards that multiply each other go
 * far beyond that, and they are refused before they cost much time or memory.
 */
#define SPARE_STATES 150000
#define STATES_PER_NODE 3
#define STATES_PER_RULE 200
#define WORK_PER_STATE 60
/* Forks slow down each check, so a table has them only if it would otherwise exceed this size. */
#define STATES_WITHOUT_FORKS 40000
#define BLAMED_STATES 2000
/* A policy that needs more new states than this, and an eighth of the base's, deserves its own. */
#define SPARE_NEW_STATES 1000

static void compiler_clear(struct compiler *compiler)
{
	groups_clear(&compiler->groups);
	nfa_clear(&compiler->nfa);
	identities_clear(&compiler->identities);
	survey_clear(&compiler->survey);
	inclusion_clear(&compiler->inclusion);
	builder_clear(&compiler->builder);
	vec_clear(&compiler->states);
	words_clear(&compiler->pool);
	fingerprint_map_clear(&compiler->numbers);
	fingerprint_map_clear(&compiler->steps);
	intern_clear(&compiler->records);
	words_clear(&compiler->set);
	words_clear(&compiler->fork);
	words_clear(&compiler->after_any.nodes);
	words_clear(&compiler->after_slash.nodes);
	vec_clear(&compiler->arcs);
	words_clear(&compiler->next);
}

/* A state that the base has is not made again, and nor is anything after it. */
static uint32_t compiler_add_state(struct compiler *compiler, struct state state)
{
	const struct index *base = compiler->order.base;
	uint32_t number = builder_add_state(&compiler->builder);
	uint32_t found =
		base && number ? fingerprint_map_get(&base->map, state.print) : FINGERPRINT_UNKNOWN;

	if (found != FINGERPRINT_UNKNOWN) {
		compiler->builder.states.at[number] =
			(struct builder_state){ .cell = found % INDEX_DIRECTORY, .is_given = true };
		state.lacks_shapes = !(found & INDEX_DIRECTORY);
		compiler->reused++;
	}
	vec_push(&compiler->states, state);
	fingerprint_map_put(&compiler->numbers, state.print, number);
	return number;
}

/* Describes the nodes in next. */
static inline struct state compiler_next_state(const struct compiler *compiler, bool is_branch,
					       bool *waits)
{
	struct fingerprint print = { .high = is_branch ? SALT_BRANCH : 0 };
	const struct words *next = &compiler->next;
	bool holds_blank = false, any_waits = false;

	for (size_t i = 0; i < next->count; i++) {
		const struct node *node = &compiler->nfa.nodes.at[next->at[i]];

		print = fingerprint_add(print, compiler->identities.nodes[next->at[i]]);
		holds_blank |= node->holds_blank;
		any_waits |= node->waits;
	}
	*waits = any_waits;
	return (struct state){ print, compiler->pool.count, next->count, .is_branch = is_branch,
			       .holds_blank = holds_blank && compiler->order.has_blanks };
}

static uint32_t compiler_find_next(struct compiler *compiler, struct state state)
{
	uint32_t number = fingerprint_map_get(&compiler->numbers, state.print);

	if (number != FINGERPRINT_UNKNOWN)
		return number;
	words_append(&compiler->pool, compiler->next.at, compiler->next.count);
	return compiler_add_state(compiler, state);
}

/* The state for the nodes in next. */
static uint32_t compiler_end_next(struct compiler *compiler, bool is_branch)
{
	struct fingerprint unthinned;
	struct state state;
	uint32_t number;
	bool waits;

	state_reduce(&compiler->survey, &compiler->next);
	state = compiler_next_state(compiler, is_branch, &waits);
	if (!waits)
		return compiler_find_next(compiler, state);

	unthinned = fingerprint_salt(state.print, SALT_UNTHINNED);
	number = fingerprint_map_get(&compiler->steps, unthinned);
	if (number != FINGERPRINT_UNKNOWN)
		return number;
	readings_thin(&compiler->survey, &compiler->inclusion, &compiler->next);
	state_reduce(&compiler->survey, &compiler->next);
	number = compiler_find_next(compiler, compiler_next_state(compiler, is_branch, &waits));
	fingerprint_map_put(&compiler->steps, unthinned, number);
	return number;
}

static inline void targets_add(struct targets *targets, const struct fingerprint *prints,
			       uint32_t node)
{
	vec_push(&targets->nodes, node);
	targets->print = fingerprint_add(targets->print, prints[node]);
}

static inline void compiler_add_arcs(struct compiler *compiler, const struct edge *edge,
				     bool leaves)
{
	struct fingerprint print = compiler->identities.nodes[edge->target];

	/* Where a branch forks depends on which nodes leave it, so these count in a second way. */
	if (leaves)
		print = fingerprint_add(print, (struct fingerprint){ print.high, 3 * print.low });
	for (unsigned int byte = edge->low; byte <= edge->high; byte++) {
		struct lane *lane = &compiler->lanes[byte];

		vec_push(&compiler->arcs, (struct arc){ edge->target, lane->arcs });
		*lane = (struct lane){ fingerprint_add(lane->print, print), compiler->arcs.count };
		compiler->named[byte / 64] |= 1ULL << byte % 64;
	}
}

static void compiler_gather(struct compiler *compiler)
{
	const struct fingerprint *prints = compiler->identities.nodes;
	const struct fingerprint start = { .high = compiler->is_branch ? SALT_BRANCH : 0 };
	const struct edge *edges = compiler->nfa.edges.at;

	compiler->after_any.nodes.count = compiler->after_slash.nodes.count = 0;
	compiler->after_any.print = start;
	compiler->after_slash.print =
		fingerprint_salt(start, compiler->has_forked_groups ? SALT_SLASH : 0);
	compiler->arcs.count = 0;
	/* No wildcard matches '/', so every state needs a step for it. */
	compiler->named['/' / 64] = 1ULL << '/' % 64;
	vec_foreach(number, &compiler->set) {
		const struct node *node = &compiler->nfa.nodes.at[*number];

		if (node->role == NODE_MATCHED) {
			targets_add(&compiler->after_any, prints, *number);
			targets_add(&compiler->after_slash, prints, *number);
		}
		for (uint32_t at = node->edges; at; at = edges[at].next) {
			if (!edges[at].low)
				targets_add(&compiler->after_any, prints, edges[at].target);
			else
				compiler_add_arcs(compiler, &edges[at],
						  node->forks && edges[at].low == '/' &&
							  !edges[at].loop);
		}
	}
}

/* Takes the nodes after a '/' in next, and leaves those that no fork takes away. */
static uint32_t compiler_fork(struct compiler *compiler)
{
	struct state start = { .starts_fork = true };
	uint32_t target, number;
	struct words kept;

	if (!fork_split(&compiler->survey, &compiler->set, compiler->is_branch, &compiler->next,
			&compiler->fork))
		return 0;
	kept = compiler->next;
	compiler->next = compiler->fork;
	compiler->work += compiler->next.count + 1;
	target = compiler_end_next(compiler, true);
	compiler->fork = compiler->next;
	compiler->next = kept;

	compiler->states.at[target].is_directory = true;
	start.print = fingerprint_salt(compiler->states.at[target].print, SALT_FORK);
	start.holds_blank = compiler->states.at[target].holds_blank;
	number = fingerprint_map_get(&compiler->numbers, start.print);
	if (number != FINGERPRINT_UNKNOWN)
		return number;
	number = compiler_add_state(compiler, start);
	builder_add_edge(&compiler->builder, number, '/', target);
	return number;
}

static uint32_t compiler_make_step(struct compiler *compiler, uint8_t byte, struct fingerprint key)
{
	const struct targets *others = byte == '/' ? &compiler->after_slash : &compiler->after_any;
	const struct arc *arcs = compiler->arcs.at;
	uint32_t target;

	compiler->next.count = 0;
	vec_foreach(node, &others->nodes)
		nfa_enter(&compiler->nfa, *node, &compiler->next);
	for (uint32_t at = compiler->lanes[byte].arcs; at; at = arcs[at - 1].next)
		nfa_enter(&compiler->nfa, arcs[at - 1].target, &compiler->next);
	compiler->work += compiler->next.count;
	if (byte == '/' && compiler->has_forked_groups)
		fingerprint_map_put(&compiler->steps, fingerprint_salt(key, SALT_FORK),
				    compiler_fork(compiler));
	target = compiler_end_next(compiler, compiler->is_branch);
	fingerprint_map_put(&compiler->steps, key, target);
	return target;
}

/*
 * Where a byte leads. Byte 0 stands for those that no pattern names. Most steps enter the same
 * nodes as an earlier one, which their sum shows before any is looked at.
 */
static inline uint32_t compiler_step(struct compiler *compiler, uint32_t state, uint8_t byte)
{
	const struct targets *others = byte == '/' ? &compiler->after_slash : &compiler->after_any;
	struct fingerprint key = fingerprint_add(others->print, compiler->lanes[byte].print);
	uint32_t target = fingerprint_map_get(&compiler->steps, key);

	if (target == FINGERPRINT_UNKNOWN)
		target = compiler_make_step(compiler, byte, key);
	else
		compiler->work += others->nodes.count + 1;
	if (byte != '/')
		return target;
	compiler->states.at[target].is_directory = true;
	if (compiler->has_forked_groups)
		compiler->states.at[state].fork =
			fingerprint_map_get(&compiler->steps, fingerprint_salt(key, SALT_FORK));
	return target;
}

/* The arcs on a blank's byte are a blank, unless the state reads a command. */
static bool compiler_is_at_blank(const struct compiler *compiler, uint8_t byte)
{
	uint32_t node;

	if (!byte_is_blank((char)byte) || !compiler->order.has_blanks)
		return false;
	node = compiler->arcs.at[compiler->lanes[byte].arcs - 1].target;
	return compiler->groups.at[compiler->nfa.nodes.at[node].group].class != CLASS_COMMAND;
}

/* The lanes of the digits are still in use, since a blank's byte is below them. */
static void compiler_add_gap(struct compiler *compiler, uint32_t state, uint8_t byte,
			     uint32_t target)
{
	struct gap gap = { state, target, byte - FIRST_BLANK, 0 };

	for (int digit = 0; digit <= 9; digit++) {
		if (compiler->lanes['0' + digit].arcs)
			gap.taken |= 1U << digit;
		else
			builder_add_edge(&compiler->builder, state, '0' + digit,
					 compiler->builder.states.at[state].fallback);
	}
	compiler->builder.states.at[state].apart = true;
	if (compiler->template->gaps.count < TEMPLATE_MAX_GAPS)
		vec_push(&compiler->template->gaps, gap);
	else
		compiler->template->gaps.at[0].taken = ALL_DIGITS;
}

static void compiler_expand(struct compiler *compiler, uint32_t state)
{
	uint32_t fallback;

	if (!compiler_load(compiler, state))
		return;
	compiler_gather(compiler);
	fallback = compiler_step(compiler, state, 0);
	compiler->builder.states.at[state].fallback = fallback;

	for (size_t i = 0; i < ARRAY_SIZE(compiler->named); i++) {
		for (uint64_t left = compiler->named[i]; left; left &= left - 1) {
			uint8_t byte = 64 * i + __builtin_ctzll(left);
			uint32_t target = compiler_step(compiler, state, byte);

			if (compiler_is_at_blank(compiler, byte))
				compiler_add_gap(compiler, state, byte, target);
			else if (target != fallback)
				builder_add_edge(&compiler->builder, state, byte, target);
			compiler->lanes[byte] = (struct lane){ 0 };
		}
		compiler->named[i] = 0;
	}
}

static int compiler_give_up(struct compiler *compiler, const struct policy *policy,
			    struct diag *diag)
{
	_cleanup_free_ uint32_t *counts = xcalloc(policy->rules.count, sizeof(*counts));
	size_t count = compiler->states.count;

	for (size_t state = count - MIN(count, BLAMED_STATES); state < count; state++)
		if (compiler_load(compiler, state))
			blame_add(counts, &compiler->nfa, &compiler->set);
	return blame_report(counts, policy, diag);
}

static size_t compiler_budget(const struct compiler *compiler)
{
	size_t budget = SPARE_STATES + STATES_PER_NODE * compiler->nfa.nodes.count;

	vec_foreach(group, &compiler->groups)
		budget += group->is_forked ? 0 : STATES_PER_RULE * group->rules.count;
	return compiler->order.with_forks ? budget : STATES_WITHOUT_FORKS;
}

/* All of a base counts, so whatever passes here would pass a full compilation too. */
static bool compiler_is_within(const struct compiler *compiler, size_t budget)
{
	const struct index *base = compiler->order.base;
	size_t states = compiler->states.count - compiler->reused;
	size_t work = compiler->work + compiler->inclusion.work;

	if (base && states > SPARE_NEW_STATES + base->header.state_count / 8)
		return false;
	return states + (base ? base->header.state_count : 0) <= budget &&
	       work + (base ? base->header.work : 0) <= WORK_PER_STATE * budget;
}

/* The states of the rules that are gone stay in the table, so there must not be many of those. */
static bool compiler_suits_base(const struct compiler *compiler, const struct index *base)
{
	const struct identities *identities = &compiler->identities;

	return !memcmp(&identities->context, &base->header.context, sizeof(identities->context)) &&
	       4 * identities->common_rules >= 3 * (size_t)base->header.rule_count;
}

static int compiler_prepare(struct compiler *compiler, const struct policy *policy,
			    struct diag *diag)
{
	const struct index *base = compiler->order.base;
	int r;

	groups_build(policy, compiler->order.with_forks, &compiler->groups);
	vec_foreach(group, &compiler->groups)
		compiler->has_forked_groups |= group->is_forked;
	r = nfa_build(policy, &compiler->groups, &compiler->nfa, diag);
	if (r < 0)
		return r;
	identities_build(policy, &compiler->groups, &compiler->nfa, base, &compiler->identities);
	compiler->identities.context.low += compiler->order.has_blanks;
	survey_init(&compiler->survey, policy, &compiler->groups, &compiler->nfa,
		    &compiler->identities, base);
	compiler->inclusion.nfa = &compiler->nfa;
	compiler->builder.first_page = base ? base->header.page_count : 0;
	return base && !compiler_suits_base(compiler, base) ? -EAGAIN : 0;
}

static int compiler_run(struct compiler *compiler)
{
	size_t budget = compiler_budget(compiler);
	uint32_t start;
	int r;

	/* The empty set is the dead state, and has to be the first. */
	compiler_end_next(compiler, false);
	vec_foreach(root, &compiler->nfa.roots)
		nfa_enter(&compiler->nfa, *root, &compiler->next);
	start = compiler_end_next(compiler, false);

	for (uint32_t state = 0; state < compiler->states.count; state++) {
		compiler_expand(compiler, state);
		if (!compiler_is_within(compiler, budget))
			return -E2BIG;
	}
	r = output_describe(compiler);
	r = r ?: builder_finish(&compiler->builder, start, &compiler->template->table);
	if (r == 0)
		output_link(compiler);
	return r;
}

int subset_construct(const struct policy *policy, const struct subset_order *order,
		     struct compile_result *ret, struct diag *diag)
{
	_cleanup_(compiler_clear) struct compiler compiler = { *order, .template = &ret->template };
	int r;

	compile_result_clear(ret);
	r = compiler_prepare(&compiler, policy, diag) ?: compiler_run(&compiler);
	if (r == -E2BIG && order->base)
		return -EAGAIN;
	if (r < 0)
		return r == -E2BIG && order->with_forks ?
			       compiler_give_up(&compiler, policy, diag) :
			       r;
	ret->first_page = compiler.builder.first_page;
	ret->numbers = compiler.identities.numbers;
	compiler.identities.numbers = (struct words){ 0 };
	if (order->wants_index)
		output_write_index(&compiler, policy->rules.count, &ret->index);
	return 0;
}
