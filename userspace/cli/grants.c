/* cordon grants: lists the grants that the scope "always" saved, and takes one back. */
#include "config/layers/grants.h"

#include "base/escape.h"
#include "cli/common/policy_options.h"
#include "cli/common/usage.h"
#include "client/client.h"
#include "config/workspace/workspace.h"
#include "explain/text.h"

static const char help[] =
	"Usage: cordon grants list [--all] [--json] [-w DIR]\n"
	"       cordon grants remove [--json] [-w DIR] CLASS TARGET\n"
	"\n"
	"Lists the grants that the scope 'always' saved for a workspace, or removes one. TARGET is\n"
	"as the list shows it. A running session keeps what it has.\n"
	"\n"
	"      --all            List those of every workspace\n"
	"      --json           Print one object a grant\n"
	"  -w, --workspace DIR  The workspace (default: the git work tree, else .)\n"
	"  -h, --help           Print this help\n";

struct order {
	const char *workspace;
	bool all;
	bool json;
};

static void print_grant(const struct order *order, const char *prefix,
			const struct saved_grant *grant)
{
	_cleanup_free_ char *workspace = escape_shell(grant->workspace);
	_cleanup_free_ char *target = escape_shell(grant->text);
	json_auto_t *object =
		json_pack("{so ss so}", "workspace", json_bytes(grant->workspace), "class",
			  class_names[grant->class], "target", json_bytes(grant->text));

	if (order->json)
		print_json(object, stdout);
	else if (order->all)
		printf("%s: %s %s\n", workspace, class_names[grant->class], target);
	else
		printf("%s%s %s\n", prefix, class_names[grant->class], target);
}

static void list_grant(const struct saved_grant *grant, void *context)
{
	const struct order *order = context;

	if (order->all || streq(grant->workspace, order->workspace))
		print_grant(order, "", grant);
}

static int remove_grant(const struct order *order, enum access_class class, const char *text,
			struct diag *diag)
{
	int r;

	/* A courtesy. What stops a session is that it cannot write the file. */
	if (client_in_session())
		return diag_fix(diag,
				diag_set(diag, -EPERM, "a session cannot change saved grants"),
				"run this outside any session");
	r = grants_remove(order->workspace, class, text, diag);
	if (r == 0) {
		diag_set(diag, -ENOENT, "%s has no saved grant %s %s", order->workspace,
			 class_names[class], text);
		return diag_fix(diag, -ENOENT,
				"'cordon grants list --all' shows each as it is saved");
	}
	if (r > 0)
		print_grant(order, "removed ",
			    &(struct saved_grant){
				    .workspace = order->workspace, .class = class, .text = text });
	return r;
}

/* Lists, unless there is a target to remove. */
static int perform(struct order order, enum access_class class, const char *target)
{
	_cleanup_(workspace_clear) struct workspace workspace = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	int r = workspace_find(order.workspace, &workspace, &diag);

	/* One that was removed can still be named as --all shows it. */
	if (r < 0 && (r != -ENOENT || !order.workspace || *order.workspace != '/'))
		return usage_failure(&diag);
	order.workspace = workspace.root ?: order.workspace;
	r = target ? remove_grant(&order, class, target, &diag) :
		     grants_foreach(list_grant, &order, &diag);
	return r < 0 ? usage_failure(&diag) : EXIT_SUCCESS;
}

int command_grants(int argc, char **argv)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, 'a' },
		{ "json", no_argument, NULL, 'j' },
		{ "workspace", required_argument, NULL, 'w' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	enum access_class class = CLASS_READ;
	struct order order = { 0 };
	const char *action;
	int option;

	while ((option = usage_next_option(argc, argv, "hw:", options)) >= 0) {
		if (option == 'a')
			order.all = true;
		else if (option == 'j')
			order.json = true;
		else if (option == 'w')
			order.workspace = optarg;
		else
			return option == 'h' ? usage_help(help) : EXIT_USAGE;
	}
	action = optind < argc ? argv[optind++] : "list";
	if (streq(action, "list"))
		return usage_check_operands(argc, argv, (const char *[]){ NULL }) ?:
			       perform(order, class, NULL);
	if (!streq(action, "remove"))
		return usage_error(
			"grants",
			"'%s' is neither list nor remove; 'cordon grant' widens a session", action);
	if (order.all)
		return usage_error("grants", "remove takes one workspace, and not --all");
	if (usage_check_operands(argc, argv, (const char *[]){ "class", "target", NULL }) != 0 ||
	    options_take_class("grants", argv[optind], &class) != 0)
		return EXIT_USAGE;
	return perform(order, class, argv[optind + 1]);
}
