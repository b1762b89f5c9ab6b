#include "config/load/profile.h"

#include "base/suggest.h"

/* A node of a tree. They come level by level, so the items of each lie side by side. */
struct flat_node {
	uint8_t kind;
	bool quoted;
	bool multiline;
	uint16_t line;
	uint16_t column;
	uint16_t item_count;
	uint16_t text_size; /* with its NUL, or 0 */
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

static void profile_make_tree(const struct profile *profile, const char *file, struct document *ret)
{
	const struct flat_node *flat = profile->nodes, *end = flat + profile->node_count;
	struct node *node = xreallocarray(NULL, profile->node_count, sizeof(*node)),
		    *unused = node + 1;
	const char *text = profile->texts;

	*ret = (struct document){ .nodes = node };
	for (; flat < end; flat++) {
		*node++ =
			(struct node){ flat->kind,
				       flat->quoted,
				       flat->multiline,
				       .is_shipped = true,
				       { file, flat->line, flat->column },
				       flat->text_size ? (char *)text : NULL,
				       { flat->item_count ? unused : NULL, flat->item_count, 0 } };
		text += flat->text_size;
		unused += flat->item_count;
	}
	ret->root = ret->nodes[0];
}

int profile_parse(const char *name, struct position at, const char *file, struct document *ret,
		  struct diag *diag)
{
	const char *names[ARRAY_SIZE(profiles)];
	_cleanup_free_ char *fix = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++) {
		names[i] = profiles[i].name;
		if (!streq(name, profiles[i].name))
			continue;
		profile_make_tree(&profiles[i], file, ret);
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
