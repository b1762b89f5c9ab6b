#include "daemon/dns/addresses.h"

#include "daemon/dns/address.h"
#include "daemon/session/session.h"

struct name_verdict admissions_standing(struct hosted *hosted, const char *name)
{
	struct name_verdict all = { .allowed = layering_table(hosted, 0) };

	for (size_t i = 0; i < MAX_LAYERS; i++) {
		const struct table *table = layering_table(hosted, i);
		struct name_verdict one;

		if (!table)
			continue;
		one = query_name_verdict(table, name);
		all.allowed &= one.allowed || i >= FIRST_WATCHING_LAYER;
		all.has_rule |= one.has_rule;
		all.ports = 31 * all.ports + one.ports;
	}
	return all;
}

static struct address_list *list_for(struct hosted *hosted, const __u8 *address)
{
	return address_is_placeholder(address) ? &hosted->admissions.placeholders :
						 &hosted->admissions.real;
}

static void list_remove(struct address_list *list, size_t index)
{
	memmove(list->at + index, list->at + index + 1,
		(--list->count - index) * sizeof(*list->at));
}

static size_t user_entry_count(const struct hosted *hosted)
{
	size_t count = 0;

	vec_foreach(other, &hosted->daemon->sessions)
		if ((*other)->kernel.uid == hosted->kernel.uid)
			count += (*other)->admissions.real.count +
				 (*other)->admissions.placeholders.count;
	return count;
}

/* Takes the key out of its list, or else makes room for it there. */
static int list_prepare(struct hosted *hosted, struct address_list *list,
			const struct host_key *key)
{
	size_t limit =
		list == &hosted->admissions.real ? ADMITTED_PER_SESSION : PLACEHOLDERS_PER_SESSION;

	for (size_t i = 0; i < list->count; i++) {
		if (memcmp(&list->at[i], key, sizeof(*key)) == 0) {
			list_remove(list, i);
			return 0;
		}
	}
	if (list->count < limit && user_entry_count(hosted) < ADMITTED_PER_USER)
		return 0;
	if (!list->count)
		return -EDQUOT;
	bpf_map_delete_elem(hosted->daemon->maps.hosts, &list->at[0]);
	list_remove(list, 0);
	return 0;
}

/* Puts the name first. It replaces one that gets the same verdicts, or else the oldest. */
static void host_add_name(struct hosted *hosted, struct host *host, const char *name)
{
	uint64_t ports = host->names[0].length ? admissions_standing(hosted, name).ports : 0;
	size_t replaced = 0;

	while (replaced < HOST_NAMES - 1 && host->names[replaced].length &&
	       admissions_standing(hosted, host->names[replaced].text).ports != ports)
		replaced++;
	memmove(host->names + 1, host->names, replaced * sizeof(*host->names));
	memset(host->names, 0, sizeof(*host->names));
	host->names[0].length = strlen(name);
	memcpy(host->names[0].text, name, host->names[0].length);
}

int admissions_add(struct hosted *hosted, const __u8 *address, const char *name)
{
	struct address_list *list = list_for(hosted, address);
	struct host_key key = { .session = hosted->kernel.id };
	int map = hosted->daemon->maps.hosts, r;
	struct host host = { 0 };
	bool known;

	memcpy(key.address, address, sizeof(key.address));
	r = list_prepare(hosted, list, &key);
	if (r < 0)
		return r;
	vec_push(list, key);
	known = bpf_map_lookup_elem(map, &key, &host) == 0 && streq(host.names[0].text, name);
	if (known)
		return 0;

	/* Two refused names can share a placeholder, which then stands for the later one. */
	if (address_is_placeholder(address))
		memset(&host, 0, sizeof(host));
	host.key = key;
	host_add_name(hosted, &host, name);
	return bpf_map_update_elem(map, &key, &host, BPF_ANY) ?: 1;
}

static void list_drop(struct address_list *list, int map)
{
	vec_foreach(key, list)
		bpf_map_delete_elem(map, key);
	vec_clear(list);
}

void admissions_adopt(struct daemon *daemon)
{
	struct address_list strays = { 0 };
	int map = daemon->maps.hosts;
	struct host_key key;

	for (int r = bpf_map_get_next_key(map, NULL, &key); r == 0;
	     r = bpf_map_get_next_key(map, &key, &key)) {
		struct hosted *hosted = hosted_find_by_cgroup(daemon, key.session);
		struct address_list *list = hosted ? list_for(hosted, key.address) : &strays;

		vec_push(list, key);
	}
	list_drop(&strays, map);
}

void admissions_clear(struct hosted *hosted)
{
	list_drop(&hosted->admissions.real, hosted->daemon->maps.hosts);
	list_drop(&hosted->admissions.placeholders, hosted->daemon->maps.hosts);
}
