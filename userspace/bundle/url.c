#include "bundle/url.h"

#define HTTPS "https://"

bool url_is(const char *text)
{
	const char *end = text;

	while (isalnum((unsigned char)*end))
		end++;
	return end > text && strncmp(end, "://", 3) == 0;
}

int url_check(const char *url, struct diag *diag)
{
	const char *path;

	if (strncasecmp(url, HTTPS, strlen(HTTPS)) != 0)
		return diag_fix(
			diag, diag_set(diag, -EINVAL, "the URL does not start with " HTTPS),
			"serve the bundle over HTTPS, or copy it here and install the file");
	for (const char *at = url; *at; at++)
		if (!isgraph((unsigned char)*at)) {
			diag_set(diag, -EINVAL, "the URL has a space or a character outside ASCII");
			return diag_fix(diag, -EINVAL, "remove it, or write it as %%XX");
		}
	path = url + strlen(HTTPS) + strcspn(url + strlen(HTTPS), "/?#");
	if (path == url + strlen(HTTPS) || *path != '/' || path[strcspn(path, "?#") - 1] == '/')
		return diag_fix(diag,
				diag_set(diag, -EINVAL, "the URL does not name a host and a file"),
				"write it as " HTTPS "example.org/bundle.yaml");
	return 0;
}

char *url_extend(const char *url, const char *suffix)
{
	int length = (int)(url_is(url) ? strcspn(url, "?#") : strlen(url));

	return xasprintf("%.*s%s%s", length, url, suffix, url + length);
}

char *url_public(const char *url)
{
	const char *scheme_end = strstr(url, "://");
	const char *authority = scheme_end ? scheme_end + 3 : url;
	const char *at = memrchr(authority, '@', strcspn(authority, "/"));
	const char *host = at ? at + 1 : authority;

	return xasprintf("%.*s%.*s", (int)(authority - url), url, (int)strcspn(host, "?#"), host);
}
