#include "cli/setup/changes.h"

#include "host/lsm.h"

#define CHANGES_VERSION 1

/* clang-format off */
static const struct codec edit_codec = OBJECT_CODEC(entry_edit,
	{ "name", FIELD(entry_edit, name), &codec_text, REQUIRED },
	{ "before", FIELD(entry_edit, before), &codec_text, OPTIONAL },
	{ "after", FIELD(entry_edit, after), &codec_text, REQUIRED },
);
static const struct codec edits_codec = LIST_CODEC(edit_codec);

const struct codec setup_changes_codec = OBJECT_CODEC(setup_changes,
	{ "v", FIELD(setup_changes, version), &codec_u32, REQUIRED },
	{ "service", FIELD(setup_changes, service), &codec_flag, OPTIONAL },
	{ "grub", FIELD(setup_changes, grub), &codec_flag, OPTIONAL },
	{ "grubby", FIELD(setup_changes, grubby), &edits_codec, OPTIONAL },
	{ "systemd_boot", FIELD(setup_changes, systemd_boot), &edits_codec, OPTIONAL },
);
/* clang-format on */

int setup_changes_parse(const char *text, struct setup_changes *ret, struct diag *diag)
{
	json_auto_t *json = NULL;

	if (!text) {
		ret->version = CHANGES_VERSION;
		return 0;
	}
	json = json_loads(text, 0, NULL);
	if (json && codec_decode(&setup_changes_codec, json, ret) == 0 &&
	    ret->version == CHANGES_VERSION)
		return 0;
	return diag_refuse(
		diag, SETUP_CHANGES " is damaged, or is from a later release",
		"use that release, or move the file away and undo by hand what it lists");
}

char *setup_changes_format(const struct setup_changes *changes)
{
	json_auto_t *json = codec_encode(&setup_changes_codec, changes);

	return json_line(json);
}

struct entry_edit *entry_edits_find(const struct entry_edits *edits, const char *name)
{
	vec_foreach(edit, edits)
		if (streq(edit->name, name))
			return edit;
	return NULL;
}

static bool is_change(const struct entry_edit *edit)
{
	return !edit->before || !streq(edit->before, edit->after);
}

/* A kernel that was installed since has a new entry, with a copy of the option that setup wrote. */
static const struct entry_edit *find_origin(const struct entry_edits *edits, const char *name,
					    const char *word)
{
	const struct entry_edit *own = entry_edits_find(edits, name);

	if (own)
		return own;
	vec_foreach(edit, edits)
		if (is_change(edit) && streq(edit->after, word))
			return edit;
	return NULL;
}

static void note_edit(struct entry_edits *edits, const char *name, const char *before,
		      const char *after)
{
	struct entry_edit *old = entry_edits_find(edits, name);

	if (old) {
		codec_clear(&edit_codec, old);
		vec_remove(edits, old - edits->at);
	}
	vec_push(edits, (struct entry_edit){ xstrdup(name), before ? xstrdup(before) : NULL,
					     xstrdup(after) });
}

bool entry_edits_add(struct entry_edits *edits, const struct entry_edits *earlier, const char *name,
		     const struct cmdline *cmdline, const char *builtin, char **ret)
{
	if (!cmdline_has_bpf(cmdline, builtin)) {
		*ret = cmdline_with_bpf(cmdline, builtin);
		note_edit(edits, name, cmdline->word, *ret);
		return true;
	}
	if (cmdline->word && !find_origin(earlier, name, cmdline->word))
		note_edit(edits, name, cmdline->word, cmdline->word);
	return false;
}

bool entry_edits_revert(const struct entry_edits *edits, const char *name,
			const struct cmdline *cmdline, char **ret)
{
	const struct entry_edit *edit;

	if (!cmdline->word || !lsm_list_has(cmdline->lsm, "bpf"))
		return false;
	edit = find_origin(edits, name, cmdline->word);
	if (!edit || !is_change(edit))
		return false;
	/* A list that the user has edited since is theirs, and loses only bpf. */
	if (!streq(cmdline->word, edit->after))
		*ret = cmdline_without_bpf(cmdline);
	else
		*ret = edit->before ? xstrdup(edit->before) : NULL;
	return true;
}
