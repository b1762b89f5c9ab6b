/* Reads package managers' settings, and takes from a URL only what is no credential. */
#include "base/io.h"
#include "base/path.h"
#include "cli/init/init.h"
#include "config/parse/text.h"
#include "config/patterns/address.h"

#define SETTINGS_MAX_BYTES (1U << 20)
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"
/* In a URL's path, a longer name could be a token unless it is made of plain words. */
#define SHORT_NAME 8
#define LONGEST_WORD 14

struct url {
	bool secure;
	char *host; /* with any port */
	char *path;
};

static void pass_over(struct draft *draft, const char *origin, const char *problem, const char *fix)
{
	struct diag note = { 0 };

	diag_set(&note, 0, "%s %s", origin, problem);
	diag_fix(&note, 0, "%s", fix);
	vec_push(&draft->notes, note);
}

char *init_locate(const struct draft *draft, const char *variable, const char *rest,
		  const char *fallback)
{
	const char *value = getenv(variable);

	return value && *value == '/' ? path_extend(value, rest) :
					path_extend(draft->workspace->home, fallback);
}

static char *trim(const char *text, size_t length)
{
	static const char padding[] = " \t\"'";

	for (; length && strchr(padding, *text); length--)
		text++;
	while (length && strchr(padding, text[length - 1]))
		length--;
	return xstrndup(text, length);
}

static void read_line(char *line, bool yaml, struct strv *out)
{
	char *key = line + strspn(line, " \t"), *end;
	_cleanup_free_ char *name = NULL;

	for (end = key; *end; end++)
		if (strchr("#;", *end) && (end == key || isspace((unsigned char)end[-1])))
			break;
	*end = '\0';
	if (!*key || *key == '[')
		return;
	end = key + strcspn(key, "= \t");
	/* pip continues a list on indented lines. */
	if (key > line && out->count && memmem(key, end - key, "://", 3)) {
		_cleanup_free_ char *earlier = out->at[out->count - 1];

		out->at[out->count - 1] = xasprintf("%s %s", earlier, key);
		return;
	}
	name = trim(key, end - key - (end > key && end[-1] == ':'));
	vec_push(out, xasprintf("%s%s", yaml && key > line ? INIT_NESTED : "", name));
	end += strspn(end, "=: \t");
	vec_push(out, trim(end, strlen(end)));
}

void init_read_settings(struct draft *draft, const char *path, struct strv *out)
{
	const struct workspace *workspace = draft->workspace;
	_cleanup_free_ char *real = realpath(path, NULL);
	_cleanup_(buf_clear) struct buf bytes = { 0 }, text = { 0 };
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	static const char fix[] = "add its registry under 'connect:', then run 'cordon trust'";
	struct stat st;

	if (!real || stat(real, &st) < 0 || !S_ISREG(st.st_mode))
		return;
	if (path_below(real, workspace->root) && !path_below(workspace->home, workspace->root)) {
		pass_over(draft, path, "lies in the workspace, so it is not read", fix);
		return;
	}
	if (io_read_file(AT_FDCWD, real, SETTINGS_MAX_BYTES, &bytes) < 0 ||
	    text_decode(path, bytes.at ?: "", bytes.count, &text, &ignored) < 0) {
		pass_over(draft, path, "cannot be read as UTF-8 text of up to 1 MiB", fix);
		return;
	}
	for (char *rest = text.at, *line; (line = strsep(&rest, "\n"));)
		read_line(line, streq(strrchr(path, '.') ?: "", ".yml"), out);
}

static void url_clear(struct url *url)
{
	free(url->host);
	free(url->path);
}

static bool url_parse(const char *text, struct url *ret)
{
	const char *host, *at;
	size_t length;

	text = startswith(text, "sparse+") ?: text;
	ret->secure = !strncasecmp(text, "https://", strlen("https://"));
	if (!ret->secure && strncasecmp(text, "http://", strlen("http://")) != 0)
		return false;
	host = strstr(text, "://") + strlen("://");
	length = strcspn(host, "/?#");
	/* A password with a bare '/' would pass for the host. */
	if (strchr(host + length, '@'))
		return false;
	at = memrchr(host, '@', length);
	ret->host = at ? xstrndup(at + 1, host + length - at - 1) : xstrndup(host, length);
	ret->path = xstrndup(host + length, strcspn(host + length, "?#"));
	for (char *c = ret->host; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	return !ret->host[strspn(ret->host, LOWER DIGITS ".-_:[]")];
}

static bool add_host(struct draft *draft, const char *text)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(url_clear) struct url url = { 0 };
	_cleanup_free_ char *rule = NULL;
	struct address_ranges ranges;
	bool has_port;

	if (!url_parse(text, &url))
		return false;
	has_port = strchr(strchr(url.host, ']') ?: url.host, ':');
	rule = xasprintf("%s%s", url.host, has_port ? "" : url.secure ? ":443" : ":80");
	if (address_parse(rule, &ranges, &ignored) < 0)
		return false;
	strv_take_unique(&draft->hosts, TAKE_PTR(rule));
	return true;
}

bool init_add_hosts(struct draft *draft, const char *list, const char *origin)
{
	static const char separators[] = " \t\n\"[],|";
	bool any = false;

	while (list && *(list += strspn(list, separators))) {
		/* A comma may be a part of a password, and a bracket of an address. */
		size_t length = strcspn(list, " \t\n\"");
		const char *at = memchr(list, '@', length), *next = strpbrk(list, ",|");
		_cleanup_free_ char *entry = NULL;

		if (at && next && next < at && !memmem(next, at - next, "://", 3))
			next = strpbrk(at, ",|");
		if (next && next < list + length)
			length = next - list;
		entry = xstrndup(list, length);
		list += length;
		any = true;
		if (!streq(entry, "direct") && !streq(entry, "off") &&
		    !startswith(entry, "file:") && !add_host(draft, entry))
			pass_over(draft, origin, "names a registry that is no plain HTTP address",
				  "add its host under 'connect:', then run 'cordon trust'");
	}
	return any;
}

static bool path_is_plain(const char *path)
{
	if (path[strspn(path, LOWER DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ/._-")])
		return false;
	for (; *path; path += strcspn(path, "/")) {
		size_t length = strcspn(++path, "/");

		if (length <= SHORT_NAME)
			continue;
		if (strspn(path, LOWER "._-") < length)
			return false;
		for (size_t i = 0; i < length; i++)
			if (strspn(path + i, LOWER) > LONGEST_WORD)
				return false;
	}
	return true;
}

void init_add_variable(struct draft *draft, const char *name, const char *text, const char *origin)
{
	_cleanup_(url_clear) struct url url = { 0 };

	if (!url_parse(text, &url) || name[strspn(name, LOWER DIGITS "@:._-")])
		return;
	if (!path_is_plain(url.path)) {
		pass_over(
			draft, origin,
			"names a registry whose path could hold a token, so only its host is written",
			"export npm_config_registry with that address before 'cordon run'");
		return;
	}
	strv_add(&draft->env, name);
	vec_push(&draft->env,
		 xasprintf("%s://%s%s", url.secure ? "https" : "http", url.host, url.path));
}
