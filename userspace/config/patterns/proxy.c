#include "config/patterns/proxy.h"

#include "config/patterns/address.h"
#include "rules/http_rule.h"

#define SOCKS_PORT 1080

const char *const proxy_variables[] = { "https_proxy", "HTTPS_PROXY", "http_proxy",
					"HTTP_PROXY",  "all_proxy",   "ALL_PROXY" };

int proxy_parse(const char *variable, const char *url, struct proxy *ret)
{
	const char *scheme_end = strstr(url, "://"), *start = scheme_end ? scheme_end + 3 : url;
	/* People often leave a password's '@' or '/' as it is. */
	const char *at = strrchr(start, '@'), *host = at ? at + 1 : start;
	_cleanup_free_ char *authority = xstrndup(host, strcspn(host, "/ \t\r\n"));
	bool is_http = !scheme_end || strncasecmp(url, "http://", strlen("http://")) == 0;
	struct address_ranges ranges;
	const struct address_range *range = &ranges.at[0];

	*ret = (struct proxy){ .tls = strncasecmp(url, "https://", strlen("https://")) == 0 };
	if (strchr(authority, '*') || address_parse(authority, &ranges, NULL) < 0 ||
	    (range->first_port && range->first_port != range->last_port))
		return -EINVAL;
	ret->variable = xstrdup(variable);
	ret->host = address_name(&ranges);
	ret->port = range->first_port ?: ret->tls ? 443 : is_http ? 80 : SOCKS_PORT;
	if (at && at > start) {
		_cleanup_free_ char *login = http_decode(start, at - start);

		ret->login = xasprintf("%s%s", login, memchr(start, ':', at - start) ? "" : ":");
	}
	return is_http || ret->tls ? 0 : -EPROTONOSUPPORT;
}
