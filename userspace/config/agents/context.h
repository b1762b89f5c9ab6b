/* What the texts and the conditions of an 'agent' key are judged against, in one launch. */
#pragma once

#include "base/json.h"
#include "config/patterns/variables.h"
#include "config/resolve/plan.h"

/* Settings that are not the user's own file, and whose variables the agent exports too. */
struct further_settings {
	char *path; /* It is NULL for JSON among the agent's arguments. */
	bool is_project;
	struct strv settings;
};

struct agent_context {
	struct plan *plan; /* It gets a note for each setting that cannot be followed. */
	const struct node *section;
	struct variables variables;
	/* The agent's own arguments. It is NULL if the command is not this agent. */
	const struct strv *arguments;
	struct strv settings; /* KEY, VALUE, KEY, VALUE..., as toml_read() gives them */
	VEC(struct further_settings) further; /* Later ones win. */
	struct strv hosts;  /* Each is "http://HOST:PORT" or "https://HOST:PORT". */
	struct strv chosen; /* These of them come from the user, and not from the profile. */
};

/* The caller frees it. It is NULL if the text needs a variable that is unset. */
char *context_expand(const struct agent_context *context, const char *text, enum expansion how);
/* The value of a variable that is not empty, or NULL. */
const char *context_variable(const struct agent_context *context, const char *name);
/* Adds the value of each setting that a key such as "a.*.<b.c>" names. */
void context_find(const struct agent_context *context, const char *key, struct strv *out);
/* The same among other settings. */
void context_find_among(const struct agent_context *context, const struct strv *settings,
			const char *key, struct strv *out);
/* Whether the 'if' and the 'unless' of an entry let it apply. */
bool context_applies(const struct agent_context *context, const struct node *entry);
/* The value of the option at this word, in any of its spellings, or NULL. */
const char *context_option_value(char *const *word, char *const *end, const char *option);
/* The last word that gives the option a value, or NULL. */
char *const *context_find_option(char *const *word, size_t count, const char *option,
				 const char **value);
/* Where the options among some arguments end. */
char *const *context_options_end(char *const *word, size_t count);

/* Why the file at this real path must not choose a host or a variable, or NULL. */
const char *context_distrusts(const struct agent_context *context, const char *real);
/* The text of a file, which is empty if that is missing. */
int context_read_text(const char *path, struct buf *out, struct diag *diag);
/* Appends the settings in a file, which is TOML if its name says so and otherwise JSON. */
int context_read_file(const char *path, struct strv *settings, struct diag *diag);
/* Appends the texts and booleans in a JSON value. */
void context_add_json(const json_t *value, struct strv *settings);
/* A node as JSON, with its texts expanded. It is NULL if a variable is unset. */
json_t *context_to_json(const struct agent_context *context, const struct node *node);
