/* cordon ps: lists running sessions. */
#include "base/escape.h"
#include "cli/common/print.h"
#include "client/client.h"
#include "explain/text.h"
#include "usage/usage.h"

#define TITLES "SESSION NAME USER PID MODE STARTED PROCESSES REFUSALS WORKSPACE COMMAND"

/* Returns NULL if the session has no parent, or one that the caller cannot see. */
static const struct session_info *parent_of(const struct reply *reply,
					    const struct session_info *session)
{
	vec_foreach(other, &reply->sessions)
		if (session->parent && streq(other->self.id, session->parent))
			return other;
	return NULL;
}

/* Adds the rows of a parent's children, each followed by its own. NULL stands for no parent. */
static void add_rows(struct strv *cells, const struct reply *reply,
		     const struct session_info *parent, int depth)
{
	vec_foreach(session, &reply->sessions) {
		if (parent_of(reply, session) != parent)
			continue;
		vec_push(cells,
			 xasprintf("%*s%s", 3 * depth, depth ? "`- " : "", session->self.id));
		vec_push(cells, escape_terminal(session->self.name ?: ""));
		vec_push(cells, user_text(session->uid));
		vec_push(cells, xasprintf("%d", session->launcher));
		strv_add(cells, session_mode_names[session->mode]);
		vec_push(cells, time_text(session->started));
		vec_push(cells, xasprintf("%" PRIu64, session->processes));
		vec_push(cells, xasprintf("%" PRIu64, session->refusals));
		vec_push(cells, escape_terminal(session->description.workspace));
		vec_push(cells, words_text(&session->description.command));
		add_rows(cells, reply, session, depth + 1);
	}
}

static int ps_run(const struct invocation *invocation)
{
	_cleanup_(strv_clear) struct strv cells = { 0 };
	_cleanup_(reply_clear) struct reply reply;
	int r = client_call(&(struct call){ .method = METHOD_PS }, &reply, invocation->diag);

	if (r == 0 && invocation->json) {
		vec_foreach(session, &reply.sessions)
			print_json_new(codec_encode(&session_info_codec, session), stdout);
	} else if (r == 0) {
		add_rows(&cells, &reply, NULL, 0);
		print_columns(TITLES, &cells);
	}
	return r;
}

const struct command_spec command_ps = {
	.name = "ps",
	.summary = "List running sessions",
	.about =
		"Lists your running sessions, or everyone's for root. A nested session is indented\n"
		"under its parent.\n",
	.json = "Print one object a session, with its cgroup and the guarantees it gave up",
	.run = ps_run,
};
