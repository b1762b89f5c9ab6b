#include "daemon/dns/names.h"

#include <sodium.h>

#include "base/io.h"
#include "base/timestamp.h"
#include "rules/admissible.h"
#include "rules/name.h"

#define HOSTS_MAX_BYTES (64U << 20)
/* Entries that no rule names are admitted only so that records can show their names. */
#define HOSTS_WITHOUT_RULE 64
/* After this long, a source port may have passed to a process outside the session. */
#define CLIENT_SECONDS 10

DEFINE_CLEANUP(struct ifaddrs *, freeifaddrs)

void names_admit_local(struct names *names, const struct session *session)
{
	_cleanup_(freeifaddrsp) struct ifaddrs *interfaces = NULL;
	size_t without_rule = 0;

	vec_foreach(entry, &names->hosts) {
		if (!address_is_admissible(entry->address, NULL))
			continue;
		if (!interfaces && getifaddrs(&interfaces) < 0)
			return;
		if (address_is_admissible(entry->address, interfaces) &&
		    (session_judge_name(session, entry->name).has_rule ||
		     without_rule++ < HOSTS_WITHOUT_RULE))
			addresses_add(&names->addresses, session, entry->address, entry->name, "");
	}
}

static int on_hosts_change(sd_event_source *source, const struct inotify_event *event,
			   void *context);

static void hosts_reload(struct names *names)
{
	_cleanup_(buf_clear) struct buf text = { 0 };
	int r;

	/* The file may be a link or a bind mount, and then its directory sees no change. */
	names->hosts_watch = sd_event_source_disable_unref(names->hosts_watch);
	sd_event_add_inotify(loop_get(), &names->hosts_watch, HOSTS_FILE,
			     IN_CLOSE_WRITE | IN_DELETE_SELF, on_hosts_change, names);

	hosts_file_clear(&names->hosts);
	r = io_read_file(AT_FDCWD, HOSTS_FILE, HOSTS_MAX_BYTES, &text);
	if (r == 0)
		hosts_file_parse(text.at, &names->hosts);
	else if (r != -ENOENT)
		loop_warn(r, "cannot read " HOSTS_FILE);
	sessions_foreach(session, names->sessions)
		if (session->phase == SESSION_RUNNING)
			names_admit_local(names, session);
}

static int on_hosts_change(sd_event_source *source, const struct inotify_event *event,
			   void *context)
{
	if (!event->len || streq(event->name, basename(HOSTS_FILE)))
		hosts_reload(context);
	return 0;
}

static __u64 lookup_identify(const struct names *names, const struct destination *address)
{
	struct dns_client client;

	if (maps_get_dns_client(names->sessions->maps, address, &client) < 0 ||
	    timestamp_monotonic() - client.time / 1000 > CLIENT_SECONDS * USEC_PER_SEC)
		return 0;
	return client.session;
}

static void lookup_judge(struct names *names, struct session *session, struct lookup *lookup)
{
	struct name_verdict verdict = session_judge_name(session, lookup->name);

	lookup->allowed = verdict.allowed;
	lookup->has_rule = verdict.has_rule;
	lookup->address_count = 0;
	vec_foreach(entry, &names->hosts)
		if (lookup->address_count < LOOKUP_MAX_ADDRESSES &&
		    streq(entry->name, lookup->name))
			memcpy(lookup->addresses[lookup->address_count++], entry->address,
			       sizeof(entry->address));
}

static void lookup_refuse(struct names *names, struct session *session, struct lookup *lookup)
{
	unsigned char hash[crypto_shorthash_BYTES];
	__u32 number;

	crypto_shorthash(hash, (const void *)lookup->name, strlen(lookup->name), names->key);
	memcpy(&number, hash, sizeof(number));
	address_placeholders(number, lookup->addresses[0], lookup->addresses[1]);
	lookup->address_count = 2;
	if (addresses_add(&names->addresses, session, lookup->addresses[0], lookup->name,
			  lookup->other) != 0)
		audit_record(names->audit, session,
			     &(struct record){ .event = RECORD_LOOKUP, .looked_up = lookup->name });
}

