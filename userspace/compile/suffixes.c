#include "compile/suffixes.h"

struct sharer {
	struct nfa *nfa;
	uint32_t first;
	struct intern keys;
	struct words owners; /* the node for each key */
	uint32_t *shared;    /* for each node from first on, the one to use instead */
	struct words key;
};

static void sharer_add_link(struct sharer *sharer, uint32_t *link)
{
	if (*link)
		*link = sharer->shared[*link - sharer->first];
	vec_push(&sharer->key, *link);
}

/* Whatever the node leads to, other than by a loop, was made later and has been visited. */
static void sharer_visit(struct sharer *sharer, uint32_t number)
{
	struct node *node = &sharer->nfa->nodes.at[number];
	const uint32_t marks[] = { node->role,	   node->rule,	node->settled, node->operand,
				   node->leads_to, node->place, node->seeks,   node->forks };
	struct words *key = &sharer->key;
	uint32_t found;

	key->count = 0;
	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		vec_push(key, marks[i]);
	sharer_add_link(sharer, &node->star);
	sharer_add_link(sharer, &node->levels);
	sharer_add_link(sharer, &node->options);
	for (uint32_t at = node->edges; at; at = sharer->nfa->edges.at[at].next) {
		struct edge *edge = &sharer->nfa->edges.at[at];

		vec_push(key, edge->loop << 17 | (edge->target == number) << 16 | edge->low << 8 |
				      edge->high);
		if (!edge->loop)
			sharer_add_link(sharer, &edge->target);
	}

	found = intern_add(&sharer->keys, key->at, key->count);
	if (found == sharer->owners.count)
		vec_push(&sharer->owners, number);
	sharer->shared[number - sharer->first] = sharer->owners.at[found];
}

void suffixes_share(struct nfa *nfa, uint32_t first)
{
	_cleanup_free_ uint32_t *shared = xcalloc(nfa->nodes.count - first, sizeof(*shared));
	struct sharer sharer = { .nfa = nfa, .first = first, .shared = shared };

	for (uint32_t number = nfa->nodes.count; number-- > first;)
		sharer_visit(&sharer, number);
	intern_clear(&sharer.keys);
	words_clear(&sharer.owners);
	words_clear(&sharer.key);
}
