/* What a grant would do to a running session. */
#pragma once

#include "base/diag.h"
#include "rules/layer.h"

/*
 * Returns -EALREADY, with the rule that is the cause, if the grants would change no verdict. Where
 * it cannot tell, it takes them for a change. On success diag may hold a warning about what stays
 * refused. session is the id of the session that has the layers.
 */
int grant_effect_check(const struct layers *layers, const char *session,
		       const struct policy *grants, struct diag *diag);
