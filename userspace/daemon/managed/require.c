#include "daemon/managed/require.h"

#include "daemon/managed/layers.h"
#include "daemon/session/envelope.h"
#include "daemon/session/layers.h"
#include "daemon/session/migrate.h"
#include "daemon/session/state.h"

/* The next daemon needs the rules to name the one behind a refusal, and to compile them anew. */
#define SAVED RUN_DIRECTORY "/require.json"
#define SAVED_VERSION 2

void require_load(struct sessions *sessions)
{
	json_auto_t *saved = json_load_file(SAVED, 0, NULL);
	struct managed_policy *latest = &sessions->outside.managed.latest;

	migrate_require(saved);
	if (json_integer_value(json_object_get(saved, "v")) == SAVED_VERSION &&
	    codec_decode(&managed_policy_codec, json_object_get(saved, "managed"), latest) < 0)
		managed_policy_clear(latest);
}

void require_start(struct sessions *sessions)
{
	struct session *outside = &sessions->outside;

	envelope_adopt(outside);
	if (session_envelope(outside)->layers)
		require_load(sessions);
	/* No digest equals this, so the lists are resolved again: a link may have moved. */
	strcpy(outside->managed.digest, "?");
}

static void require_want(const struct managed_files *files, struct session *outside)
{
	struct managed_policy policy;

	for (size_t i = 0; i < MANAGED_FILES; i++)
		codec_copy(&managed_part_codec, &files->at[i].facts.require, &policy.files[i]);
	managed_layers_replace(files, outside, &policy, files->digest);
	envelope_want(outside);
}

static void require_save(const struct session *outside)
{
	json_t *latest = codec_encode(&managed_policy_codec, &outside->managed.latest);
	int r = state_write_json(SAVED, 0600,
				 json_pack("{si so}", "v", SAVED_VERSION, "managed", latest));

	if (r < 0)
		loop_warn(r, "cannot save " SAVED);
}

void require_advance(const struct managed_files *files)
{
	struct session *outside = &files->sessions->outside;
	int r;

	if (managed_files_are_settled(files) && !session_managed_is_current(outside))
		require_want(files, outside);
	r = outside->tables.are_pending ? envelope_commit_managed(outside) : -EAGAIN;
	if (r == -EAGAIN)
		return;
	outside->tables.are_pending = false;
	if (r < 0)
		loop_warn(r, "cannot compile 'require', so the earlier list stays in force");
	else
		require_save(outside);
}
