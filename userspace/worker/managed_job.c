#include "worker/managed_job.h"

#include <pwd.h>

#include "base/path.h"
#include "base/privilege.h"
#include "compile/compile.h"
#include "config/layers/managed.h"
#include "proto/policy_json.h"

#define FIRST_ORDINARY_UID 1000

static int file_parse(const json_t *file, struct managed *ret, struct diag *diag)
{
	_cleanup_free_ char *text = json_to_bytes(json_object_get(file, "text"));
	const char *name = json_member_text(file, "file");

	if (!text || !name)
		return diag_set(diag, -EPROTO, "the job names no managed file");
	return managed_parse(name, text, strlen(text), ret, diag);
}

static void homes_list(struct strv *homes)
{
	for (const struct passwd *account; (account = getpwent());) {
		const char *name = startswith(account->pw_dir, "/home/");

		if (account->pw_uid >= FIRST_ORDINARY_UID && *account->pw_dir == '/' &&
		    !(name && !strchr(name, '/')))
			strv_take_unique(homes, xstrdup(account->pw_dir));
	}
	endpwent();
}

static int plan_compiles(const struct plan *plan, struct diag *diag)
{
	_cleanup_(table_clear) struct table table = { 0 };

	return policy_compile(&plan->project, &table, diag);
}

int managed_job_check(const json_t *input, json_t **ret, struct diag *diag)
{
	_cleanup_(plan_clear) struct plan example = { 0 }, required = { 0 };
	_cleanup_(managed_clear) struct managed managed = { 0 };
	_cleanup_(strv_clear) struct strv homes = { 0 };
	const struct managed_bundle *bundle = &managed.bundle;
	int r = privilege_drop(WORKER_ID, WORKER_ID);

	if (r < 0)
		return diag_set_errno(diag, r, "the worker cannot give up its privileges");
	r = file_parse(input, &managed, diag);
	r = r ?: managed_layer_try(&managed, &example, diag) ?: plan_compiles(&example, diag);
	if (r == 0 && managed.require_count) {
		homes_list(&homes);
		r = managed_layer_require(&managed, &homes, &required, diag);
		r = r ?: plan_compiles(&required, diag);
	}
	if (r != 0)
		return r;

	*ret = json_pack("{sb so*}", "monitor", managed.monitor, "policy",
			 managed.require_count ? policy_to_json(&required.project) : NULL);
	if (bundle->name)
		json_object_set_new(*ret, "bundle",
				    json_pack("{ss sI sI}", "name", bundle->name, "serial",
					      (json_int_t)bundle->serial, "expires",
					      (json_int_t)bundle->expires));
	return 0;
}

static json_t *limits_to_json(const struct document *document)
{
	json_t *limits = json_object();

	for (size_t kind = 0; kind < LIMIT_KINDS; kind++)
		if (document->limits[kind] && document->limits[kind] != LIMIT_NONE)
			json_object_set_new(limits, limit_names[kind],
					    json_integer((json_int_t)document->limits[kind]));
	return limits;
}

static int file_resolve(const json_t *file, const struct managed_scope *scope, json_t *results,
			struct diag *diag)
{
	_cleanup_(managed_clear) struct managed managed = { 0 };
	_cleanup_(plan_clear) struct plan plan = { 0 };
	int r;

	if (json_is_null(file))
		return json_array_append_new(results, json_null());
	r = file_parse(file, &managed, diag) ?: managed_layer_resolve(&managed, scope, &plan, diag);
	if (r != 0)
		return r;
	return json_array_append_new(results,
				     json_pack("{sb so so so}", "monitor", managed.monitor,
					       "policy", policy_to_json(&plan.project), "env_set",
					       json_strv(&plan.env_set), "limits",
					       limits_to_json(&managed.document)));
}

int managed_job_resolve(uid_t uid, gid_t gid, const json_t *input, json_t **ret, struct diag *diag)
{
	_cleanup_free_ char *workspace = json_to_bytes(json_object_get(input, "workspace"));
	_cleanup_free_ char *tmp = json_to_bytes(json_object_get(input, "tmp")), *home = NULL;
	const json_t *file;
	size_t i;
	int r;

	if (!workspace || !tmp)
		return diag_set(diag, -EPROTO, "the job names no workspace");
	r = managed_layer_home(uid, &home, diag);
	if (r < 0)
		return r;
	r = privilege_become(uid, gid);
	if (r < 0)
		return diag_set_errno(diag, r, "the worker cannot give up its privileges");

	*ret = json_array();
	json_array_foreach(json_object_get(input, "files"), i, file)
		r = r	  ?:
			    file_resolve(file, &(struct managed_scope){ home, workspace, tmp },
					 *ret, diag);
	return r;
}
