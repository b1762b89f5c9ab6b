/* Which of an agent's transcripts are the workspace's. Each agent files them in its own way. */
#pragma once

#include "config/workspace/workspace.h"

/* Each is the text of a rule. */
struct transcripts {
	struct strv grants;
	struct strv holes; /* in those */
	/* For an agent whose profile denies the transcripts that are not the session's own. */
	struct strv spared;
};

void transcripts_find(const char *agent, const struct workspace *workspace,
		      struct transcripts *ret);
void transcripts_clear(struct transcripts *transcripts);
