/* The daemon's side of host names: it answers the resolver's calls, and follows /etc/hosts. */
#pragma once

#include <sodium.h>

#include "daemon/audit/audit.h"
#include "daemon/dns/addresses.h"
#include "daemon/dns/hosts_file.h"
#include "daemon/dns/queries.h"
#include "daemon/dns/resolver.h"

struct names {
	struct sessions *sessions;
	struct audit *audit;

	struct resolver_process resolver;
	struct hosts_file hosts;
	sd_event_source *hosts_watch;
	unsigned char key[crypto_shorthash_KEYBYTES]; /* It picks each name's placeholder. */
	struct queries queries;
	struct addresses addresses;
};

/* Comes after sessions are adopted, and starts the resolver. */
int names_start(struct names *names, struct diag *diag);
/* The C library reads /etc/hosts itself and asks nobody, so its entries are admitted in advance. */
void names_admit_local(struct names *names, const struct session *session);
/* Starts a query for each placeholder that leads nowhere although its name is now allowed. */
void names_query_allowed(struct names *names, const struct session *session);
void names_forget(struct names *names, const struct session *session);
