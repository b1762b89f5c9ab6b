/* What an event of the kernel is about, from its bytes to a value, and from that to text. */
#pragma once

#include "base/strv.h"
#include "host/mounts.h"
#include "rules/policy.h"
#include "shared/abi.h"

struct target {
	enum target_kind kind;
	enum access_class class;
	/*
	 * This is a path, a host name, the name of an abstract socket with its '@', or a
	 * description of what no rule can name. It is NULL for a bare address, a port and a
	 * command.
	 */
	char *name;
	struct destination destination;
	struct strv words;
	__u16 flags; /* REFUSAL_* */
	bool is_cut; /* The event had no room for all of it. */
};

/* These choose among a file's names: first one that the rule covers, then one in the workspace. */
struct naming {
	const struct mounts *mounts;
	const char *workspace;
	const struct rule *rule; /* or NULL */
};

/* The caller has checked the event's size. */
void target_from_event(const struct event *event, const struct naming *naming, struct target *ret);
void target_clear(struct target *target);

/* The target as docs/reference/audit-log.md writes it. */
char *target_text(const struct target *target) _allocates_;
/* The other end, if the text does not name it, or NULL. The caller frees it. */
char *target_address(const struct target *target);

/* A path that the host does not show, or that was cut short, does not start with a '/'. */
char *event_path(const struct event_name *name, const char *bytes,
		 const struct naming *naming) _allocates_;
/* Gives the start of the asking process's arguments, without their secrets. */
void event_arguments(const struct ask_event *event, struct strv *ret);
