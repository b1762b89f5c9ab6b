/* The text of each kind of audit record. */
#include "explain/record.h"
#include "support/rows.h"

#define WRITE "'class':'write','target':'/a',"
#define ASKED WRITE "'rule':'default','source':'default',"
#define REFUSED(reason) "'event':'access'," ASKED "'reason':'" reason "'"
#define BY "'by':{'uid':1000,'pid':7,'via':'watch'}"

static const struct row {
	const char *name;
	/* With apostrophes for quotes. */
	const char *members;
	const char *text;
} rows[] = {
	{ "a deny",
	  "'event':'access'," WRITE
	  "'rule':'a','source':'p:1','why':'mine','layer':'own','count':3,'exe':'/x','pid':7",
	  "s refused write /a (3 times) for /x[7]: rule a (p:1): mine" },
	{ "no approver", REFUSED("no-approver"),
	  "s refused write /a: the default asks, and nobody could be asked" },
	{ "denied", REFUSED("denied"),
	  "s refused write /a: the default asks, and a person said no" },
	{ "expired", REFUSED("expired"),
	  "s refused write /a: the default asks, and nobody answered in time" },
	{ "cancelled", REFUSED("cancelled"),
	  "s refused write /a: the default asks, and the request was cancelled" },
	{ "cannot wait", REFUSED("cannot-wait"),
	  "s refused write /a: the default asks, and this call cannot wait for the answer" },
	{ "too many", REFUSED("too-many-requests"),
	  "s refused write /a: the default asks, and too many requests were pending" },
	{ "mode layer", REFUSED("default") ",'layer':'mode'",
	  "s refused write /a: the default of the mode layer" },
	{ "project layer", REFUSED("default") ",'layer':'project'",
	  "s refused write /a: the default of the project layer" },
	{ "parent layer",
	  REFUSED("default") ",'layer':'parent','layer_session':'p','name':'n','parents':[{'session':'p','name':'top'},{'session':'q'}]",
	  "s/n (in p/top > q) refused write /a: the default of parent session p" },
	{ "start",
	  "'event':'session-start','workspace':'/w','command':['sh','a b'],'lost':['x: y','z: \\u001b']",
	  "s started in /w: sh 'a b' [guarantee lost to x: y] [guarantee lost to z: \\x1b]" },
	{ "end", "'event':'session-end','reason':'parent-ended'", "s ended: parent-ended" },
	{ "raised", "'event':'request','request':'4'," ASKED "'exe':'/x','pid':7",
	  "s request 4 raised: write /a for /x[7]: the default" },
	{ "approved",
	  "'event':'request','request':'4'," ASKED
	  "'outcome':'approved','reason':'answer','scope':'once','waited':1.52," BY,
	  "s request 4 approved (once) by uid 1000 via watch after 1.5 s: write /a" },
	{ "withdrawn",
	  "'event':'request','request':'4'," ASKED
	  "'outcome':'cancelled','reason':'caller-gone','waited':2",
	  "s request 4 cancelled (caller-gone) after 2.0 s: write /a" },
	{ "grant",
	  "'event':'grant'," WRITE "'source':'grant','expires':'2026-01-31T12:00:00.000000Z'",
	  "s granted write /a until 2026-01-31 12:00:00" },
	{ "approval", "'event':'grant'," WRITE "'source':'request 4'",
	  "s granted write /a (request 4)" },
	{ "revoked", "'event':'revoke'," WRITE "'source':'grant','reason':'revoked'",
	  "s revoked write /a" },
	{ "grant expired", "'event':'revoke'," WRITE "'source':'grant','reason':'expired'",
	  "s grant expired: write /a" },
	{ "mode", "'event':'mode','mode':'read-only'", "s mode set to read-only" },
	{ "memory", "'event':'limit','limit':'memory','value':67108864,'count':1",
	  "s the memory limit of 64M killed a process (reached 1 time)" },
	{ "pids", "'event':'limit','limit':'pids','value':1024,'count':2",
	  "s the pids limit of 1024 refused 2 forks" },
	{ "an event of a later release", "'event':'new\\u0007'", "s new\\x07" },
};

static void test_row(void **state)
{
	const struct row *row = *state;
	_cleanup_free_ char *line = xasprintf("{'session':'s',%s}", row->members), *text = NULL;
	_cleanup_(record_clear) struct record record = { 0 };
	json_auto_t *json = NULL;

	for (char *quote = line; (quote = strchr(quote, '\''));)
		*quote = '"';
	json = json_loads(line, 0, NULL);
	assert_non_null(json);
	record_from_json(json, &record);
	text = record_text(&record);
	assert_string_equal(text, row->text);
}

int main(void)
{
	setenv("TZ", "UTC", 1);
	return rows_run(rows, test_row);
}
