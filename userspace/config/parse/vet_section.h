/* The 'vet' key of a policy file: which files run by themselves, and what in them is harmless. */
#pragma once

#include "config/parse/node.h"

enum vet_place {
	VET_OUTSIDE_PACKAGES,
	VET_IN_PACKAGES,
	VET_EVERYWHERE,
	VET_PLACES,
};

enum vet_format {
	VET_FORMAT_TEXT,
	VET_FORMAT_GIT_CONFIG,
	VET_FORMAT_GIT_POINTER,
	VET_FORMAT_JSON,
	VET_FORMAT_LINES,
	VET_FORMAT_DOTENV,
	VET_FORMATS,
};

extern const char *const vet_format_names[VET_FORMATS];

/* A list of texts, which it borrows. */
struct texts {
	const struct node *at;
	size_t count;
};

struct vet_entry {
	struct position at;
	struct texts match;
	struct texts except;
	enum vet_place place;
	enum vet_format format;
	struct texts harmless;
	struct texts watched;
	struct texts known; /* SHA-256 sums */
	bool names_scripts;
	const char *why;
};

struct vet_section {
	const struct node *key; /* NULL if the file has none */
	struct texts packages;
	VEC(struct vet_entry) files;
};

/* The value follows the key. */
int vet_section_read(const struct node *key, struct vet_section *ret, struct diag *diag);
