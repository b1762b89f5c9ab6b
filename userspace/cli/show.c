/* cordon show: what a running session may do, and what it has given up. */
#include <ctype.h>

#include "base/buf.h"
#include "base/escape.h"
#include "cli/common/usage.h"
#include "client/client.h"
#include "client/session.h"
#include "config/lint/lint.h"
#include "explain/text.h"

#define LABEL_WIDTH 11

static const char help[] =
	"Usage: cordon show [--json] SESSION\n"
	"\n"
	"Prints a running session's mode, layers, grants and limits, what a person has refused it,\n"
	"and each guarantee that it has lost. Inside a session, SESSION may be left out.\n"
	"\n"
	"      --json  Print one object\n"
	"  -h, --help  Print this help\n";

/* "FILE:LINE" without the line. */
static char *source_file(const char *source)
{
	const char *colon = strrchr(source, ':');

	return colon && isdigit((unsigned char)colon[1]) ? xstrndup(source, colon - source) :
							   xstrdup(source);
}

static json_t *layer_summary(const struct layer *layer)
{
	_cleanup_(strv_clear) struct strv sources = { 0 };
	json_t *defaults = json_object();
	int rules = 0;

	vec_foreach(rule, &layer->policy.rules) {
		if (rule->origin == ORIGIN_BUILTIN)
			continue;
		rules++;
		strv_take_unique(&sources, source_file(rule->source));
	}
	for (size_t i = 0; i < CLASS_COUNT; i++)
		json_object_set_new(defaults, class_names[i],
				    json_string(verdict_names[layer->policy.defaults[i]]));
	return json_pack("{s:s, s:s, s:s*, s:i, s:o, s:o}", "layer", layer_name(layer), "kind",
			 layer_kind_names[layer->kind], "session", layer->session, "rules", rules,
			 "sources", json_strv(&sources), "defaults", defaults);
}

/* What the launch gave up, and what grants and approvals have since. */
static json_t *losses(const struct envelope *envelope)
{
	_cleanup_(strv_clear) struct strv lost = { 0 };

	json_to_strv(json_object_get(envelope->json, "lost"), &lost);
	vec_foreach(layer, &envelope->layers) {
		vec_foreach(rule, &layer->policy.rules) {
			char *loss =
				envelope_grant_of(envelope, rule) ? lint_rule_loses(rule) : NULL;

			if (loss)
				strv_take_unique(&lost, loss);
		}
	}
	return json_strv(&lost);
}

/* From the outermost. From inside, nothing but its id is known of an enclosing session. */
static json_t *parents(const struct envelope *envelope)
{
	json_t *list = json_array();

	vec_foreach(layer, &envelope->layers) {
		_cleanup_(envelope_clear) struct envelope parent = { 0 };
		_cleanup_(diag_clear) struct diag ignored = { 0 };

		if (!layer->session || layer->kind != LAYER_OWN)
			continue;
		envelope_load(layer->session, &parent, &ignored);
		json_array_insert_new(list, 0,
				      json_pack("{s:s, s:O*, s:O*}", "session", layer->session,
						"name", json_object_get(parent.json, "name"),
						"limits", json_object_get(parent.json, "limits")));
	}
	return list;
}

static json_t *describe(const struct envelope *envelope)
{
	json_t *object = json_copy(envelope->json), *layers = json_array();

	vec_foreach(layer, &envelope->layers)
		json_array_append_new(layers, layer_summary(layer));
	json_object_update_new(object, json_pack("{s:o, s:o, s:o}", "layers", layers, "lost",
						 losses(envelope), "parents", parents(envelope)));
	return object;
}

/* Takes over a text that is safe to print, and prints nothing for an empty one. */
static void show_line(const char *label, char *text)
{
	if (*text)
		printf("%-*s%s\n", LABEL_WIDTH, label, text);
	free(text);
}

/* One line for each entry of a list, or one that says "none". */
static void show_list(const char *label, const json_t *list, char *(*print)(const json_t *))
{
	const json_t *entry;
	size_t i;

	json_array_foreach(list, i, entry)
		show_line(label, print(entry));
	if (!json_array_size(list))
		show_line(label, xstrdup("none"));
}

