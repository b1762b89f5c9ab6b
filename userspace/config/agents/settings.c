#include "config/agents/settings.h"

#include "config/agents/exports.h"
#include "config/parse/jsonc.h"
#include "config/parse/toml.h"
#include "config/patterns/address.h"

static void add_note(const struct agent_context *context, struct diag *note)
{
	diag_fix(note, 0,
		 "if the agent needs a host or a key from it, name them with "
		 "--allow-connect and --grant-env");
	plan_note(context->plan, NULL, note);
}

/* A repository must not choose a host or a key. */
static void read_file(struct agent_context *context, const char *text)
{
	_cleanup_free_ char *path = context_expand(context, text, EXPAND_TEXT);
	_cleanup_free_ char *real = path ? realpath(path, NULL) : NULL;
	const char *doubt = real ? context_distrusts(context, real) : NULL;
	struct diag note = { 0 };

	if (!real)
		return;
	if (doubt)
		diag_set(&note, 0, "%s opens nothing, because %s", path, doubt);
	else if (context_read_file(path, &context->settings, &note) == 0)
		return;
	add_note(context, &note);
}

/* KEY=VALUE, where a value that is not TOML is a string. */
static void read_override(const char *setting, struct strv *settings)
{
	const char *value = strchr(setting, '=');
	_cleanup_free_ char *quoted = NULL, *line = NULL;

	if (!value)
		return;
	value += 1 + strspn(value + 1, " ");
	quoted = strchr("\"'[{", *value) ? xstrdup(value) : toml_quote(value);
	line = xasprintf("%.*s%s", (int)(value - setting), setting, quoted);
	toml_read(settings, "", line, NULL);
}

static void read_option(struct agent_context *context, const char *value, const char *file)
{
	const struct variables saved = context->variables;

	context->variables.more = &(struct variable){ AGENT_VALUE, value, saved.more };
	if (file)
		read_file(context, file);
	else
		read_override(value, &context->settings);
	context->variables = saved;
}

static void read_options(struct agent_context *context, const struct node *options,
			 const char *file)
{
	const struct strv *arguments = context->arguments;
	char *const *end = context_options_end(arguments->at, arguments->count);

	for (char *const *word = arguments->at; word != end; word++) {
		node_foreach_item(option, options) {
			const char *value = context_option_value(word, end, option->text);

			if (value)
				read_option(context, value, file);
		}
	}
}

void agent_settings_read(struct agent_context *context)
{
	node_foreach_item(entry, node_member(context->section, "settings")) {
		const struct node *options = node_member(entry, "option");
		const struct node *values = node_member(entry, "values");
		const char *variable = node_member_text(entry, "variable");
		const char *text = variable ? context_variable(context, variable) : NULL;
		const char *file = node_member_text(entry, "file");
		json_auto_t *given = values ? context_to_json(context, values) : NULL;
		json_auto_t *held = text ? jsonc_parse_object(text, strlen(text), 0) : NULL;

		context_add_json(given, &context->settings);
		if (options && context->arguments)
			read_options(context, options, file);
		else if (!options && file)
			read_file(context, file);
		context_add_json(held, &context->settings);
	}
}

char *agent_host_of_url(const char *url)
{
	_cleanup_free_ char *destination = *url ? address_from_url(url) : NULL;

	if (!destination)
		return NULL;
	return xasprintf("http%s://%s", startswith(url, "https://") ? "s" : "", destination);
}

/* A note does not repeat the URL, which may hold a password. */
static void add_url(struct agent_context *context, const char *name, const char *url,
		    bool is_chosen)
{
	char *host = agent_host_of_url(url);
	struct diag note = { 0 };

	if (host) {
		if (is_chosen)
			strv_take_unique(&context->chosen, xstrdup(host));
		strv_take_unique(&context->hosts, host);
	} else if (*url) {
		diag_set(&note, 0, "%s opens nothing: it is no http or https URL of one host",
			 name);
		add_note(context, &note);
	}
}

/* A key's own hosts are opened if the user has that key. */
static void add_key_hosts(struct agent_context *context, const struct node *entry)
{
	_cleanup_(strv_clear) struct strv variables = { 0 };

	agent_settings_find_keys(context, entry, &variables);
	vec_foreach(variable, &variables)
		if (agent_exports_has(context, *variable))
			node_foreach_item(url, node_member(entry, "url"))
				add_url(context, "a key's url", url->text, false);
}

void agent_settings_find_hosts(struct agent_context *context)
{
	node_foreach_item(entry, node_member(context->section, "keys"))
		add_key_hosts(context, entry);
	node_foreach_item(entry, node_member(context->section, "hosts")) {
		const char *setting = node_member_text(entry, "setting");
		const char *variable = node_member_text(entry, "variable");
		const char *usual = node_member_text(entry, "url"), *url = usual;
		const char *name = variable ?: setting;
		_cleanup_(strv_clear) struct strv urls = { 0 };

		if (!context_applies(context, entry))
			continue;
		if (setting)
			context_find(context, setting, &urls);
		if (variable)
			url = context_variable(context, variable) ?: url;
		if (url && !urls.count)
			strv_add(&urls, url);
		vec_foreach(each, &urls)
			add_url(context, name ?: "a profile's url", *each,
				!streq(*each, usual ?: ""));
	}
}

/* Agents write a variable as NAME, $NAME, ${NAME} or {env:NAME}. */
static char *variable_named(const char *value)
{
	const char *braced = startswith(value, "${") ?: startswith(value, "{env:");
	const char *name = braced ?: startswith(value, "$") ?: value;
	_cleanup_free_ char *copy = xstrndup(name, braced ? strcspn(name, "}") : strlen(name));

	return agent_is_variable(copy) ? TAKE_PTR(copy) : NULL;
}

void agent_settings_find_keys(const struct agent_context *context, const struct node *entry,
			      struct strv *out)
{
	const char *setting = node_member_text(entry, "setting");
	_cleanup_(strv_clear) struct strv values = { 0 };

	if (!context_applies(context, entry))
		return;
	node_foreach_item(variable, node_member(entry, "variable"))
		strv_take_unique(out, xstrdup(variable->text));
	if (setting)
		context_find(context, setting, &values);
	vec_foreach(value, &values) {
		char *name = variable_named(*value);

		/* A setting may hold the key itself, which a rule would give away. */
		if (name && agent_exports_has(context, name))
			strv_take_unique(out, name);
		else
			free(name);
	}
}
