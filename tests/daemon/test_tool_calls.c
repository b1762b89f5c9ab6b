/* Which tool call hears of which refusal. */
#include "base/buf.h"
#include "daemon/audit/tool_calls.h"
#include "support/rows.h"

/*
 * A script's steps: (a starts the call a, [a starts one that runs alone, )a ends it, and ! resets.
 * dx refuses x, qx does so quietly, ax allows it, and l loses a record. With a space for a, there
 * is no id.
 */
static const struct row {
	const char *name, *script;
	/* For each end: the targets with their counts, then +omitted and -lost. */
	const char *told;
	const char *labels; /* of each record */
} rows[] = {
	{ "nothing", "(a)a", ";", "" },
	{ "repeats are one refusal", "(adxdydx)a", "x2y1;", "a;a;a;" },
	{ "told once", "(adx)a)a", "x1;;", "a;" },
	{ "and again in the next call", "(adx)a(bdx)b", "x1;x1;", "a;b;" },
	{ "not what came before", "dx(a)a", ";", ";" },
	{ "not the quiet or the allowed", "(aqxay)a", ";", "a;a;" },
	{ "a start that is reported twice", "(adx(a)a", "x1;", "a;" },
	{ "no start", "dx)ady)b)c", "x1;y1;;", ";;" },
	{ "no id", "dx( dy) ", "y1;", ";;" },
	{ "parallel calls", "(adx(bdy)adz)b", "x1y1;y1z1;", "a;ab;b;" },
	{ "an end that never comes", "(a(bdx)b!(cdy)c", "x1;y1;", "ab;c;" },
	{ "a lone call with no end", "[adxdy(bdy)b", "x1'y2;", "a;a;b;" },
	{ "a lone call that ends", "[adx)a(b)b", "x1;;", "a;" },
	{ "too many refusals", "(adsdtdudvdwdxdydsl )a", "s2t1u1v1w1+2-1;", "a;a;a;a;a;a;a;a;a;" },
	{ "too many calls", "(a(b(c(d(e(f(g(h(i(j(k(l(m(n(o(p(qdx", "", "bcdefghijklmnopq;" },
};

static void step_record(struct tool_calls *calls, char kind, const char *target, struct buf *labels)
{
	json_auto_t *record =
		kind == 'l' ? json_pack("{ss si}", "event", "lost", "count", 1) :
			      json_pack("{ss ss ss ss sb si}", "event", "access", "class", "read",
					"target", target, "verdict", kind == 'a' ? "allow" : "deny",
					"quiet", kind == 'q', "count", 1);
	json_t *id;
	size_t i;

	tool_calls_label(calls, record);
	tool_calls_note(calls, record);
	buf_add_str(labels, json_member_text(record, "tool_use_id") ?: "");
	json_array_foreach(json_object_get(record, "tool_use_ids"), i, id)
		buf_add_str(labels, json_string_value(id));
	buf_add_char(labels, ';');
}

static void step_end(struct tool_calls *calls, const char *id, struct buf *told)
{
	json_auto_t *reply = tool_calls_end(calls, id);
	json_t *refusals, *record;
	int omitted, lost;
	size_t i;

	assert_int_equal(json_unpack(reply, "{so si si}", "refusals", &refusals, "omitted",
				     &omitted, "lost", &lost),
			 0);
	json_array_foreach(refusals, i, record)
		buf_addf(told, "%s%lld%s", json_member_text(record, "target"),
			 json_integer_value(json_object_get(record, "count")),
			 json_object_get(record, "earlier") ? "'" : "");
	if (omitted || lost)
		buf_addf(told, "+%d-%d", omitted, lost);
	buf_add_char(told, ';');
}

static void test_row(void **state)
{
	const struct row *row = *state;
	_cleanup_(tool_calls_clear) struct tool_calls calls = { 0 };
	_cleanup_(buf_clear) struct buf told = { 0 }, labels = { 0 };

	for (const char *step = row->script; *step; step += *step == '!' ? 1 : 2) {
		const char word[] = { step[1], '\0' }, *id = *word == ' ' ? NULL : word;

		if (*step == '!')
			tool_calls_clear(&calls);
		else if (*step == '(' || *step == '[')
			tool_calls_start(&calls, id, *step == '[');
		else if (*step == ')')
			step_end(&calls, id, &told);
		else
			step_record(&calls, *step, word, &labels);
	}
	assert_string_equal(told.at ?: "", row->told);
	assert_string_equal(labels.at ?: "", row->labels);
}

int main(void)
{
	return rows_run(rows, test_row);
}
