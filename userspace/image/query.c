#include "image/query.h"

#include <sys/param.h>

#include "image/matcher.h"
#include "shared/command.h"

static __u32 cursor_feed_text(const struct image *image, __u32 cursor, const char *text)
{
	struct chunk chunk;

	for (; *text; text += chunk.length) {
		chunk.length = strnlen(text, CHUNK_BYTES);
		memcpy(chunk.bytes, text, chunk.length);
		cursor = cursor_feed(image, cursor, &chunk);
	}
	return cursor;
}

/* Forks before each name, as the kernel does. Returns false if the place is full. */
static bool place_feed_text(const struct image *image, struct place *place, const char *text)
{
	bool has_forks = table_has_forks(image);
	struct chunk chunk;

	for (; *text; text += chunk.length) {
		if (has_forks && *text == '/' && !place_fork(place, image))
			return false;
		chunk.length = MIN(1 + strcspn(text + 1, "/"), CHUNK_BYTES);
		memcpy(chunk.bytes, text, chunk.length);
		for (int i = 0; i < PLACE_CURSORS && place->cursors[i]; i++)
			place->cursors[i] = cursor_feed(image, place->cursors[i], &chunk);
	}
	return true;
}

static bool place_find(const struct image *image, const struct query_file *file,
		       struct place *place)
{
	vec_foreach(name, &file->names) {
		struct place named = { { cursor_start(image, false),
					 file->folded ? cursor_start(image, true) : 0 } };

		if (!place_feed_text(image, &named, streq(*name, "/") ? "" : *name))
			return false;
		for (int i = 0; i < PLACE_CURSORS && named.cursors[i]; i++)
			if (!place_add(place, named.cursors[i]))
				return false;
	}
	return file->names.count && place_fork(place, image);
}

static bool file_judge(const struct image *image, const struct query_file *file,
		       struct place *place, struct judgement *judgement)
{
	enum file_kind kind = file->directory  ? FILE_DIRECTORY :
			      file->is_own     ? FILE_OWN :
			      file->is_private ? FILE_PRIVATE :
						 FILE_ORDINARY;

	if (!place_find(image, file, place))
		return false;
	for (int i = 0; i < PLACE_CURSORS && place->cursors[i]; i++)
		if (!judgement_add(judgement, image, place->cursors[i], kind))
			return false;
	return true;
}

__u32 query_path(const struct image *image, enum access_class class, const struct query_file *file)
{
	struct judgement judgement = { 0 };
	struct place place = { 0 };

	return file_judge(image, file, &place, &judgement) ? judgement_decide(&judgement, class) :
							     0;
}

bool query_overflows(const struct image *image, const struct query_file *file)
{
	return !place_find(image, file, &(struct place){ 0 });
}

bool query_move(const struct image *image, const struct query_file *from,
		const struct query_file *to)
{
	struct judgement before = { 0 }, after = { 0 };
	struct place old = { 0 }, new = { 0 };
	struct move move = { 0 };

	if (!file_judge(image, from, &old, &before) || !file_judge(image, to, &new, &after) ||
	    !decision_allows(judgement_decide(&before, CLASS_WRITE)) ||
	    !decision_allows(judgement_decide(&after, CLASS_WRITE)))
		return false;
	if (!from->directory)
		return judgement_keeps(&before, &after, CLASS_EXEC);
	for (int i = 0; i < PLACE_CURSORS && (old.cursors[i] || new.cursors[i]); i++)
		move_add(&move, image, old.cursors[i], new.cursors[i]);
	return move_keeps(&move);
}

bool query_is_alias(const char *name, size_t length)
{
	size_t kept = length < CHUNK_BYTES ? length : CHUNK_BYTES - 1;
	struct chunk chunk = { .length = 1 + kept, .bytes = "/" };

	memcpy(chunk.bytes + 1, name + length - kept, kept);
	return chunk_ends_alias(&chunk);
}

