/* cordon why: the verdict on one access, the rule behind it, and what would allow it. */
#include "cli/common/policy_options.h"
#include "cli/common/print.h"
#include "client/client.h"
#include "client/view.h"
#include "config/layers/launch.h"
#include "config/layers/managed.h"
#include "explain/judges.h"
#include "explain/meant.h"
#include "explain/remedy.h"
#include "explain/typed.h"
#include "secrets/targets.h"
#include "secrets/tracked.h"
#include "usage/usage.h"

#define LABEL_WIDTH 8
#define EXIT_CANNOT_TELL 2
#define MAX_INTERPRETERS 4 /* as in the kernel */

static const int exit_statuses[] = { [VERDICT_ALLOW] = 0, [VERDICT_DENY] = 1, [VERDICT_ASK] = 3 };

static const char *session;
static bool as_agent;

struct explanation {
	struct access access;
	char *script; /* If this is set, the target is the interpreter of this script. */
	struct finding finding;
	const struct grant *refusal; /* The user's "no" to this target. */
	struct remedy remedy;
	struct rule stand_in; /* The finding has this for the variable of a credential. */
	bool is_vetted;
	bool is_agents;	 /* The agent may, and its commands may not. */
	char *monitored; /* A remark on what a managed file that only monitors would refuse. */
};

static void explanation_clear(struct explanation *explanation)
{
	access_clear(&explanation->access);
	free(explanation->script);
	free(explanation->monitored);
	remedy_clear(&explanation->remedy);
	rule_clear(&explanation->stand_in);
}

static bool has_policy_options(void)
{
	const struct policy_options *options = &policy_options_given;

	return options->profiles.count || options->workspace || options->rules.count;
}

/* Adds what a launch would learn from the workspace's files. parent is NULL outside a session. */
static void survey_plan(struct plan *plan, const struct policy *parent)
{
	_cleanup_(survey_end) struct survey_of_tree survey = { 0 };

	targets_list_names(plan, &survey.link_names);
	survey_as_launch(&survey, &plan->watchlist, &plan->found);
	targets_close(plan, &survey.links, parent ? TARGETS_NESTED : TARGETS_QUESTION);
	if (parent)
		tracked_inherit(plan, parent);
	else
		tracked_spare(plan, &survey, NULL);
}

static int load_session(struct session_view *ret, struct watchlist *watchlist, struct diag *diag)
{
	_cleanup_(reply_clear) struct reply reply = { 0 };
	int r = view_load(session, ret, diag);
	struct call call = { METHOD_WATCHED, .session = ret->info.self.id };

	r = r ?: client_call(&call, &reply, diag);
	if (r == 0)
		watchlist_from_policy(&reply.watched, watchlist);
	return r;
}

/* For a session that is yet to be launched, only the layers and the credentials are set. */
static int load_view(enum access_class class, struct session_view *ret, struct watchlist *watchlist,
		     struct diag *diag)
{
	_cleanup_(session_view_clear) struct session_view parent = { 0 };
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_free_ char *tmp = NULL;
	int r;

	if (session || (client_in_session() && !has_policy_options()))
		return load_session(ret, watchlist, diag);

	if (client_in_session()) {
		r = view_load(NULL, &parent, diag);
		if (r < 0)
			return r;
		tmp = xasprintf("%s%s", parent.info.description.tmp,
				strrchr(PLAN_EXAMPLE_TMP, '/'));
	}
	r = plan_load(&policy_options_given, tmp ?: PLAN_EXAMPLE_TMP, &plan, diag);
	if (r < 0)
		return r;
	vec_foreach(note, &plan.notes)
		diag_print(note, plan_note_level(&plan, note), stderr);
	if (class <= CLASS_EXEC)
		survey_plan(&plan, tmp ? &parent.layers.at[0].policy : NULL);
	watchlist_copy_patterns(&plan.watchlist, watchlist);
	plan_layers(&plan, &ret->layers);
	codec_copy(&credentials_codec, &plan.credentials, &ret->info.description.credentials);
	view_enclose(&parent, &ret->layers);
	return tmp ? 0 : managed_layers_load(plan.workspace, PLAN_EXAMPLE_TMP, &ret->layers, diag);
}

