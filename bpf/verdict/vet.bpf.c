/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#include "verdict/vet.h"

static __always_inline struct mark *change_find_pass(const struct change_name *name)
{
	/* Linux 6.1 accepts a map key only on the stack or in a map. */
	struct mark_key key = name->key;
	struct mark *mark = mark_find(&key);

	if (!mark || *(volatile __u32 *)&mark->pass != name->pass)
		return NULL;
	/* cordond sets the pass after the task and the name. */
	fence();
	return mark->task == bpf_get_current_task() && mark->name == name->name ? mark : NULL;
}

__noinline int change_take_pass(const struct change_name *name, __u32 only_looks)
{
	struct mark *mark;

	if (!name || name->pass == PASS_NONE)
		return true;
	mark = change_find_pass(name);
	if (!mark || only_looks)
		return mark != NULL;
	/* The swap publishes this too, for cordond reads it after the pass. */
	if (name->is_mappable)
		mark->is_mappable = true;
	return __sync_val_compare_and_swap(&mark->pass, name->pass,
					   name->pass == PASS_CREATE ? PASS_FILL : PASS_NONE) ==
	       name->pass;
}

/* cordond gives the source its pass last, so nothing is used up until that one is there. */
__noinline int vet_take_passes(struct hold *hold)
{
	if (!hold || !change_take_pass(&hold->change.names[CHANGE_SOURCE], true) ||
	    !change_take_pass(&hold->change.names[CHANGE_TARGET], false) ||
	    !change_take_pass(&hold->change.names[CHANGE_SOURCE], false))
		return false;
	hold->sent = hold->ask.since = 0;
	return true;
}

__noinline int vet_forbids_directory(const struct session_entry *session, __u64 dentry)
{
	return mark_name_is_temporary(dentry) && vet_layer(session) &&
	       !(mark_survey(dentry) & PATH_IS_TEMPORARY);
}

/* From now on, git outside the sessions stays out of every TMPDIR. */
__noinline int vet_note_temporary(const struct session_entry *session)
{
	struct envelope *envelope = session ? envelope_of(session) : NULL;

	if (!envelope)
		return 0;
	envelope->has_temporary_watched = true;
	/* cordond reads the count and then the flags, before it resets the count. */
	fence();
	/* The lowest bit keeps the count from wrapping to zero. */
	__sync_fetch_and_or(&mark_summary.temporary, 1);
	__sync_fetch_and_add(&mark_summary.temporary, 2);
	return 0;
}

/* Whether VET_LAYER watches the subject, already located in it. If so, an objection is left. */
__noinline int vet_watches(const struct session_entry *session, struct subject *subject)
{
	if (!subject)
		return true;
	subject->objection = (struct objection){ 0 };
	subject_check(session, subject, ACCESS_NAME);
	if (!subject->objection.weight || subject->location.fault)
		return subject->objection.weight;
	if (!(mark_survey(subject->location.dentry) & PATH_IS_TEMPORARY))
		return true;
	vet_note_temporary(session);
	subject->objection = (struct objection){ 0 };
	return false;
}

static __always_inline void change_name_fill(struct change_name *name, __u64 address, __u32 pass)
{
	struct dentry *dentry = (struct dentry *)address;

	mark_key_fill(&name->key, address);
	name->name = BPF_CORE_READ(dentry, d_name.hash_len);
	name->pass = pass & ~PASS_MAPPABLE;
	name->is_mappable = pass & PASS_MAPPABLE;
}

/* Drops the subject's objection if the change has its passes, or else makes it an ask. */
__noinline int vet_conclude(struct subject *subject, __u32 pass, __u64 source, __u32 source_pass)
{
	struct hold *hold = hold_ensure();
	__u32 rule;

	if (!subject)
		return true;
	rule = DECISION_RULE(subject->objection.decision);
	subject->objection =
		(struct objection){ 0, WEIGHT_DENY, CLASS_WRITE,
				    subject->location.fault ?: REASON_CANNOT_WAIT, VET_LAYER };
	if (!hold || subject->location.fault)
		return true;
	change_name_fill(&hold->change.names[CHANGE_TARGET], subject->location.dentry, pass);
	change_name_fill(&hold->change.names[CHANGE_SOURCE], source, source_pass);
	hold->source = source;
	if (vet_take_passes(hold)) {
		subject->objection.weight = WEIGHT_NONE;
		return false;
	}
	subject->objection.decision = DECISION(RANK_ASK, VERDICT_ASK, rule);
	subject->objection.weight = WEIGHT_ASK;
	subject->objection.reason = REASON_POLICY;
	return true;
}

