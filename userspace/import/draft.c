#include "import/draft.h"

#include "base/escape.h"
#include "config/layers/launch.h"
#include "config/patterns/address.h"
#include "config/patterns/command_text.h"
#include "config/patterns/environment.h"
#include "config/patterns/glob.h"
#include "rules/command.h"
#include "rules/pattern.h"
#include "shared/mark.h"

#define MATCH_MAX_BYTES 2048

static struct variables variables_of(const struct draft *draft)
{
	return (struct variables){ .home = draft->workspace->home,
				   .workspace = draft->workspace->root,
				   .tmp = PLAN_EXAMPLE_TMP };
}

static int parse_path(const struct draft *draft, const char *match, char **ret, struct diag *diag)
{
	const struct variables variables = variables_of(draft);
	_cleanup_(buf_clear) struct buf expanded = { 0 };
	_cleanup_(glob_clear) struct glob glob = { 0 };
	int r;

	r = variables_expand(&variables, match, EXPAND_PATTERN, &expanded, diag);
	if (r == 0)
		r = glob_parse(expanded.at, variables.workspace, &glob, diag);
	if (r == 0)
		*ret = glob_pattern(glob.prefix, glob.tail);
	return r;
}

char *draft_pattern(const struct draft *draft, const char *match)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	char *pattern = NULL;

	parse_path(draft, match, &pattern, &ignored);
	return pattern;
}

bool draft_pattern_covers(const char *outer, const char *inner)
{
	return outer && inner && patterns_cover(&(struct strv){ (char **)&outer, 1, 1 }, inner);
}

/* Gives the rule to the parsers that will read the policy. */
static int parse_rule(const struct draft *draft, struct draft_rule *rule, struct diag *diag)
{
	const struct variables variables = variables_of(draft);
	_cleanup_(strv_clear) struct strv words = { 0 }, patterns = { 0 };
	_cleanup_free_ char *printable = escape_terminal(rule->match);
	const char *socket = startswith(rule->match, "unix:");

	if (!*rule->match || strlen(rule->match) > MATCH_MAX_BYTES)
		return diag_set(diag, -EINVAL, "it is %s", *rule->match ? "too long" : "empty");
	if (!streq(printable, rule->match) || strstr(printable, "\xef\xbf\xbe") ||
	    strstr(printable, "\xef\xbf\xbf"))
		return diag_set(diag, -EINVAL, "it holds a control or invisible character");

	if (rule->class == CLASS_ENV)
		return environment_add_glob(rule->match, &patterns, diag);
	if (rule->class == CLASS_COMMAND)
		return command_text_parse(&variables, rule->match, &words, diag) ?:
			       command_add_loose(&patterns, &words, diag);
	if (rule->class != CLASS_CONNECT)
		return parse_path(draft, rule->match, &rule->pattern, diag);
	if (socket)
		return parse_path(draft, socket, &rule->pattern, diag);
	return address_parse(rule->match, &(struct address_ranges){ 0 }, diag);
}

static struct place place_of(const struct item *item)
{
	return (struct place){ item->draft->file, item->line,
			       item->text ? xasprintf("%s: %s", item->key, item->text) :
					    xstrdup(item->key) };
}

static void draft_rule_clear(struct draft_rule *rule)
{
	free(rule->match);
	free(rule->pattern);
	free(rule->why);
	free(rule->place.entry);
	strv_clear(&rule->except);
}

static bool make_rule(const struct item *item, enum access_class class, const char *match,
		      struct draft_rule *ret)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	struct draft *draft = item->draft;

	if (draft->rules.count + draft->openings.count >= DRAFT_MAX_RULES)
		return draft_fail(item, "too many rules",
				  "name directories instead of their files");
	*ret = (struct draft_rule){ .class = class,
				    .effect = item->effect,
				    .firmness = item->firmness,
				    .scope = draft->scope,
				    .for_agent = item->for_agent,
				    .idle = item->reopens,
				    .match = xstrdup(match),
				    .why = item->why ? xstrdup(item->why) : NULL,
				    .place = place_of(item) };
	if (parse_rule(draft, ret, &diag) == 0)
		return true;
	draft_skip(item, "%s", diag.message);
	draft_rule_clear(ret);
	return false;
}

