#include "config/resolve/resolve.h"

#include "base/concat.h"
#include "config/patterns/address.h"
#include "config/patterns/command_text.h"
#include "config/patterns/environment.h"
#include "rules/command.h"
#include "shared/command.h"

/* One piece of text in a rule: its match, or one of its excepts. */
struct term {
	const char *text;
	struct position at;
	const struct rule *rule;
	/* It gives access: the match of an allow or grant, or an except of any other rule. */
	bool opens;
	/* Follow every link and leave no note, to learn the most that the term could cover. */
	bool survey;
	const struct variable *assigned;
};

static void add_note(struct resolver *resolver, struct position at, const struct rule *rule,
		     struct diag *note)
{
	if (resolver->silent) {
		diag_clear(note);
		return;
	}
	if (!resolver->lone)
		rule_blame(note, at, rule);
	vec_push(&resolver->plan->notes, *note);
	*note = (struct diag){ 0 };
}

static int add_path(struct resolver *resolver, const struct term *term, const char *expanded,
		    struct strv *patterns, struct diag *diag)
{
	_cleanup_(glob_clear) struct glob glob = { 0 };
	_cleanup_(diag_clear) struct diag note = { 0 };
	const struct strv none = { 0 };
	const struct strv *holes = patterns == &term->rule->match ? &term->rule->except : &none;
	int r = glob_parse(expanded, resolver->variables.workspace, &glob, diag);

	if (r < 0)
		return r;
	/* A profile spares a home that lies in /tmp. A home of "/" must not cancel the rule. */
	if (!glob.prefix[1] && term->rule->origin == ORIGIN_SHIPPED && streq(term->text, "~"))
		return 0;
	if (term->survey && !term->opens) {
		vec_push(patterns, glob_pattern(glob.prefix, glob.tail));
		return 0;
	}
	if (term->survey || !term->opens)
		return links_add_closing(&resolver->links, &glob, holes, patterns, diag);

	r = links_add_opening(&resolver->links, &glob, patterns, &note, diag);
	if (note.message)
		add_note(resolver, term->at, term->rule, &note);
	return r;
}

static bool starts_anywhere(const char *text)
{
	return text[0] == '*' && text[1] == '*' && text[2] == '/';
}

/* Whether add_path() would add just this text, as it would for most of a profile's. */
static bool is_own_pattern(struct resolver *resolver, const struct term *term, const char *expanded)
{
	size_t prefix_length;

	return glob_is_normal(expanded, &prefix_length) &&
	       ((term->survey && !term->opens) ||
		links_cannot_affect(&resolver->links, expanded, prefix_length));
}

static int add_expansion(struct resolver *resolver, const struct term *term, const char *text,
			 const char *item, struct strv *patterns, struct diag *diag)
{
	_cleanup_(buf_clear) struct buf expanded = { 0 };
	_cleanup_(tokens_clear) struct tokens tokens = { 0 };
	struct variables variables = resolver->variables;
	int r;

	variables.list = item ? variables_find_list(text) : NULL;
	variables.item = item;
	if (starts_anywhere(text))
		buf_add_char(&expanded, '/');
	r = variables_expand(&variables, text, EXPAND_PATTERN, &expanded, diag);
	if (r < 0)
		return r;
	if (is_own_pattern(resolver, term, expanded.at)) {
		vec_push(patterns, buf_take(&expanded));
		return 0;
	}
	if (term->rule->class != CLASS_CONNECT || *expanded.at != KEY_ABSTRACT)
		return add_path(resolver, term, expanded.at, patterns, diag);
	if (pattern_parse(expanded.at, &tokens) < 0)
		return diag_refuse(diag, "no rule can name this abstract socket",
				   "write '?' in place of its punctuation");
	vec_push(patterns, buf_take(&expanded));
	return 0;
}

/* Expands once, or once for each item of a list such as ${git}. */
static int add_expansions(struct resolver *resolver, const struct term *term, const char *text,
			  struct strv *patterns, struct diag *diag)
{
	const struct workspace *workspace = resolver->links.workspace;
	const struct strv *items = term->opens ? &workspace->git : &workspace->git_claimed;
	int r = add_expansion(resolver, term, text, NULL, patterns, diag);
	const char *list = r == -ENODATA ? variables_find_list(text) : NULL;

