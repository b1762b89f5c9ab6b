/* Prints the parsed trees of profiles as C initialisers, for config/load/profile.c. */
#include "base/io.h"
#include "config/parse/document.h"

struct nodes VEC_OF(const struct node *);

static void nodes_list_by_level(const struct node *root, struct nodes *out)
{
	vec_push(out, root);
	for (size_t i = 0; i < out->count; i++) {
		const struct node *node = out->at[i];

		vec_foreach(item, &node->items)
			vec_push(out, item);
	}
}

static void node_print(const struct node *node)
{
	printf("{ %d, %d, %d, %u, %u, %zu, %zu }, ", node->kind, node->quoted, node->multiline,
	       node->at.line, node->at.column, node->items.count,
	       node->text ? strlen(node->text) + 1 : 0);
}

static void text_print(const char *text)
{
	for (; text && *text; text++)
		printf("\\%03o", (unsigned char)*text);
}

static void tree_print(const struct node *root)
{
	struct nodes nodes = { 0 };

	nodes_list_by_level(root, &nodes);
	printf("%zu, (const struct flat_node[]){ ", nodes.count);
	vec_foreach(node, &nodes)
		node_print(*node);
	fputs("},\n\"", stdout);
	vec_foreach(node, &nodes) {
		text_print((*node)->text);
		if ((*node)->text)
			fputs("\\000", stdout);
	}
	putchar('"');
	vec_clear(&nodes);
}

/* A launch tells the agents apart by these, without building the tree of any profile. */
static void marks_print(const struct node *agent)
{
	static const char *const keys[] = { "names", "packages", "paths", "common_names" };

	fputs(",\n&(const struct profile_marks){ ", stdout);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		fputs("(const char *const[]){ ", stdout);
		node_foreach_item(mark, node_member(agent, keys[i])) {
			putchar('"');
			text_print(mark->text);
			fputs("\", ", stdout);
		}
		fputs("NULL }, ", stdout);
	}
	putchar('}');
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		_cleanup_(diag_clear) struct diag diag = { 0 };
		_cleanup_(node_clear) struct node root = { 0 };
		_cleanup_(buf_clear) struct buf text = { 0 };
		const char *name = basename(argv[i]);
		int r = io_read_file(AT_FDCWD, argv[i], DOCUMENT_MAX_BYTES, &text);

		if (r < 0)
			diag_set_errno(&diag, r, "cannot read %s", argv[i]);
		if (r < 0 || node_parse(argv[i], text.at, text.count, &root, &diag) < 0) {
			diag_print(&diag, "error", stderr);
			return 1;
		}
		printf("{ \"%.*s\", ", (int)strcspn(name, "."), name);
		tree_print(&root);
		if (node_member(&root, "agent"))
			marks_print(node_member(&root, "agent"));
		puts(" },");
	}
	return fflush(stdout) != 0;
}
