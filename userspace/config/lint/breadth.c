#include "config/lint/breadth.h"

#include <netinet/in.h>

#include "base/ipv4.h"
#include "base/path.h"
#include "base/redact.h"
#include "base/shell.h"
#include "config/lint/lint.h"
#include "config/patterns/command_text.h"
#include "config/patterns/glob.h"
#include "config/workspace/autorun.h"

#define IPV4_MIN_BITS 16
#define IPV6_MIN_BITS 32
#define WRITTEN_MIN_BITS 8
#define LISTEN_MAX_PORTS 1024

/* These and all above them are too broad, as is every directory in "/". */
static const char *const system_roots[] = {
	"/dev/shm",	  "/run/user",	    "/usr/bin",	 "/usr/lib",   "/usr/libexec",
	"/usr/local/bin", "/usr/local/lib", "/usr/sbin", "/usr/share", "/var/cache",
	"/var/lib",	  "/var/log",	    "/var/run",	 "/var/spool", "/var/tmp",
};
static const char *const home_roots[] = {
	"/.cache",	 "/.config",	  "/.gnupg", "/.local/bin",
	"/.local/share", "/.local/state", "/.ssh",   "/.var/app",
};

/* Programs that run whatever they are given. Their names have no version number here. */
static const char *const runners[] = {
	"ash",	"awk",	 "bash", "bun",	    "bunx", "busybox", "csh",  "dash",	 "deno",   "doas",
	"env",	"fish",	 "gawk", "java",    "ksh",  "lua",     "nice", "node",	 "nodejs", "nohup",
	"npx",	"perl",	 "php",	 "pwsh",    "pypy", "python",  "ruby", "setsid", "sh",	   "su",
	"sudo", "tclsh", "tcsh", "timeout", "uvx",  "xargs",   "zsh",
};

/* Labels that a registry uses under a country's domain, as in co.uk. */
static const char *const registry_labels[] = { "ac", "co",  "com", "edu", "gov",
					       "ne", "net", "or",  "org" };
static const char *const shared_domains[] = {
	"amazonaws.com", "appspot.com", "azurewebsites.net", "cloudfront.net",
	"github.io",	 "gitlab.io",	"herokuapp.com",     "netlify.app",
	"pages.dev",	 "vercel.app",	"workers.dev",
};

static bool holds_root(const char *path, const char *base, const char *rest)
{
	_cleanup_free_ char *root = path_extend(base, rest), *real = realpath(root, NULL);

	return path_below(root, path) || (real && path_below(real, path));
}

/* Each of these says what a grant covers if that is too much, and otherwise returns NULL. */
static const char *home_excess(const struct workspace *workspace, const char *path)
{
	const char *user = startswith(path, "/home/");

	if (streq(path, "/"))
		return "the whole machine";
	if (path_below(workspace->home, path) || (user && !strchr(user, '/')))
		return "a whole home directory";
	for (size_t i = 0; i < ARRAY_SIZE(home_roots); i++)
		if (holds_root(path, workspace->home, home_roots[i]))
			return "the settings, data or keys of many programs";
	return NULL;
}

static const char *path_excess(const struct workspace *workspace, const char *path)
{
	const char *slash = strchr(path + 1, '/'), *excess = home_excess(workspace, path);
	struct stat st;

	if (excess)
		return excess;
	for (size_t i = 0; i < ARRAY_SIZE(system_roots); i++)
		if (holds_root(path, "/", system_roots[i]))
			return "a system directory";
	if (!slash && !streq(path, workspace->root) && (stat(path, &st) < 0 || S_ISDIR(st.st_mode)))
		return "a top-level directory";
	if (path_below(workspace->root, path) && !streq(path, workspace->root))
		return "the workspace and all that is beside it";
	return NULL;
}

const char *breadth_directory_excess(const char *home, const char *path)
{
	return path_excess(&(struct workspace){ .root = "/", .home = (char *)home }, path);
}

