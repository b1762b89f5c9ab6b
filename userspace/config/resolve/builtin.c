#include "config/resolve/builtin.h"

#include <link.h>

#include "base/path.h"
#include "config/load/store.h"
#include "rules/pattern.h"

static struct rule make_rule(enum access_class class, enum effect effect, const char *text,
			     const char *why)
{
	return (struct rule){ class,
			      effect,
			      ORIGIN_BUILTIN,
			      xstrdup(text),
			      xstrdup("built-in"),
			      .why = xstrdup(why) };
}

static struct rule *add_rule(struct resolver *resolver, enum access_class class, enum effect effect,
			     const char *text, const char *why)
{
	return resolver_push(resolver, make_rule(class, effect, text, why), (struct position){ 0 });
}

void builtin_add_directory(struct policy *policy, enum access_class class, enum effect effect,
			   const char *directory, const char *why)
{
	struct rule rule = make_rule(class, effect, directory, why);

	vec_push(&rule.match, pattern_quote(directory));
	vec_push(&policy->rules, rule);
}

int builtin_deny(struct resolver *resolver, enum access_class class, const char *path,
		 const char *why, struct diag *diag)
{
	struct rule *rule = add_rule(resolver, class, EFFECT_DENY, path, why);
	const struct glob glob = { rule->text, "" };

	return links_add_closing(&resolver->links, &glob, &rule->except, &rule->match, diag);
}

static void open_file(struct resolver *resolver, enum access_class class, enum effect effect,
		      const char *path)
{
	_cleanup_(trail_clear) struct trail trail = { 0 };
	struct rule *rule;

	if (trail_follow_from(&resolver->links.memo, path, &trail, NULL) < 0 || trail.is_missing ||
	    trail.loops)
		return;
	rule = add_rule(resolver, class, effect, trail.end, "cordon runs in every session");
	vec_push(&rule->match, pattern_quote(trail.end));
}

static int allow_library(struct dl_phdr_info *library, size_t size, void *resolver)
{
	(void)size;
	if (*library->dlpi_name == '/')
		open_file(resolver, CLASS_READ, EFFECT_ALLOW, library->dlpi_name);
	return 0;
}

static int protect_installation(struct resolver *resolver, const char *program, struct diag *diag)
{
	static const char *const fixed[] = { "/etc/cordon", RUN_DIRECTORY, LOG_DIRECTORY,
					     "/var/lib/cordon" };
	/* These are relative to the program. trail_follow() resolves each ".." on the real path. */
	static const char *const beside[] = { "", "/../../sbin/cordond", "/../../libexec/cordon" };
	static const char why[] = "Cordon's own files", log_why[] = "other sessions' records";
	int r = 0;

	for (size_t i = 0; i < ARRAY_SIZE(fixed) && r == 0; i++)
		r = builtin_deny(resolver, CLASS_WRITE, fixed[i], why, diag);
	for (size_t i = 0; i < ARRAY_SIZE(beside) && r == 0; i++) {
		_cleanup_free_ char *path = path_extend(program, beside[i]);
		_cleanup_(trail_clear) struct trail trail = { 0 };

		r = trail_follow_from(&resolver->links.memo, path, &trail, diag);
		if (r < 0)
			return r;
		r = builtin_deny(resolver, CLASS_WRITE,
				 trail.hops.count ? trail.hops.at[0].path : trail.end, why, diag);
	}
	return r ?: builtin_deny(resolver, CLASS_READ, LOG_DIRECTORY, log_why, diag);
}

static int protect_source(struct resolver *resolver, const struct source *source, struct diag *diag)
{
	_cleanup_free_ char *real = NULL;

	if (!source->regular)
		return 0;
	/* A name for a descriptor says nothing about where the file is. */
	if (startswith(source->path, "/proc/") || startswith(source->path, "/dev/fd/") ||
	    streq(source->path, "/dev/stdin")) {
		real = realpath(source->path, NULL);
		if (!real)
			return 0;
	}
	return builtin_deny(resolver, CLASS_WRITE, real ?: source->path, "a policy file in use",
			    diag);
}

