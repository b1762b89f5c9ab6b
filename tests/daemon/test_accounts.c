/* What a session is told about users and groups, and which lookups its questions lead to. */
#include "daemon/accounts/known.h"
#include "support/rows.h"

#define DORA 20001
#define ASK(method, parameters)                              \
	"{'method':'io.systemd.UserDatabase.Get" method "'," \
	"'more':true,'parameters':{'service':'cordon'" parameters "}}"
#define UID(id) ASK("UserRecord", ",'uid':" id)
#define USER(name) ASK("UserRecord", ",'userName':'" name "'")
#define GID(id) ASK("GroupRecord", ",'gid':" id)
#define GROUP(name) ASK("GroupRecord", ",'groupName':'" name "'")
#define NONE "{'error':'io.systemd.UserDatabase.NoRecordFound'}"

static const struct account directory[] = {
	{ ACCOUNT_USER, DORA, "dora", false, 300, "Dora D,,,", "/home/dora", .shell = "/bin/bash" },
	{ ACCOUNT_USER, 20002, "CORP\\ed", false, 300, "\xff", "home", .shell = "" },
	{ ACCOUNT_USER, 5, "games", true, 5, "", "/", .shell = "" },
	{ ACCOUNT_GROUP, 300, "staff", .has_user = true },
	{ ACCOUNT_GROUP, 301, .name = "others" },
	{ ACCOUNT_GROUP, 27, "sudo", true, .has_user = true },
};

static struct known_accounts known;
static struct buf lookups, reply;
static uint64_t now;

static void look_up(const struct account_order *order)
{
	struct account_list found = { 0 }, copy = { 0 };
	const char *letters = "ugo";

	vec_foreach(account,
		    &((struct account_list){ (void *)directory, .count = ARRAY_SIZE(directory) }))
		if (order->kind == ACCOUNT_OWN_GROUPS ?
			    account->has_user :
			    account->kind == order->kind && account->id == order->id)
			vec_push(&found, *account);
	codec_copy(&account_list_codec, &found, &copy);
	vec_clear(&found);
	buf_addf(&lookups, "%c%u ", letters[order->kind], order->id);
	known_accounts_add(&known, order, &copy, now);
}

static void swap(char *text, size_t length, char from, char to)
{
	for (size_t i = 0; i < length; i++)
		if (text[i] == from)
			text[i] = to;
}

/* Questions and replies have single quotes here, and a space after each reply. */
static int ask(const char *text)
{
	_cleanup_(userdb_question_clear) struct userdb_question question = { 0 };
	_cleanup_free_ char *message = xstrdup(text);
	struct account_order order;

	buf_clear(&reply);
	swap(message, strlen(message), '\'', '"');
	if (userdb_parse(message, &question) < 0)
		return -EBADMSG;
	while (known_accounts_want(&known, &question, now, &order))
		look_up(&order);
	userdb_reply(&question, &known.accounts, DORA, &reply);
	swap(reply.at, reply.count, '"', '\'');
	swap(reply.at, reply.count, '\0', ' ');
	return 0;
}

static int start_anew(void **state)
{
	known_accounts_clear(&known);
	known = (struct known_accounts){ .uid = DORA };
	buf_clear(&lookups);
	return 0;
}

