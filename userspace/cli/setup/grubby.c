/* Fedora and its kin keep the options in each boot entry, and grubby edits those. */
#include "cli/setup/setup.h"

struct grubby_entry {
	char *index;
	char *id;
	struct cmdline cmdline;
	char *wanted;
	bool is_changed;
};

struct grubby_entries VEC_OF(struct grubby_entry);

static void entries_clear(struct grubby_entries *entries)
{
	vec_foreach(entry, entries) {
		free(entry->index);
		free(entry->id);
		free(entry->wanted);
		cmdline_clear(&entry->cmdline);
	}
	vec_clear(entries);
}

static int entries_read(struct grubby_entries *entries, struct diag *diag)
{
	_cleanup_free_ char *output = NULL;
	int r = system_run(WORDS("grubby", "--info=ALL"), &output, diag);

	if (r < 0)
		return r;
	for (char *rest = output; rest;) {
		char *line = strsep(&rest, "\n");
		const char *index = startswith(line, "index=");

		if (index)
			vec_push(entries, (struct grubby_entry){ .index = xstrdup(index) });
		else if (entries->count && startswith(line, "id=") && !vec_last(entries).id)
			vec_last(entries).id = xstrdup(line + strlen("id="));
		else if (entries->count && startswith(line, "args=\""))
			cmdline_scan(&vec_last(entries).cmdline, line, strlen("args=\""),
				     strlen(line) - 1);
	}
	if (!entries->count)
		return diag_refuse(diag, "grubby lists no boot entry",
				   "check that /boot is mounted");
	return 0;
}

static int verify_entries(const void *context, struct diag *diag)
{
	const struct setup *setup = context;
	_cleanup_(entries_clear) struct grubby_entries entries = { 0 };
	int r = entries_read(&entries, diag);

	vec_foreach(entry, &entries)
		if (!cmdline_has_bpf(&entry->cmdline, setup->kernel.builtin))
			return diag_fix(diag,
					diag_set(diag, -EIO, "grubby has left entry %s without bpf",
						 entry->index),
					"see its options with 'grubby --info=%s'", entry->index);
	return r;
}

/* --args replaces the option of the same name. */
static char *argument_for(const char *word)
{
	return word ? xasprintf("--args=%s", word) : xstrdup("--remove-args=lsm");
}

static struct setup_step *plan_update(struct setup *setup, const char *which,
				      const struct grubby_entry *entry)
{
	_cleanup_free_ char *target = xasprintf("--update-kernel=%s", which);
	_cleanup_free_ char *new = argument_for(entry->wanted);
	_cleanup_free_ char *old = argument_for(entry->cmdline.word);

	return setup_steps_add_command(&setup->steps,
				       setup->is_undo ? "to boot as before" : "to boot with bpf",
				       WORDS("grubby", target, new), WORDS("grubby", target, old));
}

static bool change_alike(const struct grubby_entry *a, const struct grubby_entry *b)
{
	return a->is_changed && b->is_changed && streq(a->wanted ?: "", b->wanted ?: "") &&
	       streq(a->cmdline.word ?: "", b->cmdline.word ?: "");
}

static int decide(struct setup *setup, struct grubby_entry *entry, struct diag *diag)
{
	const struct cmdline *cmdline = &entry->cmdline;
	const char *name = entry->id ?: entry->index;

	entry->is_changed =
		setup->is_undo ?
			entry_edits_revert(&setup->earlier.grubby, name, cmdline, &entry->wanted) :
			entry_edits_add(&setup->changes.grubby, &setup->earlier.grubby, name,
					cmdline, setup->kernel.builtin, &entry->wanted);
	if (!entry->is_changed || !(cmdline->is_for_init || cmdline->has_open_quote))
		return 0;
	diag_set(diag, -EINVAL,
		 "grubby would put an option after the '--' or the open quote in entry %s", name);
	return diag_fix(diag, -EINVAL, "edit its file in /boot/loader/entries, so that it has %s",
			entry->wanted ?: "no lsm=");
}

int grubby_plan(struct setup *setup, struct diag *diag)
{
	_cleanup_(entries_clear) struct grubby_entries entries = { 0 };
	struct setup_step *last = NULL;
	bool are_alike = true;
	int r = entries_read(&entries, diag);

	vec_foreach(entry, &entries) {
		r = r ?: decide(setup, entry, diag);
		are_alike &= change_alike(entry, entries.at);
	}
	if (r < 0)
		return r;
	/* Only an update of ALL also reaches the options that later kernels get. */
	if (are_alike)
		last = plan_update(setup, "ALL", entries.at);
	vec_foreach(entry, &entries)
		if (!are_alike && entry->is_changed)
			last = plan_update(setup, entry->index, entry);
	if (last && !are_alike)
		setup_note(
			setup,
			"the entries differ in their security modules, so check lsm= for later kernels in /etc/kernel/cmdline and /etc/default/grub");
	if (last && !setup->is_undo) {
		last->verify = verify_entries;
		last->context = setup;
	}
	return 0;
}
