#include "config/agents/catalogue.h"

#include <glob.h>

#include "config/load/profile.h"
#include "config/load/store.h"
#include "rules/pattern.h"

static void add_words(struct strv *out, const char *const *words)
{
	for (; *words; words++)
		strv_add(out, *words);
}

void catalogue_add_shipped(struct catalogue *catalogue)
{
	const struct profile_marks *marks;
	const char *name;

	for (size_t i = 0; (name = profile_at(i, &marks)); i++) {
		struct known_agent known = { 0 };

		if (!marks)
			continue;
		known.profile = xstrdup(name);
		strv_add(&known.names, name);
		add_words(&known.names, marks->names);
		add_words(&known.common_names, marks->common_names);
		add_words(&known.packages, marks->packages);
		add_words(&known.paths, marks->paths);
		vec_push(catalogue, known);
	}
}

static struct known_agent *add_file(struct catalogue *catalogue, const char *path,
				    const struct node *section)
{
	struct known_agent known = { .profile = xstrdup(path) };

	node_foreach_item(name, node_member(section, "names"))
		strv_add(&known.names, name->text);
	node_foreach_item(name, node_member(section, "common_names"))
		strv_add(&known.common_names, name->text);
	node_foreach_item(package, node_member(section, "packages"))
		strv_add(&known.packages, package->text);
	node_foreach_item(glob, node_member(section, "paths"))
		strv_add(&known.paths, glob->text);
	vec_push(catalogue, known);
	return &vec_last(catalogue);
}

/* Every launch comes here, so a file that is known by its name alone is not parsed. */
static int add_own_file(struct catalogue *catalogue, const char *path, struct diag *diag)
{
	_cleanup_(document_clear) struct document document = { 0 };
	_cleanup_(buf_clear) struct buf text = { 0 };
	const char *name = basename(path);
	int r = store_read(path, &text, diag);

	/* UTF-16 has NULs, and hides the words from this search. */
	if (r == 0 && (strlen(text.at) < text.count || strstr(text.at, "names") ||
		       strstr(text.at, "packages") || strstr(text.at, "paths")))
		r = document_parse(path, text.at, text.count, &document, diag);
	if (r == 0) {
		struct known_agent *known = add_file(catalogue, path, document.agent);

		vec_push(&known->names, xstrndup(name, strrchr(name, '.') - name));
	}
	return r;
}

int catalogue_add_own(struct catalogue *catalogue, const char *home, struct diag *diag)
{
	_cleanup_(strv_clear) struct strv directories = { 0 };
	int r = 0;

	store_directories(home, &directories);
	vec_foreach(directory, &directories) {
		_cleanup_free_ char *quoted = pattern_quote(*directory);
		_cleanup_free_ char *pattern = xasprintf("%s" STORE_AGENTS "/*.yaml", quoted);
		glob_t found = { 0 };

		if (glob(pattern, 0, NULL, &found) == 0)
			for (size_t i = 0; i < found.gl_pathc && r == 0; i++)
				r = add_own_file(catalogue, found.gl_pathv[i], diag);
		globfree(&found);
	}
	return r;
}

void catalogue_add_stack(struct catalogue *catalogue, const struct stack *stack)
{
	vec_foreach(source, &stack->order)
		if ((*source)->origin == ORIGIN_USER && (*source)->document.agent)
			add_file(catalogue, (*source)->path, (*source)->document.agent);
}

void catalogue_clear(struct catalogue *catalogue)
{
	vec_foreach(known, catalogue) {
		free(known->profile);
		strv_clear(&known->names);
		strv_clear(&known->common_names);
		strv_clear(&known->packages);
		strv_clear(&known->paths);
	}
	vec_clear(catalogue);
}