	if (!list)
		return r;
	if (!streq(list, "git")) {
		if (term->opens) {
			diag_set(diag, -EINVAL,
				 "${%s} cannot open anything, as a repository chooses it", list);
			return diag_fix(diag, -EINVAL, "write the path itself");
		}
		items = streq(list, "git_hooks")  ? &workspace->git_hooks :
			streq(list, "git_others") ? &workspace->git_others :
			streq(list, "git_files")  ? &workspace->git_files :
						    &workspace->git_includes;
	}
	diag_clear(diag);
	r = 0;
	vec_foreach(item, items)
		r = r ?: add_expansion(resolver, term, text, *item, patterns, diag);
	return r;
}

static int parse_destination(struct resolver *resolver, const struct term *term,
			     struct strv *patterns, struct diag *diag)
{
	_cleanup_(buf_clear) struct buf expanded = { 0 };
	const char *socket = startswith(term->text, "unix:");
	struct address_ranges ranges;
	int r;

	if (socket && (!*socket || streq(socket, "@")))
		return diag_refuse(diag, "the socket has no name", "write unix:PATH or unix:@NAME");
	if (socket)
		return add_expansions(resolver, term, socket, patterns, diag);

	r = variables_expand(&resolver->variables, term->text, EXPAND_TEXT, &expanded, diag);
	r = r ?: address_parse(expanded.at, &ranges, diag);
	if (r == 0)
		address_add_patterns(patterns, &ranges);
	return r;
}

static int parse_ports(struct resolver *resolver, const struct term *term, struct strv *patterns,
		       struct diag *diag)
{
	_cleanup_(buf_clear) struct buf expanded = { 0 };
	struct address_range range;
	int r = variables_expand(&resolver->variables, term->text, EXPAND_TEXT, &expanded, diag);

	r = r ?: address_parse_ports(expanded.at, &range, diag);
	if (r == 0)
		patterns_add_ports(patterns, (const char[]){ KEY_LISTEN, '\0' }, &range);
	return r;
}

/* An exception may name the program's directory, which tells git's own calls from others. */
static int parse_command_hole(struct resolver *resolver, const char *text, struct strv *patterns,
			      struct diag *diag)
{
	size_t length = strcspn(text, "/ \t'\"$~*"), first = patterns->count;
	bool has_directory = length && length <= DIRECTORY_MAX_BYTES && text[length] == '/';
	_cleanup_free_ char *directory = xstrndup(text, length);
	_cleanup_(strv_clear) struct strv words = { 0 };
	int r;

	r = command_text_parse(&resolver->variables, text + (has_directory ? length + 1 : 0),
			       &words, diag);
	r = r ?: command_add_exact(patterns, &words, diag);
	if (r == 0 && has_directory)
		command_keep_to_directory(patterns, first, directory);
	return r;
}

static int parse_command(struct resolver *resolver, const struct term *term, struct strv *patterns,
			 struct diag *diag)
{
	_cleanup_(strv_clear) struct strv words = { 0 };
	int r;

	if (term->opens && patterns == &term->rule->except)
		return parse_command_hole(resolver, term->text, patterns, diag);
	r = command_text_parse(&resolver->variables, term->text, &words, diag);
	if (r < 0 || !term->opens)
		return r ?: command_add_loose(patterns, &words, diag);
	command_add_prefix(patterns, &words);
	return 0;
}

static int parse_term(struct resolver *resolver, const struct term *term, struct strv *patterns,
		      struct diag *diag)
{
	switch (term->rule->class) {
	case CLASS_CONNECT:
		return parse_destination(resolver, term, patterns, diag);
	case CLASS_LISTEN:
		return parse_ports(resolver, term, patterns, diag);
	case CLASS_COMMAND:
		return parse_command(resolver, term, patterns, diag);
	case CLASS_ENV:
		return environment_add_glob(term->text, patterns, diag);
	default:
		if (*term->text == '!')
			return diag_refuse(diag, "'!' does not negate a rule",
					   "use {match: ..., except: [...]}, or \\! for a name "
					   "that starts so");
		return add_expansions(resolver, term, term->text, patterns, diag);
	}
}

static int too_many(struct diag *diag, int limit, const char *what)
{
	diag_set(diag, -E2BIG, "the policy has more than %d %s", limit, what);
	return diag_fix(diag, -E2BIG, "name directories instead of their files");
}

