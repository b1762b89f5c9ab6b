/* cordon grants: lists the grants that the scope "always" saved, and takes one back. */
#include "base/escape.h"
#include "cli/common/policy_options.h"
#include "cli/common/print.h"
#include "client/client.h"
#include "config/layers/grants.h"
#include "config/workspace/workspace.h"
#include "usage/usage.h"

static struct {
	const char *workspace;
	bool all;
	bool json;
} given;

static void print_grant(const char *prefix, const struct saved_grant *grant)
{
	_cleanup_free_ char *workspace = escape_shell(grant->workspace);
	_cleanup_free_ char *target = escape_shell(grant->text);

	if (given.json)
		print_packed(stdout, "{so ss so}", "workspace", json_bytes(grant->workspace),
			     "class", class_names[grant->class], "target", json_bytes(grant->text));
	else if (given.all)
		printf("%s: %s %s\n", workspace, class_names[grant->class], target);
	else
		printf("%s%s %s\n", prefix, class_names[grant->class], target);
}

static void list_grant(const struct saved_grant *grant, void *context)
{
	if (given.all || streq(grant->workspace, given.workspace))
		print_grant("", grant);
}

static int remove_grant(enum access_class class, const char *text, struct diag *diag)
{
	int r;

	/* This check only improves the message. A session cannot write the file anyway. */
	if (client_in_session()) {
		diag_set(diag, -EPERM, "a session cannot change saved grants");
		return diag_fix(diag, -EPERM, "run this outside any session");
	}
	r = grants_remove(given.workspace, class, text, diag);
	if (r == 0) {
		diag_set(diag, -ENOENT, "%s has no saved grant %s %s", given.workspace,
			 class_names[class], text);
		return diag_fix(diag, -ENOENT,
				"'cordon grants list --all' shows each as it is saved");
	}
	if (r > 0)
		print_grant("removed ", &(struct saved_grant){ .workspace = given.workspace,
							       .class = class,
							       .text = text });
	return r;
}

/* Lists, unless there is a target to remove. */
static int perform(enum access_class class, const char *target, struct diag *diag)
{
	_cleanup_(workspace_clear) struct workspace workspace = { 0 };
	int r = workspace_find(given.workspace, &workspace, diag);

	/* A workspace that was removed can still be named as --all shows it. */
	if (r < 0 && (r != -ENOENT || !given.workspace || *given.workspace != '/'))
		return r;
	given.workspace = workspace.root ?: given.workspace;
	r = target ? remove_grant(class, target, diag) : grants_foreach(list_grant, NULL, diag);
	return MIN(r, 0);
}

static int grants_run(const struct invocation *invocation)
{
	const char *action = invocation->operands[0];
	enum access_class class = CLASS_READ;

	given.json = invocation->json;
	if (!action)
		return perform(class, NULL, invocation->diag);
	if (streq(action, "list"))
		return usage_expect(invocation, "action") ?: perform(class, NULL, invocation->diag);
	if (!streq(action, "remove"))
		return usage_error(
			"'%s' is neither list nor remove; 'cordon grant' widens a session", action);
	if (given.all)
		return usage_error("remove takes one workspace, and not --all");
	if (usage_expect(invocation, "action", "class", "target") != 0 ||
	    policy_options_read_class(invocation->operands[1], &class) != 0)
		return EXIT_USAGE;
	return perform(class, invocation->operands[2], invocation->diag);
}

static const struct command_option grants_options[] = {
	{ "all", .help = "List those of every workspace", .flag = &given.all },
	WORKSPACE_OPTION(&given.workspace),
	{ 0 },
};

const struct command_spec command_grants = {
	.name = "grants",
	.summary = "List saved grants, or remove one",
	.forms = { "list", "remove CLASS TARGET" },
	.about =
		"Lists the grants that the scope 'always' saved for a workspace, or removes one. TARGET is\n"
		"as the list shows it. A running session keeps what it has.\n",
	.options = grants_options,
	.json = "Print one object a grant",
	.run = grants_run,
};
