#include "import/credentials.h"

#include "config/parse/credentials_section.h"
#include "config/patterns/address.h"
#include "import/agent.h"
#include "import/convert.h"
#include "model/credential.h"
#include "rules/http_rule.h"

#define ALNUM "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

static void deny_instead(const struct item *item, const char *reason)
{
	if (draft_add(item, CLASS_ENV, item->text))
		draft_report(item, false, "stricter here: it is denied, because %s", reason);
}

/* "HOST:PORT" for one host and one port, or NULL. */
static char *destination_of(const char *host)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	struct address_ranges ranges;
	const struct address_range *range = &ranges.at[0];

	if (host[strspn(host, ALNUM "*.-:[]")] || startswith(host, "unix:") || strstr(host, ":*") ||
	    address_parse(host, &ranges, &ignored) < 0)
		return NULL;
	if (!range->first_port && range->last_port == UINT16_MAX && !strstr(host, ":0"))
		return xasprintf("%s:443", host);
	return range->first_port && range->first_port == range->last_port ? xstrdup(host) : NULL;
}

static void add_host(const struct item *item, const char *host, struct strv *hosts)
{
	char *destination = destination_of(host);

	if (destination)
		strv_take_unique(hosts, destination);
	else
		draft_report(item, false, "stricter here: '%s' is not one host, and gets no key",
			     host);
}

/* Returns NULL if the variable is denied instead. */
static struct draft_credential *add_credential(const struct item *item)
{
	struct draft *draft = item->draft;
	const char *flaw = NULL;

	vec_foreach(other, &draft->credentials) {
		if (!streq(other->name, item->text))
			continue;
		draft_report(item, false, "not carried: an earlier entry masks this variable");
		return NULL;
	}
	/* A repository would otherwise choose where one of the user's keys is sent. */
	if (draft->is_projects)
		flaw = "a project's settings cannot say where a key goes";
	else if (!credential_variable_is_valid(item->text))
		flaw = "a credential is one variable";
	else if (draft->credentials.count == CREDENTIALS_MAX)
		flaw = "a policy cannot hold more credentials";
	if (flaw) {
		deny_instead(item, flaw);
		return NULL;
	}
	vec_push(&draft->credentials, (struct draft_credential){ .name = xstrdup(item->text),
								 .file = draft->file,
								 .key = xstrdup(item->key) });
	return &vec_last(&draft->credentials);
}

static void read_mask(const struct item *item, const json_t *entry)
{
	const json_t *hosts = json_object_get(entry, "injectHosts"), *host;
	struct draft_credential *credential = NULL;
	size_t i;

	if (json_member_text(entry, "extract") || json_member_text(entry, "decode"))
		deny_instead(item, "a stand-in replaces the whole value, and is no JWT");
	else if (startswith(item->text, "AWS_"))
		deny_instead(item, "the relay signs no request anew");
	else if (hosts && !json_is_array(hosts) && !json_is_null(hosts))
		draft_fail(item, "a value of the wrong type", "write 'injectHosts' as a list");
	else
		credential = add_credential(item);
	if (!credential)
		return;
	credential->takes_all_hosts = !json_is_array(hosts);
	json_array_foreach(hosts, i, host)
		add_host(item, json_string_value(host) ?: "", &credential->hosts);
}

/* Each entry is {FIELD: TEXT, "mode": "deny" or "mask"}. Other members say how to mask. */
static void read_list(struct section *credentials, const char *name, const char *field,
		      const char *const *anchors)
{
	const struct item model = section_item(credentials, name, NULL, EFFECT_DENY);
	const json_t *list = section_take(credentials, name);

	if (list && !json_is_array(list))
		draft_fail(&model, "a value of the wrong type", "write a list");
	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *entry = json_array_get(list, i);
		bool masks = streq(json_member_text(entry, "mode") ?: "", "mask");
		struct item item = model;

		if (json_is_null(entry))
			continue;
		item.text = json_string_value(entry) ?: json_member_text(entry, field);
		if (!item.text) {
			draft_skip(&item, "entry %zu has no '%s'", i + 1, field);
			continue;
		}
		if (!anchors && masks)
			read_mask(&item, entry);
		else if (!anchors)
			draft_add(&item, CLASS_ENV, item.text);
		for (const char *const *anchor = anchors; anchor && *anchor; anchor++)
			paths_add(&item, CLASS_READ, *anchor, item.text);
		if (anchors && masks)
			draft_report(
				&item, false,
				"stricter here: it is denied, because a stand-in is a variable; if the tool takes one, write a credential with 'from: {file: ...}'");
	}
}

void credentials_read_sandbox(struct section *sandbox, const char *const *anchors)
{
	_section_ credentials = section_open(sandbox, "credentials", true);
	const struct item plain =
		section_item(&credentials, "allowPlaintextInject", NULL, EFFECT_ALLOW);
	const json_t *pairs = json_object_get(credentials.object, "awsPairs"), *pair, *name;
	const char *role;
	size_t i;

	read_list(&credentials, "files", "path", anchors);
	read_list(&credentials, "envVars", "name", NULL);
	json_array_foreach(pairs, i, pair)
		json_object_foreach((json_t *)pair, role, name)
			vec_foreach(credential, &sandbox->draft->credentials)
				credential->signs |=
					streq(credential->name, json_string_value(name) ?: "");
	if (section_flag(&credentials, "allowPlaintextInject", false))
		draft_skip(&plain, "a key leaves this machine only over TLS");
	section_skip(&credentials, "awsPairs", EFFECT_ALLOW, "the relay signs no request anew");
	section_skip(&credentials, "sigv4", EFFECT_ALLOW, "the relay signs no request anew");
}

