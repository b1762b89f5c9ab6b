#include "config/agents/keys.h"

#include "config/agents/settings.h"
#include "config/patterns/address.h"
#include "config/resolve/credentials.h"
#include "config/resolve/stand_in.h"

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

static void note_exported(const struct agent_context *context, const char *variable,
			  const char *option)
{
	struct diag note = { 0 };

	diag_set(
		&note, 0,
		"the agent hands %s from its settings to its commands, because Cordon cannot pass it %s",
		variable, option);
	diag_fix(&note, 0, "move the key from its settings to your environment");
	plan_note(context->plan, NULL, &note);
}

/* A key in the agent's settings may beat the variable, so an option gives it the stand-in too. */
static int add_credential(struct steps *steps, const struct agent_context *context,
			  const char *variable, const struct strv *hosts, struct diag *diag)
{
	_cleanup_free_ char *key = agent_settings_find_exported(context, variable),
			    *stand_in = NULL;
	const struct node *exports = node_member(context->section, "exports");
	const char *option = key ? node_member_text(exports, "option") : NULL;
	const char *setting = option ? node_member_text(exports, "setting") : NULL;
	json_t *passed = option ? steps_option_json(steps, context, option) : NULL;
	const struct credential *credential;
	json_auto_t *more = NULL;
	int r;

	if (option && !passed && context->arguments)
		note_exported(context, variable, option);
	if (option && (!passed || json_object_get(json_object_get(passed, setting), variable)))
		return credentials_add_for_agent(context->plan, variable, NULL, hosts, diag);
	r = credentials_add_for_agent(context->plan, variable, key, hosts, diag);
	credential = credentials_find(&context->plan->credentials, variable);
	if (r < 0 || !option || !credential || !credential->for_agent)
		return r;
	stand_in = stand_in_make(credential, key);
	more = json_pack("{s{ss}}", setting, variable, stand_in);
	json_object_update_recursive(passed, more);
	return 0;
}

static int add_key(struct steps *steps, const struct agent_context *context,
		   const struct node *entry, const char *variable, struct diag *diag)
{
	const struct node *urls = node_member(entry, "url");
	_cleanup_(strv_clear) struct strv hosts = { 0 };
	struct diag note = { 0 };
	int r;

	strv_add_all(&hosts, urls ? &context->chosen : &context->hosts);
	node_foreach_item(url, urls) {
		_cleanup_free_ char *host = address_from_url(url->text);

		if (host)
			vec_push(&hosts, xasprintf("%.*s//%s", (int)strcspn(url->text, "/"),
						   url->text, host));
	}
	if (!urls)
		add_opened(context->plan, &hosts);
	if (!hosts.count && context_variable(context, variable)) {
		diag_set(&note, 0,
			 "the agent has no host that %s may go to, so its stand-in works nowhere",
			 variable);
		diag_fix(&note, 0,
			 "give the agent its base URL in its settings, or pass --grant-env %s",
			 variable);
		plan_note(context->plan, NULL, &note);
	}
	r = add_credential(steps, context, variable, &hosts, diag);
	if (r < 0)
		rule_blame(diag, (urls ?: entry)->at, NULL);
	return r;
}

int agent_keys_add(struct steps *steps, const struct agent_context *context, struct diag *diag)
{
	int r = 0;

	node_foreach_item(entry, node_member(context->section, "keys")) {
		_cleanup_(strv_clear) struct strv variables = { 0 };

		agent_settings_find_keys(context, entry, &variables);
		vec_foreach(variable, &variables)
			r = r ?: add_key(steps, context, entry, *variable, diag);
	}
	return r;
}
