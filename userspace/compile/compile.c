/* The subset construction, from the tries of compile/nfa.h to a packed table. */
#include "compile/compile.h"

#include "compile/readings.h"
#include "compile/state.h"
#include "image/builder.h"

/*
 * Literal rules need about one state a node. Below what it matched, each rule also needs a copy of
 * the states that follow the rules which match anywhere. Only wildcards that multiply each other go
 * far beyond that, and they are refused before they cost much time or memory.
 */
#define SPARE_STATES 150000
#define STATES_PER_NODE 3
#define STATES_PER_RULE 200
#define WORK_PER_STATE 300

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
	size_t work;
	struct stencil *stencil;
	bool has_blanks;

	/* The state that is being expanded. */
	struct words set;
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
	words_clear(&compiler->set);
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

static uint32_t compiler_add_next(struct compiler *compiler)
{
	uint32_t state = intern_add(&compiler->sets, compiler->next.at, compiler->next.count);

	if (state == compiler->builder.states.count)
		builder_add_state(&compiler->builder);
	return state;
}

/* The state for the nodes in next. */
static uint32_t compiler_end_next(struct compiler *compiler)
{
	struct words *next = &compiler->next;
	uint32_t number;

	compiler->work += next->count + 1;
	state_reduce(&compiler->survey, next);
	if (!compiler_next_waits(compiler))
		return compiler_add_next(compiler);

	number = intern_add(&compiler->unthinned, next->at, next->count);
	if (number == compiler->thinned.count) {
		readings_thin(&compiler->survey, &compiler->inclusion, next);
		state_reduce(&compiler->survey, next);
		vec_push(&compiler->thinned, compiler_add_next(compiler));
	}
	return compiler->thinned.at[number];
}

static void compiler_gather(struct compiler *compiler)
{
	const struct nfa *nfa = &compiler->nfa;

	compiler->after_any.count = compiler->after_slash.count = compiler->arcs.count = 0;
	/* Every state needs its own answer for '/', which no wildcard matches. Node 0 adds nothing.
	 */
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
	if (compiler->stencil->gaps.count < STENCIL_MAX_GAPS)
		vec_push(&compiler->stencil->gaps, gap);
	else
		compiler->stencil->gaps.at[0].taken = ALL_DIGITS;
}

static void compiler_expand(struct compiler *compiler, uint32_t state)
{
	const struct words *arcs = &compiler->arcs;
	uint32_t fallback;

	intern_get(&compiler->sets, state, &compiler->set);
	compiler_gather(compiler);
	compiler_begin_next(compiler, &compiler->after_any);
	fallback = compiler_end_next(compiler);
	compiler->builder.states.at[state].fallback = fallback;

	for (size_t i = 0; i < arcs->count;) {
		uint8_t byte = ARC_BYTE(arcs->at[i]);
		bool blank = compiler_is_at_blank(compiler, arcs->at[i]);
		uint32_t target;

		compiler_begin_next(compiler,
				    byte == '/' ? &compiler->after_slash : &compiler->after_any);
		for (; i < arcs->count && ARC_BYTE(arcs->at[i]) == byte; i++)
			nfa_enter(&compiler->nfa, ARC_NODE(arcs->at[i]), &compiler->next);
		target = compiler_end_next(compiler);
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
		} described;
		uint32_t number;

		intern_get(&compiler->sets, state, &compiler->set);
		state_describe(&compiler->survey, &compiler->set, directory[state],
			       &described.record.policy);
		number = intern_add(&compiler->records, described.words,
				    ARRAY_SIZE(described.words));
		if (number == builder->records.count)
			vec_push(&builder->records, described.record);
		builder->states.at[state].record = number;
	}
}

static int compiler_run(struct compiler *compiler, const struct policy *policy, struct diag *diag)
{
	uint32_t start;
	size_t budget;
	int r;

	groups_build(policy, &compiler->groups);
	r = nfa_build(policy, &compiler->groups, &compiler->nfa, diag);
	if (r < 0)
		return r;
	budget = SPARE_STATES + STATES_PER_NODE * compiler->nfa.nodes.count +
		 STATES_PER_RULE * policy->rules.count;
	survey_init(&compiler->survey, policy, &compiler->groups, &compiler->nfa);
	compiler->inclusion.nfa = &compiler->nfa;

	/* The empty set is the dead state, and has to be the first. */
	compiler_end_next(compiler);
	vec_foreach(root, &compiler->nfa.roots)
		nfa_enter(&compiler->nfa, *root, &compiler->next);
	start = compiler_end_next(compiler);

	for (uint32_t state = 0; state < compiler->builder.states.count; state++) {
		compiler_expand(compiler, state);
		if (compiler->builder.states.count > budget ||
		    compiler->work + compiler->inclusion.work > WORK_PER_STATE * budget)
			return -E2BIG;
	}
	compiler_describe(compiler);
	r = builder_finish(&compiler->builder, start, 0, &compiler->stencil->image);
	vec_foreach(gap, &compiler->stencil->gaps) {
		gap->state = compiler->builder.states.at[gap->state].cell;
		gap->target = compiler->builder.states.at[gap->target].cell;
	}
	return r;
}

int policy_compile_stencil(const struct policy *policy, bool has_blanks, struct stencil *ret,
			   struct diag *diag)
{
	_cleanup_(compiler_clear) struct compiler compiler = { .stencil = ret,
							       .has_blanks = has_blanks };
	int r;

	*ret = (struct stencil){ 0 };
	r = compiler_run(&compiler, policy, diag);
	if (r == -E2BIG)
		return diag_fix(diag, diag_set(diag, r, "the policy is too complex to compile"),
				"use fewer rules that start with '**/' and hold a second wildcard "
				"or an 'except' of their own, or anchor them to a directory; for "
				"commands, name fewer options in the rules for one program");
	return r;
}

int policy_compile(const struct policy *policy, struct image *ret, struct diag *diag)
{
	struct stencil stencil;
	int r = policy_compile_stencil(policy, false, &stencil, diag);

	*ret = stencil.image;
	return r;
}
