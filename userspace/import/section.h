/*
 * Reads a table of settings by taking members out of it. What nobody took is reported when the
 * section is closed, so no key goes unmentioned. A null counts as absent, and a value of the wrong
 * type fails the draft.
 */
#pragma once

#include "import/draft.h"

struct section {
	struct draft *draft;
	char *key;	/* the dotted path, "" for the root */
	json_t *object; /* NULL if it is absent */
	/* Whether the section is about permissions, so that an unknown member may restrict. */
	bool guards;
	struct strv names; /* of all members, when the section was opened */
	json_t *taken;	   /* keeps alive what was handed out */
};

#define _section_ _cleanup_(section_close) struct section

struct section section_root(struct draft *draft, json_t *object);
struct section section_open(struct section *parent, const char *name, bool guards);
/* Each result lives until the section is closed. */
json_t *section_take(struct section *section, const char *name);
const char *section_text(struct section *section, const char *name);
bool section_flag(struct section *section, const char *name, bool fallback);
/* The member's text if it is one of the choices, and otherwise "". */
#define section_choice(section, name, choices) \
	section_choice_of(section, name, choices, ARRAY_SIZE(choices))
const char *section_choice_of(struct section *section, const char *name, const char *const *choices,
			      size_t count);
/* An item that stands for a member. text may be NULL. */
struct item section_item(struct section *section, const char *name, const char *text,
			 enum effect effect);
/* Calls add for each string of a list, or for one string in its place. */
void section_each(struct section *section, const char *name, enum effect effect,
		  void (*add)(struct item *item, void *context), void *context);
/* Takes a member that Cordon has no rule for, and reports it unless it is absent or empty. */
void section_skip(struct section *section, const char *name, enum effect effect,
		  const char *reason);
void section_close(struct section *section);
