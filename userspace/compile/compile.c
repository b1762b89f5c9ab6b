/* The subset construction, from the tries of compile/nfa.h to a packed table. */
#include "compile/compile.h"

#include "compile/blame.h"
#include "compile/fork.h"
#include "compile/readings.h"
#include "compile/state.h"
#include "table/builder.h"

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
/* A policy with more wildcard rules than this is assumed to exceed that size. */
#define RULES_WITHOUT_FORKS 64
/* Beyond this many rules, those with wildcards are tried alone first, where the budget is small. */
#define MANY_RULES 1000
#define BLAMED_STATES 2000

/* These are not nodes. One of them may end the key of a state. */
#define KEY_BRANCH UINT32_MAX
#define KEY_FORK (UINT32_MAX - 1) /* after the state that a '/' leads to, and nothing else does */

#define ARC(byte, node) ((uint32_t)(byte) << 24 | (node))
#define ARC_BYTE(arc) ((arc) >> 24)
#define ARC_NODE(arc) ((arc)&0xffffff)

struct compiler {
	struct groups groups;
	struct nfa nfa;
	struct survey survey;
	struct inclusion inclusion;
	struct builder builder;
	struct intern sets;	  /* numbered as the builder's states */
	struct intern records;	  /* numbered as the builder's records */
	struct words directories; /* states that follow a '/' */
	struct intern unthinned;  /* sets between two words of a command */
	struct words thinned;	  /* the state of each */
	struct intern common;	  /* sets as they come, before they are reduced */
	struct words reduced;	  /* the state of each */
	size_t work;
	struct template *template;
	bool has_blanks;
	struct words forks; /* for each state, the one that its fork starts at, or 0 */

	/* The state that is being expanded. */
	struct words set;
	bool is_branch;
	struct words fork;
	struct words after_any;	  /* the nodes after a byte that no pattern names */
	struct words after_slash; /* the nodes that outlast every byte */
	struct words arcs;
	struct words next;
};

static void compiler_clear(struct compiler *compiler)
{
	groups_clear(&compiler->groups);
	nfa_clear(&compiler->nfa);
	survey_clear(&compiler->survey);
	inclusion_clear(&compiler->inclusion);
	builder_clear(&compiler->builder);
	intern_clear(&compiler->sets);
	intern_clear(&compiler->records);
	words_clear(&compiler->directories);
	intern_clear(&compiler->unthinned);
	words_clear(&compiler->thinned);
	intern_clear(&compiler->common);
	words_clear(&compiler->reduced);
	words_clear(&compiler->forks);
	words_clear(&compiler->set);
	words_clear(&compiler->fork);
	words_clear(&compiler->after_any);
	words_clear(&compiler->after_slash);
	words_clear(&compiler->arcs);
	words_clear(&compiler->next);
}

static void compiler_begin_next(struct compiler *compiler, const struct words *nodes)
{
	compiler->next.count = 0;
	vec_foreach(node, nodes)
		vec_push(&compiler->next, *node);
}

static bool compiler_next_waits(const struct compiler *compiler)
{
	vec_foreach(node, &compiler->next)
		if (compiler->nfa.nodes.at[*node].waits)
			return true;
	return false;
}

static uint32_t compiler_add_next(struct compiler *compiler, bool is_branch)
{
	uint32_t state;

	if (is_branch)
		vec_push(&compiler->next, KEY_BRANCH);
	state = intern_add(&compiler->sets, compiler->next.at, compiler->next.count);
	if (state == compiler->builder.states.count) {
		builder_add_state(&compiler->builder);
		vec_push(&compiler->forks, 0);
	}
	return state;
}

/* Loads a state into set. Returns false for the start of a fork, which has no nodes. */
static bool compiler_load(struct compiler *compiler, uint32_t state)
{
	struct words *set = &compiler->set;
	uint32_t last;

	intern_get(&compiler->sets, state, set);
	last = set->count ? vec_last(set) : 0;
	compiler->is_branch = last >= KEY_FORK;
	set->count = last == KEY_FORK ? 0 : set->count - compiler->is_branch;
	return last != KEY_FORK;
}

