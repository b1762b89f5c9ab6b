/* A managed file's rules as they apply to one session, or to the programs that need one. */
#pragma once

#include "config/parse/managed.h"
#include "config/resolve/plan.h"

/* The home directory is from the password database. The client supplies the other two. */
struct managed_scope {
	const char *home;
	const char *workspace;
	const char *tmp;
};

/* Fills the project policy, the variables and the notes of a plan that the caller clears. */
int managed_layer_resolve(const struct managed *managed, const struct managed_scope *scope,
			  struct plan *ret, struct diag *diag);
/* The same for 'require', as exec denies. '~' stands for every home in the list, and /home/ANY. */
int managed_layer_require(const struct managed *managed, const struct strv *homes, struct plan *ret,
			  struct diag *diag);
/* Resolves all that the file has for a made-up user, and so finds what is wrong for anyone. */
int managed_layer_try(const struct managed *managed, struct plan *ret, struct diag *diag);
/* The caller frees ret. */
int managed_layer_home(uid_t uid, char **ret, struct diag *diag);
/* Adds the layers that cordond would give the caller's next session. */
int managed_layers_load(const char *workspace, const char *tmp, struct layers *out,
			struct diag *diag);
