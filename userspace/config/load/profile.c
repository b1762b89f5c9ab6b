#include "config/load/profile.h"

#include "base/suggest.h"

/* A node of a tree, which its items follow. */
struct flat_node {
	uint8_t kind;
	bool quoted;
	bool multiline;
	uint16_t line;
	uint16_t column;
	uint16_t item_count;
};

/* The build parses the profiles (userspace/embed), so that no launch has to. */
static const struct profile {
	const char *name;
	size_t node_count;
	const struct flat_node *nodes;
	const char *texts; /* each ended by a NUL */
	const struct profile_marks *marks;
} profiles[] = {
#include "profile_trees.inc"
};

static const char *const bases[] = { PROFILE_DEFAULT, PROFILE_NONE, PROFILE_READ_ONLY,
				     PROFILE_STRICT, PROFILE_UNRESTRICTED };

const char *profile_at(size_t index, const struct profile_marks **marks)
{
	if (index >= ARRAY_SIZE(profiles))
		return NULL;
	*marks = profiles[index].marks;
	return profiles[index].name;
}

bool profile_is_addition(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++)
		if (streq(name, profiles[i].name))
			return name_index(bases, name) < 0;
	return false;
}

bool profile_is_name(const char *reference)
{
	return !strpbrk(reference, "/.");
}

/* Takes the next tree out of what is left of a profile. Its items take the next unused nodes. */
static void profile_take_node(struct profile *left, const char *file, struct node **unused,
			      struct node *ret)
{
	const struct flat_node *flat = left->nodes++;

	*ret = (struct node){ flat->kind,
			      { file, flat->line, flat->column },
			      .quoted = flat->quoted,
			      .multiline = flat->multiline,
			      .items = { flat->item_count ? *unused : NULL,
					 .count = flat->item_count } };
	if (ret->kind == NODE_TEXT) {
		ret->text = (char *)left->texts;
		left->texts += strlen(ret->text) + 1;
	}
	*unused += flat->item_count;
	vec_foreach(item, &ret->items)
		profile_take_node(left, file, unused, item);
}

int profile_parse(const char *name, struct position at, const char *file, struct document *ret,
		  struct diag *diag)
{
	const char *names[ARRAY_SIZE(profiles)];
	_cleanup_free_ char *fix = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++) {
		struct profile profile = profiles[i];
		struct node *unused;

		names[i] = profile.name;
		if (!streq(name, profile.name))
			continue;
		unused = xreallocarray(NULL, profile.node_count, sizeof(*unused));
		*ret = (struct document){ .nodes = unused };
		profile_take_node(&profile, file, &unused, &ret->root);
		return document_read(false, ret, diag);
	}

	if (streq(name, "java")) {
		diag_set_at(diag, at, "this release does not support the profile '%s'", name);
		return diag_fix(diag, -EINVAL, "start from '%s' or '%s', and add rules of your own",
				PROFILE_DEFAULT, PROFILE_NONE);
	}
	fix = suggest_fix(name, names, ARRAY_SIZE(names));
	diag_set_at(diag, at, "this release has no profile '%s'", name);
	return diag_fix(diag, -EINVAL, "%s (for a file, write ./%s)", fix, name);
}
