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
	struct record record = { .event = kind == 'l' ? RECORD_LOST : RECORD_ACCESS, .count = 1 };

	if (kind != 'l')
		record.refusal =
			(struct access_record){ .access = { CLASS_READ, .target = (char *)target },
						.verdict =
							kind == 'a' ? VERDICT_ALLOW : VERDICT_DENY,
						.quiet = kind == 'q' };
	tool_calls_label(calls, &record.tools);
	tool_calls_note(calls, &record);
	buf_add_str(labels, record.tools.id ?: "");
	vec_foreach(id, &record.tools.ids)
		buf_add_str(labels, *id);
	buf_add_char(labels, ';');
	codec_clear(&tool_label_codec, &record.tools);
}

static void step_end(struct tool_calls *calls, const char *id, struct buf *told)
{
	struct tool_news news = tool_calls_end(calls, id);

	vec_foreach(record, &news.refusals)
		buf_addf(told, "%s%d%s", record->refusal.access.target, (int)record->count,
			 record->refusal.earlier ? "'" : "");
	if (news.omitted || news.lost)
		buf_addf(told, "+%d-%d", (int)news.omitted, (int)news.lost);
	buf_add_char(told, ';');
	records_clear(&news.refusals);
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
