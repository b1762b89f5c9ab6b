/* Who may speak for a launcher that vets, and which session that reaches. */
#include "daemon/rig/rig.h"
#include "daemon/session/change.h"
#include "daemon/session/quota.h"
#include "daemon/vet/action.h"

static struct ucred launcher;
static char id[SESSION_ID_LENGTH + 1];

/* Opens Alice's session "a", which watches a file and has had its first change. */
static struct vetter *vetter_open(void)
{
	struct session *session = rig_open(ALICE, NULL, "a");

	vec_push(&session->policies.watched.rules, rule_copy(session->policies.layers->rules.at));
	launcher = (struct ucred){ session->launcher.pid, ALICE, ALICE };
	memcpy(id, session->id, sizeof(id));
	return vetter_ensure(&rig.daemon->vetting, session);
}

static int act(enum vet_verb verb)
{
	_cleanup_(vet_news_clear) struct vet_news news = { 0 };
	const struct vet_action action = { verb, .target = "/work/file" };

	return action_run(&rig.daemon->vetting, &launcher, id, &action, &news, &rig.diag);
}

static void test_a_name_does_not_stand_in_for_an_ended_session(void **state)
{
	vetter_open();
	assert_int_equal(rig_call(ALICE, (struct call){ METHOD_KILL, .session = "a" }), 0);
	rig_until(!rig.daemon->sessions.all.count);
	rig_open(BOB, NULL, id);

	assert_int_equal(act(VET_ASK), 0);
	assert_int_equal(rig.daemon->requests.queue.entries.count, 0);
	assert_int_equal(act(VET_DONE), 0);
	assert_int_equal(rig.daemon->vetting.vetters.count, 0);
}

/* A connection keeps its pid after the process has died. */
static void test_nobody_speaks_for_a_dead_launcher(void **state)
{
	const struct vetter *vetter = vetter_open();
	_cleanup_free_ char *run = xasprintf("%s/" CGROUP_RUN, id);
	int r;

	fake_cgroup(run)->resists_kill = true;
	kill(launcher.pid, SIGKILL);
	rig_until(vetter->launcher.pidfd < 0);
	r = act(VET_FETCH);
	fake_cgroup(run)->resists_kill = false;
	assert_int_equal(r, -ESRCH);
}

static void test_a_watched_list_beyond_the_quota_is_not_kept(void **state)
{
	struct policy watched = { .block_bytes = (size_t)MEMORY_PER_USER_MIB << 20 };
	struct session *session = rig_open(ALICE, NULL, "a");

	assert_int_equal(session_watch_more(session, &watched, &rig.diag), -EDQUOT);
	assert_int_equal(quota_check_bytes(session->sessions, ALICE, 0, &rig.diag), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(test_nobody_speaks_for_a_dead_launcher),
		RIG_TEST(test_a_watched_list_beyond_the_quota_is_not_kept),
		RIG_TEST(test_a_name_does_not_stand_in_for_an_ended_session),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