/* A wildcard counts as all of the directory that it stands in. */
static const char *pattern_excess(const struct workspace *workspace, const char *pattern)
{
	_cleanup_(glob_clear) struct glob glob = { 0 };

	if (glob_parse(pattern, "/", &glob, NULL) < 0)
		return "a path that cannot be judged";
	return path_excess(workspace, glob.prefix);
}

static bool is_public_suffix(const char *name)
{
	const char *dot = strchr(name, '.');
	_cleanup_free_ char *label = xstrndup(name, strcspn(name, "."));

	return !dot || name_index(shared_domains, name) >= 0 ||
	       (strlen(dot) == strlen(".uk") && name_index(registry_labels, label) >= 0);
}

static const char *name_excess(const char *name)
{
	return *name == '*' && is_public_suffix(name + 2) ? "hosts that anyone can register" : NULL;
}

static const char *destination_excess(const char *text)
{
	struct address_ranges ranges;
	const struct address_range *range = &ranges.at[0];
	unsigned int least_bits = IPV6_MIN_BITS;
	bool loopback;

	if (address_parse(text, &ranges, NULL) < 0)
		return "a destination that cannot be judged";
	if (*ranges.name)
		return name_excess(ranges.name);
	loopback = !memcmp(range->address, &in6addr_loopback, sizeof(range->address));
	if (address_is_ipv4(range->address)) {
		loopback = range->address[IPV4_OFFSET] == ipv4_loopback[IPV4_OFFSET];
		least_bits = 8 * IPV4_OFFSET + IPV4_MIN_BITS;
	}
	if (loopback && range->last_port - range->first_port >= LISTEN_MAX_PORTS)
		return "any service on this machine";
	return !loopback && range->prefix_bits < least_bits ? "a large part of the network" : NULL;
}

const char *breadth_destination_excess(const struct address_ranges *ranges)
{
	const struct address_range *range = &ranges->at[0];
	unsigned int unused = address_is_ipv4(range->address) ? 8 * IPV4_OFFSET : 0;

	if (*ranges->name)
		return name_excess(ranges->name);
	return range->prefix_bits < unused + WRITTEN_MIN_BITS ? "a large part of the network" :
								NULL;
}

const char *breadth_rule_excess(const struct workspace *workspace, const struct rule *rule)
{
	_cleanup_(glob_clear) struct glob glob = { 0 };
	_cleanup_free_ char *inside = NULL;
	const char *pattern = vec_last(&rule->match);

	if (rule->class == CLASS_ENV && rule->effect == EFFECT_GRANT && *pattern == '*')
		return "secrets that it does not name";
	if ((rule->class != CLASS_READ && rule->class != CLASS_WRITE) ||
	    glob_parse(pattern, "/", &glob, NULL) < 0 || glob.tail[strspn(glob.tail, "/*")] ||
	    path_below(glob.prefix, workspace->root))
		return NULL;
	/* A home may lie in temporary space, which the default profile opens too. */
	if (streq(glob.prefix, "/tmp") || streq(glob.prefix, "/var/tmp"))
		return NULL;
	/* With a hole for all that is in it, the rule is about the directory alone. */
	inside = glob_pattern(glob.prefix, "/*");
	return strv_contains(&rule->except, inside) ? NULL : home_excess(workspace, glob.prefix);
}

static const char *command_excess(const struct variables *variables, const char *text)
{
	_cleanup_(strv_clear) struct strv words = { 0 };
	char *program;

	if (command_text_parse(variables, text, &words, NULL) < 0)
		return "a command that cannot be judged";
	program = words.at[0];
	if (strchr(program, '*'))
		return "any program of a matching name";
	for (size_t end = strlen(program); end && strchr("0123456789.", program[end - 1]);)
		program[--end] = '\0';
	if (name_index(runners, program) < 0)
		return NULL;
	for (size_t i = 1; i < words.count; i++)
		if (!strchr("-*", *words.at[i]))
			return NULL;
	return "whatever that program is told to run";
}

