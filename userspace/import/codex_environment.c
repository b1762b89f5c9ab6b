/* Codex's [shell_environment_policy]. */
#include <fnmatch.h>

#include "base/buf.h"
#include "base/redact.h"
#include "config/parse/agent_section.h"
#include "import/readers.h"

/* Codex ignores case, and Cordon does not. Names are nearly always in one case. */
static void add_pattern(struct item *item, void *context)
{
	_cleanup_free_ char *upper = xstrdup(item->text), *lower = xstrdup(item->text);

	for (size_t i = 0; upper[i]; i++) {
		upper[i] = (char)toupper((unsigned char)upper[i]);
		lower[i] = (char)tolower((unsigned char)lower[i]);
	}
	if (!draft_add(item, CLASS_ENV, item->text))
		return;
	draft_add(item, CLASS_ENV, upper);
	if (item_restricts(item))
		draft_add(item, CLASS_ENV, lower);
}

static void collect(struct item *item, void *context)
{
	strv_add(context, item->text);
}

static void read_filters(struct section *policy, struct strv *included)
{
	static const char *const actions[] = { "include", "exclude" };
	_section_ filters = section_open(policy, "filters", true);

	vec_foreach(pattern, &filters.names) {
		struct item item = section_item(policy, "filters", *pattern, EFFECT_DENY);

		if (streq(section_choice(&filters, *pattern, actions), "include"))
			strv_add(included, *pattern);
		else
			add_pattern(&item, NULL);
	}
}

/* What is inherited must also be included, if anything is. */
static void add_allowed(struct section *policy, const char *inherit, const struct strv *included)
{
	static const char *const core[] = { "HOME",    "LANG",	 "LC_ALL", "LC_CTYPE",
					    "LOGNAME", "PATH",	 "SHELL",  "TEMP",
					    "TMP",     "TMPDIR", "USER" };
	bool is_all = !*inherit || streq(inherit, "all");
	struct item item =
		section_item(policy, is_all ? "include_only" : "inherit", NULL, EFFECT_ALLOW);

	if (!is_all || included->count) {
		draft_set_default(policy->draft, CLASS_ENV, VERDICT_DENY);
		draft_report(&item, false,
			     "stricter here: Codex too loses the other variables, such as TERM");
	}
	for (size_t i = 0; is_all && i < included->count; i++) {
		item.text = included->at[i];
		add_pattern(&item, NULL);
	}
	for (size_t i = 0; streq(inherit, "core") && i < ARRAY_SIZE(core); i++) {
		bool kept = !included->count;

		vec_foreach(pattern, included)
			kept |= fnmatch(*pattern, core[i], FNM_CASEFOLD) == 0;
		if (kept)
			draft_add(&item, CLASS_ENV, core[i]);
	}
}

static bool seems_secret(const char *name, const char *value)
{
	_cleanup_(strv_clear) struct strv words = { 0 };

	vec_push(&words, xasprintf("%s=%s", name, value));
	redact_words(&words);
	return strstr(words.at[0], REDACTED);
}

static void add_value(const struct item *item, const char *name, const char *value)
{
	_cleanup_(buf_clear) struct buf text = { 0 };
	struct draft *draft = item->draft;

	buf_add_str(&text, "");
	for (const char *at = value; *at; at++) {
		if (!isprint((unsigned char)*at) || *at == '\\' || *value == '~') {
			draft_skip(item, "its value is not plain text; Codex sets it itself");
			return;
		}
		buf_addf(&text, "%s%c", *at == '$' ? "\\" : "", *at);
	}
	if (!draft->env_set)
		draft->env_set = json_object();
	json_object_set_new(draft->env_set, name, json_string(text.at));
}

static void read_values(struct section *policy)
{
	_section_ set = section_open(policy, "set", false);

	vec_foreach(name, &set.names) {
		const struct item item = section_item(&set, *name, NULL, EFFECT_ALLOW);
		const char *value = section_text(&set, *name);

		if (!agent_is_variable(*name) || strlen(*name) > NAME_MAX)
			draft_skip(&item, "it is not the name of a variable");
		else if (value && seems_secret(*name, value))
			draft_skip(&item, "it seems to be a secret; Codex sets it itself");
		else if (value)
			add_value(&item, *name, value);
	}
}

void codex_read_environment(struct section *root)
{
	static const char *const inherits[] = { "all", "core", "none" };
	static const char *const secrets[] = { "*KEY*", "*SECRET*", "*TOKEN*" };
	_section_ policy = section_open(root, "shell_environment_policy", true);
	struct item item = section_item(&policy, "ignore_default_excludes", NULL, EFFECT_DENY);
	_cleanup_(strv_clear) struct strv included = { 0 };

	if (!section_flag(&policy, "ignore_default_excludes", true)) {
		for (size_t i = 0; i < ARRAY_SIZE(secrets); i++) {
			item.text = secrets[i];
			add_pattern(&item, NULL);
		}
	}
	section_each(&policy, "exclude", EFFECT_DENY, add_pattern, NULL);
	section_each(&policy, "include_only", EFFECT_DENY, collect, &included);
	read_filters(&policy, &included);
	add_allowed(&policy, section_choice(&policy, "inherit", inherits), &included);
	read_values(&policy);
	section_skip(&policy, "experimental_use_profile", EFFECT_ALLOW, "it is no sandbox setting");
}
