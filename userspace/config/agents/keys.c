#include "config/agents/keys.h"

#include <fnmatch.h>

#include "config/agents/exports.h"
#include "config/agents/settings.h"
#include "config/patterns/address.h"
#include "config/resolve/credentials.h"
#include "config/resolve/stand_in.h"

#define SECRET_HEADER "*@(auth|cookie|credential|key|password|secret|token)*"

/* Adds each host that an agent's profile opens on one port. */
static void add_opened(const struct plan *plan, struct strv *hosts)
{
	vec_foreach(source, &plan->stack.order) {
		vec_foreach(clause, &(*source)->document.clauses) {
			_cleanup_(diag_clear) struct diag ignored = { 0 };
			struct address_ranges ranges;
			char *host;

			if (!(*source)->agent || clause->class != CLASS_CONNECT ||
			    !effect_opens(clause->effect) || startswith(clause->match, "unix:") ||
			    address_parse(clause->match, &ranges, &ignored) < 0 ||
			    (!*ranges.name && ranges.at[ranges.count - 1].prefix_bits != 128))
				continue;
			host = xstrndup(clause->match, strcspn(clause->match, "/"));
			if (!strstr(host, ":*") &&
			    (ranges.at[0].first_port == ranges.at[0].last_port ||
			     ranges.at[0].last_port - ranges.at[0].first_port == UINT16_MAX))
				strv_take_unique(hosts, host);
			else
				free(host);
		}
	}
}

static void add_host(struct strv *hosts, const char *url)
{
	char *host = agent_host_of_url(url);

	if (host)
		strv_take_unique(hosts, host);
}

/* A key from settings that open no host may still go to the hosts that those name. */
static void add_further_hosts(const struct agent_context *context, bool is_project,
			      struct strv *hosts)
{
	_cleanup_(strv_clear) struct strv urls = { 0 };

	vec_foreach(further, &context->further)
		node_foreach_item(entry, node_member(context->section, "hosts"))
			if (further->is_project == is_project && node_member(entry, "setting"))
				context_find_among(context, &further->settings,
						   node_member_text(entry, "setting"), &urls);
	vec_foreach(url, &urls)
		add_host(hosts, *url);
}

static void find_hosts(const struct agent_context *context, const struct node *entry,
		       const struct further_settings *from, struct strv *hosts)
{
	const struct node *urls = node_member(entry, "url");

	strv_add_all(hosts, urls ? &context->chosen : &context->hosts);
	node_foreach_item(url, urls)
		add_host(hosts, url->text);
	if (!urls)
		add_opened(context->plan, hosts);
	/* A link in the project may lead to the user's own key. */
	if (from && from->path && context_distrusts(context, from->path))
		add_further_hosts(context, from->is_project, hosts);
}

static int hide(struct plan *plan, const struct agent_key *key, struct buf *out, struct diag *diag)
{
	_cleanup_free_ char *stand_in = NULL;
	struct diag note = { 0 };
	int r = credentials_add_for_agent(plan, key, diag);

	if (r < 0)
		return r;
	stand_in = stand_in_make(credentials_find(&plan->credentials, key->name), key->value);
	buf_add_str(out, stand_in);
	if (key->hosts->count)
		return 0;
	diag_set(&note, 0, "the agent has no host that %s may go to, so its stand-in works nowhere",
		 key->variable);
	diag_fix(&note, 0, "give the agent its base URL in its settings, or pass --grant-env %s",
		 key->variable);
	plan_note(plan, NULL, &note);
	return 0;
}

static char *header_name(const char *line)
{
	const char *start = line + strspn(line, " \t");

	return xstrndup(start, strcspn(start, " \t:"));
}

/* The line is "NAME: VALUE". Returns where its key starts, or NULL if it has none. */
static const char *header_find_key(const char *line)
{
	_cleanup_free_ char *header = header_name(line);
	const char *value = strchr(line, ':');

	value = value ? value + 1 + strspn(value + 1, " \t\r") : "";
	value = startswith(value, "Bearer ") ?: value;
	return *value && fnmatch(SECRET_HEADER, header, FNM_EXTMATCH | FNM_CASEFOLD) == 0 ? value :
											    NULL;
}

/* The header's key is a credential of its own, which may go in that header. */
static int hide_header(struct plan *plan, struct agent_key key, const char *line, size_t number,
		       struct buf *out, struct diag *diag)
{
	_cleanup_free_ char *header = header_name(line);
	_cleanup_free_ char *name = xasprintf("%s_%zu", key.variable, number);
	const char *value = header_find_key(line);

	if (!value) {
		buf_add_str(out, line);
		return 0;
	}
	buf_add(out, line, value - line);
	key.name = name;
	key.header = header;
	key.value = value;
	return hide(plan, &key, out, diag);
}

static int hide_headers(struct plan *plan, const struct agent_key *key, const char *separators,
			struct buf *out, struct diag *diag)
{
	size_t number = 0;
	int r = 0;

