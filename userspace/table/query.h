/*
 * Asks a policy's table about a target, through the matcher that the kernel runs. Each function
 * returns a decision (shared/table.h).
 */
#pragma once

#include "base/strv.h"
#include "table/table.h"

struct query_file {
	/* Every absolute path at which the host shows the file. */
	struct strv names;
	bool directory;
	/* Some directory above the file ignores case. */
	bool folded;
	bool is_private;
	bool is_own;
};

/*
 * Write and exec take the stricter of their own decision and that of read. CLASS_CONNECT treats
 * the file as the unix socket of a process outside the session. Returns a plain deny for a file
 * with no name, or with more differently judged names than the kernel follows.
 */
__u32 query_path(const struct table *table, enum access_class class, const struct query_file *file);
/* Where the names of a file lead. Returns false if that takes more cursors than the kernel has. */
struct place;
bool query_place(const struct table *table, const struct query_file *file, struct place *place);
/* Whether the kernel refuses this name on a filesystem where every directory ignores case. */
bool query_is_alias(const char *name, size_t length);
__u32 query_destination(const struct table *table, const struct destination *destination);
/* The name is without its '@'. */
__u32 query_abstract(const struct table *table, const char *name);
/* The name is canonical (rules/name.h). An address rule may still overrule the decision. */
__u32 query_name(const struct table *table, const char *name, __u16 port, bool udp);
__u32 query_listen(const struct table *table, __u16 port, bool udp);
/* Takes two base names of the program, and the result of command_encode(). */
__u32 query_command(const struct table *table, const char *run_as, const char *real_name,
		    const char *arguments);

/* What a policy says about a host name, over all ports. */
struct name_verdict {
	bool allowed;	/* on some port */
	bool has_rule;	/* some port does not get the default */
	uint64_t ports; /* equal for names that get the same verdicts */
};

struct name_verdict query_name_verdict(const struct table *table, const char *name);
