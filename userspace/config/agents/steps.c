#include "config/agents/steps.h"

#include "config/agents/settings_copy.h"
#include "config/parse/jsonc.h"

/* Lists are joined, so the user's own hooks stay. */
static void json_merge(json_t *into, json_t *from)
{
	const char *key;
	json_t *value;

	json_object_foreach(from, key, value) {
		json_t *old = json_object_get(into, key);

		if (json_is_object(old) && json_is_object(value))
			json_merge(old, value);
		else if (json_is_array(old) && json_is_array(value))
			json_array_extend(old, value);
		else
			json_object_set(into, key, value);
	}
}

static json_t *parse_given(const char *text)
{
	return text && *text ? jsonc_parse_object(text, strlen(text), 0) : json_object();
}

static size_t count_words(char *const *words)
{
	size_t count = 0;

	while (words && words[count])
		count++;
	return count;
}

/*
 * The JSON that the option will carry. It is NULL if the user's own value names a file that cannot
 * be copied, or stands in a wrapper's text.
 */
static json_t *option_json(struct steps *steps, const struct agent_context *context,
			   const char *option)
{
	const struct agent_command *found = steps->found;
	const char *given = NULL, *in_reach = NULL, *copy = settings_copy_name(context, option);
	json_t *json = json_object_get(steps->options, option);

	if (json)
		return json;
	context_find_option(found->arguments.at, found->arguments.count, option, &given);
	context_find_option(found->rest, count_words(found->rest), option, &in_reach);
	if (given && !(in_reach && streq(given, in_reach)))
		return NULL;
	json = parse_given(given);
	if (!json && copy && (json = settings_copy_read(given)))
		json_object_set_new(steps->copies, option, json_string(copy));
	json_object_set_new(steps->options, option, json);
	return json;
}

/* The same for a variable. A value that the policy removes stays removed. */
static json_t *variable_json(struct steps *steps, const struct plan *plan, const char *name)
{
	_cleanup_(strv_clear) struct strv environment = { 0 };
	_cleanup_free_ char *prefix = xasprintf("%s=", name);
	const char *given = NULL;

	if (!json_object_get(steps->variables, name)) {
		plan_environment(plan, environ, &environment);
		vec_foreach(entry, &environment)
			given = startswith(*entry, prefix) ?: given;
		json_object_set_new(steps->variables, name, parse_given(given));
	}
	return json_object_get(steps->variables, name);
}

static void add_note(struct plan *plan, const char *text, const char *fix)
{
	struct diag note = { 0 };

	diag_set(&note, 0, "%s", text);
	if (fix)
		diag_fix(&note, 0, "%s", fix);
	plan_note(plan, NULL, &note);
}

static int expand(const struct agent_context *context, const struct node *text, struct buf *out,
		  struct diag *diag)
{
	int r = variables_expand(&context->variables, text->text, EXPAND_TEXT, out, diag);

	if (r < 0)
		rule_blame(diag, text->at, NULL);
	return r;
}

static int take_json(struct steps *steps, const struct agent_context *context,
		     const struct node *step, struct diag *diag)
{
	const char *option = node_member_text(step, "option");
	const char *variable = node_member_text(step, "variable");
	const struct node *node = node_member(step, "json");
	json_auto_t *json = node ? context_to_json(context, node) : NULL;
	json_t *held = variable ? variable_json(steps, context->plan, variable) : NULL;

	if (node && !json)
		return diag_refuse_at(diag, node->at,
				      "a variable in this is unset, empty or not UTF-8",
				      "set it, or give a fallback: ${NAME:-...}");
	if (option)
		json_merge(option_json(steps, context, option), json);
	if (held) {
		json_merge(held, json);
	} else if (variable) {
		_cleanup_free_ char *text =
			xasprintf("%s is no JSON object, so the agent's profile adds nothing to it",
				  variable);

		add_note(context->plan, text, "correct it, or unset it");
	}
	return 0;
}

static int take_variables(const struct agent_context *context, const struct node *map,
			  struct diag *diag)
{
	if (!map)
		return 0;
	node_foreach_key(name, map) {
		_cleanup_(buf_clear) struct buf value = { 0 };
		int r = expand(context, name + 1, &value, diag);

		if (r < 0)
			return r;
		vec_push(&context->plan->env_set, xasprintf("%s=%s", name->text, value.at));
	}
	return 0;
}

static int take_links(const struct agent_context *context, const struct node *map,
		      struct diag *diag)
{
	if (!map)
		return 0;
	node_foreach_key(name, map) {
		_cleanup_(buf_clear) struct buf target = { 0 };
		int r = expand(context, name + 1, &target, diag);

		if (r < 0)
			return r;
		if (!target.count || access(target.at, F_OK) < 0)
			continue;
		strv_add(&context->plan->links, name->text);
		strv_add(&context->plan->links, target.at);
	}
	return 0;
}

static bool takes_arguments(const struct steps *steps, const struct agent_context *context)
{
	return context->arguments && (steps->found->rest || steps->found->text);
}

