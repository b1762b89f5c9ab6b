/* Rules, policies and layers as JSON, and the limits that a policy sets. */
#pragma once

#include "base/codec.h"
#include "rules/layer.h"

enum limit_kind {
	LIMIT_MEMORY,
	LIMIT_PIDS,
	LIMIT_KINDS,
};

/* Each is also the name of the cgroup controller that enforces the limit. */
extern const char *const limit_names[LIMIT_KINDS];

/* limits_codec is for uint64_t[LIMIT_KINDS], where 0 means no limit. */
extern const struct codec class_codec, verdict_codec, defaults_codec, limits_codec, rules_codec,
	rule_codec, policy_codec, layers_codec;
