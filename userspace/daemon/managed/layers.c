#include "daemon/managed/layers.h"

#include "daemon/loop/job.h"
#include "daemon/session/session.h"

_Static_assert(MANAGED_FILES == MANAGED_LAYERS, "each file has a layer");

int governance_replace(struct hosted *hosted, json_t *json, const char *digest, struct diag *diag)
{
	struct governance *governance = &hosted->governance;
	_cleanup_(mandate_clear) struct mandate mandate = { 0 };
	json_auto_t *merged = json_array();
	int r;

	for (size_t i = 0; i < MANAGED_FILES; i++) {
		bool broken = managed_file_is_broken(&hosted->daemon->managed->at[i]);

		json_array_append(merged,
				  json_array_get(broken ? governance->latest.json : json, i) ?:
					  json_null());
	}
	r = mandate_from_json(merged, &mandate, diag);
	if (r < 0)
		return r;

	if (governance->since == NOT_YET) {
		mandate_clear(&governance->latest);
	} else {
		mandate_clear(&governance->previous);
		governance->previous = governance->latest;
	}
	governance->latest = mandate;
	mandate = (struct mandate){ 0 };
	governance->since = NOT_YET;
	snprintf(governance->digest, sizeof(governance->digest), "%s", digest);
	return 0;
}

/* Returns whether the session's limits got tighter. They never get looser while it runs. */
static bool limits_tighten(struct hosted *hosted)
{
	json_auto_t *limits =
		json_copy(json_object_get(hosted->description, "limits")) ?: json_object();
	bool tighter = false;

	for (size_t i = 0; i < MANAGED_FILES; i++) {
		const char *name;
		json_t *value;

		json_object_foreach(mandate_enforced(&hosted->governance.latest, i, "limits"), name,
				    value) {
			json_int_t known = json_integer_value(json_object_get(limits, name));

			if (!known || json_integer_value(value) < known)
				tighter |= json_object_set(limits, name, value) == 0;
		}
	}
	if (tighter)
		json_object_set(hosted->description, "limits", limits);
	return tighter;
}

static int governance_take(struct hosted *hosted, json_t *json, const char *digest,
			   struct diag *diag)
{
	int r = governance_replace(hosted, json, digest, diag);

	if (r == 0 && limits_tighten(hosted) && hosted->phase == HOSTED_RUNNING) {
		r = limits_apply(hosted, diag);
		limits_watch(hosted);
	}
	if (r < 0)
		return r;
	vec_foreach(other, &hosted->daemon->sessions)
		if (hosted_encloses(hosted, *other))
			(*other)->governance.since = NOT_YET;
	if (hosted->phase == HOSTED_RUNNING)
		layering_change(hosted);
	else
		layering_start(hosted);
	return 0;
}

static void governance_fail(struct hosted *hosted, int error, const struct diag *diag)
{
	if (hosted->phase == HOSTED_COMPILING) {
		hosted_abandon(hosted, error, diag);
		return;
	}
	daemon_warn(0, "cannot give session %s the managed policy, and so ends it: %s", hosted->id,
		    diag->message);
	hosted_end(hosted, "policy-failed");
}

static void on_resolved(void *context, int error, struct buf *output, struct diag *diag)
{
	json_auto_t *json = error ? NULL : json_loadb(output->at, output->count, 0, NULL);
	struct hosted *hosted = context;

	hosted->governance.job = NULL;
	daemon_advance_soon(hosted->daemon);
	if (hosted->phase == HOSTED_ENDING)
		return;
	if (!error && json_array_size(json) != MANAGED_FILES)
		error = diag_set(diag, -EPROTO, "cordon-worker's result is malformed");
	error = error ?: governance_take(hosted, json, hosted->governance.job_digest, diag);
	if (error)
		governance_fail(hosted, error, diag);
}

static void governance_resolve(struct hosted *hosted)
{
	const struct managed_files *managed = hosted->daemon->managed;
	_cleanup_free_ char *uid = xasprintf("%u", hosted->kernel.uid);
	_cleanup_free_ char *gid = xasprintf("%u", hosted->gid);
	json_t *files = json_array();
	json_auto_t *input = json_pack("{sO sO so}", "workspace",
				       json_object_get(hosted->description, "workspace"), "tmp",
				       json_object_get(hosted->description, "tmp"), "files", files);

	for (size_t i = 0; i < MANAGED_FILES; i++)
		json_array_append_new(files,
				      managed->at[i].good ?
					      json_pack("{ss so}", "file", managed_files[i].path,
							"text", json_bytes(managed->at[i].good)) :
					      json_null());
	memcpy(hosted->governance.job_digest, managed->digest, sizeof(managed->digest));
	hosted->governance.job =
		job_start(hosted->daemon, JOB_QUEUE(hosted->kernel.uid, LANE_MANAGED),
			  (const char *[]){ "resolve", uid, gid, NULL }, json_line(input),
			  on_resolved, hosted);
}

static int governance_step(struct hosted *hosted, struct diag *diag)
{
	const char *digest = hosted->daemon->managed->digest;
	int r = hosted->phase == HOSTED_COMPILING ? managed_check_usable(hosted->daemon, diag) : 0;

	if (r < 0 || hosted->parent || hosted->phase == HOSTED_ENDING || hosted->governance.job ||
	    streq(hosted->governance.digest, digest))
		return r;
	if (!*digest)
		return governance_take(hosted, NULL, digest, diag);
	governance_resolve(hosted);
	return 0;
}

void governance_advance(struct daemon *daemon)
{
	if (!managed_is_settled(daemon))
		return;
	for (size_t i = daemon->sessions.count; i-- > 0;) {
		_cleanup_(diag_clear) struct diag diag = { 0 };
		int r = governance_step(daemon->sessions.at[i], &diag);

		if (r < 0)
			governance_fail(daemon->sessions.at[i], r, &diag);
	}
}

bool governance_is_current(const struct hosted *hosted)
{
	return managed_is_settled(hosted->daemon) &&
	       streq(hosted_outermost(hosted)->governance.digest, hosted->daemon->managed->digest);
}

bool governance_layer(const struct hosted *hosted, size_t number, uint64_t time, struct layer *ret)
{
	const struct governance *all = &hosted_outermost(hosted)->governance;
	const struct mandate *mandate =
		time < hosted->governance.since ? &all->previous : &all->latest;
	size_t file = (number - FIRST_MANAGED_LAYER) % MANAGED_LAYERS;
	bool watches = number >= FIRST_WATCHING_LAYER;

	*ret = (struct layer){ .kind = watches ? LAYER_MONITOR : LAYER_MANAGED,
			       .policy = mandate->files[file].policy };
	return mandate->files[file].present && mandate->files[file].monitor == watches;
}

json_t *governance_save(const struct hosted *hosted)
{
	return json_pack("{ss sO*}", "digest", hosted->governance.digest, "mandate",
			 hosted->governance.latest.json);
}

int governance_load(struct hosted *hosted, const json_t *saved)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	struct governance *governance = &hosted->governance;

	snprintf(governance->digest, sizeof(governance->digest), "%s",
		 json_member_text(saved, "digest") ?: "");
	return mandate_from_json(json_object_get(saved, "mandate"), &governance->latest, &diag);
}

void governance_clear(struct hosted *hosted)
{
	if (hosted->governance.job)
		job_cancel(hosted->governance.job);
	mandate_clear(&hosted->governance.latest);
	mandate_clear(&hosted->governance.previous);
}