json_t *steps_option_json(struct steps *steps, const struct agent_context *context,
			  const char *option)
{
	return takes_arguments(steps, context) ? option_json(steps, context, option) : NULL;
}

static bool can_take(struct steps *steps, const struct agent_context *context,
		     const struct node *step)
{
	const char *option = node_member_text(step, "option");

	if (option)
		return steps_option_json(steps, context, option);
	return !node_member(step, "arguments") || takes_arguments(steps, context);
}

static int take_step(struct steps *steps, const struct agent_context *context,
		     const struct node *step, struct diag *diag)
{
	const struct node *files = node_member(step, "files");
	int r = 0;

	if (!context_applies(context, step))
		return 0;
	if (!can_take(steps, context, step)) {
		steps->is_short |= context->arguments && !node_member(step, "otherwise");
		node_foreach_item(other, node_member(step, "otherwise"))
			r = r ?: take_step(steps, context, other, diag);
		return r;
	}
	node_foreach_item(argument, node_member(step, "arguments")) {
		_cleanup_(buf_clear) struct buf word = { 0 };

		r = r ?: expand(context, argument, &word, diag);
		if (r == 0)
			strv_add(&steps->arguments, word.at);
	}
	if (files)
		vec_foreach(item, &files->items)
			strv_add(&context->plan->files, item->text);
	if (node_member(step, "note"))
		add_note(context->plan, node_member_text(step, "note"),
			 node_member_text(step, "fix"));
	r = r ?: take_links(context, node_member(step, "links"), diag);
	r = r ?: take_variables(context, node_member(step, "variables"), diag);
	return r ?: take_json(steps, context, step, diag);
}

int steps_take(struct steps *steps, const struct agent_context *context, struct diag *diag)
{
	int r = 0;

	steps->options = steps->options ?: json_object();
	steps->variables = steps->variables ?: json_object();
	steps->copies = steps->copies ?: json_object();
	steps->tmp = context->variables.tmp;
	node_foreach_item(step, node_member(context->section, "launch"))
		r = r ?: take_step(steps, context, step, diag);
	return r;
}

/* Puts each option's JSON in place of the user's own value, or else among the added arguments. */
static void place_options(const struct steps *steps, struct strv *files, struct strv *command,
			  struct strv *added)
{
	char *const *rest = steps->found->rest;
	const char *option, *given;
	json_t *json;

	json_object_foreach(steps->options, option, json) {
		char *const *word = context_find_option(rest, count_words(rest), option, &given);
		_cleanup_free_ char *text = json_dumps(json, JSON_COMPACT);
		const char *copy = json_string_value(json_object_get(steps->copies, option));
		char **slot;

		/* Any user can read a process's arguments, so what was in a file stays in one. */
		if (copy) {
			strv_add(files, copy);
			vec_push(files, text);
			text = xasprintf("%s/%s", steps->tmp, copy);
		}
		if (!word) {
			strv_add(added, option);
			strv_add(added, text);
			continue;
		}
		slot = &command->at[word - steps->command + streq(*word, option)];
		free(*slot);
		*slot = streq(*word, option) ? xstrdup(text) : xasprintf("%s=%s", option, text);
	}
}

static void set_command(const struct steps *steps, struct strv *files, struct strv *out)
{
	_cleanup_(strv_clear) struct strv words = { 0 }, added = { 0 };
	const struct agent_command *found = steps->found;

	vec_reserve(&words, count_words(steps->command));
	for (char *const *word = steps->command; *word; word++)
		strv_add(&words, *word);
	strv_add_all(&added, &steps->arguments);
	place_options(steps, files, &words, &added);
	for (size_t i = 0; i <= words.count; i++) {
		struct buf text = { 0 };

		if (steps->command + i == found->rest)
			strv_add_all(out, &added);
		if (steps->command + i != found->text) {
			vec_push(out, i < words.count ? xstrdup(words.at[i]) : NULL);
			continue;
		}
		buf_add(&text, *found->text, found->offset);
		vec_foreach(word, &added) {
			buf_add_char(&text, ' ');
			buf_add_quoted(&text, *word);
		}
		buf_add_str(&text, *found->text + found->offset);
		vec_push(out, buf_take(&text));
	}
}

void steps_finish(const struct steps *steps, struct plan *plan)
{
	const char *name;
	json_t *json;

	json_object_foreach(steps->variables, name, json) {
		_cleanup_free_ char *text = json_dumps(json, JSON_COMPACT);

		vec_push(&plan->env_set, xasprintf("%s=%s", name, text));
	}
	if (steps->is_short)
		add_note(
			plan,
			"the agent starts without some arguments that its profile adds, so the model may not hear of refusals",
			"start it with no wrapper, or with one that only passes \"$@\" on");
	if (steps->found->profile && plan->stack.agent)
		set_command(steps, &plan->files, &plan->command);
}

void steps_clear(struct steps *steps)
{
	strv_clear(&steps->arguments);
	json_decref(steps->options);
	json_decref(steps->variables);
	json_decref(steps->copies);
}
