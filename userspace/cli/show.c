/* cordon show: what a running session may do, and what it has given up. */
#include "base/timestamp.h"
#include "cli/common/print.h"
#include "client/client.h"
#include "client/view.h"
#include "config/lint/lint.h"
#include "explain/text.h"
#include "usage/usage.h"

#define LABEL_WIDTH 11

struct report {
	struct session_view view;
	/* The outermost comes first. From inside a session, nothing but their ids is known. */
	VEC(struct session_info) parents;
};

static void report_clear(struct report *report)
{
	session_view_clear(&report->view);
	vec_foreach(parent, &report->parents)
		codec_clear(&session_info_codec, parent);
	vec_clear(&report->parents);
}

/* Adds what grants and approvals have given up to what the launch did. */
static void report_add_losses(struct report *report)
{
	vec_foreach(layer, &report->view.layers) {
		vec_foreach(rule, &layer->policy.rules) {
			char *loss =
				view_find_grant(&report->view, rule) ? lint_rule_loses(rule) : NULL;

			if (loss)
				strv_take_unique(&report->view.info.description.lost, loss);
		}
	}
}

static void report_add_parents(struct report *report)
{
	for (size_t i = report->view.layers.count; i-- > 0;) {
		const struct layer *layer = &report->view.layers.at[i];
		_cleanup_(session_view_clear) struct session_view parent = { 0 };
		_cleanup_(diag_clear) struct diag ignored = { 0 };

		if (!layer->session || layer->kind != LAYER_OWN)
			continue;
		if (view_load(layer->session, &parent, &ignored) < 0)
			parent.info.self.id = xstrdup(layer->session);
		vec_push(&report->parents, parent.info);
		parent.info = (struct session_info){ 0 };
	}
}

/* Lists the files that a layer's rules come from, and returns the number of those rules. */
static int layer_sources(const struct layer *layer, struct strv *out)
{
	int rules = 0;

	vec_foreach(rule, &layer->policy.rules) {
		_cleanup_free_ char *file = xstrdup(rule->source);
		char *colon = strrchr(file, ':');

		if (rule->origin == ORIGIN_BUILTIN)
			continue;
		rules++;
		if (colon && isdigit((unsigned char)colon[1]))
			*colon = '\0';
		strv_take_unique(out, TAKE_PTR(file));
	}
	return rules;
}

static json_t *layer_to_json(const struct layer *layer)
{
	_cleanup_(strv_clear) struct strv sources = { 0 };
	int rules = layer_sources(layer, &sources);

	return json_pack("{ss ss ss* si so so}", "layer", cause_layer_names[cause_layer_of(layer)],
			 "kind", layer_kind_names[layer->kind], "session", layer->session, "rules",
			 rules, "sources", json_strv(&sources), "defaults",
			 codec_encode(&defaults_codec, layer->policy.defaults));
}

static const struct codec parent_codec = OBJECT_CODEC(session_info,
	{ "session", FIELD(session_info, self.id), &codec_text, ALWAYS },
	{ "name", FIELD(session_info, self.name), &codec_text, OPTIONAL },
	{ "limits", FIELD(session_info, description.limits), &limits_codec, OPTIONAL },
);
static const struct codec parents_codec = LIST_CODEC(parent_codec);

static void print_object(const struct report *report)
{
	json_auto_t *object = codec_encode(&session_info_codec, &report->view.info);
	json_t *layers = json_array();

	vec_foreach(layer, &report->view.layers)
		json_array_append_new(layers, layer_to_json(layer));
	json_object_set_new(object, "layers", layers);
	json_object_set_new(object, "grants", codec_encode(&grants_codec, &report->view.grants));
	json_object_set_new(object, "refused", codec_encode(&grants_codec, &report->view.refused));
	json_object_set_new(object, "parents", codec_encode(&parents_codec, &report->parents));
	print_json(object, stdout);
}

/* Takes a text over, and prints nothing for an empty one. */
static void show_line(const char *label, char *text)
{
	if (*text)
		print_field(LABEL_WIDTH, label, "%s", text);
	free(text);
}

static void show_layer(const struct layer *layer)
{
	_cleanup_(strv_clear) struct strv sources = { 0 };
	int rules = layer_sources(layer, &sources);
	struct buf out = { 0 };

	if (layer->session)
		buf_addf(&out, "parent %s, ", layer->session);
	buf_addf(&out, "%s: %d rule%s", layer_kind_names[layer->kind], rules,
		 rules == 1 ? "" : "s");
	vec_foreach(source, &sources)
		buf_addf(&out, "%s%s", source == sources.at ? " from " : ", ", *source);
	show_line("layer", buf_take(&out));
}

