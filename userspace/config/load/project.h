/* Reads the workspace's .cordon.yaml and, if the user trusts it, the files that it extends. */
#pragma once

#include "config/load/stack.h"
#include "config/load/trust.h"

#define PROJECT_FILE ".cordon.yaml"

enum project_state {
	PROJECT_ABSENT,
	PROJECT_UNTRUSTED,
	/* It was trusted, but one of the files is no longer what it was. */
	PROJECT_CHANGED,
	PROJECT_TRUSTED,
};

struct project {
	enum project_state state;
	char *path;
	char *changed; /* for PROJECT_CHANGED, the first file that differs */
	/* It was read in full, because it is trusted or trust was assumed. */
	bool in_full;
	struct stack stack;
	/* The very bytes that the stack was parsed from. */
	struct trust contents;
};

extern const char *const project_state_names[PROJECT_TRUSTED + 1];

/* The caller clears ret, also on failure. */
int project_load(const struct workspace *workspace, bool assume_trust, struct project *ret,
		 struct diag *diag);
/* Whether a source is one of the project's files that only trust gives its full effect. */
static inline bool project_distrusts(const struct project *project, const struct source *source)
{
	return !project->in_full && source_may_widen(source);
}
void project_clear(struct project *project);