/* The state for the nodes in next. A branch never has the same nodes as a state outside one. */
static uint32_t compiler_end_next(struct compiler *compiler, bool is_branch)
{
	struct words *next = &compiler->next;
	uint32_t number;

	compiler->work += next->count + 1;
	state_reduce(&compiler->survey, next);
	if (!compiler_next_waits(compiler))
		return compiler_add_next(compiler, is_branch);

	number = intern_add(&compiler->unthinned, next->at, next->count);
	if (number == compiler->thinned.count) {
		readings_thin(&compiler->survey, &compiler->inclusion, next);
		state_reduce(&compiler->survey, next);
		vec_push(&compiler->thinned, compiler_add_next(compiler, is_branch));
	}
	return compiler->thinned.at[number];
}

/* After a '/' or a byte that no pattern names, many states reach the same nodes, so cache those. */
static uint32_t compiler_end_common(struct compiler *compiler)
{
	struct words *next = &compiler->next;
	uint32_t number;

	vec_push(next, compiler->is_branch);
	number = intern_add(&compiler->common, next->at, next->count--);
	if (number < compiler->reduced.count)
		compiler->work += next->count + 1;
	else
		vec_push(&compiler->reduced, compiler_end_next(compiler, compiler->is_branch));
	return compiler->reduced.at[number];
}

static void compiler_gather(struct compiler *compiler)
{
	const struct nfa *nfa = &compiler->nfa;

	compiler->after_any.count = compiler->after_slash.count = compiler->arcs.count = 0;
	/* No wildcard matches '/', so every state needs an arc for it. Node 0 adds nothing. */
	vec_push(&compiler->arcs, ARC('/', 0));
	vec_foreach(number, &compiler->set) {
		const struct node *node = &nfa->nodes.at[*number];

		if (node->role == NODE_MATCHED) {
			vec_push(&compiler->after_any, *number);
			vec_push(&compiler->after_slash, *number);
		}
		for (uint32_t at = node->edges; at; at = nfa->edges.at[at].next) {
			const struct edge *edge = &nfa->edges.at[at];

			if (!edge->low)
				nfa_enter(nfa, edge->target, &compiler->after_any);
			for (unsigned int byte = edge->low; byte && byte <= edge->high; byte++)
				vec_push(&compiler->arcs, ARC(byte, edge->target));
		}
	}
	words_sort(&compiler->arcs);
}

/* The arcs on a blank's byte are a blank, unless the state reads a command. */
static bool compiler_is_at_blank(const struct compiler *compiler, uint32_t arc)
{
	uint32_t group = compiler->nfa.nodes.at[ARC_NODE(arc)].group;

	return compiler->has_blanks && byte_is_blank((char)ARC_BYTE(arc)) &&
	       compiler->groups.at[group].class != CLASS_COMMAND;
}

static void compiler_add_gap(struct compiler *compiler, uint32_t state, uint8_t byte,
			     uint32_t target)
{
	struct gap gap = { state, target, byte - FIRST_BLANK, 0 };

	vec_foreach(arc, &compiler->arcs)
		if (ARC_BYTE(*arc) >= '0' && ARC_BYTE(*arc) <= '9')
			gap.taken |= 1U << (ARC_BYTE(*arc) - '0');
	for (int digit = 0; digit <= 9; digit++)
		if (!(gap.taken >> digit & 1))
			builder_add_edge(&compiler->builder, state, '0' + digit,
					 compiler->builder.states.at[state].fallback);
	compiler->builder.states.at[state].apart = true;
	if (compiler->template->gaps.count < TEMPLATE_MAX_GAPS)
		vec_push(&compiler->template->gaps, gap);
	else
		compiler->template->gaps.at[0].taken = ALL_DIGITS;
}

