#include "worker/managed_job.h"

#include <pwd.h>

#include "base/privilege.h"
#include "compile/compile.h"
#include "config/layers/managed.h"
#include "model/policy.h"

#define FIRST_ORDINARY_UID 1000

static int file_parse(const struct managed_job *job, size_t file, struct managed *ret,
		      struct diag *diag)
{
	return managed_parse(managed_paths[file].path, job->texts[file], strlen(job->texts[file]),
			     ret, diag);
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

int managed_job_check(const struct managed_job *job, json_t **ret, struct diag *diag)
{
	_cleanup_(plan_clear) struct plan example = { 0 }, required = { 0 };
	_cleanup_(managed_clear) struct managed managed = { 0 };
	_cleanup_(strv_clear) struct strv homes = { 0 };
	const struct managed_bundle *bundle = &managed.bundle;
	int r = privilege_drop(WORKER_ID, WORKER_ID);

	if (r < 0)
		return diag_set_errno(diag, r, "the worker cannot give up its privileges");
	r = file_parse(job, job->texts[0] ? 0 : 1, &managed, diag);
	r = r ?: managed_layer_try(&managed, &example, diag) ?: plan_compiles(&example, diag);
	if (r == 0 && managed.require_count) {
		homes_list(&homes);
		r = managed_layer_require(&managed, &homes, &required, diag);
		r = r ?: plan_compiles(&required, diag);
	}
	if (r != 0)
		return r;

	*ret = codec_encode(
		&managed_facts_codec,
		&(struct managed_facts){
			{ managed.require_count, managed.monitor, .policy = required.project },
			{ (char *)bundle->name, bundle->serial, bundle->expires } });
	return 0;
}

static int file_resolve(const struct managed_job *job, size_t file, const char *home,
			struct managed_part *ret, struct diag *diag)
{
	const struct managed_scope scope = { home, job->workspace, job->tmp };
	_cleanup_(managed_clear) struct managed managed = { 0 };
	_cleanup_(plan_clear) struct plan plan = { 0 };
	int r = file_parse(job, file, &managed, diag) ?:
			managed_layer_resolve(&managed, &scope, &plan, diag);

	if (r != 0)
		return r;
	codec_copy(&managed_part_codec,
		   &(struct managed_part){ true, managed.monitor, plan.project,
					   .env_set = plan.env_set },
		   ret);
	for (size_t kind = 0; kind < LIMIT_KINDS; kind++)
		if (managed.document.limits[kind] != LIMIT_NONE)
			ret->limits[kind] = managed.document.limits[kind];
	return 0;
}

int managed_job_resolve(uid_t uid, gid_t gid, const struct managed_job *job, json_t **ret,
			struct diag *diag)
{
	_cleanup_(managed_policy_clear) struct managed_policy managed = { 0 };
	_cleanup_free_ char *home = NULL;
	int r = managed_layer_home(uid, &home, diag);

	if (r < 0)
		return r;
	r = privilege_become(uid, gid);
	if (r < 0)
		return diag_set_errno(diag, r, "the worker cannot give up its privileges");
	for (size_t i = 0; i < MANAGED_FILES && r == 0; i++)
		if (job->texts[i])
			r = file_resolve(job, i, home, &managed.files[i], diag);
	*ret = codec_encode(&managed_policy_codec, &managed);
	return r;
}
