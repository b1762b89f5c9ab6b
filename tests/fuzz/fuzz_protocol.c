/* What cordond parses as root: a call, and the policy in it. */
#include <assert.h>

#include "proto/call.h"
#include "proto/policy_pack.h"
#include "proto/reply.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A policy goes on to the compiler and the state file packed, and to clients as JSON. */
static void check_round_trip(const struct policy *policy)
{
	_cleanup_(policy_clear) struct policy again = { 0 }, unpacked = { 0 };
	_cleanup_(buf_clear) struct buf packed = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	json_auto_t *written = codec_encode(&policy_codec, policy);
	_cleanup_free_ char *line = json_line(written);
	json_auto_t *read = json_loads(line, 0, NULL);
	json_auto_t *rewritten = NULL;

	assert(codec_decode(&policy_codec, read, &again) == 0);
	policy_pack(&again, &packed);
	assert(policy_unpack(packed.at, packed.count, &unpacked, &diag) == 0);
	rewritten = codec_encode(&policy_codec, &unpacked);
	assert(json_equal(written, rewritten));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	_cleanup_(call_clear) struct call call = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	int r = call_parse((const char *)data, size, &call, &diag);

	if (r == 0 && call.method == METHOD_OPEN) {
		assert(*call.open.description.workspace == '/');
		assert(call.policies.has_layer[LAYER_OWN]);
		check_round_trip(&call.policies.layers[LAYER_OWN]);
	}
	if (r < 0) {
		json_auto_t *reply = failure_to_json(r, &diag);

		assert(diag.message && failure_from_json(reply, &diag) == r);
	} else {
		assert(call.method < METHOD_COUNT);
	}
	return 0;
}
