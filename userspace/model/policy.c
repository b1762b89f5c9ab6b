#include "model/policy.h"

const char *const limit_names[] = { "memory", "pids" };

static const struct codec effect_codec = NAME_CODEC(effect_names);
static const struct codec origin_codec = NAME_CODEC(origin_names);
static const struct codec condition_codec = NAME_CODEC(condition_names);
static const struct codec layer_kind_codec = NAME_CODEC(layer_kind_names);
const struct codec class_codec = NAME_CODEC(class_names);
const struct codec verdict_codec = NAME_CODEC(verdict_names);
const struct codec limits_codec =
	MAP_CODEC(uint64_t, codec_u64, limit_names, LIMIT_KINDS, OPTIONAL);
const struct codec defaults_codec =
	MAP_CODEC(int, verdict_codec, class_names, CLASS_COUNT, REQUIRED);

const struct codec rule_codec = OBJECT_CODEC(rule,
	{ "class", FIELD(rule, class), &class_codec, REQUIRED },
	{ "effect", FIELD(rule, effect), &effect_codec, REQUIRED },
	{ "origin", FIELD(rule, origin), &origin_codec, REQUIRED },
	{ "text", FIELD(rule, text), &codec_text, REQUIRED },
	{ "source", FIELD(rule, source), &codec_text, REQUIRED },
	{ "why", FIELD(rule, why), &codec_text, OPTIONAL },
	{ "match", FIELD(rule, match), &codec_texts, REQUIRED },
	{ "except", FIELD(rule, except), &codec_texts, OPTIONAL },
	{ "when", FIELD(rule, when), &condition_codec, OPTIONAL },
	{ "for_agent", FIELD(rule, for_agent), &codec_flag, OPTIONAL },
);
const struct codec rules_codec = LIST_CODEC(rule_codec);

const struct codec policy_codec =
	OBJECT_CODEC(policy,
	{ "defaults", FIELD(policy, defaults), &defaults_codec, REQUIRED },
	{ "rules", FIELD(policy, rules), &rules_codec, REQUIRED },
);

static const struct codec layer_codec =
	OBJECT_CODEC(layer,
	{ "kind", FIELD(layer, kind), &layer_kind_codec, REQUIRED },
	{ "session", FIELD(layer, session), &codec_text, OPTIONAL },
	{ "pinned", FIELD(layer, pinned), &codec_flag, OPTIONAL },
	{ "policy", FIELD(layer, policy), &policy_codec, REQUIRED },
);
const struct codec layers_codec = LIST_CODEC(layer_codec);
