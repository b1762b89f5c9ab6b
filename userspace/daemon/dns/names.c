#include "daemon/dns/names.h"

#include <fcntl.h>
#include <sodium.h>

#include "base/io.h"
#include "base/timestamp.h"
#include "daemon/audit/refusals.h"
#include "daemon/dns/address.h"
#include "daemon/dns/approved.h"
#include "daemon/dns/hosts_file.h"
#include "daemon/dns/resolver.h"
#include "rules/name.h"

#define HOSTS_MAX_BYTES (64U << 20)
/* Entries that no rule names are admitted only so that records can show their names. */
#define HOSTS_WITHOUT_RULE 64
/* After this long, a source port may have passed to a process outside the session. */
#define CLIENT_SECONDS 10

DEFINE_CLEANUP(struct ifaddrs *, freeifaddrs)

struct names {
	struct hosts_file hosts;
	sd_event_source *hosts_watch;
	unsigned char key[crypto_shorthash_KEYBYTES];
};

void names_admit_local(struct hosted *hosted)
{
	_cleanup_(freeifaddrsp) struct ifaddrs *interfaces = NULL;
	size_t without_rule = 0;

	vec_foreach(entry, &hosted->daemon->names->hosts) {
		if (!address_is_admissible(entry->address, NULL))
			continue;
		if (!interfaces && getifaddrs(&interfaces) < 0)
			return;
		if (address_is_admissible(entry->address, interfaces) &&
		    (admissions_standing(hosted, entry->name).has_rule ||
		     without_rule++ < HOSTS_WITHOUT_RULE))
			admissions_add(hosted, entry->address, entry->name);
	}
}

static int on_hosts_change(sd_event_source *source, const struct inotify_event *event,
			   void *context);

static void hosts_reload(struct daemon *daemon)
{
	_cleanup_(buf_clear) struct buf text = { 0 };
	struct names *names = daemon->names;
	int r;

	/* The file may be a link or a bind mount, and then its directory sees no change. */
	names->hosts_watch = sd_event_source_disable_unref(names->hosts_watch);
	sd_event_add_inotify(daemon->loop, &names->hosts_watch, HOSTS_FILE,
			     IN_CLOSE_WRITE | IN_DELETE_SELF, on_hosts_change, daemon);

	hosts_file_clear(&names->hosts);
	r = io_read_file(AT_FDCWD, HOSTS_FILE, HOSTS_MAX_BYTES, &text);
	if (r == 0)
		hosts_file_parse(text.at, &names->hosts);
	else if (r != -ENOENT)
		daemon_warn(r, "cannot read " HOSTS_FILE);
	vec_foreach(hosted, &daemon->sessions)
		if ((*hosted)->phase == HOSTED_RUNNING)
			names_admit_local(*hosted);
}

static int on_hosts_change(sd_event_source *source, const struct inotify_event *event,
			   void *context)
{
	if (!event->len || streq(event->name, basename(HOSTS_FILE)))
		hosts_reload(context);
	return 0;
}

static __u64 lookup_identify(const struct daemon *daemon, const struct destination *address)
{
	struct dns_client client;

	if (bpf_map_lookup_elem(daemon->maps.dns_clients, address, &client) < 0 ||
	    timestamp_monotonic() - client.time / 1000 > CLIENT_SECONDS * USEC_PER_SEC)
		return 0;
	return client.session;
}

static void lookup_judge(struct hosted *hosted, struct lookup *lookup)
{
	struct name_verdict standing = admissions_standing(hosted, lookup->name);

	lookup->allowed = standing.allowed;
	lookup->has_rule = standing.has_rule;
	lookup->address_count = 0;
	vec_foreach(entry, &hosted->daemon->names->hosts)
		if (lookup->address_count < LOOKUP_MAX_ADDRESSES &&
		    streq(entry->name, lookup->name))
			memcpy(lookup->addresses[lookup->address_count++], entry->address,
			       sizeof(entry->address));
}

static void lookup_refuse(struct hosted *hosted, struct lookup *lookup)
{
	unsigned char hash[crypto_shorthash_BYTES];
	__u32 number;

	crypto_shorthash(hash, (const void *)lookup->name, strlen(lookup->name),
			 hosted->daemon->names->key);
	memcpy(&number, hash, sizeof(number));
	address_placeholders(number, lookup->addresses[0], lookup->addresses[1]);
	lookup->address_count = 2;
	if (admissions_add(hosted, lookup->addresses[0], lookup->name) != 0)
		audit_lookup(hosted, lookup->name);
}

/* The client gets every address of the answer. Those left out here are judged as bare addresses. */
static bool lookup_admit(struct hosted *hosted, const struct lookup *lookup)
{
	struct name_verdict standing = admissions_standing(hosted, lookup->name);
	_cleanup_(freeifaddrsp) struct ifaddrs *interfaces = NULL;

	/* Under a default of allow, a name with no rule would change no verdict. */
	if (!standing.allowed || !standing.has_rule)
		return standing.allowed;
	if (lookup->address_count > LOOKUP_MAX_ADDRESSES || getifaddrs(&interfaces) < 0)
		return false;
	for (size_t i = 0; i < lookup->address_count; i++)
		if (address_is_admissible(lookup->addresses[i], interfaces) &&
		    admissions_add(hosted, lookup->addresses[i], lookup->name) < 0)
			return false;
	/* No lookup ever renews these, so they would be the first to be pushed out. */
	if (hosted->admissions.real.count >= ADMITTED_PER_SESSION)
		names_admit_local(hosted);
	return true;
}

static void on_lookup(struct daemon *daemon, struct lookup *lookup)
{
	struct hosted *hosted = hosted_find_by_cgroup(daemon, lookup->session);

	lookup->name[sizeof(lookup->name) - 1] = '\0';
	lookup->allowed = false;
	if (chase_take_lookup(daemon, lookup))
		return;
	if (lookup->call == LOOKUP_IDENTIFY)
		lookup->session = lookup_identify(daemon, &lookup->client);
	else if (!hosted || !name_is_canonical(lookup->name))
		lookup->address_count = 0;
	else if (lookup->call == LOOKUP_JUDGE)
		lookup_judge(hosted, lookup);
	else if (lookup->call == LOOKUP_REFUSE)
		lookup_refuse(hosted, lookup);
	else if (lookup->call == LOOKUP_ADMIT)
		lookup->allowed = lookup_admit(hosted, lookup);
}

int names_start(struct daemon *daemon, struct diag *diag)
{
	int r;

	daemon->names = xcalloc(1, sizeof(*daemon->names));
	randombytes_buf(daemon->names->key, sizeof(daemon->names->key));
	admissions_adopt(daemon);
	r = sd_event_add_inotify(daemon->loop, NULL, "/etc", IN_MOVED_TO | IN_CREATE | IN_ONLYDIR,
				 on_hosts_change, daemon);
	if (r < 0)
		return diag_set_errno(diag, r, "cannot watch " HOSTS_FILE);
	hosts_reload(daemon);
	return resolver_process_start(daemon, on_lookup, diag);
}
