#include "worker/managed_job.h"

#include <pwd.h>

#include "base/io.h"
#include "base/privilege.h"
#include "compile/compile.h"
#include "config/layers/managed.h"
#include "model/policy.h"

#define FIRST_ORDINARY_UID 1000
#define KEPT_SECONDS 60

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

static int files_resolve(const struct managed_job *job, const char *home, json_t **ret,
			 struct diag *diag)
{
	_cleanup_(managed_policy_clear) struct managed_policy managed = { 0 };
	int r = 0;

	for (size_t i = 0; i < MANAGED_FILES && r == 0; i++)
		if (job->texts[i])
			r = file_resolve(job, i, home, &managed.files[i], diag);
	*ret = codec_encode(&managed_policy_codec, &managed);
	return r;
}

/* It ends at its first failure, or by the alarm, so the user's home and groups are never stale. */
static int files_resolve_each(const struct managed_job *files, const char *home, struct diag *diag)
{
	_cleanup_(fclosep) FILE *socket = fdopen((int)files->socket, "r");
	int r = socket ? 0 : -errno;

	alarm(KEPT_SECONDS);
	while (r == 0) {
		json_auto_t *input = json_loadf(socket, JSON_DISABLE_EOF_CHECK, NULL),
			    *result = NULL;
		_cleanup_(managed_job_clear) struct managed_job given = { 0 };
		struct managed_job job = *files;
		_cleanup_free_ char *line = NULL;

		if (codec_decode(&managed_job_codec, input, &given) < 0)
			return -EPROTO;
		job.workspace = given.workspace;
		job.tmp = given.tmp;
		r = files_resolve(&job, home, &result, diag);
		line = json_line(result);
		r = r ?: io_write_fd(fileno(socket), line, strlen(line));
	}
	return r;
}

int managed_job_resolve(uid_t uid, gid_t gid, const struct managed_job *job, json_t **ret,
			struct diag *diag)
{
	_cleanup_free_ char *home = NULL;
	int r = managed_layer_home(uid, &home, diag);

	if (r < 0)
		return r;
	r = privilege_become(uid, gid);
	if (r < 0)
		return diag_set_errno(diag, r, "the worker cannot give up its privileges");
	return job->socket ? files_resolve_each(job, home, diag) :
			     files_resolve(job, home, ret, diag);
}
