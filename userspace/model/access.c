#include "model/access.h"

#define AS_NAME(enumerator, name) [enumerator] = (name),

const char *const access_class_names[] = { CLASS_NAMES, [CLASS_SYSTEM] = "system", "credential" };
const char *const operation_names[] = { OPERATIONS(AS_NAME) };
const char *const reason_names[] = { REASONS(AS_NAME) };
const char *const cause_layer_names[] = { "built-in", "managed", "parent", "own",  "mode",
					  "project",  "vet",	 "undo",   "agent" };

static const struct codec operation_codec = NAME_CODEC(operation_names);
static const struct codec cause_layer_codec = NAME_CODEC(cause_layer_names);
const struct codec access_class_codec = NAME_CODEC(access_class_names);
const struct codec reason_codec = NAME_CODEC(reason_names);

const struct codec access_codec = OBJECT_CODEC(access,
	{ "class", FIELD(access, class), &access_class_codec, ALWAYS },
	{ "op", FIELD(access, operation), &operation_codec, ALWAYS },
	{ "target", FIELD(access, target), &codec_text, ALWAYS },
	{ "address", FIELD(access, address), &codec_text, OPTIONAL },
	{ "credential", FIELD(access, credential), &codec_text, OPTIONAL },
	{ "directory", FIELD(access, directory), &codec_flag, OPTIONAL },
);

const struct codec caller_codec =
	OBJECT_CODEC(caller,
	{ "pid", FIELD(caller, pid), &codec_u32, ALWAYS },
	{ "exe", FIELD(caller, program), &codec_text, ALWAYS },
);

const struct codec cause_codec = OBJECT_CODEC(cause,
	{ "layer", FIELD(cause, layer), &cause_layer_codec, ALWAYS },
	{ "layer_session", FIELD(cause, layer_session), &codec_text, OPTIONAL },
	{ "rule", FIELD(cause, rule), &codec_text, ALWAYS },
	{ "source", FIELD(cause, source), &codec_text, ALWAYS },
	{ "why", FIELD(cause, why), &codec_text, OPTIONAL },
);

const struct codec tool_label_codec = OBJECT_CODEC(tool_label,
	{ "tool_use_id", FIELD(tool_label, id), &codec_text, OPTIONAL },
	{ "tool_use_ids", FIELD(tool_label, ids), &codec_texts, OPTIONAL },
);

enum cause_layer cause_layer_of(const struct layer *layer)
{
	static const enum cause_layer by_kind[ALL_LAYER_KINDS] = {
		[LAYER_OWN] = CAUSE_OWN,      [LAYER_PROJECT] = CAUSE_PROJECT,
		[LAYER_MODE] = CAUSE_MODE,    [LAYER_MANAGED] = CAUSE_MANAGED,
		[LAYER_VET] = CAUSE_VET,      [LAYER_MONITOR] = CAUSE_MANAGED,
		[LAYER_LEARNING] = CAUSE_OWN, [LAYER_UNDO] = CAUSE_UNDO,
		[LAYER_AGENT] = CAUSE_AGENT,
	};

	return layer->session ? CAUSE_PARENT : by_kind[layer->kind];
}
