/* One policy file, checked for form. Its rules are still as they were written. */
#pragma once

#include "config/parse/agent_section.h"
#include "config/parse/credentials_section.h"
#include "config/parse/limit.h"
#include "config/parse/undo_section.h"
#include "rules/policy.h"

#define DOCUMENT_MAX_BYTES (4U << 20)

/* A rule as written. It borrows its text. */
struct clause {
	enum access_class class;
	enum effect effect;
	const char *match;
	struct position at; /* zero for a flag */
	const struct node *except;
	size_t except_count;
	const char *why;
	enum condition when;
	bool for_agent;
	bool needs_open_umask; /* 'made-private': a mode tells nothing if every file gets it */
	bool needs_no_undo;    /* 'no-undo': undo can take back what the command does */
	bool is_shipped;       /* match and why are part of the program */
};

enum managed_key {
	MANAGED_KEY_MONITOR,
	MANAGED_KEY_REQUIRE,
	MANAGED_KEY_BUNDLE,
	MANAGED_KEYS,
};

extern const char *const managed_key_names[MANAGED_KEYS];

struct document {
	struct node root;
	struct node *nodes; /* For a profile, all of them. Their texts are constants. */
	const struct node *extends;
	size_t extends_count;
	bool has_default[CLASS_COUNT];
	enum verdict defaults[CLASS_COUNT];
	VEC(struct clause) clauses;
	uint64_t limits[LIMIT_KINDS]; /* 0 if it is not set */
	/* Maps from text to text, or NULL. */
	const struct node *env_set;
	const struct node *git_config;
	struct vet_section vet;
	struct undo_section undo;
	struct credentials_section credentials;
	const struct node *agent;		  /* the value of that key, or NULL */
	const struct node *managed[MANAGED_KEYS]; /* unchecked, or NULL */
};

static inline bool class_can_ask(enum access_class class)
{
	return class != CLASS_ENV && class != CLASS_LISTEN;
}

/* Positions borrow the file's name. The caller clears ret, also on failure. */
int document_parse(const char *file, const char *bytes, size_t length, struct document *ret,
		   struct diag *diag);
/* Fills in a document that has only its root. With managed, it takes the managed keys too. */
int document_read(bool managed, struct document *ret, struct diag *diag);
/* Fails, and suggests the closest of the known words. */
int document_unknown_word(struct diag *diag, const struct node *word, const char *what,
			  const char *const *known, size_t count);
/* The entries of a list, or of one string in its place, if each can be a rule. */
int document_read_texts(const struct node *node, bool command, const struct node **items,
			size_t *count, struct diag *diag);
/* The value of a 'why' key. ret is left alone if there is none. */
int document_read_why(const struct node *value, const char **ret, struct diag *diag);
/* Checks the value of a 'version' key. format names what it is the version of. */
int document_read_version(const struct node *value, const char *format, struct diag *diag);
void document_clear(struct document *document);
