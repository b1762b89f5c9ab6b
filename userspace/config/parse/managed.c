#include "config/parse/managed.h"

#include "base/timestamp.h"

#define BUNDLE_FORM "write bundle: {name: NAME, serial: 1, expires: 2030-01-31}"
#define NAME_MAX_LENGTH 64
/* The largest number that JSON and Prometheus hold exactly. */
#define SERIAL_MAX ((UINT64_C(1) << 53) - 1)

static int read_monitor(const struct node *value, bool *ret, struct diag *diag)
{
	*ret = value->kind == NODE_TEXT && strcasecmp(value->text, "true") == 0;
	if (*ret || (value->kind == NODE_TEXT && strcasecmp(value->text, "false") == 0))
		return 0;
	return diag_refuse_at(
		diag, value->at, "'monitor' is neither true nor false",
		"write 'monitor: true' to record only, or 'monitor: false' to enforce");
}

static int read_name(const struct node *value, const char **ret, struct diag *diag)
{
	const char *at = *ret = value->text;

	while (isalnum((unsigned char)*at) || (*at && strchr("._-", *at)))
		at++;
	if (!*at && at > *ret && at - *ret <= NAME_MAX_LENGTH)
		return 0;
	return diag_refuse_at(diag, value->at, "not a name for a bundle",
			      "use up to 64 letters, digits, '.', '_' and '-'");
}

static int read_serial(const struct node *value, uint64_t *ret, struct diag *diag)
{
	char *end;

	*ret = strtoull(value->text, &end, 10);
	if (isdigit((unsigned char)*value->text) && !*end && *ret && *ret <= SERIAL_MAX)
		return 0;
	diag_set_at(diag, value->at, "the serial is no whole number from 1 to %" PRIu64,
		    SERIAL_MAX);
	return diag_fix(diag, -EINVAL, "raise it with each bundle, as in 2030013101");
}

/* A fleet spans time zones, so a time without one is UTC. */
static int read_expiry(const struct node *value, uint64_t *ret, struct diag *diag)
{
	_cleanup_free_ char *in_utc = xasprintf("%sZ", value->text);

	if (strchr(value->text, '-') &&
	    (timestamp_parse(in_utc, 0, ret) == 0 || timestamp_parse(value->text, 0, ret) == 0))
		return 0;
	return diag_refuse_at(diag, value->at, "not a date",
			      "write 2030-01-31, or 2030-01-31T12:00:00Z");
}

static int read_bundle(const struct node *map, struct managed_bundle *ret, struct diag *diag)
{
	static const char *const keys[] = { "name", "serial", "expires" };
	const struct node *values[ARRAY_SIZE(keys)] = { 0 };
	int r;

	if (map->kind != NODE_MAP)
		return diag_refuse_at(diag, map->at, "'bundle' is not a mapping", BUNDLE_FORM);
	node_foreach_key(key, map) {
		int index = name_index(keys, key->text);

		if (index < 0)
			return document_unknown_word(diag, key, "key", keys, ARRAY_SIZE(keys));
		values[index] = key + 1;
	}
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		if (values[i] && values[i]->kind == NODE_TEXT)
			continue;
		diag_set_at(diag, (values[i] ?: map)->at, "the bundle has no '%s'", keys[i]);
		return diag_fix(diag, -EINVAL, BUNDLE_FORM);
	}
	r = read_name(values[0], &ret->name, diag) ?: read_serial(values[1], &ret->serial, diag);
	return r ?: read_expiry(values[2], &ret->expires, diag);
}

/* Only ${workspace} and ${tmp} pass, since the user would choose the value of any other. */
static int check_variables(const char *text, struct position at, struct diag *diag)
{
	for (; *text; text += 1 + (*text == '\\' && text[1])) {
		const char *name = startswith(text, "${");

		if (name && !startswith(name, "workspace}") && !startswith(name, "tmp}"))
			return diag_refuse_at(
				diag, at, "a managed file has no such variable",
				"use ~, ${workspace} or ${tmp}, or write the text in full");
	}
	return 0;
}

