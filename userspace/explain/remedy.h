/* The narrowest change that would allow a refused access. */
#pragma once

#include "explain/judge.h"
#include "rules/layer.h"

struct remedy {
	/* Commands that change running sessions, in order and quoted for a shell. */
	struct strv commands;
	/* Arguments of run, such as "--grant-read" and a rule. Not yet quoted for a shell. */
	struct strv flags;
	/* Set instead when neither can help: what a person must do, or why nothing can be done. */
	char *advice;
	bool runs_outside; /* It lets the session write what runs outside the session. */
};

/*
 * session is the id of the running session that has these layers, or NULL for one that is yet to be
 * launched. Each grant is checked against the compiled layers. ret is empty if they allow the
 * access.
 */
void remedy_find(const struct layers *layers, const char *session, const struct access *access,
		 struct remedy *ret);
/* The same, but for a write it opens what the user means (explain/meant.h), if that is enough. */
void remedy_find_meant(const struct layers *layers, const char *session,
		       const struct access *access, struct remedy *ret);
/* Makes each "cordon grant" among the commands name this rule, which covers the access. */
void remedy_retarget_commands(struct remedy *remedy, const char *rule);
/* The commands as one line for a shell. */
char *remedy_commands(const struct remedy *remedy) _allocates_;
/* The advice, or the commands and the flags. */
char *remedy_format(const struct remedy *remedy) _allocates_;
void remedy_clear(struct remedy *remedy);
