#include "daemon/dns/addresses.h"

#include "base/ipv4.h"
#include "daemon/session/envelope.h"

struct name_verdict session_judge_name(const struct session *session, const char *name)
{
	struct name_verdict all = { .allowed = envelope_table(session, 0) };

	for (size_t i = 0; i < ENVELOPE_TABLES; i++) {
		const struct table *table = envelope_table(session, i);
		struct name_verdict one;

		if (!table || i == VET_LAYER || i == PROGRAM_LAYER)
			continue;
		one = query_name_verdict(table, name);
		/* Nothing tells who has asked, and the agent's table may allow more names. */
		all.allowed &= one.allowed || i >= FIRST_WATCHING_LAYER ||
			       (i == LAYER_OWN && session_has_agent(session));
		all.has_rule |= one.has_rule;
		all.ports = 31 * all.ports + one.ports;
	}
	return all;
}

/* Puts the name first. It replaces one that gets the same verdicts, or else the oldest. */
static void host_add_name(const struct session *session, struct host *host, const char *name,
			  const char *other)
{
	uint64_t ports = host->names[0].length ? session_judge_name(session, name).ports : 0;
	size_t replaced = 0;

	while (replaced < HOST_NAMES - 1 && host->names[replaced].length &&
	       session_judge_name(session, host->names[replaced].text).ports != ports)
		replaced++;
	memmove(host->names + 1, host->names, replaced * sizeof(*host->names));
	memset(host->names, 0, sizeof(*host->names));
	host->names[0].length = strlen(name);
	host->names[0].other_length = strnlen(other, NAME_MAX_BYTES);
	memcpy(host->names[0].text, other, host->names[0].other_length);
	memcpy(host->names[0].text, name, host->names[0].length + 1);
}

static struct host_keys *list_for(struct addresses *addresses, const struct session *session,
				  const __u8 *address)
{
	struct session_addresses *own = &addresses->by_slot[session->entry.slot];

	return address_is_placeholder(address) ? &own->placeholders : &own->real;
}

static size_t count_of_user(const struct addresses *addresses, const struct session *session)
{
	size_t count = 0;

	sessions_foreach(other, session->sessions)
		if (other->uid == session->uid)
			count += addresses->by_slot[other->entry.slot].real.count +
				 addresses->by_slot[other->entry.slot].placeholders.count;
	return count;
}

/* Puts the key at the end of its list, and makes room there if it is new. */
static int list_renew(struct addresses *addresses, const struct session *session,
		      const struct host_key *key)
{
	size_t limit = address_is_placeholder(key->address) ? PLACEHOLDERS_PER_SESSION :
							      ADDRESSES_PER_SESSION;
	struct host_keys *list = list_for(addresses, session, key->address);
	size_t i = 0;

	while (i < list->count && memcmp(&list->at[i], key, sizeof(*key)) != 0)
		i++;
	if (i < list->count) {
		vec_remove(list, i);
	} else if (list->count >= limit ||
		   count_of_user(addresses, session) >= ADDRESSES_PER_USER) {
		if (!list->count)
			return -EDQUOT;
		maps_drop_host(session->sessions->maps, list->at);
		vec_remove(list, 0);
	}
	vec_push(list, *key);
	return 0;
}

static void note_remove(struct session_addresses *own, size_t index)
{
	free(own->notes.at[index].name);
	vec_remove(&own->notes, index);
}

static void notes_forget(struct session_addresses *own, const __u8 *address)
{
	for (size_t i = own->notes.count; i--;)
		if (memcmp(own->notes.at[i].address, address, sizeof(own->notes.at->address)) == 0)
			note_remove(own, i);
}

int addresses_add(struct addresses *addresses, const struct session *session, const __u8 *address,
		  const char *name, const char *other)
{
	const struct maps *maps = session->sessions->maps;
	struct host_key key = { .session = session->entry.id };
	struct host host = { 0 };
	int r;

	memcpy(key.address, address, sizeof(key.address));
	notes_forget(&addresses->by_slot[session->entry.slot], address);
	r = list_renew(addresses, session, &key);
	if (r < 0 || (maps_get_host(maps, &key, &host) == 0 && streq(host.names[0].text, name)))
		return r;
	/* Two refused names can share a placeholder, which then stands for the later one. */
	if (address_is_placeholder(address))
		memset(&host, 0, sizeof(host));
	host.key = key;
	host_add_name(session, &host, name, other);
	return maps_put_host(maps, &host) ?: 1;
}

void addresses_note(struct addresses *addresses, const struct session *session, const __u8 *address,
		    const char *name, const char *other)
{
	struct session_addresses *own = &addresses->by_slot[session->entry.slot];
	struct address_note note = {
		.name = xstrndup(strnlen(other, NAME_MAX_BYTES) > strlen(name) ? other : name,
				 NAME_MAX_BYTES)
	};

	memcpy(note.address, address, sizeof(note.address));
	notes_forget(own, address);
	if (own->notes.count == NOTES_PER_SESSION)
		note_remove(own, 0);
	vec_push(&own->notes, note);
}

char *addresses_name(const struct addresses *addresses, const struct session *session,
		     const __u8 *address)
{
	struct host_key key = { .session = session->entry.id };
	struct host host;

	vec_foreach(note, &addresses->by_slot[session->entry.slot].notes)
		if (memcmp(note->address, address, sizeof(note->address)) == 0)
			return xstrdup(note->name);

	memcpy(key.address, address, sizeof(key.address));
	/* The map has each placeholder once, in its form for IPv4. */
	if (address_is_placeholder(address))
		address_make_ipv4(key.address);
	if (maps_get_host(session->sessions->maps, &key, &host) < 0)
		return NULL;
	if (host.names[0].other_length > host.names[0].length)
		host.names[0].text[host.names[0].length] = '.';
	return xstrndup(host.names[0].text, MAX(host.names[0].length, host.names[0].other_length));
}

void addresses_adopt(struct addresses *addresses, const struct sessions *sessions)
{
	struct host_keys keys = { 0 };

	maps_list_hosts(sessions->maps, &keys);
	vec_foreach(key, &keys) {
		const struct session *session = sessions_find_by_cgroup(sessions, key->session);
		struct host_keys *list =
			session ? list_for(addresses, session, key->address) : NULL;

		if (list)
			vec_push(list, *key);
		else
			maps_drop_host(sessions->maps, key);
	}
	vec_clear(&keys);
}

static void list_drop(struct host_keys *list, const struct maps *maps)
{
	vec_foreach(key, list)
		maps_drop_host(maps, key);
	vec_clear(list);
}

void addresses_forget(struct addresses *addresses, const struct session *session)
{
	struct session_addresses *own = &addresses->by_slot[session->entry.slot];

	list_drop(&own->real, session->sessions->maps);
	list_drop(&own->placeholders, session->sessions->maps);
	vec_foreach(note, &own->notes)
		free(note->name);
	vec_clear(&own->notes);
}
