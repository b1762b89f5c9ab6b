#include "import/render.h"

#include "base/buf.h"
#include "base/escape.h"

/* Escaping makes it up to four times as long, and a 'why' holds 1,024 bytes. */
#define REMARK_MAX_BYTES 240

/* Free text on one line, without what a terminal acts on or YAML refuses. */
static char *remark(const char *text)
{
	_cleanup_free_ char *start = xstrndup(text, REMARK_MAX_BYTES);
	_cleanup_free_ char *safe = escape_terminal(start);

	for (char *at = safe; (at = strstr(at, "\xef\xbf")); at++)
		if (at[2] == '\xbe' || at[2] == '\xbf')
			at[2] = '\xbd';
	return xasprintf("%s%s", safe, strlen(text) > REMARK_MAX_BYTES ? "..." : "");
}

static void add_quoted(struct buf *out, const char *before, const char *text)
{
	buf_addf(out, "%s'", before);
	for (; *text; text++)
		buf_add(out, *text == '\'' ? "''" : text, *text == '\'' ? 2 : 1);
	buf_add_str(out, "'\n");
}

static void add_rule(struct buf *out, const struct draft_rule *rule)
{
	_cleanup_free_ char *origin = xasprintf("imported from %s", rule->place.entry);
	_cleanup_free_ char *why = remark(rule->why && *rule->why ? rule->why : origin);

	if (rule->effect != EFFECT_DENY && rule->effect != EFFECT_ASK && !rule->why &&
	    !rule->except.count) {
		add_quoted(out, "    - ", rule->match);
		return;
	}
	add_quoted(out, "    - match: ", rule->match);
	if (rule->except.count)
		buf_add_str(out, "      except:\n");
	vec_foreach(hole, &rule->except)
		add_quoted(out, "        - ", *hole);
	if (rule->for_agent)
		buf_add_str(out, "      for: agent\n");
	add_quoted(out, "      why: ", why);
}

static void add_class(struct buf *out, const struct draft *draft, enum access_class class)
{
	static const enum effect order[] = { EFFECT_DENY, EFFECT_ASK, EFFECT_ALLOW, EFFECT_GRANT };
	const char *name;
	json_t *value;

	if (draft->has_default[class])
		buf_addf(out, "  default: %s\n", verdict_names[draft->defaults[class]]);
	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		size_t count = 0;

		vec_foreach(rule, &draft->rules) {
			if (rule->class != class || rule->effect != order[i] || rule->removed)
				continue;
			if (!count++)
				buf_addf(out, "  %s:\n", effect_names[order[i]]);
			add_rule(out, rule);
		}
	}
	if (class != CLASS_ENV || !draft->env_set)
		return;
	buf_add_str(out, "  set:\n");
	json_object_foreach(draft->env_set, name, value) {
		buf_addf(out, "    '%s'", name);
		add_quoted(out, ": ", json_string_value(value));
	}
}

static void add_credentials(struct buf *out, const struct draft *draft)
{
	size_t count = 0;

	vec_foreach(credential, &draft->credentials) {
		if (credential->removed)
			continue;
		buf_addf(out, "%s  '%s':\n    from: {env: '%s'}\n    hosts:\n",
			 count++ ? "" : "\ncredentials:\n", credential->name, credential->name);
		vec_foreach(host, &credential->hosts)
			add_quoted(out, "      - ", *host);
		if (credential->allow.count)
			buf_add_str(out, "    allow:\n");
		vec_foreach(rule, &credential->allow)
			add_quoted(out, "      - ", *rule);
	}
}

/* The warnings stay with the policy, also when nobody saw standard error. */
static void add_warnings(struct buf *out, const struct draft *draft)
{
	size_t count = 0;

	vec_foreach(finding, &draft->findings) {
		_cleanup_free_ char *entry = remark(finding->place.entry);
		_cleanup_free_ char *message = remark(finding->message);

		if (!finding->loosens)
			continue;
		if (!count++)
			buf_add_str(out, "#\n# It does not enforce these in full:\n");
		buf_addf(out, "#   %s\n#     %s\n", entry, message);
	}
}

char *render_policy(const struct draft *draft)
{
	static const char *const bases[] = { [BASE_UNRESTRICTED] = "unrestricted",
					     [BASE_WORKSPACE_WRITE] = "workspace-write",
					     [BASE_READ_ONLY] = "read-only" };
	struct buf out = { 0 };

	buf_add_str(&out, "# Made by 'cordon import'. Read it before you use it.\n");
	add_warnings(&out, draft);
	buf_addf(&out, "version: 1\nextends: [%s]\n", bases[draft->base]);
	for (int class = 0; class < CLASS_COUNT; class ++) {
		_cleanup_(buf_clear) struct buf body = { 0 };

		add_class(&body, draft, class);
		if (body.count)
			buf_addf(&out, "\n%s:\n%s", class_names[class], body.at);
	}
	add_credentials(&out, draft);
	return buf_take(&out);
}