static int check_clause(const struct clause *clause, struct diag *diag)
{
	int r = check_variables(clause->match, clause->at, diag);

	if (clause->for_agent)
		return diag_refuse_at(diag, clause->at, "a managed file has no 'for: agent'",
				      "remove it: the user's launcher says who the agent is");
	if (clause->effect == EFFECT_GRANT)
		return diag_refuse_at(diag, clause->at,
				      "a managed file only narrows, so it has no 'grant'",
				      "use 'allow' under a default of deny, or 'except' in a deny");
	for (size_t i = 0; i < clause->except_count; i++)
		r = r ?: check_variables(clause->except[i].text, clause->except[i].at, diag);
	return r;
}

static int check_document(const struct document *document, struct diag *diag)
{
	int r = 0;

	if (document->extends_count)
		return diag_refuse_at(
			diag, document->extends->at, "a managed file extends nothing",
			"copy the rules in; 'cordon profile show NAME' prints a profile's");
	if (document->undo.key)
		return diag_refuse_at(diag, document->undo.key->at, "a managed file has no 'undo'",
				      "remove it: what undo keeps belongs to each user");
	if (document->credentials.key)
		return diag_refuse_at(diag, document->credentials.key->at,
				      "a managed file has no 'credentials'",
				      "remove it: keys belong to each user");
	if (document->agent)
		return diag_refuse_at(diag, document->agent[-1].at, "a managed file has no 'agent'",
				      "remove it: the user's launcher starts the agent");
	if (document->vet.key)
		return diag_refuse_at(diag, document->vet.key->at, "a managed file has no 'vet'",
				      "the user's launcher vets; to close a file, deny writing it");
	if (document->git_config)
		return diag_refuse_at(diag, document->git_config->at,
				      "a managed file has no 'git_config'",
				      "put such settings in /etc/gitconfig");
	vec_foreach(clause, &document->clauses)
		r = r ?: check_clause(clause, diag);
	if (document->env_set)
		node_foreach_key(key, document->env_set)
			r = r ?: check_variables(key[1].text, key[1].at, diag);
	return r;
}

static int read_require(const struct node *list, struct managed *managed, struct diag *diag)
{
	int r = document_read_texts(list, false, &managed->require, &managed->require_count, diag);

	for (size_t i = 0; i < managed->require_count && r == 0; i++) {
		const struct node *path = &managed->require[i];

		if (strstr(path->text, "${") ||
		    !(*path->text == '/' || startswith(path->text, "~/") ||
		      startswith(path->text, "**/")))
			r = diag_refuse_at(diag, path->at,
					   "'require' takes the full path of a program",
					   "start it with '/', '~/' or '**/', and use no variable");
	}
	return r;
}

int managed_parse(const char *file, const char *bytes, size_t length, struct managed *ret,
		  struct diag *diag)
{
	const struct node *const *values = ret->document.managed;
	int r;

	*ret = (struct managed){ .file = file };
	r = node_parse(file, bytes, length, &ret->document.root, diag);
	r = r ?: document_read(true, &ret->document, diag);
	if (r == 0 && values[MANAGED_KEY_MONITOR])
		r = read_monitor(values[MANAGED_KEY_MONITOR], &ret->monitor, diag);
	if (r == 0 && values[MANAGED_KEY_REQUIRE])
		r = read_require(values[MANAGED_KEY_REQUIRE], ret, diag);
	if (r == 0 && values[MANAGED_KEY_BUNDLE])
		r = read_bundle(values[MANAGED_KEY_BUNDLE], &ret->bundle, diag);
	return r ?: check_document(&ret->document, diag);
}

bool managed_is_meant(const char *bytes, size_t length)
{
	_cleanup_(node_clear) struct node root = { 0 };

	if (node_parse("", bytes, length, &root, NULL) < 0 || root.kind != NODE_MAP)
		return false;
	node_foreach_key(key, &root)
		if (name_index(managed_key_names, key->text) >= 0)
			return true;
	return false;
}

void managed_clear(struct managed *managed)
{
	document_clear(&managed->document);
}