static void show_grants(const char *label, const struct grants *grants)
{
	vec_foreach(grant, grants) {
		_cleanup_free_ char *access = grant_text(grant), *time = time_text(grant->time);
		_cleanup_free_ char *until = time_text(grant->expires);

		show_line(label, xasprintf("%s (%s, %s%s%s)", access, grant->source, time,
					   *until ? ", until " : "", until));
	}
}

static void show_credentials(const struct credentials *credentials)
{
	vec_foreach(credential, credentials) {
		_cleanup_free_ char *hosts = credential_hosts_text(credential);

		show_line("credential",
			  xasprintf("%s, from %s, %sto %s", credential->name, credential->from,
				    credential->for_agent ? "by the agent alone, " : "", hosts));
		vec_foreach(rule, &credential->rules)
			show_line("", xasprintf("%s %s (%s)", verdict_names[rule->verdict],
						rule->text, rule->source));
	}
}

static void show_limits(const struct session_info *session, bool inherited)
{
	const uint64_t *limits = session->description.limits;
	_cleanup_free_ char *size = size_text(limits[LIMIT_MEMORY]);
	_cleanup_free_ char *name = session_text(&session->self);
	_cleanup_free_ char *shared = inherited ? xasprintf(", shared with all of %s", name) : NULL;

	if (limits[LIMIT_MEMORY])
		show_line("limit", xasprintf("memory %s%s", size, shared ?: ""));
	if (limits[LIMIT_PIDS])
		show_line("limit",
			  xasprintf("pids %" PRIu64 "%s", limits[LIMIT_PIDS], shared ?: ""));
}

static void show_settings(const struct session_view *view)
{
	const struct layer *inherited = view_mode_layer(view, true);
	const struct session_info *session = &view->info;

	show_line("user", user_text(session->uid));
	show_line("started", time_text(session->started));
	show_line("command", words_text(&session->description.command));
	show_line("workspace", xstrdup(session->description.workspace));
	show_line("tmp", xstrdup(session->description.tmp));
	show_line("profile", xstrdup(session->description.profile ?: ""));
	if (inherited && !view_mode_layer(view, false))
		show_line("mode", xasprintf("read-only, through parent %s", inherited->session));
	else
		show_line("mode", xstrdup(session_mode_names[session->mode]));
	if (session->ask == ASK_NEVER)
		show_line("ask", xstrdup("never"));
	else
		show_line("ask", xasprintf("%s, for at most %g s", ask_mode_names[session->ask],
					   (double)session->ask_timeout / USEC_PER_SEC));
}

static void print_text(const struct report *report)
{
	const struct session_view *view = &report->view;

	show_line("session", session_text(&view->info.self));
	vec_foreach(parent, &report->parents)
		show_line("parent", session_text(&parent->self));
	show_settings(view);
	show_limits(&view->info, false);
	vec_foreach(parent, &report->parents)
		show_limits(parent, true);
	vec_foreach(layer, &view->layers)
		show_layer(layer);
	show_credentials(&view->info.description.credentials);
	show_grants("grant", &view->grants);
	if (!view->grants.count)
		show_line("grant", xstrdup("none"));
	show_grants("refused", &view->refused);
	vec_foreach(loss, &view->info.description.lost)
		show_line("lost", xstrdup(*loss));
	if (!view->info.description.lost.count)
		show_line("lost", xstrdup("none"));
}

static int show_run(const struct invocation *invocation)
{
	_cleanup_(report_clear) struct report report = { 0 };

	if ((invocation->count || !client_in_session()) && usage_expect(invocation, "session") != 0)
		return EXIT_USAGE;
	if (view_load(invocation->operands[0], &report.view, invocation->diag) < 0)
		return usage_failure(invocation->diag);
	report_add_losses(&report);
	report_add_parents(&report);
	if (invocation->json)
		print_object(&report);
	else
		print_text(&report);
	return EXIT_SUCCESS;
}

const struct command_spec command_show = {
	.name = "show",
	.summary = "Print a session's mode, layers, grants and lost guarantees",
	.forms = { "SESSION" },
	.about =
		"Prints a running session's mode, layers, grants and limits, what a person has refused it,\n"
		"and each guarantee that it has lost. Inside a session, SESSION may be left out.\n",
	.json = "Print one object",
	.run = show_run,
};
