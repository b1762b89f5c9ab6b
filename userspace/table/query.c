#include "table/query.h"

#include "shared/command.h"
#include "table/matcher.h"

static __u32 cursor_feed_text(const struct table *table, __u32 cursor, const char *text)
{
	struct chunk chunk;

	for (; *text; text += chunk.length) {
		chunk.length = strnlen(text, CHUNK_BYTES);
		memcpy(chunk.bytes, text, chunk.length);
		cursor = cursor_feed(table, cursor, &chunk);
	}
	return cursor;
}

/* Forks before each name, as the kernel does. Returns false if the place is full. */
static bool place_feed_text(const struct table *table, struct place *place, const char *text)
{
	bool has_forks = table_has_forks(table);
	struct chunk chunk;

	for (; *text; text += chunk.length) {
		if (has_forks && *text == '/' && !place_fork(place, table))
			return false;
		chunk.length = MIN(1 + strcspn(text + 1, "/"), CHUNK_BYTES);
		memcpy(chunk.bytes, text, chunk.length);
		for (int i = 0; i < PLACE_CURSORS && place->cursors[i]; i++)
			place->cursors[i] = cursor_feed(table, place->cursors[i], &chunk);
	}
	return true;
}

bool query_place(const struct table *table, const struct query_file *file, struct place *place)
{
	vec_foreach(name, &file->names) {
		struct place named = { { cursor_start(table, false),
					 file->folded ? cursor_start(table, true) : 0 } };

		if (!place_feed_text(table, &named, streq(*name, "/") ? "" : *name))
			return false;
		for (int i = 0; i < PLACE_CURSORS && named.cursors[i]; i++)
			if (!place_add(place, named.cursors[i]))
				return false;
	}
	return file->names.count && place_fork(place, table);
}

__u32 query_path(const struct table *table, enum access_class class, const struct query_file *file)
{
	enum file_kind kind = file->directory  ? FILE_DIRECTORY :
			      file->is_own     ? FILE_OWN :
			      file->is_private ? FILE_PRIVATE :
						 FILE_ORDINARY;
	struct judgement judgement = { 0 };
	struct place place = { 0 };

	if (!query_place(table, file, &place))
		return 0;
	for (int i = 0; i < PLACE_CURSORS && place.cursors[i]; i++)
		if (!judgement_add(&judgement, table, place.cursors[i], kind))
			return 0;
	return judgement_decide(&judgement, class);
}

bool query_is_alias(const char *name, size_t length)
{
	size_t kept = length < CHUNK_BYTES ? length : CHUNK_BYTES - 1;
	struct chunk chunk = { .length = 1 + kept, .bytes = "/" };

	memcpy(chunk.bytes + 1, name + length - kept, kept);
	return chunk_ends_alias(&chunk);
}

static __u32 cursor_for_key(const struct table *table, char kind, const char *text)
{
	return cursor_feed_text(table, state_step(table, table_start(table), kind), text);
}

static __u32 cursor_decide_port(const struct table *table, __u32 cursor, enum access_class class,
				__u16 port, bool udp)
{
	struct chunk key;

	port_key(port, udp, &key);
	return cursor_decision(table, cursor_feed(table, cursor, &key), class);
}

__u32 query_destination(const struct table *table, const struct destination *destination)
{
	__u32 cursor = table_start(table);
	struct chunk key[2];

	address_key(destination, key);
	cursor = cursor_feed(table, cursor_feed(table, cursor, &key[0]), &key[1]);
	return cursor_decide_port(table, cursor, CLASS_CONNECT, destination->port,
				  destination->udp);
}

__u32 query_abstract(const struct table *table, const char *name)
{
	return decision_for_unix(
		cursor_decision(table, cursor_for_key(table, KEY_ABSTRACT, name), CLASS_CONNECT));
}

__u32 query_name(const struct table *table, const char *name, __u16 port, bool udp)
{
	return cursor_decide_port(table, cursor_for_key(table, KEY_NAME, name), CLASS_CONNECT, port,
				  udp);
}

struct port_visit {
	__u32 state;
	unsigned int left;
	uint64_t hash;
};

struct port_survey {
	const struct table *table;
	struct name_verdict *verdict;
	VEC(struct port_visit) visits;
};

/* Hashes the verdicts on all ports below a state. Few states lie there; each is visited once. */
static uint64_t survey_ports(struct port_survey *survey, __u32 state, unsigned int left)
{
	uint64_t hash = 0;

	if (!left) {
		__u32 decision = cursor_decision(survey->table, state, CLASS_CONNECT);

		survey->verdict->allowed |= decision_allows(decision);
		survey->verdict->has_rule |= DECISION_RANK(decision) != RANK_DEFAULT;
		return name_merit(decision) << 2 | DECISION_VERDICT(decision);
	}
	vec_foreach(visit, &survey->visits)
		if (visit->state == state && visit->left == left)
			return visit->hash;
	for (int nibble = 0; nibble < 16; nibble++) {
		hash += survey_ports(survey, state_step(survey->table, state, KEY_NIBBLE(nibble)),
				     left - 1);
		hash = (hash ^ hash >> 29) * 0x9e3779b97f4a7c15ULL;
	}
	vec_push(&survey->visits, (struct port_visit){ state, left, hash });
	return hash;
}

struct name_verdict query_name_verdict(const struct table *table, const char *name)
{
	struct name_verdict verdict = { 0 };
	struct port_survey survey = { .table = table, .verdict = &verdict };
	__u32 cursor = cursor_for_key(table, KEY_NAME, name);
	uint64_t tcp = survey_ports(&survey, cursor_feed_text(table, cursor, ":t"), 4);
	uint64_t udp = survey_ports(&survey, cursor_feed_text(table, cursor, ":u"), 4);

	verdict.ports = 3 * tcp + udp;
	vec_clear(&survey.visits);
	return verdict;
}

__u32 query_listen(const struct table *table, __u16 port, bool udp)
{
	return cursor_decide_port(table, cursor_for_key(table, KEY_LISTEN, ""), CLASS_LISTEN, port,
				  udp);
}

__u32 query_command(const struct table *table, const char *run_as, const char *real_name,
		    const char *arguments)
{
	struct place place = { { cursor_for_key(table, KEY_COMMAND, run_as) } };
	__u32 decision;

	place_add(&place, cursor_for_key(table, KEY_COMMAND, real_name));
	if (!place_feed_text(table, &place, arguments))
		return 0;
	decision = cursor_decision(table, place.cursors[0], CLASS_COMMAND);
	for (int i = 1; i < PLACE_CURSORS && place.cursors[i]; i++)
		decision = command_merge(decision,
					 cursor_decision(table, place.cursors[i], CLASS_COMMAND));
	return decision;
}