bool draft_add(const struct item *item, enum access_class class, const char *match)
{
	struct draft_rule rule;

	vec_foreach(other, &item->draft->rules)
		if (other->class == class && other->effect == item->effect &&
		    other->firmness == item->firmness && streq(other->match, match) &&
		    (other->firmness == FIRM || other->scope == item->draft->scope))
			return true;
	if (!make_rule(item, class, match, &rule))
		return false;
	vec_push(&item->draft->rules, rule);
	return true;
}

void draft_add_opening(const struct item *item, enum access_class class, const char *match)
{
	struct draft_rule rule;

	if (make_rule(item, class, match, &rule))
		vec_push(&item->draft->openings, rule);
}

void draft_set_base(struct draft *draft, enum draft_base base)
{
	draft->base = MAX(draft->base, base);
}

void draft_set_default(struct draft *draft, enum access_class class, enum verdict verdict)
{
	if (!draft->has_default[class] || verdict < draft->defaults[class])
		draft->defaults[class] = verdict;
	draft->has_default[class] = true;
}

/* Takes the texts over. An entry that gives several rules may give the same remark for each. */
static void add_finding(struct draft *draft, struct finding finding)
{
	const struct finding *last =
		draft->findings.count ? &draft->findings.at[draft->findings.count - 1] : NULL;

	if (last && last->place.file == finding.place.file &&
	    last->place.line == finding.place.line &&
	    streq(last->place.entry, finding.place.entry) &&
	    streq(last->message, finding.message)) {
		free(finding.place.entry);
		free(finding.message);
	} else {
		vec_push(&draft->findings, finding);
	}
}

bool draft_skip(const struct item *item, const char *format, ...)
{
	_cleanup_free_ char *reason = NULL;
	va_list args;

	va_start(args, format);
	reason = xvasprintf(format, args);
	va_end(args);
	draft_report(item, item_restricts(item), "not carried: %s", reason);
	return false;
}

void draft_report(const struct item *item, bool loosens, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_finding(item->draft,
		    (struct finding){ place_of(item), xvasprintf(format, args), loosens });
	va_end(args);
}

void draft_report_rule(struct draft *draft, const struct draft_rule *rule, bool loosens,
		       const char *format, ...)
{
	struct place place = { rule->place.file, rule->place.line, xstrdup(rule->place.entry) };
	va_list args;

	va_start(args, format);
	add_finding(draft, (struct finding){ place, xvasprintf(format, args), loosens });
	va_end(args);
}

bool draft_fail(const struct item *item, const char *problem, const char *fix)
{
	struct diag *error = &item->draft->error;
	_cleanup_free_ char *entry = place_of(item).entry;

	if (error->message)
		return false;
	diag_write_at(error, (struct position){ item->draft->file, item->line, 0 }, "%s: %s", entry,
		      problem);
	diag_write_fix(error, "%s", fix);
	return false;
}

static void apply_openings(struct draft *draft, struct draft_rule *rule)
{
	vec_foreach(opening, &draft->openings) {
		if (opening->class != rule->class || opening->scope != rule->scope)
			continue;
		if (draft_pattern_covers(opening->pattern, rule->pattern)) {
			rule->removed |= rule->firmness == IMPLIED;
		} else if (draft_pattern_covers(rule->pattern, opening->pattern)) {
			strv_take_unique(&rule->except, xstrdup(opening->match));
			opening->idle = false;
		}
	}
}

bool draft_rule_covers_path(const struct draft *draft, const struct draft_rule *rule,
			    const char *path)
{
	_cleanup_free_ char *pattern = draft_pattern(draft, path);

	vec_foreach(hole, &rule->except) {
		_cleanup_free_ char *open = draft_pattern(draft, *hole);

		if (draft_pattern_covers(open, pattern))
			return false;
	}
	return draft_pattern_covers(rule->pattern, pattern);
}

