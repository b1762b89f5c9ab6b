/* cordon why: the verdict on one access, the rule behind it, and what would allow it. */
#include "cli/common/policy_options.h"
#include "cli/common/usage.h"
#include "client/client.h"
#include "client/session.h"
#include "config/layers/launch.h"
#include "config/layers/managed.h"
#include "explain/layers.h"
#include "explain/meant.h"
#include "explain/remedy.h"
#include "explain/target.h"
#include "explain/text.h"
#include "secrets/targets.h"
#include "secrets/tracked.h"

#define LABEL_WIDTH 8
#define EXIT_CANNOT_TELL 2
#define MAX_INTERPRETERS 4 /* as in the kernel */

static const int exit_statuses[] = { [VERDICT_ALLOW] = 0, [VERDICT_DENY] = 1, [VERDICT_ASK] = 3 };

static const char help[] =
	"Usage: cordon why [OPTION]... CLASS TARGET\n"
	"\n"
	"Prints the verdict on an access, the rule behind it and the narrowest remedy.\n"
	"Exits 0 for allow, 1 for deny, 3 for ask, and 2 when it cannot tell.\n"
	"\n"
	"  read PATH, write PATH      the path need not exist\n"
	"  exec PATH|NAME             a name is looked up in PATH\n"
	"  command \"PROGRAM ARG...\"   one argument, quoted as for a shell\n"
	"  connect DESTINATION        HOST:PORT[/udp], unix:PATH or unix:@NAME\n"
	"  listen PORT[/udp]          whether other machines can reach it\n"
	"  env NAME\n"
	"\n"
	"      --session SESSION      ask about a running session's policy\n"
	"      --json                 print one object\n"
	"  -h, --help                 print this help\n"
	"\n"
	"Without --session, the policy is the one that 'cordon run' would use with these options.\n"
	"Inside a session and with none of them, it is that session's.\n";

struct question {
	struct policy_options options;
	const char *session;
	bool json;
	enum access_class class;
	const char *typed;
};

struct answer {
	struct target target;
	char *script; /* set if the target is this script's interpreter */
	struct ruling ruling;
	const json_t *refusal; /* a person's "no" */
	struct remedy remedy;
	bool is_vetted;
	char *monitored; /* the remark on what a monitored file would refuse */
};

static void question_clear(struct question *question)
{
	policy_options_clear(&question->options);
}

static void answer_clear(struct answer *answer)
{
	target_clear(&answer->target);
	free(answer->script);
	free(answer->monitored);
	remedy_clear(&answer->remedy);
}

