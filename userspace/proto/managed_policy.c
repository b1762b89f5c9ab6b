#include "proto/managed_policy.h"

#include "proto/policy_json.h"

int mandate_from_json(json_t *json, struct mandate *ret, struct diag *diag)
{
	int r = 0;

	*ret = (struct mandate){ .json = json_incref(json) };
	if (json && json_array_size(json) != MANAGED_FILES)
		return diag_set(diag, -EPROTO, "the managed layers are malformed");
	for (size_t i = 0; i < MANAGED_FILES && r == 0; i++) {
		const json_t *file = json_array_get(json, i);
		const json_t *policy = json_object_get(file, "policy");

		ret->files[i].present = policy;
		ret->files[i].monitor = json_is_true(json_object_get(file, "monitor"));
		if (policy)
			r = policy_from_json(policy, &ret->files[i].policy, diag);
	}
	return r;
}

json_t *mandate_enforced(const struct mandate *mandate, size_t file, const char *key)
{
	return mandate->files[file].monitor ?
		       NULL :
		       json_object_get(json_array_get(mandate->json, file), key);
}

void mandate_add_layers(const struct mandate *mandate, struct layers *out)
{
	for (size_t i = 0; i < MANAGED_FILES; i++)
		if (mandate->files[i].present)
			layers_add(out, mandate->files[i].monitor ? LAYER_MONITOR : LAYER_MANAGED,
				   NULL, &mandate->files[i].policy);
}

void mandate_clear(struct mandate *mandate)
{
	json_decref(mandate->json);
	for (size_t i = 0; i < MANAGED_FILES; i++)
		policy_clear(&mandate->files[i].policy);
	*mandate = (struct mandate){ 0 };
}
