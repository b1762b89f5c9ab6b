#include "daemon/managed/require.h"

#include "base/io.h"
#include "daemon/session/session.h"
#include "daemon/tables/store.h"

#define SAVED RUN_DIRECTORY "/require.json"
#define SAVED_VERSION 1

void require_start(struct daemon *daemon)
{
	struct hosted *outside = daemon->outside = xcalloc(1, sizeof(*outside));
	json_auto_t *saved = json_load_file(SAVED, 0, NULL);
	const struct envelope *envelope;

	*outside = (struct hosted){ .daemon = daemon,
				    .kernel = { .id = SESSION_OUTSIDE, .slot = OUTSIDE_SLOT },
				    .id = SESSION_NONE,
				    .phase = HOSTED_RUNNING,
				    .adopted = true };
	envelope = hosted_envelope(outside);
	for (size_t i = FIRST_MANAGED_LAYER; i < LEARNING_LAYER; i++)
		for (size_t row = 0; row < ENVELOPE_ROWS && envelope->layers & 1U << i; row++)
			outside->layering.current.rows[row][i] =
				table_store_adopt(daemon, 0, envelope->tables[row][i]);
	if (envelope->layers && json_integer_value(json_object_get(saved, "v")) == SAVED_VERSION)
		governance_load(outside, saved);
	/* No digest equals this, so the lists are resolved again: a link may have moved. */
	strcpy(outside->governance.digest, "?");
}

static void require_want(struct hosted *outside)
{
	const struct managed_files *managed = outside->daemon->managed;
	_cleanup_(diag_clear) struct diag diag = { 0 };
	json_auto_t *facts = json_array();

	for (size_t i = 0; i < MANAGED_FILES; i++)
		json_array_append(facts, managed->at[i].facts ?: json_null());
	if (governance_replace(outside, facts, managed->digest, &diag) < 0)
		daemon_warn(0, "cannot enforce 'require': %s", diag.message);
	else
		layering_start(outside);
}

static void require_save(const struct hosted *outside)
{
	json_auto_t *saved = governance_save(outside);
	_cleanup_free_ char *text = NULL;
	int r;

	json_object_set_new(saved, "v", json_integer(SAVED_VERSION));
	text = json_line(saved);
	r = io_replace_file(SAVED, 0600, text, strlen(text));
	if (r < 0)
		daemon_warn(r, "cannot save " SAVED);
}

void require_advance(struct daemon *daemon)
{
	struct hosted *outside = daemon->outside;
	int r;

	if (managed_is_settled(daemon) && !governance_is_current(outside))
		require_want(outside);
	if (!outside->layering.pending)
		return;
	r = layering_commit_managed(outside);
	if (r == -EAGAIN)
		return;
	outside->layering.pending = false;
	if (r < 0)
		daemon_warn(r, "cannot compile 'require', so the earlier list stays in force");
	else
		require_save(outside);
}
