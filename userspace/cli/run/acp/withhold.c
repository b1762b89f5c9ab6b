#include "cli/run/acp/withhold.h"

bool acp_withhold_always(const char *method)
{
	return startswith(method, "fs/") || startswith(method, "terminal/");
}

bool acp_withhold_method(const char *method, const struct strv *allowed)
{
	/* These only show something to the user, or ask the user. */
	static const char *const harmless[] = {
		"session/update",	"session/request_permission", "elicitation/create",
		"elicitation/complete", "auth/status_update",	      "quota/status_update",
		"$/cancel_request",
	};

	return name_index(harmless, method) < 0 && !strv_contains(allowed, method);
}

static bool switch_off(json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return value && !json_is_false(value) && json_object_set(object, key, json_false()) == 0;
}

static bool withhold_from(json_t *capabilities)
{
	json_t *fs = json_object_get(capabilities, "fs"), *value;
	bool changed = switch_off(capabilities, "terminal");
	const char *key;

	/* Older agents insist on the members of "fs". */
	json_object_foreach(fs, key, value)
		if (json_is_true(value))
			changed |= switch_off(fs, key);
	changed |= json_object_del(json_object_get(capabilities, "auth"), "terminal") == 0;
	changed |= json_object_del(json_object_get(capabilities, "_meta"), "terminal-auth") == 0;
	return changed;
}

bool acp_withhold_capabilities(json_t *initialize_params)
{
	bool in_version_1 = withhold_from(json_object_get(initialize_params, "clientCapabilities"));
	bool in_version_2 = withhold_from(json_object_get(initialize_params, "capabilities"));

	return in_version_1 || in_version_2;
}

/* Go's parser ignores the case of a key, and even takes U+017F for an "s". */
static bool key_reads_as(const char *key, const char *lower)
{
	for (; *lower; lower++) {
		if (*lower == 's' && startswith(key, "\xc5\xbf"))
			key += 2;
		else if (tolower((unsigned char)*key++) != *lower)
			return false;
	}
	return !*key;
}

/* Editors look for a program in the login itself, and in several places of its "_meta". */
static bool names_program(json_t *object)
{
	const char *key;
	json_t *value;

	json_object_foreach(object, key, value) {
		if (key_reads_as(key, "terminal-auth") || key_reads_as(key, "command") ||
		    key_reads_as(key, "args") || key_reads_as(key, "env") || names_program(value))
			return true;
		if (key_reads_as(key, "type") && !json_is_null(value) &&
		    !streq(json_string_value(value) ?: "", "agent"))
			return true;
	}
	return false;
}

static bool withhold_from_list(json_t *logins)
{
	json_auto_t *kept = json_array();
	json_t *login;
	size_t i;

	json_array_foreach(logins, i, login)
		if (json_is_object(login) && !names_program(login))
			json_array_append(kept, login);
	if (json_array_size(kept) == json_array_size(logins))
		return false;
	json_array_clear(logins);
	json_array_extend(logins, kept);
	return true;
}

bool acp_withhold_logins(json_t *value)
{
	bool changed = false;
	const char *key;
	json_t *inner;

	json_object_foreach(value, key, inner)
		changed |= key_reads_as(key, "authmethods") && json_is_array(inner) ?
				   withhold_from_list(inner) :
				   acp_withhold_logins(inner);
	return changed;
}
