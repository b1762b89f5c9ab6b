/* A resolved policy on the wire and in a session's state file. */
#pragma once

#include "base/diag.h"
#include "base/json.h"
#include "rules/layer.h"

json_t *policy_to_json(const struct policy *policy);
/* The input is untrusted. On failure ret is left empty. */
int policy_from_json(const json_t *json, struct policy *ret, struct diag *diag);

/* The caller clears ret in these, also on failure. */
json_t *rule_to_json(const struct rule *rule);
int rule_from_json(const json_t *json, struct rule *ret);
json_t *layers_to_json(const struct layers *layers);
int layers_from_json(const json_t *array, struct layers *ret, struct diag *diag);
