#include "config/layers/managed.h"

#include <pwd.h>

#include "base/io.h"
#include "base/path.h"
#include "config/resolve/builtin.h"
#include "config/workspace/cache.h"
#include "model/managed.h"

/* No file can exist below this path. */
#define NOWHERE "/dev/null/nowhere"
#define EXAMPLE_HOME "/home/example"

static bool holds_home(const char *directory, const char *home)
{
	_cleanup_free_ char *real = realpath(directory, NULL), *real_home = realpath(home, NULL);

	return path_below(home, directory) || path_below(real_home ?: home, real ?: directory);
}

static void resolver_begin(struct resolver *resolver, const struct workspace *workspace,
			   struct plan *plan)
{
	*plan = (struct plan){ 0 };
	*resolver = (struct resolver){ .plan = plan };
	/* A session that has removed its workspace still gets the rules. */
	links_init(&resolver->links, workspace, NULL);
	/* Whatever this file says, a session or its user may have made any link but root's. */
	resolver->links.writable.defaults[CLASS_WRITE] = VERDICT_ALLOW;
	resolver_start_layer(resolver, LAYER_PROJECT);
}

static struct source source_of(const struct managed *managed)
{
	char *file = (char *)managed->file;

	return (struct source){ file, file, ORIGIN_USER, .document = managed->document };
}

int managed_layer_resolve(const struct managed *managed, const struct managed_scope *scope,
			  struct plan *ret, struct diag *diag)
{
	const struct workspace workspace = { .root = (char *)scope->workspace,
					     .home = (char *)scope->home };
	/* The user's environment is not trusted, so ${cache} is the usual place of all caches. */
	_cleanup_free_ char *caches = path_extend(scope->home, "/.cache" CACHES_NAME);
	struct variables opening = { scope->home, scope->workspace, scope->tmp, .cache = caches };
	const struct source source = source_of(managed);
	struct resolver resolver;
	int r = 0;

	resolver_begin(&resolver, &workspace, ret);
	resolver.variables = opening;
	resolver.opening = &opening;
	resolver.links.refuse_hidden = !managed->monitor;
	if (holds_home(scope->workspace, scope->home))
		opening.workspace = NOWHERE;
	if (holds_home(scope->tmp, scope->home) ||
	    !startswith(basename(scope->tmp), SESSION_TMP_PREFIX))
		opening.tmp = NOWHERE;

	resolver_set_defaults(&resolver, &source);
	vec_foreach(clause, &managed->document.clauses)
		r = r ?: resolver_add(&resolver, &source, clause, diag);
	r = r ?: builtin_add_rules(&resolver, diag);
	r = r ?: resolver_add_settings(&resolver, &source, diag);
	links_clear(&resolver.links);
	return r;
}

/*
 * The rule binds every user, so it is resolved as an allow is: a link that one of them controls
 * could otherwise stop any program for all the others.
 */
static int require_add(struct resolver *resolver, const struct source *source,
		       const struct node *path, const char *home, struct diag *diag)
{
	_cleanup_free_ char *text = xasprintf("%s%s", home, path->text + (*home != '\0'));
	const struct clause clause = { CLASS_EXEC, EFFECT_ALLOW, text, path->at,
				       .why = "it runs only inside a session: use 'cordon run'" };
	struct policy *policy = &resolver->plan->project;
	size_t first = policy->rules.count;
	int r = resolver_add(resolver, source, &clause, diag);

	for (size_t i = first; i < policy->rules.count; i++) {
		policy->rules.at[i].effect = EFFECT_DENY;
		free(policy->rules.at[i].text);
		policy->rules.at[i].text = xstrdup(path->text);
	}
	return r;
}

int managed_layer_require(const struct managed *managed, const struct strv *homes, struct plan *ret,
			  struct diag *diag)
{
	const struct workspace workspace = { .root = NOWHERE, .home = NOWHERE };
	const struct source source = source_of(managed);
	struct resolver resolver;
	int r = 0;

	resolver_begin(&resolver, &workspace, ret);
	resolver.variables = (struct variables){ .home = NOWHERE, .workspace = NOWHERE };
	for (size_t i = 0; i < managed->require_count; i++) {
		const struct node *path = &managed->require[i];
		bool in_home = *path->text == '~';

		r = r ?: require_add(&resolver, &source, path, in_home ? "/home/*" : "", diag);
		for (size_t k = 0; in_home && k < homes->count; k++) {
			_cleanup_free_ char *home = variables_escape(homes->at[k]);

			r = r ?: require_add(&resolver, &source, path, home, diag);
		}
	}
	links_clear(&resolver.links);
	return r;
}

int managed_layer_try(const struct managed *managed, struct plan *ret, struct diag *diag)
{
	const struct managed_scope example = { EXAMPLE_HOME, EXAMPLE_HOME "/project",
					       PLAN_EXAMPLE_TMP };
	_cleanup_(plan_clear) struct plan required = { 0 };
	int r = managed_layer_resolve(managed, &example, ret, diag);

	return r ?: managed_layer_require(managed, &(struct strv){ 0 }, &required, diag);
}

int managed_layer_home(uid_t uid, char **ret, struct diag *diag)
{
	const struct passwd *account = getpwuid(uid);

	if (!account || *account->pw_dir != '/') {
		diag_set(diag, -ENOENT, "the managed policy needs a home directory for user %u",
			 uid);
		return diag_fix(diag, -ENOENT, "give the user one in the password database");
	}
	*ret = xstrdup(account->pw_dir);
	return 0;
}

static int layer_load(const char *name, const char *path, const struct managed_scope *scope,
		      struct layers *out, struct diag *diag)
{
	_cleanup_(managed_clear) struct managed managed = { 0 };
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_(buf_clear) struct buf text = { 0 };
	int r = io_read_file(AT_FDCWD, path, MANAGED_MAX_BYTES, &text);

	if (r < 0)
		return diag_fix(diag, diag_set_errno(diag, r, "cannot read %s", path),
				"ask about a running session with --session");
	r = managed_parse(name, text.at, text.count, &managed, diag);
	r = r ?: managed_layer_resolve(&managed, scope, &plan, diag);
	if (r == 0)
		layers_add(out, managed.monitor ? LAYER_MONITOR : LAYER_MANAGED, NULL,
			   &plan.project);
	return r;
}

int managed_layers_load(const char *workspace, const char *tmp, struct layers *out,
			struct diag *diag)
{
	for (size_t i = 0; i < MANAGED_FILES; i++) {
		_cleanup_(diag_clear) struct diag ignored = { 0 };
		struct managed_scope scope = { NULL, workspace, tmp };
		const char *path = managed_paths[i].path;
		_cleanup_free_ char *home = NULL;
		int r;

		if (faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) < 0 &&
		    (errno == ENOENT || errno == ENOTDIR))
			continue;
		r = managed_layer_home(geteuid(), &home, diag);
		if (r < 0)
			return r;
		scope.home = home;
		r = layer_load(path, path, &scope, out, diag);
		if (r < 0 &&
		    layer_load(path, managed_paths[i].last_good, &scope, out, &ignored) < 0)
			return r;
		diag_clear(diag);
	}
	return 0;
}
