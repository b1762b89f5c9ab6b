/*
 * The files that a session's launcher vets, from the 'vet' keys of its policy.
 *
 * The launcher matches the patterns directly, since compiling them would take longer than vetting
 * a file does. The kernel gets a policy in which a write to such a file asks.
 */
#pragma once

#include "config/parse/vet_section.h"
#include "rules/policy.h"

/* The launcher gives a copy this name for a moment, so no session may touch one. */
#define WATCHLIST_COPY_PREFIX ".cordon-copy-"

struct watchlist {
	struct policy policy;
	VEC(const struct vet_entry *) entries;	   /* one for each rule */
	VEC(const struct vet_entry *) all_entries; /* as written, with those that match nothing */
	struct strv packages;			   /* patterns */
};

/* The rules that cover one path, by index. */
struct watch {
	VEC(size_t) rules;
};

struct resolver;
struct source;

/* For rules that name what a watched file leads to. */
extern const struct vet_entry watchlist_text_entry, watchlist_include_entry;

/* Fills the plan's watchlist from these files. */
int watchlist_resolve(struct resolver *resolver, const struct source *const *sources, size_t count,
		      struct diag *diag);
/*
 * The kernel's policy, which may cover a little more. Its rules are few, because the states of each
 * rule with its own exceptions multiply those of the others.
 */
void watchlist_for_kernel(const struct watchlist *list, struct policy *ret);
/* A copy that says which files are watched, and needs none of the files that the list came from. */
void watchlist_copy_patterns(const struct watchlist *list, struct watchlist *ret);
/* Makes such a copy from a policy alone, which it takes over. */
void watchlist_from_policy(struct policy *policy, struct watchlist *ret);
void watchlist_clear(struct watchlist *list);

/* A symbolic link is also watched where it would redirect a watched name. */
#define WATCH_LINK (1U << 0)
#define WATCH_ANY_CASE (1U << 1)
/* A path also counts if a rule excepts it, since the kernel may hold a write to it anyway. */
#define WATCH_AS_KERNEL (1U << 2)

void watchlist_find(const struct watchlist *list, const char *path, unsigned int how,
		    struct watch *ret);
bool watchlist_covers(const struct watchlist *list, const char *path, unsigned int how);
/* Whether it is a watched file, or a directory in which every file is watched. */
bool watchlist_covers_whole(const struct watchlist *list, const char *path);
/* As for a deny, only the user's grant of the watched file or directory itself ends its vetting. */
bool watchlist_is_granted(const struct watchlist *list, const struct policy *own, const char *path);
bool watchlist_is_package(const struct watchlist *list, const char *directory);
/* Adds a glob for the last name of each single file that a rule with names_scripts covers. */
void watchlist_list_script_namers(const struct watchlist *list, struct strv *out);
/* What a rule has left to match below a link, such as "/tasks.json/." below ".vscode". */
void watchlist_tails(const struct watchlist *list, size_t rule, const char *link, struct strv *out);
bool watchlist_has(const struct watchlist *list, const struct vet_entry *entry,
		   const char *pattern);
/* Adds a rule with this pattern, unless the list has it. Returns whether it did. */
bool watchlist_add(struct watchlist *list, const struct vet_entry *entry, const char *pattern);

void watch_clear(struct watch *watch);
/* Whether the path lies in a session's TMPDIR, where nothing is vetted. */
bool watchlist_is_temporary(const char *path);
