/* cordon profile: lists and prints the shipped profiles. */
#include "cli/profile.h"

#include "base/buf.h"
#include "base/suggest.h"
#include "cli/common/print.h"
#include "config/load/profile.h"
#include "usage/usage.h"

/* A first sentence shorter than this is a title, and the summary goes on. */
#define SUMMARY_MIN 30

static const struct shipped_profile {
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

void profile_foreach(void (*take)(const char *name, const char *summary))
{
	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++) {
		_cleanup_free_ char *summary = summarise(profiles[i].text);

		take(profiles[i].name, summary);
	}
}

static const char *kind_of(const struct shipped_profile *profile)
{
	return profile_is_addition(profile->name) ? "addition" : "base";
}

static json_t *profile_to_json(const struct shipped_profile *profile)
{
	_cleanup_free_ char *summary = summarise(profile->text);

	return json_pack("{ss ss sb ss}", "name", profile->name, "kind", kind_of(profile),
			 "default", streq(profile->name, PROFILE_DEFAULT), "summary", summary);
}

static int list_profiles(bool json)
{
	_cleanup_(strv_clear) struct strv cells = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++) {
		if (json)
			print_json_new(profile_to_json(&profiles[i]), stdout);
		strv_add(&cells, profiles[i].name);
		strv_add(&cells, kind_of(&profiles[i]));
		vec_push(&cells, summarise(profiles[i].text));
	}
	if (!json)
		print_columns("PROFILE KIND SUMMARY", &cells);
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

static int show_profile(const char *name, bool json, struct diag *diag)
{
	_cleanup_(document_clear) struct document document = { 0 };
	const char *names[ARRAY_SIZE(profiles)];
	json_t *object;
	int at;

	for (size_t i = 0; i < ARRAY_SIZE(profiles); i++)
		names[i] = profiles[i].name;
	at = name_index(names, name);
	if (at < 0) {
		diag_set(diag, 0, "this release has no profile '%s'", name);
		diag->fix = suggest_fix(name, names, ARRAY_SIZE(names));
		return -ENOENT;
	}
	if (!json)
		return fputs(profiles[at].text, stdout) < 0;
	if (profile_parse(name, (struct position){ 0 }, name, &document, diag) < 0)
		return -EINVAL;
	object = profile_to_json(&profiles[at]);
	json_object_set_new(object, "policy", json_node(&document.root));
	json_object_set_new(object, "text", json_string(profiles[at].text));
	print_json_new(object, stdout);
	return EXIT_SUCCESS;
}

static int profile_run(const struct invocation *invocation)
{
	static const char *const actions[] = { "list", "show" };
	const char *action = invocation->operands[0];
	_cleanup_free_ char *fix = NULL;

	if (!action)
		return usage_error("expected 'list' or 'show PROFILE'");
	if (streq(action, "list"))
		return usage_expect(invocation, "action") ?: list_profiles(invocation->json);
	if (streq(action, "show"))
		return usage_expect(invocation, "action", "profile") ?:
			       show_profile(invocation->operands[1], invocation->json,
					    invocation->diag);
	fix = suggest_fix(action, actions, ARRAY_SIZE(actions));
	return usage_error("unknown action '%s'; %s", action, fix);
}

const struct command_spec command_profile = {
	.name = "profile",
	.summary = "List the shipped profiles, or print one",
	.forms = { "list", "show PROFILE" },
	.about =
		"Lists the profiles that are built into cordon, or prints one with its comments. Name one\n"
		"in 'cordon run -p' or under 'extends'. A session has one base, and any additions. A saved\n"
		"copy is your own policy, so no grant lifts its denies.\n",
	.json = "Print one object a profile",
	.run = profile_run,
};
