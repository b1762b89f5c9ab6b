/* A nested session has no relay of its own. It uses its parent's, with the same stand-ins. */
#pragma once

#include "config/resolve/plan.h"

/*
 * Gives the parent's credentials that the plan lets in, and "NAME=STAND-IN" for each. It fails if
 * the plan has one that the parent's relay would not serve as it is written.
 */
int inherit_credentials(const struct plan *plan, const struct credentials *parent,
			struct credentials *ret, struct strv *stand_ins, struct diag *diag);