static void collect(struct item *item, void *context)
{
	strv_add(context, item->text);
}

/* The rules of a credential hold on all of its hosts. */
static void add_prefixes(const struct item *item, const struct strv *urls,
			 struct draft_credential *credential)
{
	vec_foreach(url, urls) {
		_cleanup_(diag_clear) struct diag ignored = { 0 };
		const char *start = startswith(*url, "https://") ?: *url;
		const char *path = strchrnul(start, '/');
		_cleanup_free_ char *host = xstrndup(start, path - start);
		_cleanup_free_ char *rule = xasprintf(
			"* %s%s**", path, *path && path[strlen(path) - 1] == '/' ? "" : "/");

		if (strstr(start, "://") || path[strspn(path, ALNUM "/._~%@-")] ||
		    http_rule_check(rule, &ignored) < 0) {
			draft_report(
				item, false,
				"stricter here: a prefix that is no plain https URL gets no key");
			continue;
		}
		add_host(item, host, &credential->hosts);
		strv_take_unique(&credential->allow, TAKE_PTR(rule));
	}
	if (credential->hosts.count > 1 && credential->allow.count > 1)
		draft_report(item, true, "partly carried: each path is open on all of its hosts");
	if (strv_contains(&credential->allow, "* /**"))
		strv_clear(&credential->allow);
}

static void read_provider(struct section *providers, const char *name)
{
	_section_ provider = section_open(providers, name, true);
	_cleanup_(strv_clear) struct strv variables = { 0 }, urls = { 0 };

	section_each(&provider, "env", EFFECT_DENY, collect, &variables);
	section_each(&provider, "url_prefixes", EFFECT_ALLOW, collect, &urls);
	/* The relay finds a stand-in by its value, whatever its form and its scheme. */
	section_take(&provider, "patterns");
	section_take(&provider, "auth");
	section_take(&provider, "prefix");
	section_skip(&provider, "header", EFFECT_ALLOW,
		     "the relay fills in only the usual headers of authorization");
	section_skip(&provider, "url_prefix_from_env", EFFECT_ALLOW,
		     "add that host to the credential yourself");
	vec_foreach(variable, &variables) {
		const struct item item = section_item(&provider, "env", *variable, EFFECT_DENY);
		struct draft_credential *credential = add_credential(&item);

		if (credential)
			add_prefixes(&item, &urls, credential);
	}
}

void credentials_read_codex(struct section *features)
{
	if (!json_is_object(json_object_get(features->object, "network_proxy")))
		return;

	_section_ proxy = section_open(features, "network_proxy", true);
	const struct item broker = section_item(&proxy, "credential_broker", NULL, EFFECT_ALLOW);
	bool is_on = section_flag(&proxy, "credential_broker", false);

	if (!section_flag(&proxy, "enabled", true) || !is_on) {
		section_skip(&proxy, "credentials", EFFECT_ALLOW, "the broker is not enabled");
		return;
	}
	draft_report(&broker, false,
		     "partly carried: for Codex's built-in provider of GitHub, pass -p github");

	_section_ providers = section_open(&proxy, "credentials", true);

	vec_foreach(name, &providers.names)
		read_provider(&providers, *name);
}

static bool is_open(const struct draft *draft, const char *destination)
{
	vec_foreach(rule, &draft->rules)
		if (rule->class == CLASS_CONNECT && rule->effect == EFFECT_ALLOW &&
		    !rule->removed && hosts_cover(rule->match, destination))
			return true;
	return draft->has_default[CLASS_CONNECT] ? draft->defaults[CLASS_CONNECT] == VERDICT_ALLOW :
						   draft->base == BASE_UNRESTRICTED;
}

/* A credential opens its hosts, and a mask does not. Returns why it cannot be carried, or NULL. */
static const char *settle(const struct item *item, struct draft_credential *credential)
{
	struct strv *hosts = &credential->hosts;

	if (credential->signs)
		return "the relay signs no request anew";
	vec_foreach(rule, &item->draft->rules) {
		if (rule->class == CLASS_ENV && rule->effect == EFFECT_DENY &&
		    streq(rule->match, credential->name))
			return "another entry denies it";
		if (credential->takes_all_hosts && rule->class == CLASS_CONNECT &&
		    rule->effect == EFFECT_ALLOW && !rule->removed &&
		    !startswith(rule->match, "unix:"))
			add_host(item, rule->match, hosts);
	}
	for (size_t i = hosts->count; i-- > 0;) {
		if (is_open(item->draft, hosts->at[i]))
			continue;
		draft_report(item, false, "%s gets no key, as no entry opens it", hosts->at[i]);
		free(hosts->at[i]);
		vec_remove(hosts, i);
	}
	if (hosts->count > CREDENTIAL_MAX_HOSTS || credential->allow.count > CREDENTIAL_MAX_RULES)
		return "it has too many hosts or paths";
	return hosts->count ? NULL : "it has no host that may get it";
}

void credentials_settle(struct draft *draft)
{
	vec_foreach(credential, &draft->credentials) {
		const struct item item = { draft, credential->key, credential->name,
					   .effect = EFFECT_DENY };
		const char *flaw;

		draft->file = credential->file;
		credential->removed = agent_has_key(draft, credential->name);
		if (credential->removed) {
			draft_report(&item, false,
				     "stricter here: its stand-in works for the agent alone");
			continue;
		}
		flaw = settle(&item, credential);
		credential->removed = flaw;
		if (flaw)
			deny_instead(&item, flaw);
	}
	draft->file = NULL;
}
