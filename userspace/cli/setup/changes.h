/* What setup has changed, as it is stored for --undo. */
#pragma once

#include "base/codec.h"
#include "base/diag.h"
#include "cli/setup/cmdline.h"
#include "model/managed.h"

#define SETUP_CHANGES MANAGED_STATE_DIRECTORY "/setup.json"

/* The lsm= option of a boot entry, or NULL for none. If both are equal, it had bpf before setup. */
struct entry_edit {
	char *name;
	char *before;
	char *after;
};

struct entry_edits VEC_OF(struct entry_edit);

struct setup_changes {
	uint32_t version;
	bool service;
	bool grub;
	struct entry_edits grubby;
	struct entry_edits systemd_boot;
};

DECLARE_CODEC(setup_changes)

/* text is NULL where there is no file. */
int setup_changes_parse(const char *text, struct setup_changes *ret, struct diag *diag);
char *setup_changes_format(const struct setup_changes *changes) _allocates_;

/*
 * These two return whether an entry has to change, and then give its new lsm= option, or NULL for
 * none. The first notes the entry in edits, and is told what earlier runs have noted.
 */
bool entry_edits_add(struct entry_edits *edits, const struct entry_edits *earlier, const char *name,
		     const struct cmdline *cmdline, const char *builtin, char **ret);
bool entry_edits_revert(const struct entry_edits *edits, const char *name,
			const struct cmdline *cmdline, char **ret);
struct entry_edit *entry_edits_find(const struct entry_edits *edits, const char *name);
