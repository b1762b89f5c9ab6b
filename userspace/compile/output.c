#include "compile/output.h"

/* Covers all that the record of the loaded state depends on, unless it has shapes or forks. */
static struct fingerprint compiler_record_key(const struct compiler *compiler)
{
	unsigned int salts =
		(compiler->is_branch ? SALT_BRANCH : 0) | (compiler->set.count ? 0 : SALT_EMPTY);
	struct fingerprint key = { 0 };

	vec_foreach(number, &compiler->set) {
		const struct node *node = &compiler->nfa.nodes.at[*number];

		if (node->rule)
			key = fingerprint_add(key, compiler->identities.nodes[*number]);
		salts |= node->guards ? SALT_GUARDS : 0;
	}
	return fingerprint_salt(key, salts);
}

static uint32_t compiler_add_record(struct compiler *compiler, const struct state *state)
{
	union {
		union table_record record;
		uint32_t words[sizeof(union table_record) / sizeof(uint32_t)];
	} described = { 0 };
	uint32_t number;

	if (!state->starts_fork)
		state_describe(&compiler->survey, &compiler->set, state->is_directory,
			       state->is_branch, &described.record.policy);
	if (state->fork) {
		described.record.policy.flags |= STATE_FORKS;
		described.record.policy.fork = state->fork;
	}
	number = intern_add(&compiler->records, described.words, ARRAY_SIZE(described.words));
	if (number == compiler->builder.records.count)
		vec_push(&compiler->builder.records, described.record);
	return number;
}

int output_describe(struct compiler *compiler)
{
	_cleanup_(fingerprint_map_clear) struct fingerprint_map known = { 0 };

	for (uint32_t number = 0; number < compiler->states.count; number++) {
		const struct state *state = &compiler->states.at[number];
		struct builder_state *built = &compiler->builder.states.at[number];
		struct fingerprint key;

		if (state->is_directory && state->lacks_shapes)
			return -EAGAIN;
		if (built->is_given)
			continue;
		if (!compiler_load(compiler, number) || state->is_directory || state->fork) {
			built->record = compiler_add_record(compiler, state);
			continue;
		}
		key = compiler_record_key(compiler);
		built->record = fingerprint_map_get(&known, key);
		if (built->record == FINGERPRINT_UNKNOWN) {
			built->record = compiler_add_record(compiler, state);
			fingerprint_map_put(&known, key, built->record);
		}
	}
	return 0;
}

void output_link(struct compiler *compiler)
{
	const struct builder *builder = &compiler->builder;
	struct table_page *pages = compiler->template->table.pages;
	struct table_header *header = &pages->records[0].header;
	size_t first = header->first_record - builder->first_page * TABLE_PAGE_RECORDS;

	for (size_t i = first; i < first + header->record_count; i++) {
		struct policy_record *record =
			&pages[i / TABLE_PAGE_RECORDS].records[i % TABLE_PAGE_RECORDS].policy;

		if (record->flags & STATE_FORKS) {
			record->fork = builder_link(builder, record->fork);
			header->has_forks = true;
		}
	}
	vec_foreach(gap, &compiler->template->gaps) {
		gap->state = builder_link(builder, gap->state);
		gap->target = builder_link(builder, gap->target);
	}
}

/* A state that leads to a gap is left out, since an extension has gaps of its own. */
void output_write_index(const struct compiler *compiler, size_t rule_count, struct buf *out)
{
	const struct fingerprint_map *shapes = &compiler->survey.shapes;
	size_t count = compiler->states.count + shapes->count + rule_count;
	struct index index = { .header = { compiler->identities.seed, compiler->identities.context,
					   compiler->work + compiler->inclusion.work,
					   compiler->template->table.page_count,
					   compiler->states.count, shapes->count, rule_count,
					   .has_forked_groups = compiler->has_forked_groups } };

	fingerprint_map_resize(&index.map, count + count / 4 + 1);
	for (uint32_t i = 0; i < compiler->states.count; i++) {
		const struct state *state = &compiler->states.at[i];

		if (!state->holds_blank)
			fingerprint_map_fill(&index.map, state->print,
					     builder_link(&compiler->builder, i) |
						     (state->is_directory ? INDEX_DIRECTORY : 0));
	}
	for (const struct fingerprint_slot *slot = shapes->slots;
	     slot && slot < shapes->slots + shapes->size; slot++)
		if (slot->value)
			fingerprint_map_fill(&index.map,
					     (struct fingerprint){ slot->low, slot->high },
					     slot->value - 1);
	for (uint32_t i = 0; i < rule_count; i++)
		fingerprint_map_fill(&index.map,
				     fingerprint_salt(compiler->identities.rules[i], SALT_RULE), i);
	index_write(&index, out);
	fingerprint_map_clear(&index.map);
}
