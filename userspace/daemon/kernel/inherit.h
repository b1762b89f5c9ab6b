/*
 * What the programs of a new ABI inherit from the maps of the old one: all that they could not
 * learn again. The tables are not among that, as the daemon compiles them anew (daemon/upgrade.h).
 */
#pragma once

#include <bpf/libbpf.h>

#include "base/diag.h"

/* Before the load: pins in the new directory each old map that can stay as it is. */
int inherit_maps(struct bpf_object *object, const char *old, const char *new, struct diag *diag);
/* After the load: copies the entries of the others, field by field. */
int inherit_entries(struct bpf_object *object, const char *old, struct diag *diag);
