/* The daemon's part in undo: channels and checkpoints. */
#include "daemon/kernel/channel_maps.h"
#include "daemon/rig/rig.h"
#include "daemon/session/undo.h"

static struct session *open_with_undo(uid_t uid, struct session *parent, const char *name)
{
	struct call call = rig_open_call(name);

	call.open.undo = true;
	assert_int_equal(rig_try_open(uid, parent, call), 0);
	return rig_find(name);
}

static struct channel *channel_of(const struct session *session)
{
	return maps_view_channel(&rig.daemon->maps, session_envelope(session)->channel);
}

/* Ends a session, and returns the slot of its channel. The test stands in for its saver. */
static __u32 end_with_saver(const char *name, pid_t saver)
{
	const struct session *session = rig_find(name);
	_cleanup_(maps_unview_channelp) struct channel *channel = channel_of(session);
	__u32 slot = session_envelope(session)->channel;

	*channel = (struct channel){ .saver = saver, .checkpoint = 3, .is_waived = true };
	assert_int_equal(rig_call(0, (struct call){ METHOD_KILL, .session = (char *)name }), 0);
	rig_until(!rig_find(name));
	return slot;
}

static void test_a_channel_is_reused_by_its_user_alone_once_nobody_reads_it(void **state)
{
	_cleanup_(maps_unview_channelp) struct channel *channel = NULL;
	__u32 read, idle;

	open_with_undo(ALICE, NULL, "read");
	open_with_undo(ALICE, NULL, "idle");
	read = end_with_saver("read", getpid());
	idle = end_with_saver("idle", 0);
	assert_int_not_equal(read, idle);
	assert_true(session_envelope(open_with_undo(BOB, NULL, "bob"))->channel > MAX(read, idle));
	rig_restart();
	assert_int_equal(session_envelope(open_with_undo(ALICE, NULL, "next"))->channel, idle);
	channel = channel_of(rig_find("next"));
	assert_int_equal(channel->checkpoint | channel->is_waived, 0);
}

static void test_the_outermost_session_decides_for_those_in_it(void **state)
{
	struct session *without = rig_open(ALICE, NULL, "without"),
		       *with = open_with_undo(ALICE, NULL, "with");

	assert_false(undo_is_on(open_with_undo(ALICE, without, "a")));
	assert_int_equal(rig_call(ALICE, (struct call){ METHOD_CHECKPOINT, .session = "a" }),
			 -ENODATA);
	assert_int_equal(session_envelope(with)->saver, with->entry.id);
}

static void test_prompts_and_the_user_make_checkpoints(void **state)
{
	struct session *session = open_with_undo(ALICE, NULL, "a");
	_cleanup_(maps_unview_channelp) struct channel *channel = channel_of(session);
	const struct call by_hand = { METHOD_CHECKPOINT, "a", .label = "mine" };

	assert_int_equal(
		rig_call_inside(session, (struct call){ METHOD_TOOL, .tool.phase = TOOL_RESET }),
		0);
	assert_int_equal(channel->checkpoint, 0);
	assert_int_equal(
		rig_call_inside(session, (struct call){ METHOD_TOOL,
							.tool = { TOOL_RESET, .prompt = "go" } }),
		0);
	assert_int_equal(rig_call(BOB, by_hand), -ESRCH);
	assert_int_equal(rig_call_inside(session, by_hand), -EPERM);
	assert_int_equal(rig_call_inside(session, (struct call){ METHOD_FREEZE, .session = "a" }),
			 -EPERM);
	rig_restart();
	assert_int_equal(rig_call(ALICE, by_hand), 0);
	assert_int_equal(rig.reply.checkpoint.number, 2);
	assert_string_equal(channel->labels[1].text, "go");
	assert_true(channel->labels[1].is_prompt && !channel->labels[2].is_prompt);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(test_a_channel_is_reused_by_its_user_alone_once_nobody_reads_it),
		RIG_TEST(test_the_outermost_session_decides_for_those_in_it),
		RIG_TEST(test_prompts_and_the_user_make_checkpoints),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