static const struct question_case {
	const char *name, *first, *question, *lookups, *reply;
} questions[] = {
	{ "own id", NULL, UID("20001"), "u20001 ",
	  "{'parameters':{'record':{'userName':'dora','uid':20001,'gid':300,'service':'cordon',"
	  "'realName':'Dora D,,,','homeDirectory':'/home/dora','shell':'/bin/bash'}}} " },
	{ "own name", NULL, USER("dora"), "u20001 ", "'uid':20001" },
	{ "odd fields", NULL, UID("20002"), "u20002 ",
	  "{'userName':'CORP\\\\ed','uid':20002,'gid':300,'service':'cordon','shell':'/bin/sh'}" },
	{ "another's name", NULL, USER("CORP\\\\ed"), "u20001 ", NONE },
	{ "a name that is known", UID("20002"), USER("CORP\\\\ed"), "u20002 ", "'uid':20002" },
	{ "a second name", USER("a"), USER("b"), "u20001 ", NONE },
	{ "an id with the wrong name", NULL, UID("20001,'userName':'x'"), "u20001 ", NONE },
	{ "a missing id, twice", UID("7"), UID("7"), "u7 ", NONE },
	{ "a local user, twice", UID("5"), UID("5"), "u5 ", NONE },
	{ "a user's id as a group's", UID("20001"), GID("20001"), "u20001 g20001 ", NONE },
	{ "a group", NULL, GID("301"), "g301 ", "{'groupName':'others','gid':301," },
	{ "an own group's name", GID("300"), GROUP("staff"), "g300 ", "'gid':300" },
	{ "an own group's name first", GROUP("staff"), GID("300"), "o20001 ", "'staff'" },
	{ "another group's name", NULL, GROUP("others"), "o20001 ", NONE },
	{ "own memberships", GID("300"), ASK("Memberships", ",'userName':'dora'"),
	  "g300 u20001 o20001 ",
	  "{'parameters':{'userName':'dora','groupName':'staff'},'continues':true} "
	  "{'parameters':{'userName':'dora','groupName':'sudo'}} " },
	{ "another's memberships", GID("300"), ASK("Memberships", ",'userName':'x'"),
	  "g300 u20001 ", NONE },
	{ "a group's members", GID("300"), ASK("Memberships", ",'groupName':'staff'"),
	  "g300 u20001 ", "{'userName':'dora','groupName':'staff'}} " },
	{ "all users", UID("20001"), ASK("UserRecord", ""), "u20001 ", NONE },
	{ "all groups", NULL, ASK("GroupRecord", ""), "", NONE },
	{ "all memberships", NULL, ASK("Memberships", ""), "", NONE },
	{ "another method", NULL, "{'method':'io.systemd.Resolve.ResolveHostname'}", "",
	  "MethodNotFound" },
	{ "no JSON", NULL, "{", "", NULL },
	{ "no method", NULL, "[]", "", NULL },
	{ "a negative id", NULL, UID("-1"), "", NULL },
	{ "a huge id", NULL, UID("4294967296"), "", NULL },
	{ "an id as text", NULL, GID("'300'"), "", NULL },
};

static void test_question(void **state)
{
	const struct question_case *row = *state;

	start_anew(NULL);
	if (row->first)
		assert_int_equal(ask(row->first), 0);
	assert_int_equal(ask(row->question), row->reply ? 0 : -EBADMSG);
	assert_string_equal(lookups.at ?: "", row->lookups);
	if (row->reply)
		assert_contains(reply.at, row->reply);
}

static void test_a_miss_is_tried_again_later(void **state)
{
	ask(UID("7"));
	ask(UID("20002"));
	now += MISS_USEC;
	ask(UID("7"));
	ask(UID("20002"));
	assert_string_equal(lookups.at, "u7 u20002 u7 ");
	assert_int_equal(known.lookups_spent, 3);
}

static void test_lookups_run_out_but_not_for_the_own_account(void **state)
{
	for (int i = 0; i < LOOKUPS_PER_SESSION; i++) {
		_cleanup_free_ char *question = xasprintf(UID("%d"), 50000 + i);

		ask(question);
	}
	ask(UID("20002"));
	assert_contains(reply.at, NONE);
	ask(GID("301"));
	assert_contains(reply.at, NONE);
	ask(UID("20001"));
	assert_contains(reply.at, "'dora'");
	ask(GID("300"));
	assert_contains(reply.at, "'staff'");
	assert_string_equal(strstr(lookups.at, "u51023 "), "u51023 u20001 o20001 ");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(test_a_miss_is_tried_again_later, start_anew),
		cmocka_unit_test_setup(test_lookups_run_out_but_not_for_the_own_account,
				       start_anew),
	};

	return rows_run(questions, test_question) + cmocka_run_group_tests(tests, NULL, NULL);
}