static int add_term(struct resolver *resolver, const struct term *term, struct strv *patterns,
		    struct diag *diag)
{
	const struct variables usual = resolver->variables;
	size_t before = patterns->count;
	int r;

	if (!*term->text)
		return diag_refuse(diag, "an empty rule", "check for an unset shell variable");
	if (term->opens && resolver->opening)
		resolver->variables = *resolver->opening;
	resolver->variables.more = term->assigned ?: resolver->variables.more;
	r = parse_term(resolver, term, patterns, diag);
	resolver->variables = usual;
	resolver->pattern_count += patterns->count - before ?: 1;
	if (resolver->pattern_count > RESOLVE_MAX_PATTERNS)
		return too_many(diag, RESOLVE_MAX_PATTERNS, "patterns");
	for (size_t i = before; i < patterns->count && r == 0; i++)
		if (strlen(patterns->at[i]) > PATTERN_MAX_BYTES)
			r = diag_refuse(diag, "the rule is too long", "keep it within %d bytes",
					PATTERN_MAX_BYTES);
	return r;
}

static char *clause_text(const struct clause *clause, const char *text)
{
	return text && !clause->is_shipped ? xstrdup(text) : (char *)text;
}

/* Fills in a rule. On failure, at is the place of the text at fault. */
static int resolve(struct resolver *resolver, const struct source *source,
		   const struct clause *clause, bool survey, struct rule *rule, struct position *at,
		   struct diag *diag)
{
	struct term term = { .rule = rule,
			     .opens = !effect_opens(clause->effect),
			     .survey = survey,
			     .assigned = source ? source->assigned : NULL };
	int r = 0;

	*rule = (struct rule){
		.class = clause->class,
		.effect = clause->effect,
		.origin = source ? source->origin : ORIGIN_USER,
		.text = clause_text(clause, clause->match),
		.source = source && source->path ? source_place(source, clause->at) :
						   xstrdup("command line"),
		.why = clause_text(clause, clause->why),
		.when = clause->when,
		.for_agent = clause->for_agent && !survey,
		.has_static_texts = clause->is_shipped,
	};
	for (size_t i = 0; i < clause->except_count && r == 0; i++) {
		term.text = clause->except[i].text;
		term.at = *at = clause->except[i].at;
		r = add_term(resolver, &term, &rule->except, diag);
		/* Without this hole the rule only narrows more. */
		if (r == -ENOENT && resolver->variables.withheld && term.opens) {
			diag_clear(diag);
			r = 0;
		}
	}
	if (r < 0)
		return r;
	term.text = clause->match;
	term.at = *at = clause->at;
	term.opens = !term.opens;
	return add_term(resolver, &term, &rule->match, diag);
}

static int resolver_add_path(struct resolver *resolver, const char *text, bool opens,
			     struct strv *patterns, struct diag *diag)
{
	struct rule rule = { .class = CLASS_WRITE };
	/* A surveyed term that closes is taken as it is written. */
	const struct term term = { .text = text,
				   .rule = &rule,
				   .survey = opens || starts_anywhere(text) };

	return add_term(resolver, &term, patterns, diag);
}

int resolver_add_paths(struct resolver *resolver, const struct texts *texts, bool opens,
		       struct strv *out, struct diag *diag)
{
	for (size_t i = 0; i < texts->count; i++) {
		int r = resolver_add_path(resolver, texts->at[i].text, opens, out, diag);

		if (r < 0) {
			rule_blame(diag, texts->at[i].at, NULL);
			return r;
		}
	}
	return 0;
}

void resolver_survey(struct resolver *resolver, const struct source *source,
		     const struct clause *clause)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	struct position at;
	struct rule rule;

	if (clause->class != CLASS_WRITE || !effect_opens(clause->effect) ||
	    resolver->pattern_count > RESOLVE_MAX_PATTERNS)
		return;
	/* A clause that fails here fails again, and is reported, when it is added. */
	if (resolve(resolver, source, clause, true, &rule, &at, &ignored) == 0)
		vec_push(&resolver->links.writable.rules, rule);
	else
		rule_clear(&rule);
}

void resolver_start_layer(struct resolver *resolver, enum layer_kind kind)
{
	resolver->layer = kind;
	resolver->pattern_count = 0;
	for (size_t i = 0; i < CLASS_COUNT; i++)
		plan_policy(resolver->plan, kind)->defaults[i] = VERDICT_ALLOW;
}

