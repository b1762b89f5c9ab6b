#include "daemon/session/migrate.h"

#include "daemon/session/session.h"

static bool has_version(const json_t *json, int version)
{
	return json_integer_value(json_object_get(json, "v")) == version;
}

static void set_from(json_t *object, const char *key, const json_t *source, const char *source_key)
{
	json_t *value = json_object_get(source, source_key);

	if (value)
		json_object_set(object, key, value);
}

/* It is a list with null for a missing file. Only the rules are kept, as it is resolved again. */
static json_t *migrate_managed(const json_t *saved)
{
	static const char *const names[] = { "managed", "bundle" };
	json_t *managed = json_object();

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const json_t *file = json_array_get(json_object_get(saved, "mandate"), i);
		json_t *policy = json_object_get(file, "policy");

		json_object_set_new(managed, names[i],
				    json_pack("{sb sb sO*}", "present", !!policy, "monitor",
					      json_is_true(json_object_get(file, "monitor")),
					      "policy", policy));
	}
	return managed;
}

static void migrate_grants(json_t *grants)
{
	json_t *grant;
	size_t index;

	json_array_foreach(grants, index, grant) {
		uint64_t digest = json_integer_value(json_object_get(grant, "digest"));

		set_from(grant, "grant", grant, "about");
		json_object_set_new(grant, "digest", codec_encode(&codec_bits, &digest));
	}
}

void migrate_state(json_t *state)
{
	static const char stale[MANAGED_DIGEST_LENGTH + 1] = "?";
	const json_t *policies = json_object_get(state, "policies");
	const json_t *description = json_object_get(state, "description");
	uint64_t started;
	enum ask_mode ask = ASK_NEVER + json_integer_value(json_object_get(state, "ask"));
	enum session_mode mode =
		json_is_true(json_object_get(state, "read_only")) ? MODE_READ_ONLY : MODE_NORMAL;

	if (!has_version(state, 4) || ask >= ASK_MODES ||
	    codec_decode(&codec_time, json_object_get(description, "started"), &started) < 0)
		return;
	set_from(state, "name", description, "name");
	json_object_set_new(state, "started", codec_encode(&codec_u64, &started));
	set_from(state, "policy", policies, "own");
	set_from(state, "project", policies, "project");
	set_from(state, "mode", policies, "mode");
	migrate_grants(json_object_get(state, "grants"));
	migrate_grants(json_object_get(state, "refused"));
	json_object_set_new(state, "ask", codec_encode(&ask_mode_codec, &ask));
	json_object_set_new(state, "wanted_mode", codec_encode(&session_mode_codec, &mode));
	json_object_set_new(state, "managed", migrate_managed(json_object_get(state, "managed")));
	json_object_set_new(state, "managed_digest", codec_encode(&managed_digest_codec, stale));
	json_object_set_new(state, "v", json_integer(8));
}

void migrate_require(json_t *saved)
{
	if (!has_version(saved, 1))
		return;
	json_object_set_new(saved, "managed", migrate_managed(saved));
	json_object_set_new(saved, "v", json_integer(2));
}