/* The profile keeps other sessions' temporary directories closed, and so must an import. */
static void spare_other_sessions(const struct draft *draft, struct draft_rule *rule)
{
	static const char *const places[] = { "/tmp", "/var/tmp", "/dev/shm" };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		_cleanup_free_ char *hole = xasprintf("%s/" SESSION_TMP_PREFIX "*", places[i]);

		if (draft_pattern_covers(rule->pattern, hole))
			strv_add(&rule->except, hole);
	}
}

/* No allow lifts a deny of the profile's. */
static void report_closed_openings(struct draft *draft)
{
	_cleanup_(plan_clear) struct plan usual = { 0 };
	_cleanup_(diag_clear) struct diag ignored = { 0 };

	if (draft->base == BASE_UNRESTRICTED || !draft->openings.count ||
	    plan_resolve_default(draft->workspace->root, &usual, &ignored) < 0)
		return;
	vec_foreach(opening, &draft->openings) {
		vec_foreach(deny, &usual.policy.rules) {
			if (opening->idle || deny->effect != EFFECT_DENY ||
			    deny->origin != ORIGIN_SHIPPED ||
			    (deny->class != opening->class && deny->class != CLASS_READ) ||
			    !patterns_cover(&deny->match, opening->pattern) ||
			    patterns_cover(&deny->except, opening->pattern))
				continue;
			draft_report_rule(
				draft, opening, false,
				"stricter here: the profile denies %s, which takes a grant",
				deny->text);
			break;
		}
	}
}

void draft_settle(struct draft *draft)
{
	if (draft->base == BASE_UNSET)
		draft->base = BASE_WORKSPACE_WRITE;
	if (draft->never_asks && draft->base != BASE_UNRESTRICTED) {
		draft_set_default(draft, CLASS_WRITE, VERDICT_DENY);
		if (!draft->has_default[CLASS_CONNECT])
			draft_set_default(draft, CLASS_CONNECT, VERDICT_DENY);
	}

	vec_foreach(rule, &draft->rules) {
		if (draft->never_asks && rule->effect == EFFECT_ASK)
			rule->effect = EFFECT_DENY;
		if (rule->firmness != FIRM)
			apply_openings(draft, rule);
		if (rule->class == CLASS_WRITE && rule->effect == EFFECT_ALLOW)
			spare_other_sessions(draft, rule);
		if (rule->class == CLASS_READ && rule->effect == EFFECT_DENY && !rule->removed &&
		    draft_rule_covers_path(draft, rule, "${workspace}"))
			draft_report_rule(draft, rule, false,
					  "this closes the workspace, to the agent too");
		if (draft->denies_all_hosts && rule->class == CLASS_CONNECT &&
		    rule->effect == EFFECT_ALLOW && !startswith(rule->match, "unix:")) {
			rule->removed = true;
			draft_report_rule(draft, rule, false,
					  "not carried: another entry denies every host");
		}
	}
	report_closed_openings(draft);
	vec_foreach(opening, &draft->openings)
		if (opening->idle)
			draft_report_rule(
				draft, opening, false,
				"not carried: no wider denyRead holds it, and the profile's denies take a grant");
}

void draft_clear(struct draft *draft)
{
	vec_foreach(rule, &draft->rules)
		draft_rule_clear(rule);
	vec_foreach(rule, &draft->openings)
		draft_rule_clear(rule);
	vec_foreach(finding, &draft->findings) {
		free(finding->place.entry);
		free(finding->message);
	}
	for (size_t i = 0; i < AGENT_KINDS; i++) {
		strv_clear(&draft->agents[i].hosts);
		strv_clear(&draft->agents[i].keys);
	}
	vec_foreach(credential, &draft->credentials) {
		free(credential->name);
		free(credential->key);
		strv_clear(&credential->hosts);
		strv_clear(&credential->allow);
	}
	vec_clear(&draft->credentials);
	vec_clear(&draft->rules);
	vec_clear(&draft->openings);
	vec_clear(&draft->findings);
	json_decref(draft->env_set);
	diag_clear(&draft->error);
}
