#include "config/lint/proxy.h"

#include "config/lint/lint.h"
#include "config/patterns/address.h"
#include "config/resolve/resolve.h"

/* In both cases, as tools read both. */
static const char *const variables[] = { "https_proxy", "HTTPS_PROXY", "http_proxy",
					 "HTTP_PROXY",	"all_proxy",   "ALL_PROXY" };

/* "HOST:PORT/tcp" from "SCHEME://USER@HOST:PORT/". */
static char *proxy_destination(const char *url)
{
	const char *host = strstr(url, "://") ? strstr(url, "://") + 3 : url;
	const char *at = memrchr(host, '@', strcspn(host, "/"));
	const char *port = startswith(url, "https:") ? ":443" :
			   startswith(url, "socks")  ? ":1080" :
						       ":80";
	const char *colon;
	size_t length;

	host = at ? at + 1 : host;
	length = strcspn(host, "/");
	colon = memrchr(host, ':', length);
	if (colon && !memchr(colon, ']', host + length - colon))
		port = "";
	return xasprintf("%.*s%s/tcp", (int)length, host, port);
}

static const char *proxy_setting(const struct plan *plan, const char *variable)
{
	const char *value = getenv(variable);

	vec_foreach(entry, &plan->env_set) {
		const char *rest = startswith(*entry, variable);

		if (rest && *rest == '=')
			value = rest + 1;
	}
	return value;
}

static bool rule_reaches(const struct rule *rule, const struct strv *targets)
{
	vec_foreach(target, targets)
		if (patterns_cover(&rule->match, *target) &&
		    !patterns_cover(&rule->except, *target))
			return true;
	return false;
}

static void proxy_lint_one(struct plan *plan, const char *variable, const char *destination)
{
	_cleanup_(strv_clear) struct strv targets = { 0 };
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	struct address_ranges ranges;

	if (address_parse(destination, &ranges, &ignored) < 0)
		return;
	/* A rule for 127.0.0.1 opens a proxy on "localhost". */
	for (size_t i = 0; i < ranges.count; i++)
		ranges.at[i].prefix_bits = 128;
	address_add_patterns(&targets, &ranges);

	vec_foreach(rule, &plan->policy.rules) {
		struct diag warning = { 0 };

		if (rule->class != CLASS_CONNECT || !effect_opens(rule->effect) ||
		    !rule_reaches(rule, &targets))
			continue;
		diag_set(
			&warning, 0,
			"this rule opens the proxy in $%s, and allowing the proxy allows every host "
			"that it reaches",
			variable);
		diag_fix(
			&warning, 0,
			"limit the hosts at the proxy, or allow them directly and remove this rule");
		plan_warn(plan, rule, &warning);
	}
}

void proxy_lint(struct plan *plan)
{
	_cleanup_(strv_clear) struct strv seen = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *url = proxy_setting(plan, variables[i]);
		_cleanup_free_ char *destination = url && *url ? proxy_destination(url) : NULL;

		if (!destination || strv_contains(&seen, destination))
			continue;
		strv_add(&seen, destination);
		proxy_lint_one(plan, variables[i], destination);
	}
}