static __u32 cursor_for_key(const struct image *image, char kind, const char *text)
{
	return cursor_feed_text(image, state_step(image, table_start(image), kind), text);
}

static __u32 cursor_decide_port(const struct image *image, __u32 cursor, enum access_class class,
				__u16 port, bool udp)
{
	struct chunk key;

	port_key(port, udp, &key);
	return cursor_decision(image, cursor_feed(image, cursor, &key), class);
}

__u32 query_destination(const struct image *image, const struct destination *destination)
{
	__u32 cursor = table_start(image);
	struct chunk key[2];

	address_key(destination, key);
	cursor = cursor_feed(image, cursor_feed(image, cursor, &key[0]), &key[1]);
	return cursor_decide_port(image, cursor, CLASS_CONNECT, destination->port,
				  destination->udp);
}

__u32 query_abstract(const struct image *image, const char *name)
{
	return decision_for_unix(
		cursor_decision(image, cursor_for_key(image, KEY_ABSTRACT, name), CLASS_CONNECT));
}

__u32 query_name(const struct image *image, const char *name, __u16 port, bool udp)
{
	return cursor_decide_port(image, cursor_for_key(image, KEY_NAME, name), CLASS_CONNECT, port,
				  udp);
}

struct port_visit {
	__u32 state;
	unsigned int left;
	uint64_t hash;
};

struct port_survey {
	const struct image *image;
	struct name_standing *standing;
	VEC(struct port_visit) visits;
};

/* A hash of the verdicts on all ports that start so. Few states lie there, and each counts once. */
static uint64_t survey_ports(struct port_survey *survey, __u32 state, unsigned int left)
{
	uint64_t hash = 0;

	if (!left) {
		__u32 decision = cursor_decision(survey->image, state, CLASS_CONNECT);

		survey->standing->allowed |= decision_allows(decision);
		survey->standing->has_rule |= DECISION_RANK(decision) != RANK_DEFAULT;
		return name_merit(decision) << 2 | DECISION_VERDICT(decision);
	}
	vec_foreach(visit, &survey->visits)
		if (visit->state == state && visit->left == left)
			return visit->hash;
	for (int nibble = 0; nibble < 16; nibble++) {
		hash += survey_ports(survey, state_step(survey->image, state, KEY_NIBBLE(nibble)),
				     left - 1);
		hash = (hash ^ hash >> 29) * 0x9e3779b97f4a7c15ULL;
	}
	vec_push(&survey->visits, (struct port_visit){ state, left, hash });
	return hash;
}

struct name_standing query_standing(const struct image *image, const char *name)
{
	struct name_standing standing = { 0 };
	struct port_survey survey = { .image = image, .standing = &standing };
	__u32 cursor = cursor_for_key(image, KEY_NAME, name);
	uint64_t tcp = survey_ports(&survey, cursor_feed_text(image, cursor, ":t"), 4);
	uint64_t udp = survey_ports(&survey, cursor_feed_text(image, cursor, ":u"), 4);

	standing.ports = 3 * tcp + udp;
	vec_clear(&survey.visits);
	return standing;
}

__u32 query_listen(const struct image *image, __u16 port, bool udp)
{
	return cursor_decide_port(image, cursor_for_key(image, KEY_LISTEN, ""), CLASS_LISTEN, port,
				  udp);
}

__u32 query_command(const struct image *image, const char *run_as, const char *real_name,
		    const char *arguments)
{
	struct place place = { { cursor_for_key(image, KEY_COMMAND, run_as) } };
	__u32 decision;

	place_add(&place, cursor_for_key(image, KEY_COMMAND, real_name));
	if (!place_feed_text(image, &place, arguments))
		return 0;
	decision = cursor_decision(image, place.cursors[0], CLASS_COMMAND);
	for (int i = 1; i < PLACE_CURSORS && place.cursors[i]; i++)
		decision = command_merge(decision,
					 cursor_decision(image, place.cursors[i], CLASS_COMMAND));
	return decision;
}