/* The client gets every address of the answer. Those left out here are judged as bare addresses. */
static bool lookup_admit(struct names *names, struct session *session, const struct lookup *lookup)
{
	struct name_verdict verdict = session_judge_name(session, lookup->name);
	_cleanup_(freeifaddrsp) struct ifaddrs *interfaces = NULL;

	if (!verdict.allowed || lookup->address_count > LOOKUP_MAX_ADDRESSES ||
	    (verdict.has_rule && getifaddrs(&interfaces) < 0))
		return false;
	for (size_t i = 0; i < lookup->address_count; i++) {
		const __u8 *address = lookup->addresses[i];

		/* Under a default of allow, a name with no rule would change no verdict. */
		if (!verdict.has_rule || !address_is_admissible(address, interfaces))
			addresses_note(&names->addresses, session, address, lookup->name,
				       lookup->other);
		else if (addresses_add(&names->addresses, session, address, lookup->name,
				       lookup->other) < 0)
			return false;
	}
	/* No lookup renews the entries of /etc/hosts, so they would be evicted first. */
	if (names->addresses.by_slot[session->entry.slot].real.count >= ADDRESSES_PER_SESSION)
		names_admit_local(names, session);
	return true;
}

static void lookup_reverse(const struct names *names, const struct session *session,
			   struct lookup *lookup)
{
	_cleanup_free_ char *name =
		addresses_name(&names->addresses, session, lookup->addresses[0]);

	lookup->allowed = name != NULL;
	snprintf(lookup->name, sizeof(lookup->name), "%s", name ?: "");
}

static void on_lookup(void *context, struct lookup *lookup)
{
	struct names *names = context;
	struct session *session = sessions_find_by_cgroup(names->sessions, lookup->session);

	lookup->name[sizeof(lookup->name) - 1] = '\0';
	lookup->allowed = false;
	if (queries_take_lookup(&names->queries, lookup))
		return;
	if (lookup->call == LOOKUP_IDENTIFY)
		lookup->session = lookup_identify(names, &lookup->client);
	else if (session && lookup->call == LOOKUP_REVERSE)
		lookup_reverse(names, session, lookup);
	else if (!session || !name_is_canonical(lookup->name))
		lookup->address_count = 0;
	else if (lookup->call == LOOKUP_JUDGE)
		lookup_judge(names, session, lookup);
	else if (lookup->call == LOOKUP_REFUSE)
		lookup_refuse(names, session, lookup);
	else if (lookup->call == LOOKUP_ADMIT)
		lookup->allowed = lookup_admit(names, session, lookup);
}

int names_start(struct names *names, struct diag *diag)
{
	int r = sd_event_add_inotify(loop_get(), NULL, "/etc", IN_MOVED_TO | IN_CREATE | IN_ONLYDIR,
				     on_hosts_change, names);

	if (r < 0)
		return diag_set_errno(diag, r, "cannot watch " HOSTS_FILE);
	randombytes_buf(names->key, sizeof(names->key));
	addresses_adopt(&names->addresses, names->sessions);
	hosts_reload(names);
	names->resolver =
		(struct resolver_process){ names->sessions->maps, on_lookup, .context = names };
	return resolver_process_start(&names->resolver, diag);
}

void names_query_allowed(struct names *names, const struct session *session)
{
	struct host host;

	vec_foreach(key, &names->addresses.by_slot[session->entry.slot].placeholders)
		if (maps_get_host(names->sessions->maps, key, &host) == 0 && !host.real[0][3] &&
		    !host.real[1][0] && session_judge_name(session, host.names[0].text).allowed)
			queries_start(&names->queries, session, key->address, host.names[0].text);
}

void names_forget(struct names *names, const struct session *session)
{
	addresses_forget(&names->addresses, session);
	queries_cancel(&names->queries, session);
}