/* Takes the nodes after a '/' in next, and leaves those that no fork takes away. */
static void compiler_fork(struct compiler *compiler, uint32_t state)
{
	_cleanup_(words_clear) struct words kept = { 0 };
	uint32_t target, start;

	if (!fork_split(&compiler->survey, &compiler->set, compiler->is_branch, &compiler->next,
			&compiler->fork))
		return;
	kept = compiler->next;
	compiler->next = (struct words){ 0 };
	compiler_begin_next(compiler, &compiler->fork);
	target = compiler_end_next(compiler, true);
	vec_push(&compiler->directories, target);

	compiler_begin_next(compiler, &(struct words){ (uint32_t[]){ target, KEY_FORK }, 2, 2 });
	start = compiler_add_next(compiler, false);
	if (!compiler->builder.states.at[start].edges)
		builder_add_edge(&compiler->builder, start, '/', target);
	compiler->forks.at[state] = start;
	compiler_begin_next(compiler, &kept);
}

static void compiler_expand(struct compiler *compiler, uint32_t state)
{
	const struct words *arcs = &compiler->arcs;
	uint32_t fallback;

	if (!compiler_load(compiler, state))
		return;
	compiler_gather(compiler);
	compiler_begin_next(compiler, &compiler->after_any);
	fallback = compiler_end_common(compiler);
	compiler->builder.states.at[state].fallback = fallback;

	for (size_t i = 0; i < arcs->count;) {
		uint8_t byte = ARC_BYTE(arcs->at[i]);
		bool blank = compiler_is_at_blank(compiler, arcs->at[i]);
		uint32_t target;

		compiler_begin_next(compiler,
				    byte == '/' ? &compiler->after_slash : &compiler->after_any);
		for (; i < arcs->count && ARC_BYTE(arcs->at[i]) == byte; i++)
			nfa_enter(&compiler->nfa, ARC_NODE(arcs->at[i]), &compiler->next);
		if (byte == '/')
			compiler_fork(compiler, state);
		target = byte == '/' ? compiler_end_common(compiler) :
				       compiler_end_next(compiler, compiler->is_branch);
		if (blank)
			compiler_add_gap(compiler, state, byte, target);
		else if (target != fallback)
			builder_add_edge(&compiler->builder, state, byte, target);
		if (byte == '/')
			vec_push(&compiler->directories, target);
	}
}

static void compiler_describe(struct compiler *compiler)
{
	struct builder *builder = &compiler->builder;
	_cleanup_free_ bool *directory = xcalloc(builder->states.count, sizeof(bool));

	vec_foreach(state, &compiler->directories)
		directory[*state] = true;
	for (uint32_t state = 0; state < builder->states.count; state++) {
		union {
			union table_record record;
			uint32_t words[sizeof(union table_record) / sizeof(uint32_t)];
		} described = { 0 };
		uint32_t number;

		if (compiler_load(compiler, state))
			state_describe(&compiler->survey, &compiler->set, directory[state],
				       compiler->is_branch, &described.record.policy);
		if (compiler->forks.at[state]) {
			described.record.policy.flags |= STATE_FORKS;
			described.record.policy.fork = compiler->forks.at[state];
		}
		number = intern_add(&compiler->records, described.words,
				    ARRAY_SIZE(described.words));
		if (number == builder->records.count)
			vec_push(&builder->records, described.record);
		builder->states.at[state].record = number;
	}
}

/* Records and gaps name states by their numbers, until those have their cells. */
static void compiler_link(struct compiler *compiler)
{
	const struct builder_state *states = compiler->builder.states.at;
	struct table_page *pages = compiler->template->table.pages;
	struct table_header *header = &pages->records[0].header;

	for (size_t i = header->first_record; i < header->first_record + header->record_count;
	     i++) {
		struct policy_record *record =
			&pages[i / TABLE_PAGE_RECORDS].records[i % TABLE_PAGE_RECORDS].policy;

		if (record->flags & STATE_FORKS) {
			record->fork = states[record->fork].cell;
			header->has_forks = true;
		}
	}
	vec_foreach(gap, &compiler->template->gaps) {
		gap->state = states[gap->state].cell;
		gap->target = states[gap->target].cell;
	}
}

static int compiler_give_up(struct compiler *compiler, const struct policy *policy,
			    struct diag *diag)
{
	_cleanup_free_ uint32_t *counts = xcalloc(policy->rules.count, sizeof(*counts));
	size_t count = compiler->builder.states.count;

