/* Which of an agent's transcripts are the workspace's. Each agent files them in its own way. */
#pragma once

#include "config/agents/context.h"

/* Each string is the text of a rule. */
struct transcripts {
	struct strv grants;
	struct strv shared; /* These grants are for commands too. */
	/* Exceptions to the grants, or to a deny that has 'when: not-own'. */
	struct strv holes;
};

void transcripts_find(const struct agent_context *context, struct transcripts *ret);
void transcripts_clear(struct transcripts *transcripts);