static char *print_text(const json_t *string)
{
	_cleanup_free_ char *bytes = json_to_bytes(string);

	return escape_terminal(bytes ?: "");
}

static char *print_layer(const json_t *layer)
{
	_cleanup_free_ char *parent = print_member(layer, "session");
	json_int_t rules = json_integer_value(json_object_get(layer, "rules"));
	const json_t *source;
	struct buf out = { 0 };
	size_t i;

	if (*parent)
		buf_addf(&out, "parent %s, ", parent);
	buf_addf(&out, "%s: %lld rule%s", json_member_text(layer, "kind"), rules,
		 rules == 1 ? "" : "s");
	json_array_foreach(json_object_get(layer, "sources"), i, source) {
		_cleanup_free_ char *text = print_text(source);

		buf_addf(&out, "%s%s", i ? ", " : " from ", text);
	}
	return buf_take(&out);
}

static char *print_grant(const json_t *grant)
{
	_cleanup_free_ char *access = print_access(grant), *source = print_member(grant, "source");
	_cleanup_free_ char *time = print_time(grant, "time"),
			    *until = print_time(grant, "expires");

	return xasprintf("%s (%s, %s%s%s)", access, source, time, *until ? ", until " : "", until);
}

static void show_limits(const json_t *session, bool inherited)
{
	const json_t *limits = json_object_get(session, "limits");
	json_int_t memory = json_integer_value(json_object_get(limits, "memory"));
	json_int_t pids = json_integer_value(json_object_get(limits, "pids"));
	_cleanup_free_ char *size = print_size(memory), *name = print_session(session);
	_cleanup_free_ char *shared = inherited ? xasprintf(", shared with all of %s", name) : NULL;

	if (memory)
		show_line("limit", xasprintf("memory %s%s", size, shared ?: ""));
	if (pids)
		show_line("limit", xasprintf("pids %lld%s", pids, shared ?: ""));
}

static char *print_mode(const struct envelope *envelope)
{
	const struct layer *inherited = envelope_mode_layer(envelope, true);

	if (inherited && !envelope_mode_layer(envelope, false))
		return xasprintf("read-only, through parent %s", inherited->session);
	return print_member(envelope->json, "mode");
}

static char *print_ask(const json_t *session)
{
	_cleanup_free_ char *ask = print_member(session, "ask");

	if (streq(ask, "never"))
		return TAKE_PTR(ask);
	return xasprintf("%s, for at most %g s", ask,
			 json_number_value(json_object_get(session, "ask_timeout")));
}

static void show_text(const struct envelope *envelope, const json_t *session)
{
	const json_t *above = json_object_get(session, "parents"), *parent;
	const json_t *refused = json_object_get(session, "refused");
	size_t i;

	show_line("session", print_session(session));
	json_array_foreach(above, i, parent)
		show_line("parent", print_session(parent));
	show_line("user", print_user(session, "uid"));
	show_line("started", print_time(session, "started"));
	show_line("command", print_member(session, "command"));
	show_line("workspace", print_member(session, "workspace"));
	show_line("tmp", print_member(session, "tmp"));
	show_line("profile", print_member(session, "profile"));
	show_line("mode", print_mode(envelope));
	show_line("ask", print_ask(session));
	show_limits(session, false);
	json_array_foreach(above, i, parent)
		show_limits(parent, true);
	show_list("layer", json_object_get(session, "layers"), print_layer);
	show_list("grant", json_object_get(session, "grants"), print_grant);
	if (json_array_size(refused))
		show_list("refused", refused, print_grant);
	show_list("lost", json_object_get(session, "lost"), print_text);
}

int command_show(int argc, char **argv)
{
	_cleanup_(envelope_clear) struct envelope envelope = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	json_auto_t *session = NULL;
	int status;
	bool json;

	if (!usage_read_options(argc, argv, help, &json, &status))
		return status;
	if ((optind < argc || !client_in_session()) &&
	    usage_check_operands(argc, argv, (const char *[]){ "session", NULL }) != 0)
		return EXIT_USAGE;
	if (envelope_load(argv[optind], &envelope, &diag) < 0)
		return usage_failure(&diag);

	session = describe(&envelope);
	if (json)
		print_json(session, stdout);
	else
		show_text(&envelope, session);
	return EXIT_SUCCESS;
}