static int judge_typed(const struct judges *judges, enum access_class class, const char *typed,
		       struct explanation *explanation, struct diag *diag)
{
	return access_resolve(class, typed, &explanation->access, diag) ?:
		       judges_access(judges, &explanation->access, &explanation->finding, diag);
}

/* A script runs only if its interpreter may. If that is refused, it is what counts. */
static int judge_interpreters(const struct judges *judges, struct explanation *explanation,
			      struct diag *diag)
{
	_cleanup_free_ char *interpreter = access_interpreter(&explanation->access);

	for (int depth = 0; interpreter && depth < MAX_INTERPRETERS; depth++) {
		_cleanup_(explanation_clear) struct explanation next = { 0 };
		int r = judge_typed(judges, CLASS_EXEC, interpreter, &next, diag);

		if (r < 0)
			return r;
		if (next.finding.verdict != VERDICT_ALLOW) {
			explanation->script = explanation->access.target;
			explanation->access.target = TAKE_PTR(next.access.target);
			explanation->finding = next.finding;
			break;
		}
		free(interpreter);
		interpreter = access_interpreter(&next.access);
	}
	return 0;
}

static int judge_monitors(const struct judges *judges, const struct access *access,
			  struct explanation *explanation, struct diag *diag)
{
	_cleanup_free_ char *rule = NULL;
	struct finding finding;
	int r = judges_monitor(judges, access, &finding, diag);

	if (r < 0 || !finding.layer)
		return r;
	rule = finding_rule(&finding);
	explanation->monitored =
		xasprintf("a managed file monitors this, and would refuse it by '%s' (%s)", rule,
			  finding.rule ? finding.rule->source : "default");
	return 0;
}

/* The launcher sets a credential's variable whatever the rules say, unless they are managed. */
static void judge_stand_in(const struct session_view *view, struct explanation *explanation)
{
	const struct credential *credential =
		credentials_find(&view->info.description.credentials, explanation->access.target);
	struct finding *finding = &explanation->finding;
	_cleanup_free_ char *hosts = NULL;

	if (!credential || (finding->verdict != VERDICT_ALLOW && layer_is_managed(finding->layer)))
		return;
	hosts = credential_hosts_text(credential);
	explanation->stand_in = (struct rule){
		CLASS_ENV,
		EFFECT_ALLOW,
		ORIGIN_BUILTIN,
		xstrdup(credential->name),
		xstrdup("built-in"),
		.why = xasprintf(
			"the session gets only a stand-in, which the relay replaces by the key in %s to %s",
			credential->for_agent ? "the agent's own requests" : "requests",
			*hosts ? hosts : "no host")
	};
	*finding = (struct finding){ .verdict = VERDICT_ALLOW,
				     .class = CLASS_ENV,
				     .reason = REASON_POLICY,
				     .rule = &explanation->stand_in,
				     .layer = finding->layer };
}

static int explain(enum access_class class, const char *typed, const struct session_view *view,
		   struct explanation *explanation, struct diag *diag)
{
	const struct finding *finding = &explanation->finding;
	_cleanup_(judges_clear) struct judges judges = { 0 };
	const struct access *access = &explanation->access;
	int r = judges_init(&view->layers, &judges, diag);

	r = r ?: judge_typed(&judges, class, typed, explanation, diag);
	if (r == 0 && class == CLASS_EXEC && finding->verdict == VERDICT_ALLOW)
		r = judge_interpreters(&judges, explanation, diag);
	if (r != 0)
		return r;

	if (class == CLASS_ENV)
		judge_stand_in(view, explanation);
	if (finding->verdict == VERDICT_ALLOW)
		return judge_monitors(&judges, access, explanation, diag);
	remedy_find_meant(&view->layers, view->info.self.id, access, &explanation->remedy);
	if (finding->verdict == VERDICT_ASK)
		explanation->refusal =
			view_find_refused(view, class, access->target) ?:
				view_find_refused(view, finding->class, access->target);
	return 0;
}

