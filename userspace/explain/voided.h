/* The allows and grants of a nested session that its parent does not let it have. */
#pragma once

#include "explain/judges.h"

struct voided {
	/* One for each rule that a person wrote, and one for all that a profile brought. */
	VEC(struct diag) notes;
};

/* parent judges by the layers of the enclosing sessions. */
void voided_find(const struct policy *own, const struct judges *parent, struct voided *ret);
void voided_clear(struct voided *voided);
