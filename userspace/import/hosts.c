/* Other tools' domains, sockets and URLs as connect rules. */
#include <fnmatch.h>

#include "config/patterns/address.h"
#include "import/convert.h"

void hosts_add(const struct item *item, const char *domain)
{
	const char *apex = startswith(domain, "**.");

	if (streq(domain, "*")) {
		enum verdict refusal = item->effect == EFFECT_ASK ? VERDICT_ASK : VERDICT_DENY;

		draft_set_default(item->draft, CLASS_CONNECT,
				  item_restricts(item) ? refusal : VERDICT_ALLOW);
		item->draft->denies_all_hosts |= item->effect == EFFECT_DENY;
	} else if (startswith(apex ?: domain, "unix:")) {
		draft_skip(item, "it is no host");
	} else if (!apex) {
		draft_add(item, CLASS_CONNECT, domain);
	} else if (draft_add(item, CLASS_CONNECT, domain + 1)) {
		draft_add(item, CLASS_CONNECT, apex);
	}
}

void hosts_add_socket(const struct item *item, const char *path)
{
	_cleanup_(strv_clear) struct strv paths = { 0 };

	paths_convert(item, WORKSPACE, path, &paths);
	vec_foreach(one, &paths) {
		_cleanup_free_ char *rule = xasprintf("unix:%s", *one);

		draft_add(item, CLASS_CONNECT, rule);
	}
}

void hosts_from_url(const struct item *item, const char *url, struct strv *ret)
{
	char *rule = address_from_url(url);

	if (!rule) {
		draft_skip(item, "it is no http or https URL of one host");
		return;
	}
	draft_report(item, false, "%s is opened as the agent's API", rule);
	strv_take_unique(ret, rule);
}

static bool network_holds(const struct address_range *network, const struct address_range *host)
{
	for (unsigned int bit = 0; bit < network->prefix_bits; bit++)
		if ((network->address[bit / 8] ^ host->address[bit / 8]) & 0x80 >> bit % 8)
			return false;
	return true;
}

bool hosts_cover(const char *rule, const char *destination)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	struct address_ranges outer, inner;

	if (address_parse(rule, &outer, &ignored) < 0 ||
	    address_parse(destination, &inner, &ignored) < 0 ||
	    inner.at[0].first_port < outer.at[0].first_port ||
	    inner.at[0].first_port > outer.at[0].last_port)
		return false;
	if (*outer.name || *inner.name)
		return fnmatch(outer.name, inner.name, 0) == 0;
	for (size_t i = 0; i < outer.count; i++)
		if (network_holds(&outer.at[i], &inner.at[0]))
			return true;
	return false;
}