static enum verdict explanation_verdict(const struct explanation *explanation)
{
	return explanation->refusal ? VERDICT_DENY : explanation->finding.verdict;
}

/* What the verdict alone does not say, or NULL. */
static const char *find_remark(const struct explanation *explanation)
{
	const struct finding *finding = &explanation->finding;
	const struct access *access = &explanation->access;

	if (explanation->is_vetted)
		return "a change is vetted, and one that could run outside the session needs your approval";
	if (finding->verdict == VERDICT_ALLOW || finding->fixed)
		return explanation->monitored;
	if (explanation->is_agents)
		return "this holds for the agent's commands; the agent itself may, as --agent shows";
	if (explanation->refusal)
		return "a person answered no, which holds for the session until a grant lifts it";
	if (explanation->remedy.runs_outside)
		return MEANT_RUNS_OUTSIDE;
	if (finding->rule && finding->rule->when == WHEN_NOT_OWN)
		return "a session may use such a file if it has made it, or if git tracks it";
	if (access->class == CLASS_LISTEN)
		return "a session may bind any port, and this machine can always reach it";
	if (access->class == CLASS_CONNECT)
		return "a socket that the session itself listens on is always free";
	if (startswith(access->target, "/dev/pts/"))
		return "the session's own terminal and ptys are always free";
	if (finding->class == access->class)
		return NULL;
	return finding->class == CLASS_READ ? "what cannot be read cannot be written or run" :
					      "opening a device needs write, even to read";
}

static const char *finding_source(const struct finding *finding)
{
	if (finding->rule)
		return finding->rule->source;
	return finding->fixed ? "built-in" : "default";
}

static void print_text(const struct explanation *explanation)
{
	const struct finding *finding = &explanation->finding;
	_cleanup_free_ char *remedy = remedy_format(&explanation->remedy);
	_cleanup_free_ char *text = finding_rule(finding), *layer = layer_describe(finding->layer);
	const char *why = finding->fixed ?: finding->rule ? finding->rule->why : NULL;
	const char *remark = find_remark(explanation);

	print_field(LABEL_WIDTH, verdict_names[explanation_verdict(explanation)], "%s %s",
		    class_names[explanation->access.class], explanation->access.target);
	if (explanation->script)
		print_field(LABEL_WIDTH, "script", "%s names this interpreter",
			    explanation->script);
	print_field(LABEL_WIDTH, "rule", "%s", text);
	print_field(LABEL_WIDTH, "source", "%s", finding_source(finding));
	if (finding_layer(finding) != CAUSE_OWN && finding_layer(finding) != CAUSE_BUILT_IN)
		print_field(LABEL_WIDTH, "layer", "%s", layer);
	if (why)
		print_field(LABEL_WIDTH, "why", "%s", why);
	if (*remedy)
		print_field(LABEL_WIDTH, "remedy", "%s", remedy);
	if (remark)
		print_field(LABEL_WIDTH, "note", "%s", remark);
}

static void print_object(const struct explanation *explanation)
{
	_cleanup_free_ char *remedy = remedy_format(&explanation->remedy);
	const struct finding *finding = &explanation->finding;
	const struct access *access = &explanation->access;
	const char *reason = reason_names[finding->reason];
	enum cause_layer layer = finding_layer(finding);
	const struct rule *rule = finding->rule;

	print_packed(stdout, "{ss so sb ss ss ss ss* so so so* so* so? so so so* sb}", "class",
		     class_names[access->class], "target", json_bytes(access->target), "directory",
		     access->directory, "verdict", verdict_names[explanation_verdict(explanation)],
		     "reason", explanation->refusal ? "denied" : reason, "layer",
		     cause_layer_names[layer], "layer_session",
		     layer == CAUSE_PARENT ? finding->layer->session : NULL, "rule",
		     json_bytes(rule ? rule->text : reason), "source",
		     json_bytes(finding_source(finding)), "why",
		     json_bytes(rule ? rule->why : finding->fixed), "script",
		     json_bytes(explanation->script), "remedy", json_bytes(*remedy ? remedy : NULL),
		     "flags", json_strv(&explanation->remedy.flags), "commands",
		     json_strv(&explanation->remedy.commands), "note",
		     json_bytes(find_remark(explanation)), "vetted", explanation->is_vetted);
}

