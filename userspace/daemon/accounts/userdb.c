#include "daemon/accounts/userdb.h"

#include "proto/wire.h"

#define INTERFACE "io.systemd.UserDatabase."

static const char *const method_names[] = {
	[USERDB_UNKNOWN] = "",
	[USERDB_USER] = INTERFACE "GetUserRecord",
	[USERDB_GROUP] = INTERFACE "GetGroupRecord",
	[USERDB_MEMBERSHIPS] = INTERFACE "GetMemberships",
};

static char *name_copy(const json_t *parameters, const char *key)
{
	const char *name = json_member_text(parameters, key);

	return name ? xstrdup(name) : NULL;
}

int userdb_parse(const char *message, struct userdb_question *ret)
{
	json_auto_t *call = json_loads(message, 0, NULL);
	const json_t *parameters = json_object_get(call, "parameters"), *id;
	const char *method = json_member_text(call, "method");

	if (!method)
		return -EBADMSG;
	ret->method = MAX(name_index(method_names, method), USERDB_UNKNOWN);
	ret->takes_many = json_is_true(json_object_get(call, "more"));
	id = json_object_get(parameters, ret->method == USERDB_USER ? "uid" : "gid");
	if (id && !json_is_null(id)) {
		if (!json_is_integer(id) || json_integer_value(id) < 0 ||
		    json_integer_value(id) > UINT32_MAX)
			return -EBADMSG;
		ret->has_id = true;
		ret->id = json_integer_value(id);
	}
	ret->user_name = name_copy(parameters, "userName");
	ret->group_name = name_copy(parameters, "groupName");
	return 0;
}

void userdb_question_clear(struct userdb_question *question)
{
	free(TAKE_PTR(question->user_name));
	free(TAKE_PTR(question->group_name));
}

const struct account *userdb_find(const struct userdb_question *question,
				  const struct account_list *accounts)
{
	enum account_kind kind = question->method == USERDB_USER ? ACCOUNT_USER : ACCOUNT_GROUP;
	const char *name = kind == ACCOUNT_USER ? question->user_name : question->group_name;

	vec_foreach(account, accounts)
		if (account->kind == kind && (name || question->has_id) &&
		    (!question->has_id || account->id == question->id) &&
		    (!name || streq(account->name, name)))
			return account;
	return NULL;
}

/* Takes the message over. */
static void message_add(json_t *message, struct buf *out)
{
	_cleanup_free_ char *line = json_line(message);

	buf_add(out, line, strlen(line) - 1);
	buf_add_char(out, '\0');
	json_decref(message);
}

/* libnss_systemd rejects a whole record for a path that is not in its plainest form. */
static json_t *path_to_json(const char *path)
{
	bool is_plain = *path == '/' && !strchr(path, ':') && !strstr(path, "//") &&
			!strstr(path, "/./") && !strstr(path, "/../");

	return is_plain ? json_string(path) : NULL;
}

/* Texts go as they are, since a name such as CORP\alice must keep its one backslash. */
static json_t *account_to_json(const struct account *account)
{
	const char *service = basename(ACCOUNTS_SOCKET);

	if (account->kind == ACCOUNT_GROUP)
		return json_pack("{ss sI ss}", "groupName", account->name, "gid",
				 (json_int_t)account->id, "service", service);
	return json_pack("{ss sI sI ss so* so* so*}", "userName", account->name, "uid",
			 (json_int_t)account->id, "gid", (json_int_t)account->gid, "service",
			 service, "realName", json_string(account->real_name), "homeDirectory",
			 path_to_json(account->home), "shell",
			 path_to_json(*account->shell ? account->shell : "/bin/sh"));
}

static void list_memberships(const struct userdb_question *question,
			     const struct account_list *accounts, uid_t uid, json_t *results)
{
	const struct userdb_question own = { USERDB_USER, .has_id = true, .id = uid,
					     .user_name = question->user_name };
	const struct account *user = userdb_find(&own, accounts);

	if (!user || !(question->user_name || question->group_name))
		return;
	vec_foreach(group, accounts)
		if (group->has_user &&
		    (!question->group_name ||
		     (streq(group->name, question->group_name) && !group->is_local)))
			json_array_append_new(results, json_pack("{ss ss}", "userName", user->name,
								 "groupName", group->name));
}

void userdb_reply(const struct userdb_question *question, const struct account_list *accounts,
		  uid_t uid, struct buf *out)
{
	const struct account *account = userdb_find(question, accounts);
	json_auto_t *results = json_array();
	size_t count;

	if (question->method == USERDB_UNKNOWN) {
		message_add(json_pack("{ss}", "error", "org.varlink.service.MethodNotFound"), out);
		return;
	}
	/* The session reads local accounts from their files, if its policy lets it. */
	if (question->method == USERDB_MEMBERSHIPS)
		list_memberships(question, accounts, uid, results);
	else if (account && !account->is_local)
		json_array_append_new(results,
				      json_pack("{so}", "record", account_to_json(account)));

	count = MIN(json_array_size(results), question->takes_many ? SIZE_MAX : 1);
	for (size_t i = 0; i < count; i++)
		message_add(json_pack("{sO so*}", "parameters", json_array_get(results, i),
				      "continues", i + 1 < count ? json_true() : NULL),
			    out);
	if (!count)
		message_add(json_pack("{ss}", "error", INTERFACE "NoRecordFound"), out);
}