void resolver_set_defaults(struct resolver *resolver, const struct source *source)
{
	struct policy *policy = plan_policy(resolver->plan, resolver->layer);

	for (size_t i = 0; i < CLASS_COUNT; i++)
		if (source->document.has_default[i])
			policy->defaults[i] = source->document.defaults[i];
}

struct rule *resolver_push(struct resolver *resolver, struct rule rule, struct position at)
{
	struct policy *policy = plan_policy(resolver->plan, resolver->layer);

	/* Only the own layer tells the agent from its commands. The others must let it pass. */
	if (resolver->layer != LAYER_OWN && effect_opens(rule.effect))
		rule.for_agent = false;
	vec_push(&resolver->plan->places[resolver->layer], at);
	vec_push(&policy->rules, rule);
	return &vec_last(&policy->rules);
}

static bool umask_is_private(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return mode_is_private(S_IFREG | (0666 & ~mask));
}

int resolver_add(struct resolver *resolver, const struct source *source,
		 const struct clause *clause, struct diag *diag)
{
	_cleanup_(rule_clear) struct rule rule = { 0 };
	struct position at = clause->at;
	size_t step;
	int r;

	if ((clause->needs_open_umask && umask_is_private()) ||
	    (clause->needs_no_undo && resolver->plan->undo.enabled))
		return 0;
	resolver->links.suspect_all = source && source->saved;
	r = resolve(resolver, source, clause, false, &rule, &at, diag);
	if (r == -ENOENT && resolver->variables.withheld) {
		diag_clear(diag);
		return 0;
	}
	if (r == -ENOENT && effect_opens(clause->effect) && !resolver->lone) {
		_cleanup_free_ char *cause = diag->message;

		diag->message =
			xasprintf("%s, so this %s is dropped", cause, effect_names[clause->effect]);
		add_note(resolver, at, &rule, diag);
		return 0;
	}

	/*
	 * A grant lifts only rules that cover all of it. A link and its target may lie under
	 * different rules, so each is granted by itself.
	 */
	step = rule.match.count;
	if (step && clause->effect == EFFECT_GRANT && *rule.match.at[0] == '/')
		step = 1;
	for (size_t i = 0; i < rule.match.count && r == 0; i += step) {
		struct rule part = rule;

		part.match = (struct strv){ rule.match.at + i, step, step };
		if (plan_policy(resolver->plan, resolver->layer)->rules.count >= POLICY_MAX_RULES) {
			r = too_many(diag, POLICY_MAX_RULES, "rules");
		} else if (step < rule.match.count) {
			resolver_push(resolver, rule_copy(&part), clause->at);
		} else {
			resolver_push(resolver, rule, clause->at);
			rule = (struct rule){ 0 };
		}
	}
	if (r < 0 && !resolver->lone)
		rule_blame(diag, at, &rule);
	return r;
}

/* Adds each setting of a map, as one NAME=VALUE entry or as two entries. */
static int add_settings(const struct resolver *resolver, const struct node *map, bool joined,
			struct strv *out, struct diag *diag)
{
	if (!map)
		return 0;
	node_foreach_key(key, map) {
		_cleanup_(buf_clear) struct buf value = { 0 };
		int r = variables_expand(&resolver->variables, key[1].text, EXPAND_TEXT, &value,
					 diag);

		if (r < 0) {
			rule_blame(diag, key[1].at, NULL);
			return r;
		}
		if (joined) {
			vec_push(out, xconcat(key->text, "=", value.at));
		} else {
			strv_add(out, key->text);
			strv_add(out, value.at);
		}
	}
	return 0;
}

int resolver_add_settings(const struct resolver *resolver, const struct source *source,
			  struct diag *diag)
{
	const struct document *document = &source->document;
	struct plan *plan = resolver->plan;
	size_t first = plan->env_set.count;
	int r = add_settings(resolver, document->env_set, true, &plan->env_set, diag);

	/* Two profiles may set the same, and the later copy is dropped. */
	for (size_t i = plan->env_set.count; source->origin == ORIGIN_SHIPPED && i-- > first;) {
		char *setting = plan->env_set.at[i];

		if (strv_contains(&plan->shipped_env_set, setting)) {
			vec_forget(&plan->env_set, setting);
			free(setting);
		} else {
			strv_add(&plan->shipped_env_set, setting);
		}
	}
	return r ?: add_settings(resolver, document->git_config, false, &plan->git_config, diag);
}
