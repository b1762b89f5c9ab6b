/*
 * Asks a policy's table about a target, through the matcher that the kernel runs. Each function
 * returns a decision (shared/table.h).
 */
#pragma once

#include <stdint.h>

#include "base/strv.h"
#include "image/image.h"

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
__u32 query_path(const struct image *image, enum access_class class, const struct query_file *file);
/* Whether the file needs more cursors than the kernel has. */
bool query_overflows(const struct image *image, const struct query_file *file);
/* Whether a directory or file may be renamed or linked without gaining access. */
bool query_move(const struct image *image, const struct query_file *from,
		const struct query_file *to);
/* Whether the kernel refuses this name on a filesystem where every directory ignores case. */
bool query_is_alias(const char *name, size_t length);
__u32 query_destination(const struct image *image, const struct destination *destination);
/* The name is without its '@'. */
__u32 query_abstract(const struct image *image, const char *name);
/* The name is canonical (rules/name.h). An address rule may still overrule the decision. */
__u32 query_name(const struct image *image, const char *name, __u16 port, bool udp);
__u32 query_listen(const struct image *image, __u16 port, bool udp);
/* Takes two base names of the program, and the result of command_encode(). */
__u32 query_command(const struct image *image, const char *run_as, const char *real_name,
		    const char *arguments);

/* What a policy says about a host name, over all ports. */
struct name_standing {
	bool allowed;	/* on some port */
	bool has_rule;	/* some port does not get the default */
	uint64_t ports; /* equal for names that get the same verdicts */
};

struct name_standing query_standing(const struct image *image, const char *name);
