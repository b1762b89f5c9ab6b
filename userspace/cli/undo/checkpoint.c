/* cordon checkpoint: marks a state of a running session, to which undo can go back. */
#include "base/timestamp.h"
#include "cli/common/print.h"
#include "cli/undo/review.h"
#include "shared/channel.h"
#include "usage/usage.h"

/* The saver of a session that has changed nothing so far has yet to start. */
#define START_USEC (10 * USEC_PER_SEC)
#define PAUSE_USEC 10000

static const char *label;

/* Afterwards the files that the session has open are kept too. */
static int checkpoint_await(const struct checkpoint_made *made, struct diag *diag)
{
	_cleanup_(review_clear) struct review review = REVIEW_EMPTY;
	uint64_t deadline = timestamp_monotonic() + START_USEC;
	int r = review_find(&review, made->session, (char *[]){ NULL }, diag);

	while (r == 0 && (r = review_read(&review, false, diag)) == 0 &&
	       !tree_find_checkpoint(&review.tree, made->number)) {
		if (timestamp_monotonic() > deadline)
			return diag_fix(
				diag,
				diag_set(
					diag, -ETIMEDOUT,
					"the saver of session %s has not noted checkpoint %" PRIu64,
					made->session, made->number),
				"check that it runs, and that ~/.local/state/cordon can be written");
		usleep(PAUSE_USEC);
	}
	return r;
}

static int checkpoint_run(const struct invocation *invocation)
{
	const struct call call = { METHOD_CHECKPOINT, invocation->operands[0],
				   .label = (char *)label };
	_cleanup_(reply_clear) struct reply reply = { 0 };
	const struct checkpoint_made *made = &reply.checkpoint;
	int r = usage_expect(invocation, "session");

	if (r == 0 && label && strlen(label) >= LABEL_BYTES)
		return usage_error("--label takes at most %d bytes", LABEL_BYTES - 1);
	r = r ?: client_call(&call, &reply, invocation->diag);
	r = r ?: checkpoint_await(made, invocation->diag);
	if (r == 0 && invocation->json)
		print_packed(stdout, "{ss sI}", "session", made->session, "checkpoint",
			     (json_int_t)made->number);
	else if (r == 0)
		printf("Checkpoint %" PRIu64
		       ". To go back to it: cordon undo --session %s --to %" PRIu64 "\n",
		       made->number, made->session, made->number);
	return r;
}

static const struct command_option checkpoint_options[] = {
	{ "label", 0, "TEXT", "What 'cordon undo --list' shows beside it", .text = &label },
	{ 0 },
};

const struct command_spec command_checkpoint = {
	.name = "checkpoint",
	.summary = "Mark a state to which undo can go back",
	.forms = { "SESSION" },
	.about =
		"Begins a checkpoint of a running session, for 'cordon undo --to' and 'cordon diff --since'.\n"
		"With an agent that has hooks, each of your prompts begins one too.\n",
	.options = checkpoint_options,
	.json = "Print an object on success",
	.run = checkpoint_run,
};
