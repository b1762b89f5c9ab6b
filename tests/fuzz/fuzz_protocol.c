/* What cordond parses as root: a request, and the policy in it. */
#include <assert.h>
#include <stdint.h>

#include "proto/call.h"
#include "proto/policy_pack.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A policy goes on to the compiler and the state file packed, and to clients as JSON. */
static void check_round_trip(const struct policy *policy)
{
	_cleanup_(policy_clear) struct policy again = { 0 }, unpacked = { 0 };
	_cleanup_(buf_clear) struct buf packed = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	json_auto_t *written = policy_to_json(policy);
	_cleanup_free_ char *line = json_line(written);
	json_auto_t *read = json_loads(line, 0, NULL);
	json_auto_t *rewritten = NULL;

	assert(policy_from_json(read, &again, &diag) == 0);
	policy_pack(&again, &packed);
	assert(policy_unpack(packed.at, packed.count, &unpacked, &diag) == 0);
	rewritten = policy_to_json(&unpacked);
	assert(json_equal(written, rewritten));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	_cleanup_(request_clear) struct request request = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	int r = request_parse((const char *)data, size, &request, &diag);

	if (r == 0 && request.method == METHOD_OPEN) {
		assert(*json_member_text(request.description, "workspace"));
		assert(json_is_array(json_object_get(request.description, "command")));
		check_round_trip(&request.policies[LAYER_OWN]);
	}
	if (r < 0) {
		json_auto_t *reply = failure_to_json(r, &diag);

		assert(diag.message && failure_from_json(reply, &diag) == r);
	} else {
		assert(request.method < METHOD_COUNT);
	}
	return 0;
}
