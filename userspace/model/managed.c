#include "model/managed.h"

const struct managed_path managed_paths[] = {
	{ MANAGED_POLICY, MANAGED_LAST_GOOD("managed") },
	{ MANAGED_BUNDLE, MANAGED_LAST_GOOD("bundle") },
};

static const char *const file_names[MANAGED_FILES] = { "managed", "bundle" };

const struct codec managed_part_codec = OBJECT_CODEC(managed_part,
	{ "present", FIELD(managed_part, present), &codec_flag, REQUIRED },
	{ "monitor", FIELD(managed_part, monitor), &codec_flag, REQUIRED },
	{ "policy", FIELD(managed_part, policy), &policy_codec, OPTIONAL },
	{ "env_set", FIELD(managed_part, env_set), &codec_texts, OPTIONAL },
	{ "limits", FIELD(managed_part, limits), &limits_codec, OPTIONAL },
);

const struct codec managed_policy_codec =
	MAP_CODEC(struct managed_part, managed_part_codec, file_names, MANAGED_FILES, OPTIONAL);

static const struct codec bundle_id_codec =
	OBJECT_CODEC(bundle_id,
	{ "name", FIELD(bundle_id, name), &codec_text, ALWAYS },
	{ "serial", FIELD(bundle_id, serial), &codec_u64, ALWAYS },
	{ "expires", FIELD(bundle_id, expires), &codec_u64, ALWAYS },
);

const struct codec managed_facts_codec = OBJECT_CODEC(managed_facts,
	{ "require", FIELD(managed_facts, require), &managed_part_codec, REQUIRED },
	{ "bundle", FIELD(managed_facts, bundle), &bundle_id_codec, OPTIONAL },
);

const struct codec managed_status_codec =
	OBJECT_CODEC(managed_status,
	{ "file", FIELD(managed_status, file), &codec_text, ALWAYS },
	{ "in_force", FIELD(managed_status, in_force), &codec_flag, ALWAYS },
	{ "monitor", FIELD(managed_status, monitor), &codec_flag, ALWAYS },
	{ "bundle", FIELD(managed_status, bundle), &bundle_id_codec, OPTIONAL },
	{ "error", FIELD(managed_status, error), &codec_text, OPTIONAL },
);

static const struct codec texts_codec =
	MAP_CODEC(char *, codec_text, file_names, MANAGED_FILES, OPTIONAL);

const struct codec managed_job_codec = OBJECT_CODEC(managed_job,
	{ "texts", FIELD(managed_job, texts), &texts_codec, REQUIRED },
	{ "workspace", FIELD(managed_job, workspace), &codec_text, ALWAYS },
	{ "tmp", FIELD(managed_job, tmp), &codec_text, ALWAYS },
	{ "socket", FIELD(managed_job, socket), &codec_u32, OPTIONAL },
);

char *managed_job_line(const struct managed_job *job)
{
	json_auto_t *json = codec_encode(&managed_job_codec, job);

	return json_line(json);
}

void managed_policy_add_layers(const struct managed_policy *managed, struct layers *out)
{
	for (size_t i = 0; i < MANAGED_FILES; i++)
		if (managed->files[i].present)
			layers_add(out, managed->files[i].monitor ? LAYER_MONITOR : LAYER_MANAGED,
				   NULL, &managed->files[i].policy);
}
