/* A state file of release 0.1.0 opens whole. */
#include "base/io.h"
#include "daemon/session/end.h"
#include "daemon/session/state.h"
#include "proto/message.h"
#include "support/playground.h"
#include "support/rows.h"

#define RULE(effect, origin)                                                        \
	"{\"class\":\"write\",\"effect\":\"" effect "\",\"origin\":\"" origin "\"," \
	"\"text\":\"/a\",\"source\":\"grant\",\"match\":[\"/a\"]}"
#define GRANT(effect, deadline, digest)                                                     \
	"{\"rule\":" RULE(                                                                  \
		effect,                                                                     \
		"answer") ",\"about\":{\"class\":\"write\",\"target\":\"/a\","              \
			  "\"source\":\"grant\",\"time\":\"2026-01-01T00:00:01.000000Z\"}," \
			  "\"deadline\":" deadline ",\"digest\":" digest ",\"in_force\":true}"

static const char released[] =
	"{\"v\":4,\"uid\":1000,\"gid\":100,\"launcher\":77,\"token\":5,\"weight\":9,"
	"\"description\":{\"name\":\"old\",\"profile\":\"strict\",\"workspace\":\"/w\",\"tmp\":\"/t\","
	"\"command\":[\"sh\"],\"lost\":[],\"limits\":{\"pids\":8},"
	"\"started\":\"1970-01-01T00:00:02.000000Z\"},\"policies\":{},"
	"\"grants\":[" GRANT("grant", "123", "0") "],\"refused\":[" GRANT(
		"deny", "0",
		"-2") "],"
		      "\"read_only\":true,\"pinned\":false,\"ask\":2,\"ask_timeout\":60,\"revision\":3,"
		      "\"managed\":{\"digest\":\"ab\",\"mandate\":[null,{\"monitor\":true,\"policy\":{\"defaults\":"
		      "{\"read\":\"allow\",\"write\":\"deny\",\"exec\":\"allow\",\"connect\":\"allow\","
		      "\"listen\":\"allow\",\"command\":\"allow\",\"env\":\"allow\"},"
		      "\"rules\":[" RULE("deny", "user") "]}}]}}";

static void write_released(const char *path)
{
	const struct policy policy = { .defaults[CLASS_READ] = VERDICT_ASK };
	_cleanup_(buf_clear) struct buf text = { 0 };
	json_auto_t *state = json_loads(released, 0, NULL);
	json_t *policies = json_object_get(state, "policies");

	json_object_set_new(policies, "own", message_attach(&text, &policy));
	json_object_set_new(policies, "mode", message_attach(&text, &policy));
	message_finish(&text, state);
	assert_int_equal(io_replace_file(path, 0600, text.at, text.count), 0);
}

static void test_state(void **state)
{
	struct sessions sessions = { &(struct maps){ .answers = -1 }, .directory = "." };
	struct session *session = session_new(&sessions, NULL);
	const struct managed_part *managed = session->managed.latest.files;

	playground_reset(NULL);
	strcpy(session->id, "0123abcd");
	write_released(session->id);
	assert_int_equal(state_load(session), 0);

	assert_string_equal(session->name, "old");
	assert_int_equal(session->started, 2000000);
	assert_int_equal(session->ask, ASK_WAIT);
	assert_int_equal(session->mode, MODE_READ_ONLY);
	assert_int_equal(session->description.limits[LIMIT_PIDS], 8);
	assert_int_equal(session->policies.layers[LAYER_OWN].defaults[CLASS_READ], VERDICT_ASK);
	assert_true(session->policies.has_layer[LAYER_MODE] &&
		    !session->policies.has_layer[LAYER_PROJECT]);
	assert_int_equal(session->grants.at->deadline, 123);
	assert_string_equal(session->grants.at->grant.target, "/a");
	assert_int_equal(session->refused.at->digest, UINT64_MAX - 1);
	assert_true(!managed[0].present && managed[1].present && managed[1].monitor);
	assert_int_equal(managed[1].policy.rules.at->effect, EFFECT_DENY);
	session_free(session);
	vec_clear(&sessions.all);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_state) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
