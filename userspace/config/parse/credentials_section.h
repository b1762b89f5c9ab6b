/* The 'credentials' key of a policy, as it was written. */
#pragma once

#include "config/parse/vet_section.h"
#include "rules/policy.h"

enum credential_origin {
	FROM_COMMAND,
	FROM_ENV,
	FROM_FILE,
	CREDENTIAL_ORIGINS,
};

extern const char *const credential_origin_names[CREDENTIAL_ORIGINS];

/* One file's part of a credential. Any key may be left to another file. */
struct credential_entry {
	const struct node *name;
	enum credential_origin origin;
	struct texts from; /* the command's words, or else one name */
	struct texts hosts;
	bool has_allow;
	struct texts rules[VERDICT_ALLOW + 1];
};

struct credentials_section {
	const struct node *key; /* NULL if the file has none */
	VEC(struct credential_entry) entries;
};

/* The value follows the key. */
int credentials_section_read(const struct node *key, struct credentials_section *ret,
			     struct diag *diag);
/* "command gh auth token", "env NAME" or "file PATH". The caller frees it. */
char *credential_entry_from_text(const struct credential_entry *entry) _allocates_;
/* Whether a credential can have this name, or be read from a variable of this name. */
bool credential_variable_is_valid(const char *name);