	buf_add_str(out, "");
	for (const char *at = key->value; *at && r == 0;) {
		_cleanup_free_ char *line = xstrndup(at, strcspn(at, separators));
		size_t gap = strspn(at + strlen(line), separators);

		r = hide_header(plan, *key, line, ++number, out, diag);
		buf_add(out, at + strlen(line), gap);
		at += strlen(line) + gap;
	}
	if (r == 0 && !streq(out->at, key->value))
		vec_push(&plan->env_set, xasprintf("%s=%s", key->variable, out->at));
	return r;
}

/* Where the agent's settings beat its environment, an option has to bring the stand-in. */
static int override_setting(struct steps *steps, const struct agent_context *context,
			    const char *variable, const char *shown, struct diag *diag)
{
	const struct node *exports = node_member(context->section, "exports");
	const char *option = node_member_text(exports, "option");
	json_t *passed = option ? steps_option_json(steps, context, option) : NULL;
	json_auto_t *more =
		json_pack("{s{ss}}", node_member_text(exports, "setting"), variable, shown);

	if (!option || json_object_update_recursive(passed, more) == 0)
		return 0;
	diag_set(
		diag, -EPERM,
		"the agent would hand %s from its settings to its commands, because Cordon cannot pass it %s",
		variable, option);
	return diag_fix(
		diag, -EPERM,
		"start it with no wrapper, move the key to your environment, or pass --grant-env %s",
		variable);
}

static void note_assigned(struct plan *plan, const char *variable)
{
	struct diag note = { 0 };

	diag_set(&note, 0, "the command sets %s inside the session, so the agent's commands get it",
		 variable);
	diag_fix(&note, 0, "export it before 'cordon run' instead");
	plan_note(plan, NULL, &note);
}

static int add_key(struct steps *steps, const struct agent_context *context,
		   const struct node *entry, const char *variable, struct diag *diag)
{
	const char *separators = node_member_text(entry, "headers");
	const struct further_settings *from;
	_cleanup_free_ char *exported = agent_exports_find(context, variable, &from);
	_cleanup_(strv_clear) struct strv hosts = { 0 };
	_cleanup_(buf_clear) struct buf shown = { 0 };
	const struct agent_key key = { variable, variable, exported ?: getenv(variable),
				       .is_exported = exported, .hosts = &hosts };
	const char *seen = context_variable(context, variable);
	int r;

	if (!exported && !separators && seen && !streq(seen, key.value ?: ""))
		note_assigned(context->plan, variable);
	if (!key.value || !credentials_can_hide(context->plan, &key))
		return 0;
	find_hosts(context, entry, from, &hosts);
	r = separators ? hide_headers(context->plan, &key, separators, &shown, diag) :
			 hide(context->plan, &key, &shown, diag);
	if (r < 0)
		rule_blame(diag, (node_member(entry, "url") ?: entry)->at, NULL);
	if (r < 0 || !exported || streq(shown.at, exported))
		return r;
	return override_setting(steps, context, variable, shown.at, diag);
}

static bool holds_key(const struct node *entry, char *value)
{
	const char *separators = node_member_text(entry, "headers");

	if (!separators)
		return value[strspn(value, " \t\r\n")];
	while (value)
		if (header_find_key(strsep(&value, separators)))
			return true;
	return false;
}

/* No stand-in can replace a key in such a file. */
static int check_forced(const struct agent_context *context, const char *path,
			const struct strv *settings, const struct node *entry,
			const struct strv *variables, struct diag *diag)
{
	const char *setting = node_member_text(node_member(context->section, "exports"), "setting");

	vec_foreach(variable, variables) {
		_cleanup_free_ char *key = xasprintf("%s.%s", setting, *variable);
		_cleanup_(strv_clear) struct strv values = { 0 };

		context_find_among(context, settings, key, &values);
		if (!values.count || !holds_key(entry, vec_last(&values)) ||
		    credentials_is_granted(context->plan, *variable))
			continue;
		diag_set(
			diag, -EPERM,
			"the agent would hand %s to its commands, because Cordon cannot override %s",
			*variable, path);
		return diag_fix(
			diag, -EPERM,
			"have your administrator give you the key in your environment or your own settings instead, or pass --grant-env %s",
			*variable);
	}
	return 0;
}

int agent_keys_add(struct steps *steps, const struct agent_context *context, struct diag *diag)
{
	_cleanup_(strv_clear) struct strv forced = { 0 };
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_free_ struct strv *settings = NULL;
	int r = 0;

	agent_exports_list_forced(context, &forced);
	settings = xcalloc(forced.count, sizeof(*settings));
	/* A mistake in such a file is the agent's to report. */
	for (size_t i = 0; i < forced.count; i++)
		context_read_file(forced.at[i], &settings[i], &ignored);
	node_foreach_item(entry, node_member(context->section, "keys")) {
		_cleanup_(strv_clear) struct strv variables = { 0 };

		agent_settings_find_keys(context, entry, &variables);
		for (size_t i = 0; i < forced.count && r == 0; i++)
			r = check_forced(context, forced.at[i], &settings[i], entry, &variables,
					 diag);
		vec_foreach(variable, &variables)
			r = r ?: add_key(steps, context, entry, *variable, diag);
	}
	for (size_t i = 0; i < forced.count; i++)
		strv_clear(&settings[i]);
	return r;
}
