/* One compilation under way, which subset.c fills with states and output.c turns into a result. */
#pragma once

#include "compile/inclusion.h"
#include "compile/state.h"
#include "compile/subset.h"
#include "table/builder.h"

/* It has the same number in the builder. */
struct state {
	struct fingerprint print;
	uint32_t offset; /* of its nodes in the pool */
	uint32_t count;
	uint32_t fork; /* the state that its fork starts at, or 0 */
	bool is_branch : 1;
	bool starts_fork : 1;  /* It has no nodes. A '/' leads on, and nothing else does. */
	bool is_directory : 1; /* It follows a '/'. */
	bool lacks_shapes : 1; /* It is the base's, and no directory there. */
	bool holds_blank : 1;
};

struct arc {
	uint32_t target;
	uint32_t next;
};

/* The nodes that one byte leads to by name. */
struct lane {
	struct fingerprint print;
	uint32_t arcs; /* the first one's number plus 1, or 0 */
};

/* Nodes to be entered. */
struct targets {
	struct words nodes;
	struct fingerprint print;
};

struct compiler {
	struct subset_order order;
	struct groups groups;
	struct nfa nfa;
	struct identities identities;
	struct survey survey;
	struct inclusion inclusion;
	struct builder builder;
	struct template *template;
	bool has_forked_groups;

	VEC(struct state) states;
	struct words pool;
	struct fingerprint_map numbers; /* from a reduced set to its state */
	struct fingerprint_map steps;	/* from the nodes that a byte enters to their state */
	struct intern records;		/* numbered as the builder's records */
	size_t reused;			/* states of the base */
	size_t work;

	/* The state that is being expanded. */
	struct words set;
	bool is_branch;
	struct words fork;
	struct targets after_any;   /* a byte that no pattern names */
	struct targets after_slash; /* the nodes that outlast every byte */
	struct lane lanes[256];
	uint64_t named[256 / 64]; /* a bit for each lane that is in use */
	VEC(struct arc) arcs;
	struct words next;
};

static inline void words_append(struct words *words, const uint32_t *more, size_t count)
{
	vec_reserve(words, count);
	if (count)
		memcpy(words->at + words->count, more, count * sizeof(*more));
	words->count += count;
}

/* Loads a state into set. Returns false if it has no nodes to look at. */
static inline bool compiler_load(struct compiler *compiler, uint32_t number)
{
	const struct state *state = &compiler->states.at[number];

	compiler->set.count = 0;
	compiler->is_branch = state->is_branch;
	if (state->starts_fork || compiler->builder.states.at[number].is_given)
		return false;
	words_append(&compiler->set, compiler->pool.at + state->offset, state->count);
	return true;
}
