#include "config/layers/grants.h"

#include "base/path.h"
#include "config/layers/launch.h"
#include "config/lint/breadth.h"
#include "config/load/store.h"

/* Positions borrow the path. */
static int read_file(const char *path, struct grants_file *ret, struct diag *diag)
{
	_cleanup_(buf_clear) struct buf text = { 0 };
	int r = store_read(path, &text, diag);

	return r ?: grants_file_parse(path, text.at, text.count, ret, diag);
}

int grants_check_file(const char *path, struct diag *diag)
{
	_cleanup_(grants_file_clear) struct grants_file file = { 0 };
	int r = read_file(path, &file, diag);

	for (size_t i = 0; i < file.grants.count && r == 0; i++) {
		const struct saved_grant *grant = &file.grants.at[i];
		_cleanup_(policy_clear) struct policy policy = { 0 };

		r = plan_resolve_grant(grant->workspace, PLAN_EXAMPLE_TMP, NULL, grant->class,
				       grant->text, &policy, diag);
		/* The workspace is gone, or a launch would only drop the grant. */
		if (r == -ENOENT)
			r = 0;
		if (r < 0)
			rule_blame(diag, grant->at, NULL);
	}
	return r;
}

int grants_check(const char *workspace, enum access_class class, const char *text,
		 struct diag *diag)
{
	/* As at launch, a session may have made any link. */
	struct layer anywhere = { LAYER_OWN, .policy.defaults[CLASS_WRITE] = VERDICT_ALLOW };
	const struct layers layers = { &anywhere, 1, 1 };
	_cleanup_(grants_file_clear) struct grants_file file = { 0 };
	_cleanup_(workspace_clear) struct workspace found = { 0 };
	_cleanup_(policy_clear) struct policy grant = { 0 };
	_cleanup_(plan_clear) struct plan usual = { 0 };
	_cleanup_free_ char *path = NULL;
	int r = workspace_find(workspace, &found, diag);

	if (r == 0 && !streq(found.root, workspace)) {
		diag_set(diag, -EINVAL, "the workspace %s now leads to %s", workspace, found.root);
		return diag_fix(diag, -EINVAL, "grant it for the session only");
	}
	r = r ?: breadth_check_secrets(&found, class, text, diag);
	if (r == 0)
		r = plan_resolve_grant(workspace, PLAN_EXAMPLE_TMP, &layers, class, text, &grant,
				       diag);
	r = r ?: plan_resolve_default(workspace, &usual, diag);
	if (r == 0)
		diag_clear(diag);
	vec_foreach(rule, &grant.rules)
		r = r ?: breadth_check(&found, &usual.policy, rule, diag);
	if (r < 0)
		return r;
	vec_foreach(rule, &grant.rules) {
		if (class != CLASS_WRITE ||
		    !watchlist_covers_whole(&usual.watchlist, rule->match.at[0]))
			continue;
		diag_set(diag, -EINVAL,
			 "'%s' runs outside the session, and a grant would end its vetting", text);
		return diag_fix(diag, -EINVAL, "grant it for the session only");
	}
	path = store_path(found.home, STORE_GRANTS);
	return read_file(path, &file, diag);
}

/* Returns how many grants it added or removed. */
static int update(const char *directory, const struct saved_grant *grant, bool add,
		  struct diag *diag)
{
	_cleanup_free_ char *path = path_extend(directory, STORE_GRANTS);
	_cleanup_(grants_file_clear) struct grants_file file = { 0 };
	_cleanup_(buf_clear) struct buf after = { 0 };
	_cleanup_(store_unlock) struct store_lock lock = { 0 };
	int r, changes;

	if (!add && access(path, F_OK) < 0 && (errno == ENOENT || errno == ENOTDIR))
		return 0;
	r = store_lock(directory, &lock, diag) ?: read_file(path, &file, diag);
	if (r < 0)
		return r;
	changes = add ? grants_file_add(&file, grant, &after) :
			grants_file_remove(&file, grant, &after);
	return changes ? store_replace(path, &after, diag) ?: changes : 0;
}

static int find_directories(struct strv *out, struct diag *diag)
{
	_cleanup_free_ char *home = NULL;
	int r = workspace_find_home(&home, diag);

	if (r == 0)
		store_directories(home, out);
	return r;
}

int grants_save(const char *workspace, enum access_class class, const char *text, struct diag *diag)
{
	const struct saved_grant grant = { .workspace = workspace, .class = class, .text = text };
	_cleanup_(strv_clear) struct strv directories = { 0 };
	int r = grants_check(workspace, class, text, diag);

	r = r ?: find_directories(&directories, diag);
	r = r ?: update(directories.at[0], &grant, true, diag);
	return r < 0 ? r : 0;
}

int grants_foreach(saved_grant_fn *visit, void *context, struct diag *diag)
{
	_cleanup_(strv_clear) struct strv directories = { 0 };
	int r = find_directories(&directories, diag);

	for (size_t i = 0; i < directories.count && r == 0; i++) {
		_cleanup_free_ char *path = path_extend(directories.at[i], STORE_GRANTS);
		_cleanup_(grants_file_clear) struct grants_file file = { 0 };

		r = read_file(path, &file, diag);
		for (size_t j = 0; j < file.grants.count && r == 0; j++)
			visit(&file.grants.at[j], context);
	}
	return r;
}

int grants_remove(const char *workspace, enum access_class class, const char *text,
		  struct diag *diag)
{
	const struct saved_grant grant = { .workspace = workspace, .class = class, .text = text };
	_cleanup_(strv_clear) struct strv directories = { 0 };
	int r = find_directories(&directories, diag), removed = 0;

	for (size_t i = 0; i < directories.count && r >= 0; i++) {
		r = update(directories.at[i], &grant, false, diag);
		removed += r;
	}
	return r < 0 ? r : removed;
}