	for (size_t state = count - MIN(count, BLAMED_STATES); state < count; state++)
		if (compiler_load(compiler, state))
			blame_add(counts, &compiler->nfa, &compiler->set);
	return blame_report(counts, policy, diag);
}

static int compiler_run(struct compiler *compiler, const struct policy *policy, bool with_forks,
			struct diag *diag)
{
	uint32_t start;
	size_t budget;
	int r;

	groups_build(policy, with_forks, &compiler->groups);
	r = nfa_build(policy, &compiler->groups, &compiler->nfa, diag);
	if (r < 0)
		return r;
	budget = SPARE_STATES + STATES_PER_NODE * compiler->nfa.nodes.count;
	vec_foreach(group, &compiler->groups)
		budget += group->is_forked ? 0 : STATES_PER_RULE * group->rules.count;
	if (!with_forks)
		budget = STATES_WITHOUT_FORKS;
	survey_init(&compiler->survey, policy, &compiler->groups, &compiler->nfa);
	compiler->inclusion.nfa = &compiler->nfa;

	/* The empty set is the dead state, and has to be the first. */
	compiler_end_next(compiler, false);
	vec_foreach(root, &compiler->nfa.roots)
		nfa_enter(&compiler->nfa, *root, &compiler->next);
	start = compiler_end_next(compiler, false);

	for (uint32_t state = 0; state < compiler->builder.states.count; state++) {
		compiler_expand(compiler, state);
		if (compiler->builder.states.count > budget ||
		    compiler->work + compiler->inclusion.work > WORK_PER_STATE * budget)
			return -E2BIG;
	}
	compiler_describe(compiler);
	r = builder_finish(&compiler->builder, start, &compiler->template->table);
	if (r == 0)
		compiler_link(compiler);
	return r;
}

int policy_compile_attempt(const struct policy *policy, bool has_blanks, bool with_forks,
			   struct template *ret, struct diag *diag)
{
	_cleanup_(compiler_clear) struct compiler compiler = { .template = ret,
							       .has_blanks = has_blanks };
	int r;

	template_clear(ret);
	r = compiler_run(&compiler, policy, with_forks, diag);
	return r == -E2BIG && with_forks ? compiler_give_up(&compiler, policy, diag) : r;
}

static bool rule_has_wildcard(const struct rule *rule)
{
	vec_foreach(pattern, &rule->match)
		if ((**pattern == '/' || **pattern == KEY_COMMAND) && strpbrk(*pattern, "*?"))
			return true;
	return false;
}

/* Compiles the wildcard rules alone. The others would raise the budget, and so delay a failure. */
static int try_wildcards(const struct policy *policy, struct diag *diag)
{
	_cleanup_(template_clear) struct template template = { 0 };
	struct policy part = { 0 };
	int r = 0;

	memcpy(part.defaults, policy->defaults, sizeof(part.defaults));
	vec_foreach(rule, &policy->rules)
		if (rule_has_wildcard(rule))
			vec_push(&part.rules, *rule);
	if (policy->rules.count - part.rules.count > MANY_RULES)
		r = policy_compile_attempt(&part, false, true, &template, diag);
	vec_clear(&part.rules);
	return r;
}

int policy_compile_template(const struct policy *policy, bool has_blanks, struct template *ret,
			    struct diag *diag)
{
	size_t forking = 0, multiplying = 0;
	int r = policy->rules.count > MANY_RULES ? try_wildcards(policy, diag) : 0;

	*ret = (struct template){ 0 };
	if (r < 0)
		return r;
	vec_foreach(rule, &policy->rules) {
		forking += rule_may_fork(rule);
		multiplying += rule_may_fork(rule) && rule_has_wildcard(rule);
	}
	if (forking && multiplying <= RULES_WITHOUT_FORKS) {
		r = policy_compile_attempt(policy, has_blanks, false, ret, diag);
		if (r != -E2BIG)
			return r;
	}
	return policy_compile_attempt(policy, has_blanks, true, ret, diag);
}

int policy_compile(const struct policy *policy, struct table *ret, struct diag *diag)
{
	struct template template;
	int r = policy_compile_template(policy, false, &template, diag);

	*ret = template.table;
	return r;
}
