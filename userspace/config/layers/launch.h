/* Fills the plan of a launch from the user's options, files and environment. */
#pragma once

#include "config/resolve/plan.h"

struct policy_options {
	VEC(const char *) profiles; /* -p */
	const char *workspace;	    /* -w */
	VEC(struct clause) rules;   /* --EFFECT-CLASS */
	char *const *command;	    /* ends with NULL, or is NULL */
	bool no_undo;
	/* Nothing will be launched, so '/' and home will do as the workspace without -w. */
	bool any_workspace;
	/* With nothing launched, it is also safe to read the project's policy as trusted. */
	bool assume_trust;
	/* The caller runs outside all sessions, so it may keep notes in the state directory. */
	bool keeps_notes;
};

/* tmp is the real path of the session's TMPDIR. On failure ret is left empty. */
int plan_load(const struct policy_options *options, const char *tmp, struct plan *ret,
	      struct diag *diag);

/*
 * Resolves one rule as --grant-CLASS would. The layers, which may be NULL, say where a session
 * could have planted a link. On success ret has at least one rule, and diag may hold a note.
 */
int plan_resolve_grant(const char *workspace, const char *tmp, const struct layers *layers,
		       enum access_class class, const char *text, struct policy *ret,
		       struct diag *diag);

/* Resolves the default profile and its watchlist. The caller clears ret, also on failure. */
int plan_resolve_default(const char *workspace, struct plan *ret, struct diag *diag);
