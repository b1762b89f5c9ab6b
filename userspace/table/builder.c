#include "table/builder.h"

/* How far behind the last state the search for a gap starts. More packs tighter, and slower. */
#define SEARCH_BEHIND 48

#define edges_foreach(edge, builder, state)                                            \
	for (const struct builder_edge *edge = edge_at(builder, (state)->edges); edge; \
	     edge = edge_at(builder, edge->next))

static const struct builder_edge *edge_at(const struct builder *builder, __u32 link)
{
	return link ? &builder->edges.at[link - 1] : NULL;
}

__u32 builder_add_state(struct builder *builder)
{
	vec_push(&builder->states, (struct builder_state){ 0 });
	return builder->states.count - 1;
}

void builder_add_edge(struct builder *builder, __u32 state, __u8 byte, __u32 target)
{
	__u32 *first = &builder->states.at[state].edges;

	vec_push(&builder->edges, (struct builder_edge){ target, *first, byte });
	*first = builder->edges.count;
}

__u32 builder_find_edge(const struct builder *builder, __u32 state, __u8 byte)
{
	edges_foreach(edge, builder, &builder->states.at[state])
		if (edge->byte == byte)
			return edge->target;
	return 0;
}

static bool state_fits(const struct builder *builder, const struct builder_state *state,
		       const bool *window)
{
	if (window[0] || window[TABLE_RECORD_SLOT])
		return false;
	edges_foreach(edge, builder, state)
		if (window[edge->byte])
			return false;
	return true;
}

/* Counts the cells from this one on at which no state can start, up to the last possible start. */
static size_t cells_taken(const bool *used, size_t first)
{
	size_t at = first;

	while (at + TABLE_RECORD_SLOT + 1 < TABLE_PAGE_CELLS &&
	       (used[at] | used[at + TABLE_RECORD_SLOT]))
		at++;
	return at - first;
}

/* Places states, first fit, from a page on. Returns the next page, which may exceed the limit. */
static size_t builder_place(struct builder *builder, bool apart, size_t pages)
{
	bool used[TABLE_PAGE_CELLS] = { 0 };
	size_t search = pages * TABLE_PAGE_CELLS + STATE_DEAD;

	for (size_t i = 0; i < builder->states.count; i++) {
		struct builder_state *state = &builder->states.at[i];
		size_t cell = search;

		if (state->apart != apart)
			continue;
		for (;; cell++) {
			if (cell % TABLE_PAGE_CELLS + TABLE_RECORD_SLOT >= TABLE_PAGE_CELLS)
				search = cell = (cell / TABLE_PAGE_CELLS + 1) * TABLE_PAGE_CELLS;
			if (cell / TABLE_PAGE_CELLS == pages) {
				if (++pages > TABLE_MAX_PAGES)
					return pages;
				memset(used, 0, sizeof(used));
			}
			cell += cells_taken(used, cell % TABLE_PAGE_CELLS);
			if (state_fits(builder, state, used + cell % TABLE_PAGE_CELLS))
				break;
		}

		state->cell = cell;
		used[cell % TABLE_PAGE_CELLS] = true;
		used[cell % TABLE_PAGE_CELLS + TABLE_RECORD_SLOT] = true;
		edges_foreach(edge, builder, state)
			used[cell % TABLE_PAGE_CELLS + edge->byte] = true;
		if (cell > search + SEARCH_BEHIND)
			search = cell - SEARCH_BEHIND;
	}
	return pages;
}

static bool state_skips(const struct builder *builder, __u32 number)
{
	const struct builder_state *state = &builder->states.at[number];

	if (state->fallback != number)
		return false;
	edges_foreach(edge, builder, state)
		if (edge->byte != '/')
			return false;
	return true;
}

static __u32 builder_link(const struct builder *builder, __u32 state)
{
	return state ? builder->states.at[state].cell + builder->first_page * TABLE_PAGE_CELLS :
		       STATE_DEAD;
}

int builder_finish(struct builder *builder, __u32 start, struct table *ret)
{
	size_t state_pages = builder_place(builder, false, 0);
	size_t record_pages =
		(builder->records.count + TABLE_PAGE_RECORDS - 1) / TABLE_PAGE_RECORDS;
	__u32 first_record = (builder->first_page + state_pages) * TABLE_PAGE_RECORDS;
	size_t pages = builder_place(builder, true, state_pages + record_pages);

	if (!state_pages || builder->first_page + pages > TABLE_MAX_PAGES)
		return -E2BIG;
	ret->page_count = pages;
	ret->pages = xcalloc(ret->page_count, sizeof(*ret->pages));
	ret->pages[0].records[0].header = (struct table_header){
		.magic = TABLE_MAGIC,
		.start = builder_link(builder, start),
		.first_record = first_record,
		.record_count = builder->records.count,
	};

	for (size_t i = 0; i < builder->states.count; i++) {
		const struct builder_state *state = &builder->states.at[i];
		__u32 *window = ret->pages[state->cell / TABLE_PAGE_CELLS].cells +
				state->cell % TABLE_PAGE_CELLS;

		window[0] = CELL(0, builder_link(builder, state->fallback));
		window[TABLE_RECORD_SLOT] =
			CELL(0, (first_record + state->record) |
					(state_skips(builder, i) ? STATE_SKIPS : 0));
		edges_foreach(edge, builder, state)
			window[edge->byte] = CELL(edge->byte, builder_link(builder, edge->target));
	}
	memcpy(&ret->pages[state_pages], builder->records.at,
	       builder->records.count * sizeof(*builder->records.at));
	return 0;
}

void builder_clear(struct builder *builder)
{
	vec_clear(&builder->states);
	vec_clear(&builder->edges);
	vec_clear(&builder->records);
}
