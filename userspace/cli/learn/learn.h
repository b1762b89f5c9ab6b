/* The parts of cordon learn. Only learn.c and agent.c look at the daemon or at the machine. */
#pragma once

#include "base/buf.h"
#include "base/diag.h"
#include "model/record.h"

/* The class and the target are as in an audit record. */
struct learn_access {
	enum access_class class;
	char *target;
	bool directory;
	bool made; /* The session has created it. */
};

/* What a session needed. The paths are real. */
struct needs {
	char *home;
	char *workspace;
	char *tmp;
	enum verdict defaults[CLASS_COUNT]; /* Those of its own layer, as written. */
	VEC(struct learn_access) accesses;
};

struct learned_rule {
	enum access_class class;
	char *match;
	struct strv except;
	bool is_grant; /* Only an agent's profile gets these. */
};

struct learned_gap {
	enum access_class class;
	char *target;
	const char *why;
};

/* A rule allows each access, or else a gap names it. */
struct learned {
	VEC(struct learned_rule) rules; /* They are sorted by class, then by text. */
	VEC(struct learned_gap) gaps;
};

void learn_generalise(const struct needs *needs, struct learned *ret);
/* Takes the text over, and returns the rule that has it, which stays valid until the next call. */
struct learned_rule *learned_add(struct learned *learned, enum access_class class, char *match);
void learned_add_gap(struct learned *learned, const struct learn_access *access, const char *why);
void learned_clear(struct learned *learned);
void needs_clear(struct needs *needs);

/* Adds the rules of read, write or exec. */
void learn_paths(const struct needs *needs, enum access_class class, struct learned *out);
/* The rule for one path and those like it, or NULL if it cannot be printed. The caller frees it. */
char *learn_path_text(const struct needs *needs, const char *path);

/* One name as rule text, with wildcards for what looks random. NULL if nothing does. */
char *learn_random_name(const char *name);
/* Whether a policy file can hold these bytes, and a terminal show them. */
bool learn_is_printable(const char *text);

/* What the printed policy says besides its rules. */
struct learn_report {
	const char *session;
	const char *profile;
	/* Whether each default has to be written, because the profile's is another. */
	bool own_default[CLASS_COUNT];
	struct records refused; /* There is one for each class and target. */
	struct strv warnings;
};

char *learn_text(const struct needs *needs, const struct learned *learned,
		 const struct learn_report *report) _allocates_;
/* One rule, as an entry of a list. */
char *learn_rule_text(const struct learned_rule *rule) _allocates_;
/* The comments that name what no learned rule allows. */
void learn_add_omissions(struct buf *out, const struct learned *learned,
			 const struct learn_report *report);

/* Where the user's own profile of an agent is. */
char *learn_agent_path(const char *home, const char *name) _allocates_;
/*
 * Puts each directory that is named after the agent in place of the rules below it, with a grant
 * for the login in it. Returns whether the agent may then write one.
 */
bool learn_agent_open_directories(const char *name, const struct needs *needs,
				  const struct records *refused, struct learned *learned);
/* Adds the rules that this file lacks, and lists them. */
int learn_agent_save(const char *home, const char *name, const struct learned *learned,
		     struct strv *added, struct diag *diag);