/* A file in the directory may be a link into a repository of dotfiles. */
static int protect_configuration(struct resolver *resolver, const char *directory,
				 struct diag *diag)
{
	static const char *const names[] = { STORE_POLICY, STORE_GRANTS, STORE_TRUST,
					     STORE_AGENTS };
	static const char why[] = "your Cordon configuration";
	_cleanup_free_ char *agents = path_extend(directory, STORE_AGENTS);
	_cleanup_(closedirp) DIR *listing = opendir(agents);
	_cleanup_(strv_clear) struct strv paths = { 0 };
	int r = builtin_deny(resolver, CLASS_WRITE, directory, why, diag);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		vec_push(&paths, path_extend(directory, names[i]));
	for (const struct dirent *entry; listing && (entry = readdir(listing));)
		vec_push(&paths, xasprintf("%s/%s", agents, entry->d_name));
	vec_foreach(path, &paths) {
		struct stat st;

		if (r == 0 && lstat(*path, &st) == 0 && S_ISLNK(st.st_mode))
			r = builtin_deny(resolver, CLASS_WRITE, *path, why, diag);
	}
	return r;
}

static int protect(struct resolver *resolver, const char *program, struct diag *diag)
{
	static const char why[] = "what Cordon keeps for vetting and undo";
	const struct stack *stack = &resolver->plan->stack;
	_cleanup_free_ char *state = path_extend(resolver->variables.home, STORE_STATE);
	int r = protect_installation(resolver, program, diag);

	/* What cannot be read cannot be written. */
	r = r ?: builtin_deny(resolver, CLASS_READ, state, why, diag);
	vec_foreach(directory, &stack->config_directories)
		r = r ?: protect_configuration(resolver, *directory, diag);
	vec_foreach(source, &stack->order)
		r = r ?: protect_source(resolver, *source, diag);
	return r;
}

/* The kernel gives a path with no link in it. That of a removed program does not exist. */
static char *find_self(void)
{
	char path[PATH_MAX];
	ssize_t length = readlink("/proc/self/exe", path, sizeof(path) - 1);

	if (length < 0)
		return NULL;
	path[length] = '\0';
	return access(path, F_OK) < 0 ? NULL : xstrdup(path);
}

/* The worker resolves managed files. It lies in libexec, or in a build beside cordon. */
static char *find_cordon(void)
{
	_cleanup_free_ char *self = find_self(), *installed = NULL;

	if (!self || !streq(basename(self), "cordon-worker"))
		return TAKE_PTR(self);
	*strrchr(self, '/') = '\0';
	installed = path_extend(self, "/../../bin/cordon");
	return realpath(installed, NULL) ?: path_extend(self, "/cordon");
}

int builtin_add_rules(struct resolver *resolver, struct diag *diag)
{
	const enum verdict *defaults = plan_policy(resolver->plan, resolver->layer)->defaults;
	_cleanup_free_ char *program = find_cordon();
	int r;

	if (!program)
		return diag_set_errno(diag, -errno, "cannot find the cordon program");
	r = resolver->layer == LAYER_OWN ? protect(resolver, program, diag) : 0;

	open_file(resolver, CLASS_READ, EFFECT_GRANT, program);
	open_file(resolver, CLASS_EXEC, EFFECT_GRANT, program);
	/* It is only an allow, as a grant would let a link named cordon pass every command rule. */
	if (defaults[CLASS_COMMAND] != VERDICT_ALLOW) {
		struct rule *rule = add_rule(resolver, CLASS_COMMAND, EFFECT_ALLOW, "cordon",
					     "cordon runs in every session");

		vec_push(&rule->match, xasprintf("%ccordon", KEY_COMMAND));
	}
	if (defaults[CLASS_READ] != VERDICT_ALLOW) {
		open_file(resolver, CLASS_READ, EFFECT_ALLOW, "/etc/ld.so.cache");
		dl_iterate_phdr(allow_library, resolver);
	}
	return r;
}