static bool question_has_options(const struct question *question)
{
	const struct policy_options *options = &question->options;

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

/* For a session that is yet to be launched, only the layers are set. */
static int load_envelope(const struct question *question, struct envelope *ret,
			 struct watchlist *watchlist, struct diag *diag)
{
	_cleanup_(envelope_clear) struct envelope parent = { 0 };
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_free_ char *tmp = NULL;
	int r;

	if (question->session || (client_in_session() && !question_has_options(question)))
		return envelope_load(question->session, ret, diag) ?:
			       envelope_load_watchlist(ret, watchlist, diag);

	if (client_in_session()) {
		_cleanup_free_ char *outer = NULL;

		r = envelope_load(NULL, &parent, diag);
		if (r < 0)
			return r;
		outer = json_to_bytes(json_object_get(parent.json, "tmp"));
		tmp = xasprintf("%s%s", outer ?: "/tmp", strrchr(PLAN_EXAMPLE_TMP, '/'));
	}
	r = plan_load(&question->options, tmp ?: PLAN_EXAMPLE_TMP, &plan, diag);
	if (r < 0)
		return r;
	vec_foreach(note, &plan.notes)
		diag_print(note, plan_note_level(&plan, note), stderr);
	if (question->class <= CLASS_EXEC)
		survey_plan(&plan, tmp ? &parent.layers.at[0].policy : NULL);
	watchlist_copy_patterns(&plan.watchlist, watchlist);
	plan_layers(&plan, &ret->layers);
	envelope_enclose(&parent, &ret->layers);
	return tmp ? 0 : managed_layers_load(plan.workspace, PLAN_EXAMPLE_TMP, &ret->layers, diag);
}

static struct access answer_access(const struct answer *answer, enum access_class class)
{
	return (struct access){ class, answer->target.text, answer->target.directory };
}

static int judge_typed(const struct jury *jury, enum access_class class, const char *typed,
		       struct answer *answer, struct diag *diag)
{
	int r = target_resolve(class, typed, &answer->target, diag);
	struct access access = answer_access(answer, class);

	return r ?: jury_access(jury, &access, &answer->ruling, diag);
}

/* A script runs only if its interpreter may. If that is refused, it is the answer. */
static int judge_interpreters(const struct jury *jury, struct answer *answer, struct diag *diag)
{
	_cleanup_free_ char *interpreter = target_interpreter(&answer->target);

	for (int depth = 0; interpreter && depth < MAX_INTERPRETERS; depth++) {
		_cleanup_(answer_clear) struct answer next = { 0 };
		int r = judge_typed(jury, CLASS_EXEC, interpreter, &next, diag);

		if (r < 0)
			return r;
		if (next.ruling.finding.verdict != VERDICT_ALLOW) {
			answer->script = answer->target.text;
			answer->target.text = TAKE_PTR(next.target.text);
			answer->ruling = next.ruling;
			break;
		}
		free(interpreter);
		interpreter = target_interpreter(&next.target);
	}
	return 0;
}

static int judge_monitors(const struct jury *jury, const struct access *access,
			  struct answer *answer, struct diag *diag)
{
	_cleanup_free_ char *rule = NULL;
	struct ruling ruling;
	int r = jury_monitor(jury, access, &ruling, diag);

	if (r < 0 || !ruling.layer)
		return r;
	rule = ruling_rule(&ruling);
	answer->monitored =
		xasprintf("a managed file monitors this, and would refuse it by '%s' (%s)", rule,
			  ruling.finding.rule ? ruling.finding.rule->source : "default");
	return 0;
}

static int find_answer(const struct question *question, const struct envelope *envelope,
		       struct answer *answer, struct diag *diag)
{
	const struct finding *finding = &answer->ruling.finding;
	_cleanup_(jury_clear) struct jury jury = { 0 };
	struct access access;
	int r;

	r = jury_init(&envelope->layers, &jury, diag);
	r = r ?: judge_typed(&jury, question->class, question->typed, answer, diag);
	if (r == 0 && question->class == CLASS_EXEC && finding->verdict == VERDICT_ALLOW)
		r = judge_interpreters(&jury, answer, diag);
	if (r != 0)
		return r;

	access = answer_access(answer, question->class);
	if (finding->verdict == VERDICT_ALLOW)
		return judge_monitors(&jury, &access, answer, diag);
	remedy_find_meant(&envelope->layers, envelope->id, &access, &answer->remedy);
	if (finding->verdict == VERDICT_ASK)
		answer->refusal = envelope_refusal(envelope, question->class, access.target) ?:
					  envelope_refusal(envelope, finding->class, access.target);
	return 0;
}

static enum verdict answer_verdict(const struct answer *answer)
{
	return answer->refusal ? VERDICT_DENY : answer->ruling.finding.verdict;
}

/* What the verdict alone does not say, or NULL. */
static const char *find_remark(const struct question *question, const struct answer *answer)
{
	const struct finding *finding = &answer->ruling.finding;

	if (answer->is_vetted)
		return "a change is vetted, and one that could run outside the session needs your approval";
	if (finding->verdict == VERDICT_ALLOW || finding->fixed)
		return answer->monitored;
	if (answer->refusal)
		return "a person answered no, which holds for the session until a grant lifts it";
	if (answer->remedy.runs_outside)
		return MEANT_RUNS_OUTSIDE;
	if (finding->rule && finding->rule->when == WHEN_NOT_OWN)
		return "a session may use such a file if it has made it, or if git tracks it";
	if (question->class == CLASS_LISTEN)
		return "a session may bind any port, and this machine can always reach it";
	if (question->class == CLASS_CONNECT)
		return "a socket that the session itself listens on is always free";
	if (startswith(answer->target.text, "/dev/pts/"))
		return "the session's own terminal and ptys are always free";
	if (finding->class != question->class)
		return finding->class == CLASS_READ ?
			       "what cannot be read cannot be written or run" :
			       "opening a device needs write, even to read";
	return NULL;
}

static void print_text(const struct question *question, const struct answer *answer)
{
	_cleanup_free_ char *remedy = remedy_format(&answer->remedy);
	_cleanup_free_ char *text = ruling_rule(&answer->ruling);
	_cleanup_free_ char *layer = layer_describe(answer->ruling.layer);
	const char *layer_name = ruling_layer_name(&answer->ruling);
	const struct finding *finding = &answer->ruling.finding;
	const char *remark = find_remark(question, answer);
	const struct rule *rule = finding->rule;

	print_field(LABEL_WIDTH, verdict_names[answer_verdict(answer)], "%s %s",
		    class_names[question->class], answer->target.text);
	if (answer->script)
		print_field(LABEL_WIDTH, "script", "%s names this interpreter", answer->script);
	print_field(LABEL_WIDTH, "rule", "%s", text);
	print_field(LABEL_WIDTH, "source", "%s",
		    rule	   ? rule->source :
		    finding->fixed ? "built-in" :
				     "default");
	if (!streq(layer_name, "own") && !streq(layer_name, "built-in"))
		print_field(LABEL_WIDTH, "layer", "%s", layer);
	if (finding->fixed || (rule && rule->why))
		print_field(LABEL_WIDTH, "why", "%s", finding->fixed ?: rule->why);
	if (*remedy)
		print_field(LABEL_WIDTH, "remedy", "%s", remedy);
	if (remark)
		print_field(LABEL_WIDTH, "note", "%s", remark);
}

static void print_object(const struct question *question, const struct answer *answer)
{
	_cleanup_free_ char *remedy = remedy_format(&answer->remedy);
	const struct finding *finding = &answer->ruling.finding;
	const struct rule *rule = finding->rule;
	const char *layer = ruling_layer_name(&answer->ruling);
	json_auto_t *object = json_pack(
		"{ss so sb ss ss ss ss*}", "class", class_names[question->class], "target",
		json_bytes(answer->target.text), "directory", answer->target.directory, "verdict",
		verdict_names[answer_verdict(answer)], "reason",
		answer->refusal ? "denied" : finding->reason, "layer", layer, "layer_session",
		streq(layer, "parent") ? answer->ruling.layer->session : NULL);
	const char *no_source = finding->fixed ? "built-in" : "default";

	json_object_update_new(object,
			       json_pack("{so so so* so* so? so so so*}", "rule",
					 json_bytes(rule ? rule->text : finding->reason), "source",
					 json_bytes(rule ? rule->source : no_source), "why",
					 json_bytes(rule ? rule->why : finding->fixed), "script",
					 json_bytes(answer->script), "remedy",
					 json_bytes(*remedy ? remedy : NULL), "flags",
					 json_strv(&answer->remedy.flags), "commands",
					 json_strv(&answer->remedy.commands), "note",
					 json_bytes(find_remark(question, answer))));
	json_object_set_new(object, "vetted", json_boolean(answer->is_vetted));
	print_json(object, stdout);
}

static int read_operands(struct question *question, int count, char **operands)
{
	if (count != 2)
		return usage_error("why", "expected a class and a target, such as: read .env");
	if (question->session && question_has_options(question))
		return usage_error(
			"why", "a session has its policy, so --session takes no policy options");
	question->typed = operands[1];
	return options_take_class("why", operands[0], &question->class);
}

static int cannot_tell(const struct diag *diag)
{
	diag_print(diag, "error", stderr);
	return EXIT_CANNOT_TELL;
}

/* In a nested session, the grants that count are those of the outermost one. */
static bool target_is_vetted(const struct target *target, const struct envelope *envelope,
			     const struct watchlist *watchlist)
{
	const struct policy *own = NULL;

	vec_foreach(layer, &envelope->layers)
		if (layer->kind == LAYER_OWN)
			own = &layer->policy;
	if (own && watchlist_is_granted(watchlist, own, target->text))
		return false;
	return target->directory ? watchlist_covers_whole(watchlist, target->text) :
				   watchlist_covers(watchlist, target->text, 0);
}

int command_why(int argc, char **argv)
{
	static const struct option own[] = {
		{ "session", required_argument, NULL, 's' },
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	_cleanup_free_ struct option *options = policy_options_table(own);
	_cleanup_(question_clear) struct question question = { 0 };
	_cleanup_(answer_clear) struct answer answer = { 0 };
	_cleanup_(envelope_clear) struct envelope envelope = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_(watchlist_clear) struct watchlist watchlist = { 0 };
	int option;

	while ((option = usage_next_option(argc, argv, "h" POLICY_SHORT_OPTIONS, options)) >= 0) {
		if (option == 'h')
			return usage_help(help) ?: usage_help(policy_options_help);
		if (option == '?')
			return EXIT_USAGE;
		if (option == 's')
			question.session = optarg;
		else if (option == 'j')
			question.json = true;
		else if (policy_options_take(&question.options, option, optarg, &diag) < 0)
			return cannot_tell(&diag);
	}
	if (read_operands(&question, argc - optind, argv + optind) != 0)
		return EXIT_USAGE;

	if (load_envelope(&question, &envelope, &watchlist, &diag) < 0 ||
	    find_answer(&question, &envelope, &answer, &diag) != 0)
		return cannot_tell(&diag);
	answer.is_vetted = question.class == CLASS_WRITE &&
			   answer_verdict(&answer) == VERDICT_ALLOW &&
			   target_is_vetted(&answer.target, &envelope, &watchlist);
	if (question.json)
		print_object(&question, &answer);
	else
		print_text(&question, &answer);
	return exit_statuses[answer_verdict(&answer)];
}
