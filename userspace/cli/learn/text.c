/* Learned rules as a policy file. */
#include "cli/learn/learn.h"

#include "base/buf.h"
#include "base/escape.h"
#include "explain/prompt.h"
#include "explain/text.h"

/* With more rules than this, several share a line. */
#define LISTED_RULES 16
#define LINE_COLUMNS 100
#define COMMENTS_OF_A_KIND 5
#define COMMENT_COLUMNS 240

/* Takes the text over. No name can end the comment, and so add a rule. */
static void add_comment(struct buf *out, const char *indent, char *text)
{
	_cleanup_free_ char *safe = escape_terminal(text);
	_cleanup_free_ char *line = prompt_shorten(safe, COMMENT_COLUMNS);

	for (char *at = line; (at = strstr(at, "\xef\xbf")); at++)
		if (at[2] == '\xbe' || at[2] == '\xbf')
			at[2] = '\xbd';
	buf_addf(out, "# %s%s\n", indent, line);
	free(text);
}

static void add_rest(struct buf *out, size_t count, const char *session)
{
	if (count > COMMENTS_OF_A_KIND)
		add_comment(out, "  ",
			    xasprintf("and %zu more: cordon learn --json %s",
				      count - COMMENTS_OF_A_KIND, session));
}

static void add_gaps(struct buf *out, const struct learned *learned, const char *session)
{
	if (learned->gaps.count)
		buf_add_str(out, "# Left out, for you to decide:\n");
	for (size_t i = 0; i < learned->gaps.count && i < COMMENTS_OF_A_KIND; i++) {
		const struct learned_gap *gap = &learned->gaps.at[i];

		add_comment(out, "  ",
			    xasprintf("%s %s: %s", class_names[gap->class], gap->target, gap->why));
	}
	add_rest(out, learned->gaps.count, session);
}

static void add_refused(struct buf *out, const struct learn_report *report)
{
	size_t count = report->refused.count;

	if (count)
		buf_add_str(out, "# Refused, and not opened by this policy:\n");
	for (size_t i = 0; i < count && i < COMMENTS_OF_A_KIND; i++) {
		const struct access_record *refusal = &report->refused.at[i].refusal;
		_cleanup_free_ char *access = access_text(&refusal->access);
		_cleanup_free_ char *cause = cause_text(&refusal->cause, refusal);

		add_comment(out, "  ", xasprintf("%s: %s", access, cause));
	}
	add_rest(out, count, report->session);
}

void learn_add_omissions(struct buf *out, const struct learned *learned,
			 const struct learn_report *report)
{
	add_gaps(out, learned, report->session);
	add_refused(out, report);
}

static void add_quoted(struct buf *out, const char *before, const char *text)
{
	buf_addf(out, "%s'", before);
	for (; *text; text++)
		buf_add(out, *text == '\'' ? "''" : text, *text == '\'' ? 2 : 1);
	buf_add_char(out, '\'');
}

char *learn_rule_text(const struct learned_rule *rule)
{
	struct buf out = { 0 };

	add_quoted(&out, rule->except.count ? "{match: " : "", rule->match);
	vec_foreach(hole, &rule->except)
		add_quoted(&out, hole == rule->except.at ? ", except: [" : ", ", *hole);
	buf_add_str(&out, rule->except.count ? "]}" : "");
	return buf_take(&out);
}

static void add_list(struct buf *out, const struct strv *items, bool packed)
{
	size_t line = out->count;

	buf_add_str(out, packed ? "  allow: [" : "  allow:\n");
	vec_foreach(item, items) {
		if (!packed) {
			buf_addf(out, "    - %s\n", *item);
			continue;
		}
		if (item != items->at && out->count - line + strlen(*item) + 2 > LINE_COLUMNS) {
			line = out->count + 1;
			buf_add_str(out, "\n   ");
		}
		buf_addf(out, "%s%s%s", item == items->at ? "" : " ", *item,
			 item + 1 < items->at + items->count ? "," : "]\n");
	}
}

char *learn_text(const struct needs *needs, const struct learned *learned,
		 const struct learn_report *report)
{
	struct buf out = { 0 };

	add_comment(&out, "",
		    xasprintf("Made by 'cordon learn' from session %s. Read it before you use it.",
			      report->session));
	buf_add_str(&out,
		    "# It adds to the -p files and flags of that run, so pass those again.\n");
	vec_foreach(warning, &report->warnings)
		add_comment(&out, "Warning: ", xstrdup(*warning));
	buf_add_str(&out, "version: 1\n");
	add_quoted(&out, "extends: [", report->profile);
	buf_add_str(&out, "]\n");

	for (int class = 0; class < CLASS_COUNT; class ++) {
		_cleanup_(strv_clear) struct strv items = { 0 };

		vec_foreach(rule, &learned->rules)
			if ((int)rule->class == class)
				vec_push(&items, learn_rule_text(rule));
		if (!items.count)
			continue;
		buf_addf(&out, "%s:\n", class_names[class]);
		if (report->own_default[class])
			buf_addf(&out, "  default: %s\n", verdict_names[needs->defaults[class]]);
		add_list(&out, &items, learned->rules.count > LISTED_RULES);
	}
	if (!learned->rules.count)
		buf_add_str(&out, "# No rule was learned.\n");
	learn_add_omissions(&out, learned, report);
	return buf_take(&out);
}
