/* Predicts the kernel's verdict on one access from all of a session's layers. */
#pragma once

#include "explain/judge.h"
#include "rules/layer.h"

struct judges {
	const struct layers *layers;
	VEC(struct judge) each; /* There is one for each layer. */
};

/* Compiles the layers, which it borrows. The caller clears ret, also on failure. */
int judges_init(const struct layers *layers, struct judges *ret, struct diag *diag);
void judges_clear(struct judges *judges);
/* The strictest finding. Of equally strict refusals it is the one that is hardest to lift. */
int judges_access(const struct judges *judges, const struct access *access, struct finding *ret,
		  struct diag *diag);
/* The first refusal by a layer that only monitors. ret->layer is NULL if there is none. */
int judges_monitor(const struct judges *judges, const struct access *access, struct finding *ret,
		   struct diag *diag);

/* Whether a layer has a say. For env, which the launcher applies, no enclosing session has. */
static inline bool layer_judges(const struct layer *layer, enum access_class class)
{
	return layer->kind != LAYER_MONITOR &&
	       (class != CLASS_ENV || (!layer->session && layer->kind != LAYER_MODE));
}

/* Whether the cause is a deny that a person wrote, which no grant lifts. */
bool finding_needs_edit(const struct finding *finding);
/* The layer as a record names it. */
enum cause_layer finding_layer(const struct finding *finding);
/* As in "write.deny: deploy" or "write.default: ask". */
char *finding_rule(const struct finding *finding) _allocates_;
/* Names the rule and its source, and its layer unless that is the session's own. */
char *finding_describe(const struct finding *finding) _allocates_;
/* As in "the project layer" or "the mode layer of parent session 5f0c1a2b". */
char *layer_describe(const struct layer *layer) _allocates_;
