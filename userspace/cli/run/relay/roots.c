#include "cli/run/relay/roots.h"

#include "base/io.h"
#include "base/path.h"
#include "config/patterns/environment.h"
#include "config/resolve/builtin.h"
#include "host/roots.h"
#include "secrets/source.h"

#define BUNDLE_MAX_BYTES (16U << 20)
/* The first file has all certificates. The second lacks the system's, which its readers keep. */
#define FILE_ALL "/all.pem"
#define FILE_EXTRA "/extra.pem"

/* A variable overrides a tool's own settings, so each is set only where it is needed. */
enum need {
	NEED_ALWAYS,
	NEED_FOR_COMMANDS,
	NEED_IF_SET, /* Without it, the tool reads one of the others. */
};

static const struct client {
	const char *variable;
	const char *file;
	enum need need;
} clients[] = {
	{ "SSL_CERT_FILE", FILE_ALL, NEED_ALWAYS }, /* OpenSSL, curl, Python, Go, Ruby, rustls */
	{ "NODE_EXTRA_CA_CERTS", FILE_EXTRA, NEED_ALWAYS }, /* Node and Bun */
	{ "REQUESTS_CA_BUNDLE", FILE_ALL, NEED_ALWAYS },    /* Python's requests, and pip */
	{ "CARGO_HTTP_CAINFO", FILE_ALL, NEED_FOR_COMMANDS },
	{ "DENO_CERT", FILE_EXTRA, NEED_FOR_COMMANDS },
	{ "CURL_CA_BUNDLE", FILE_ALL, NEED_FOR_COMMANDS },
	{ "GIT_SSL_CAINFO", FILE_ALL, NEED_IF_SET },
	{ "PIP_CERT", FILE_ALL, NEED_IF_SET },
	{ "AWS_CA_BUNDLE", FILE_ALL, NEED_IF_SET },
	{ "CODEX_CA_CERTIFICATE", FILE_ALL, NEED_IF_SET },
	{ "npm_config_cafile", FILE_ALL, NEED_IF_SET },
	{ "NPM_CONFIG_CAFILE", FILE_ALL, NEED_IF_SET },
};

/* A file of certificates may have a private key too, which the session must not get. */
static void add_certificates(struct buf *out, const char *text)
{
	static const char *const kinds[] = { "-----BEGIN CERTIFICATE-----",
					     "-----BEGIN TRUSTED CERTIFICATE-----" };

	for (const char *at = text; (at = strstr(at, "-----BEGIN ")); at++) {
		const char *body = startswith(at, kinds[0]) ?: startswith(at, kinds[1]);
		const char *last = body ? strstr(body, "-----") : NULL;
		const char *end =
			last && startswith(last, "-----END ") ? strstr(last, "E-----") : NULL;

		if (end && !memchr(last, '\n', end - last)) {
			buf_add(out, at, end + strlen("E-----") - at);
			buf_add_char(out, '\n');
		}
	}
}

static void add_file(struct buf *out, const char *path)
{
	_cleanup_(buf_clear) struct buf text = { 0 };

	if (path && io_read_file(AT_FDCWD, path, BUNDLE_MAX_BYTES, &text) == 0 && text.at)
		add_certificates(out, text.at);
}

char *roots_read_own(const struct plan *plan, bool guard_keys)
{
	_cleanup_(strv_clear) struct strv seen = { 0 };
	char *system = realpath(roots_find_bundle() ?: "/", NULL);
	struct buf out = { 0 };

	vec_push(&seen, system ?: xstrdup("/"));
	for (size_t i = 0; i < ARRAY_SIZE(clients); i++) {
		const char *value = plan_variable(plan, clients[i].variable);
		_cleanup_free_ char *path = value ? realpath(value, NULL) : NULL;
		struct stat st;

		if (!path || strv_contains(&seen, path) || stat(path, &st) < 0 ||
		    !S_ISREG(st.st_mode) || (guard_keys && source_is_suspect(plan, value)))
			continue;
		add_file(&out, path);
		strv_add(&seen, path);
	}
	return buf_take(&out);
}

char *roots_find_directories(const struct plan *plan)
{
	_cleanup_free_ char *list = xstrdup(plan_variable(plan, "SSL_CERT_DIR") ?: "");
	struct buf out = { 0 };

	for (char *rest = list, *directory; (directory = strsep(&rest, ":"));)
		if (!source_is_suspect(plan, directory))
			buf_addf(&out, "%s%s", out.count ? ":" : "", directory);
	return out.at;
}

void roots_add_rules(struct plan *plan, const char *directory)
{
	static const char why[] = "the certificates by which the session trusts its relay";

	builtin_add_directory(&plan->policy, CLASS_READ, EFFECT_GRANT, directory, why);
	if (plan->has_project)
		builtin_add_directory(&plan->project, CLASS_READ, EFFECT_GRANT, directory, why);
	builtin_add_directory(&plan->policy, CLASS_WRITE, EFFECT_DENY, directory, why);
}

static int write_file(const char *directory, const char *name, const struct buf *text)
{
	_cleanup_free_ char *path = path_extend(directory, name);
	_cleanup_close_ int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);

	/* A policy may ask before a private file is read. */
	if (fd < 0 || fchmod(fd, 0444) < 0)
		return -errno;
	return io_write_fd(fd, text->at, text->count);
}

int roots_write(const char *directory, const char *own, const char *authority, struct diag *diag)
{
	_cleanup_(buf_clear) struct buf text = { 0 };
	int r = mkdir(directory, 0755) < 0 ? -errno : 0;

	add_certificates(&text, authority);
	buf_add_str(&text, own);
	r = r ?: write_file(directory, FILE_EXTRA, &text);
	add_file(&text, roots_find_bundle());
	r = r ?: write_file(directory, FILE_ALL, &text);
	if (r < 0)
		return diag_fix(diag, diag_set_errno(diag, r, "cannot write %s", directory),
				"set TMPDIR to a directory that has room");
	return 0;
}

/* Git gets the file for these hosts alone, so that http.sslCAInfo still holds for all others. */
static void add_git_settings(const struct credential *credential, const char *file,
			     struct strv *settings, struct strv *variables)
{
	vec_foreach(host, &credential->hosts) {
		_cleanup_free_ char *text = credential_host_text(host);

		/* Git has no pattern for names of any depth, or for all names of localhost. */
		if (*host->name == '*' || credential_name_is_loopback(host->name)) {
			vec_push(variables, xasprintf("GIT_SSL_CAINFO=%s", file));
		} else {
			vec_push(settings, xasprintf("http.https://%s/.sslCAInfo", text));
			strv_add(settings, file);
		}
	}
}

void roots_set_variables(const char *directory, const struct credentials *credentials,
			 struct strv *environment)
{
	_cleanup_(strv_clear) struct strv variables = { 0 }, git_settings = { 0 };
	_cleanup_free_ char *all = path_extend(directory, FILE_ALL);
	bool for_commands = false;

	vec_foreach(credential, credentials) {
		for_commands |= !credential->for_agent;
		if (!credential->for_agent)
			add_git_settings(credential, all, &git_settings, &variables);
	}
	for (size_t i = 0; i < ARRAY_SIZE(clients); i++) {
		const struct client *client = &clients[i];

		if (client->need == NEED_ALWAYS ||
		    (client->need == NEED_FOR_COMMANDS && for_commands) ||
		    environment_find(environment, client->variable))
			vec_push(&variables,
				 xasprintf("%s=%s%s", client->variable, directory, client->file));
	}
	environment_override(environment, &variables);
	environment_add_git_config(environment, &git_settings);
}