__noinline int vet_check(const struct session_entry *session, struct subject *subject, __u32 pass)
{
	__u64 layer = vet_layer(session);

	if (!layer || !subject || subject->type == S_IFSOCK || subject->type == S_IFDIR)
		return false;
	subject_locate(subject, layer);
	if (!vet_watches(session, subject))
		return false;
	/*
	 * A file that has lost its name can still be opened through /proc. A reader outside may
	 * have it open from before, and no mark would stop that reader.
	 */
	if ((__u8)pass == PASS_WRITE && dentry_is_unnamed(subject->location.dentry))
		pass = PASS_NEVER;
	return vet_conclude(subject, pass, 0, PASS_NONE);
}

/* The caller holds the inode's lock, which the launcher awaits after it has closed the mark. */
__noinline int vet_attribute_pass(const struct session_entry *session, __u64 dentry)
{
	const struct envelope *envelope = session ? envelope_of(session) : NULL;
	struct mark_key key = { 0 };
	const struct mark *mark;

	if (!envelope || !mark_summary.lengths)
		return PASS_NONE;
	mark_key_fill(&key, dentry);
	mark = mark_find(&key);
	if (!mark || !mark->may_be_copied || mark->session != envelope->vetter)
		return PASS_NONE;
	return mark->is_active || dentry_is_unnamed(dentry) ? PASS_AGAIN : PASS_NONE;
}

/* Files in a directory like .git or .claude refer to paths beside it, which a move changes. */
__noinline int move_changes_leads(__u64 from, __u64 to)
{
	struct dentry *old = (struct dentry *)from, *new = (struct dentry *)to;
	char name[sizeof(".git.")] = "";

	bpf_probe_read_kernel_str(name, sizeof(name), BPF_CORE_READ(new, d_name.name));
	return *name == '.' && (BPF_CORE_READ(old, d_parent) != BPF_CORE_READ(new, d_parent) ||
				bpf_strncmp(name, sizeof(name), ".git") == 0);
}

/* Whether the move changes what is watched below the directory, or could hide it from vetting. */
__noinline int vet_watches_directory(const struct session_entry *session, struct subject *from,
				     struct subject *to)
{
	__u32 before, after;

	if (!from || !to)
		return true;
	before = mark_survey(from->location.dentry);
	after = mark_survey(to->location.dentry);
	if (before & after & PATH_IS_TEMPORARY)
		return false;
	if (after & PATH_IS_TEMPORARY)
		vet_note_temporary(session);
	return before || after || move_changes_leads(from->location.dentry, to->location.dentry) ||
	       !subject_keeps_below(from, to);
}

__noinline int vet_judge_move(const struct session_entry *session, struct subject *from,
			      struct subject *to, __u32 is_exchange)
{
	__u32 arrives = PASS_NONE, leaves = PASS_NONE;

	if (!from || !to)
		return 0;
	to->objection = (struct objection){ 0 };
	if (from->type == S_IFDIR || is_exchange) {
		to->gains = vet_forbids_directory(session, to->location.dentry) ||
			    vet_forbids_directory(session, from->location.dentry);
		if (vet_watches_directory(session, from, to)) {
			arrives = PASS_DIRECTORY_ARRIVES;
			leaves = PASS_DIRECTORY_LEAVES;
		}
	}
	/* In an exchange, either name may come to hold a symbolic link. */
	if (is_exchange)
		from->type = to->type = S_IFLNK;
	if (from->type != S_IFDIR && vet_watches(session, from))
		leaves = PASS_LEAVE;
	if (from->type != S_IFDIR && vet_watches(session, to))
		arrives = PASS_ARRIVE;

	/* A second name for a watched file would be a way to write it unseen. */
	to->gains |= is_exchange ? arrives || leaves : from->operation == OP_LINK && leaves;
	if (!to->gains && (arrives || leaves))
		vet_conclude(to, arrives, from->location.dentry, leaves);
	return 0;
}
