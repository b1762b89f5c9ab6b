/* Predicts the kernel's verdict on one access from all of a session's layers. */
#pragma once

#include "explain/judge.h"
#include "rules/layer.h"

struct jury {
	const struct layers *layers;
	VEC(struct judge) judges; /* one for each layer */
};

struct ruling {
	struct finding finding;
	const struct layer *layer;
};

/* Compiles the layers, which it borrows. The caller clears ret, also on failure. */
int jury_init(const struct layers *layers, struct jury *ret, struct diag *diag);
void jury_clear(struct jury *jury);
/* The strictest finding. Of equally strict refusals it is the one that is hardest to lift. */
int jury_access(const struct jury *jury, const struct access *access, struct ruling *ret,
		struct diag *diag);
/* The first refusal by a layer that only monitors. ret->layer is NULL if there is none. */
int jury_monitor(const struct jury *jury, const struct access *access, struct ruling *ret,
		 struct diag *diag);

/* The launcher applies env, so there no enclosing session has a say. */
static inline bool layer_judges(const struct layer *layer, enum access_class class)
{
	return layer->kind != LAYER_MONITOR &&
	       (class != CLASS_ENV || (!layer->session && layer->kind != LAYER_MODE));
}

/* Whether the cause is a deny that a person wrote, which no grant lifts. */
bool ruling_needs_edit(const struct ruling *ruling);
/* The layer as a record names it. */
const char *ruling_layer_name(const struct ruling *ruling);
/* As in "write.deny: deploy" or "write.default: ask". */
char *ruling_rule(const struct ruling *ruling) _allocates_;
/* The rule, its source and, unless that is the own one, its layer. */
char *ruling_describe(const struct ruling *ruling) _allocates_;
/* As in "the project layer" or "the mode layer of parent session 5f0c1a2b". */
char *layer_describe(const struct layer *layer) _allocates_;