/* In a nested session, the grants that count are those of the outermost one. */
static bool target_is_vetted(const struct access *access, const struct session_view *view,
			     const struct watchlist *watchlist)
{
	const struct policy *own = NULL;

	vec_foreach(layer, &view->layers)
		if (layer->kind == LAYER_OWN)
			own = &layer->policy;
	if (own && watchlist_is_granted(watchlist, own, access->target))
		return false;
	return access->directory ? watchlist_covers_whole(watchlist, access->target) :
				   watchlist_covers(watchlist, access->target, 0);
}

/* This turns the view into the agent's. Findings that point into it stay valid. */
static bool agent_is_allowed(enum access_class class, const char *typed, struct session_view *view)
{
	_cleanup_(explanation_clear) struct explanation explanation = { 0 };
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	struct policy *own = &view->layers.at[0].policy;

	if (!policy_has_agent_rules(own))
		return false;
	policy_view_as_agent(own);
	return explain(class, typed, view, &explanation, &ignored) == 0 &&
	       explanation_verdict(&explanation) == VERDICT_ALLOW;
}

static int why_run(const struct invocation *invocation)
{
	_cleanup_(explanation_clear) struct explanation explanation = { 0 };
	_cleanup_(session_view_clear) struct session_view view = { 0 };
	_cleanup_(watchlist_clear) struct watchlist watchlist = { 0 };
	enum access_class class;
	int r;

	if (invocation->count != 2)
		return usage_error("expected a class and a target, such as: read .env");
	if (session && has_policy_options())
		return usage_error(
			"a session has its policy, so --session takes no policy options");
	if (policy_options_read_class(invocation->operands[0], &class) != 0)
		return EXIT_USAGE;

	r = load_view(class, &view, &watchlist, invocation->diag);
	if (r == 0 && as_agent)
		policy_view_as_agent(&view.layers.at[0].policy);
	if (r < 0 ||
	    explain(class, invocation->operands[1], &view, &explanation, invocation->diag) != 0) {
		diag_print(invocation->diag, "error", stderr);
		return EXIT_CANNOT_TELL;
	}
	explanation.is_vetted = class == CLASS_WRITE &&
				explanation_verdict(&explanation) == VERDICT_ALLOW &&
				target_is_vetted(&explanation.access, &view, &watchlist);
	explanation.is_agents = explanation_verdict(&explanation) != VERDICT_ALLOW &&
				agent_is_allowed(class, invocation->operands[1], &view);
	if (invocation->json)
		print_object(&explanation);
	else
		print_text(&explanation);
	return exit_statuses[explanation_verdict(&explanation)];
}

static const struct command_option why_options[] = {
	{ "session", 0, "SESSION", "Ask about a running session's policy", .text = &session },
	{ "agent", .help = "Ask about the agent's own process, and not about its commands",
	  .flag = &as_agent },
	{ 0 },
};

const struct command_spec command_why = {
	.name = "why",
	.summary = "Explain the verdict on an access",
	.forms = { "CLASS TARGET" },
	.about = "Prints the verdict on an access, the rule behind it and the narrowest remedy.\n"
		 "Exits 0 for allow, 1 for deny, 3 for ask, and 2 when it cannot tell.\n"
		 "\n"
		 "  read PATH, write PATH      the path need not exist\n"
		 "  exec PATH|NAME             a name is looked up in PATH\n"
		 "  command \"PROGRAM ARG...\"   one argument, quoted as for a shell\n"
		 "  connect DESTINATION        HOST:PORT[/udp], unix:PATH or unix:@NAME\n"
		 "  listen PORT[/udp]          whether other machines can reach it\n"
		 "  env NAME\n",
	.options = why_options,
	.json = "Print one object",
	.shared_options = policy_options_table,
	.epilogue =
		"Without --session, the policy is the one that 'cordon run' would use with these options.\n"
		"Inside a session and with none of them, it is that session's.\n",
	.run = why_run,
};
