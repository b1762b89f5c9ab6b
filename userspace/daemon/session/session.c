#include "daemon/session/session.h"

#include "daemon/audit/target.h"
#include "daemon/dns/approved.h"

/* Each grant may add to the guarantees that a session has lost. */
#define MAX_LOST 32
#define LOST_MAX_BYTES 1024

struct hosted *hosted_new(struct daemon *daemon, struct hosted *parent)
{
	struct hosted *hosted = xcalloc(1, sizeof(*hosted));

	hosted->daemon = daemon;
	hosted->parent = parent;
	if (parent)
		parent->children++;
	hosted->launcher_pidfd = -1;
	vec_push(&daemon->sessions, hosted);
	return hosted;
}

void hosted_free(struct hosted *hosted)
{
	vec_forget(&hosted->daemon->sessions, hosted);
	if (hosted->parent)
		hosted->parent->children--;
	sd_event_source_disable_unref(hosted->launcher_watch);
	sd_event_source_disable_unref(hosted->empty_watch);
	sd_event_source_disable_unref(hosted->kill_again);
	closep(&hosted->launcher_pidfd);
	for (size_t i = 0; i < TALLY_REPEATS; i++)
		json_decref(hosted->repeats[i].record);
	admissions_clear(hosted);
	json_decref(hosted->description);
	chase_cancel_all(hosted);
	grant_clear_all(hosted);
	holding_clear(hosted);
	layering_clear(hosted);
	governance_clear(hosted);
	limits_clear(hosted);
	tool_calls_clear(&hosted->tools);
	for (size_t kind = 0; kind < LAYER_KINDS; kind++)
		policy_clear(&hosted->policies[kind]);
	policy_clear(&hosted->watched);
	free(hosted->cgroup);
	free(hosted);
}

const char *hosted_name(const struct hosted *hosted)
{
	return json_member_text(hosted->description, "name");
}

struct hosted *hosted_find_by_cgroup(const struct daemon *daemon, __u64 id)
{
	vec_foreach(hosted, &daemon->sessions)
		if (id && (*hosted)->kernel.id == id)
			return *hosted;
	return NULL;
}

struct hosted *hosted_find(const struct daemon *daemon, uid_t uid, const char *id_or_name)
{
	struct hosted *own = NULL, *others = NULL;
	bool ambiguous = false;

	vec_foreach(entry, &daemon->sessions) {
		struct hosted *hosted = *entry;
		const char *name = hosted_name(hosted);

		if (hosted->phase == HOSTED_COMPILING || (uid && hosted->kernel.uid != uid))
			continue;
		if (streq(hosted->id, id_or_name))
			return hosted;
		if (!name || !streq(name, id_or_name))
			continue;
		if (hosted->kernel.uid == uid) {
			own = hosted;
		} else {
			ambiguous |= others && others->kernel.uid != hosted->kernel.uid;
			others = hosted;
		}
	}
	return own ?: ambiguous ? NULL : others;
}

const char *hosted_mode(const struct hosted *hosted)
{
	return hosted->layering.current.read_only ? "read-only" : "normal";
}

size_t hosted_depth(const struct hosted *hosted)
{
	return hosted ? 1 + hosted_depth(hosted->parent) : 0;
}

const struct hosted *hosted_outermost(const struct hosted *hosted)
{
	return hosted->parent ? hosted_outermost(hosted->parent) : hosted;
}

const struct hosted *hosted_learner(const struct hosted *hosted)
{
	return !hosted || json_is_true(json_object_get(hosted->description, "learn")) ?
		       hosted :
		       hosted_learner(hosted->parent);
}

const struct hosted *hosted_vetter(const struct hosted *hosted)
{
	if (!hosted)
		return NULL;
	return hosted_vetter(hosted->parent) ?: hosted->watched.rules.count ? hosted : NULL;
}

bool hosted_encloses(const struct hosted *outer, const struct hosted *inner)
{
	return inner && (inner == outer || hosted_encloses(outer, inner->parent));
}

json_t *hosted_identity(const struct hosted *hosted)
{
	json_t *parents = hosted->parent ? json_array() : NULL;

	for (const struct hosted *at = hosted->parent; at; at = at->parent)
		json_array_insert_new(
			parents, 0,
			json_pack("{ss ss*}", "session", at->id, "name", hosted_name(at)));
	return json_pack("{ss sI ss* so*}", "session", hosted->id, "uid",
			 (json_int_t)hosted->kernel.uid, "name", hosted_name(hosted), "parents",
			 parents);
}

/* Grants come after a layer's other rules, so the number of one that refuses never changes. */
json_t *hosted_describe(const struct hosted *hosted, const struct event *event, size_t size)
{
	_cleanup_free_ char *workspace =
		json_to_bytes(json_object_get(hosted->description, "workspace"));
	struct layer layer;
	json_t *members;

	if (!layering_base(hosted, event->refusal.layer, event->boot_time / 1000, &layer))
		return NULL;
	members = describe_event(event, size, &layer, &hosted->daemon->mounts, workspace ?: "/");
	if (members && hosted == hosted->daemon->outside)
		json_object_update_new(members,
				       json_pack("{sI ss*}", "uid",
						 (json_int_t)event->refusal.numbers[0], "reason",
						 layer.kind == LAYER_MANAGED ? "require" : NULL));
	return members;
}

void hosted_add_lost(struct hosted *hosted, const json_t *more)
{
	_cleanup_(strv_clear) struct strv lost = { 0 }, added = { 0 };

	if (!json_array_size(more))
		return;
	json_to_strv(json_object_get(hosted->description, "lost"), &lost);
	json_to_strv(more, &added);
	vec_foreach(text, &added)
		strv_take_unique(&lost, lost.count < MAX_LOST ?
						xstrndup(*text, LOST_MAX_BYTES) :
						xstrdup("and others, which the log has"));
	json_object_set_new(hosted->description, "lost", json_strv(&lost));
}

size_t hosted_count_processes(const struct hosted *hosted)
{
	_cleanup_free_ char *run = xasprintf("%s/" CGROUP_RUN, hosted->cgroup);

	return cgroup_count_processes(&hosted->daemon->tree, run);
}
