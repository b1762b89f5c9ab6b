#include "bundle/conf.h"

#include "base/strv.h"
#include "base/suggest.h"
#include "bundle/file.h"
#include "bundle/lines.h"
#include "bundle/url.h"

#define CONF_MAX_BYTES (64U << 10)

static const char *const keys[] = { "URL", "CA_FILE", "PROXY" };

/* Strips the quotes and a comment that follows. Returns NULL if a quote is not closed. */
static char *unquote(char *value)
{
	char *end;

	if (*value != '"' && *value != '\'') {
		for (end = value; *end; end++)
			if (*end == '#' && (end == value || isblank((unsigned char)end[-1])))
				break;
		*end = '\0';
		return lines_trim(value);
	}
	end = strchr(value + 1, *value);
	if (!end || !strchr("#", *lines_trim(end + 1)))
		return NULL;
	*end = '\0';
	return value + 1;
}

static int check_value(const char *key, const char *value, struct position at, struct diag *diag)
{
	if (!value) {
		diag_set_at(diag, at, "the quotes of %s do not enclose its value", key);
		return diag_fix(diag, -EINVAL, "write %s=VALUE", key);
	}
	if (!*value)
		return diag_fix(diag, diag_set_at(diag, at, "%s is empty", key),
				"give it a value, or remove the line");
	if (streq(key, "URL") && url_check(value, diag) < 0) {
		diag->file = xstrdup(at.file);
		diag->line = at.line;
		return -EINVAL;
	}
	if (streq(key, "CA_FILE") && *value != '/')
		return diag_fix(diag, diag_set_at(diag, at, "CA_FILE is not an absolute path"),
				"give the whole path of a PEM file");
	return 0;
}

static int take_line(char *line, struct position at, void *context, struct diag *diag)
{
	struct conf *conf = context;
	char **values[] = { &conf->url, &conf->ca_file, &conf->proxy };
	char *key = lines_trim(strsep(&line, "="));
	int index;

	/* The line may be a bare URL with a password, so it is not repeated. */
	if (!line || strchr(key, ':'))
		return diag_fix(diag, diag_set_at(diag, at, "expected KEY=VALUE"),
				"write, for example, URL=https://example.org/bundle.yaml");
	for (char *letter = key; *letter; letter++)
		*letter = (char)toupper((unsigned char)*letter);

	index = name_index(keys, key);
	if (index < 0) {
		diag_set_at(diag, at, "unknown key '%s'", key);
		diag->fix = suggest_fix(key, keys, ARRAY_SIZE(keys));
		return -EINVAL;
	}
	if (*values[index])
		return diag_fix(diag, diag_set_at(diag, at, "%s is set twice", key),
				"keep one of the lines");
	line = unquote(lines_trim(line));
	if (check_value(key, line, at, diag) < 0)
		return -EINVAL;
	*values[index] = xstrdup(line);
	return 0;
}

int conf_parse(const char *file, const struct buf *bytes, struct conf *ret, struct diag *diag)
{
	return lines_each(file, bytes, take_line, ret, diag);
}

int conf_load(const char *path, struct conf *ret, struct diag *diag)
{
	_cleanup_(buf_clear) struct buf bytes = { 0 };
	int r = file_read_trusted(path, CONF_MAX_BYTES, &bytes, diag);

	return r == -ENOENT ? 0 : r ?: conf_parse(path, &bytes, ret, diag);
}

void conf_clear(struct conf *conf)
{
	free(conf->url);
	free(conf->ca_file);
	free(conf->proxy);
	*conf = (struct conf){ 0 };
}