static const char *grant_excess(const struct workspace *workspace, const struct rule *grant)
{
	const struct variables variables = { workspace->home, workspace->root,
					     .tmp = PLAN_EXAMPLE_TMP };
	_cleanup_(buf_clear) struct buf text = { 0 };
	const char *pattern = grant->match.at[0];
	struct address_range range;

	if (grant->class == CLASS_ENV)
		return strpbrk(pattern, "*?") ? "variables that it does not name" : NULL;
	if (grant->class == CLASS_COMMAND)
		return command_excess(&variables, grant->text);
	if (lint_opens_way_out(grant))
		return "a socket that leads out of the sandbox";
	if (*pattern == '/')
		return pattern_excess(workspace, pattern);
	if (*pattern == KEY_ABSTRACT)
		return pattern[1] == '*' ? "any abstract socket" : NULL;
	variables_expand(&variables, grant->text, EXPAND_TEXT, &text, NULL);
	if (grant->class != CLASS_LISTEN)
		return destination_excess(text.at);
	if (address_parse_ports(text.at, &range, NULL) < 0)
		return "ports that cannot be judged";
	return range.last_port - range.first_port >= LISTEN_MAX_PORTS ? "too many ports" : NULL;
}

/* An approval lifts no deny, but as a saved grant it would lift this one in later sessions. */
static const struct rule *find_lifted_deny(const struct policy *profile, const struct rule *grant)
{
	vec_foreach(rule, &profile->rules)
		if (rule->effect == EFFECT_DENY && rule->class == grant->class &&
		    lint_rule_covers(rule, grant->match.at[0]))
			return rule;
	return NULL;
}

int breadth_check(const struct workspace *workspace, const struct policy *profile,
		  const struct rule *grant, struct diag *diag)
{
	const struct rule *deny = find_lifted_deny(profile, grant);
	const char *excess = grant_excess(workspace, grant);

	if (strstr(grant->match.at[0], "/" SESSION_TMP_PREFIX)) {
		diag_set(diag, -EINVAL, "'%s' lies in a session's TMPDIR, which ends with it",
			 grant->text);
		return diag_fix(diag, -EINVAL, "grant it for the session only");
	}
	if (excess)
		diag_set(diag, -EINVAL, "'%s' is too broad to save: it covers %s", grant->text,
			 excess);
	else if (deny)
		diag_set(diag, -EINVAL, "'%s' is not saved, because %s protects it: %s",
			 grant->text, deny->source, deny->why ?: deny->text);
	else if (grant->class == CLASS_WRITE && !path_below(grant->match.at[0], workspace->root) &&
		 autorun_reaches(workspace->home, grant->match.at[0]))
		diag_set(diag, -EINVAL,
			 "'%s' is not saved, because what is written there runs outside "
			 "the session",
			 grant->text);
	else
		return 0;
	return diag_fix(diag, -EINVAL,
			"grant it for the session only, or write it in a policy file if "
			"you mean it");
}

int breadth_check_secrets(const struct workspace *workspace, enum access_class class,
			  const char *text, struct diag *diag)
{
	_cleanup_(strv_clear) struct strv words = { 0 };
	bool has_secret = strstr(text, REDACTED);

	if (class == CLASS_COMMAND) {
		shell_split(text, SHELL_LITERAL, &words, NULL);
		redact_words(&words);
	} else {
		/* A long path looks like base64, so test each name past the workspace or home. */
		const char *name = path_below(text, workspace->root);

		name = name ?: path_below(text, workspace->home) ?: text;
		for (; *name; name += strcspn(name, "/")) {
			name += *name == '/';
			vec_push(&words, xstrndup(name, strcspn(name, "/")));
			redact_words(&(struct strv){ &vec_last(&words), 1, 1 });
		}
	}
	vec_foreach(word, &words)
		has_secret |= strstr(*word, REDACTED) != NULL;
	if (!has_secret)
		return 0;
	return diag_refuse(diag, "this grant seems to hold a secret, which will not be saved",
			   "grant it for the session only");
}
