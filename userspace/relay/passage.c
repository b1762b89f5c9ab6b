#include "relay/passage.h"

#include "client/view.h"
#include "relay/peer.h"
#include "rules/pattern.h"

static void find_shared(const struct relay_setup *setup, const struct site *site,
			const struct addresses *own, struct addresses *out)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(strv_clear) struct strv names = { 0 };

	vec_foreach(credential, &setup->credentials) {
		vec_foreach(host, &credential->hosts) {
			if (site_is_host(site, host)) {
				vec_foreach(address, own)
					vec_push(out, *address);
				return;
			}
			if (host->port == site->port && *host->name != '*')
				strv_take_unique(&names, xstrdup(host->name));
		}
	}
	vec_foreach(name, &names)
		dial_look_up(*name, out, &ignored);
}

/* A rule for the address beats the name. Grants are disregarded, which errs towards closing. */
static bool is_closed(const struct layers *layers, const struct in6_addr *address, uint16_t port)
{
	struct address_range range = { .prefix_bits = 128, port, port, .tcp = true };
	_cleanup_(strv_clear) struct strv target = { 0 };

	memcpy(range.address, address, sizeof(range.address));
	patterns_add_addresses(&target, &range);
	vec_foreach(layer, layers)
		vec_foreach(rule, &layer->policy.rules)
			if (layer->kind != LAYER_MONITOR && rule->class == CLASS_CONNECT &&
			    (rule->effect == EFFECT_DENY || rule->effect == EFFECT_ASK) &&
			    rule_covers_pattern(rule, target.at[0]))
				return true;
	return false;
}

static int drop_closed(const struct connection *connection, uint16_t port,
		       struct addresses *addresses, struct diag *diag)
{
	_cleanup_free_ char *id =
		peer_find_session(connection->relay->setup.cgroup, connection->cgroup);
	_cleanup_(session_view_clear) struct session_view view = { 0 };
	int r = id ? view_load(id, &view, diag) : diag_set(diag, -ESRCH, "the session has ended");

	for (size_t i = addresses->count; r == 0 && i-- > 0;)
		if (is_closed(&view.layers, &addresses->at[i], port))
			vec_remove(addresses, i);
	return r;
}

int passage_find_addresses(const struct connection *connection, const struct site *site,
			   struct addresses *out, struct diag *diag)
{
	_cleanup_(addresses_clear) struct addresses shared = { 0 };
	int r = dial_look_up(site->name, out, diag);
	bool is_shared;

	/* The kernel has judged an address as such. */
	if (r < 0 || site_name_is_literal(site->name))
		return r;
	find_shared(&connection->relay->setup, site, out, &shared);
	is_shared = dial_keep_passable(out, &shared);
	/* While cordond is down, addresses that were open stay so. */
	if (out->count && drop_closed(connection, site->port, out, diag) < 0 && !is_shared)
		return -EACCES;
	if (!out->count)
		return diag_set(diag, -EACCES,
				"the connection went to the address of a credential's host, and %s "
				"has only local, private or denied addresses of its own",
				site->name);
	return 0;
}
