/* cordon profile: lists and prints the shipped profiles. */
#include "cli/profile.h"

#include "base/buf.h"
#include "base/suggest.h"
#include "cli/common/columns.h"
#include "cli/common/usage.h"
#include "config/load/profile.h"
#include "explain/text.h"

/* A first sentence shorter than this is a title, and the summary goes on. */
#define SUMMARY_MIN 30

static const char help[] =
	"Usage: cordon profile [--json] list\n"
	"       cordon profile [--json] show PROFILE\n"
	"\n"
	"Lists the profiles that are built into cordon, or prints one with its comments. Name one\n"
	"in 'cordon run -p' or under 'extends'. A session has one base, and any additions. A saved\n"
	"copy is your own policy, so no grant lifts its denies.\n"
	"\n"
	"      --json  Print one object a profile\n"
	"  -h, --help  Print this help\n";

static const struct shipped {
	const char *name;
	const char *text;
} profiles[] = {
#include "profiles.inc"
};

/* The start of the comment that opens the file, in whole sentences. */
static char *summarise(const char *text)
{
	struct buf summary = { 0 };

	for (const char *line; (line = startswith(text, "# "));) {
		size_t length = strcspn(line, "\n");

		buf_addf(&summary, "%s%.*s", summary.count ? " " : "", (int)length, line);
		text = line + length + !!line[length];
	}
	for (size_t i = SUMMARY_MIN; i < summary.count; i++)
		if (startswith(summary.at + i, ". "))
			summary.at[i + 1] = '\0';
	return buf_take(&summary);
}

json_t *profile_list(void)
{
	json_t *list = json_array();

	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++) {
		_cleanup_free_ char *summary = summarise(profiles[i].text);
		const char *name = profiles[i].name;

		json_array_append_new(
			list, json_pack("{ss ss sb ss}", "name", name, "kind",
					profile_is_addition(name) ? "addition" : "base", "default",
					streq(name, PROFILE_DEFAULT), "summary", summary));
	}
	return list;
}

static int list_profiles(bool json)
{
	_cleanup_(strv_clear) struct strv cells = { 0 };
	json_auto_t *list = profile_list();
	json_t *profile;
	size_t i;

	strv_add(&cells, "PROFILE");
	strv_add(&cells, "KIND");
	strv_add(&cells, "SUMMARY");
	json_array_foreach(list, i, profile) {
		if (json)
			print_json(profile, stdout);
		vec_push(&cells, print_member(profile, "name"));
		vec_push(&cells, print_member(profile, "kind"));
		vec_push(&cells, print_member(profile, "summary"));
	}
	if (!json)
		columns_print(&cells, 3);
	return EXIT_SUCCESS;
}

static json_t *json_node(const struct node *node)
{
	json_t *value;

	if (node->kind == NODE_LIST) {
		value = json_array();
		vec_foreach(item, &node->items)
			json_array_append_new(value, json_node(item));
	} else if (node->kind == NODE_MAP) {
		value = json_object();
		node_foreach_key(key, node)
			json_object_set_new(value, key->text, json_node(key + 1));
	} else {
		value = node->kind == NODE_TEXT ? json_string(node->text) : json_null();
	}
	return value;
}

static int unknown_profile(const char *name)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	const char *names[ARRAY_SIZE(profiles)];

	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++)
		names[i] = profiles[i].name;
	diag_set(&diag, 0, "this release has no profile '%s'", name);
	diag.fix = suggest_fix(name, names, ARRAY_SIZE(names));
	return usage_failure(&diag);
}

static int show_profile(const char *name, bool json)
{
	_cleanup_(document_clear) struct document document = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	json_auto_t *list = profile_list();

	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++) {
		json_t *profile = json_array_get(list, i);

		if (!streq(name, profiles[i].name))
			continue;
		if (!json)
			return fputs(profiles[i].text, stdout) < 0;
		if (profile_parse(name, (struct position){ 0 }, name, &document, &diag) < 0)
			return usage_failure(&diag);
		json_object_set_new(profile, "policy", json_node(&document.root));
		json_object_set_new(profile, "text", json_string(profiles[i].text));
		print_json(profile, stdout);
		return EXIT_SUCCESS;
	}
	return unknown_profile(name);
}

int command_profile(int argc, char **argv)
{
	static const char *const actions[] = { "list", "show" };
	_cleanup_free_ char *fix = NULL;
	const char *action;
	int status;
	bool json;

	if (!usage_read_options(argc, argv, help, &json, &status))
		return status;
	if (optind == argc)
		return usage_error("profile", "expected 'list' or 'show PROFILE'");

	action = argv[optind++];
	if (streq(action, "list"))
		return usage_check_operands(argc, argv, (const char *[]){ NULL }) ?:
			       list_profiles(json);
	if (streq(action, "show"))
		return usage_check_operands(argc, argv, (const char *[]){ "profile", NULL }) ?:
			       show_profile(argv[optind], json);
	fix = suggest_fix(action, actions, ARRAY_SIZE(actions));
	return usage_error("profile", "unknown action '%s'; %s", action, fix);
}
