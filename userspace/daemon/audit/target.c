#include "daemon/audit/target.h"

#include <arpa/inet.h>

#include "base/buf.h"
#include "base/path.h"
#include "base/redact.h"
#include "base/shell.h"
#include "daemon/dns/address.h"
#include "daemon/mounts/table.h"
#include "rules/pattern.h"
#include "table/matcher.h"

#define AS_NAME(enumerator, name) [enumerator] = (name),
static const char *const operation_names[] = { OPERATIONS(AS_NAME) };
static const char *const reason_names[] = { REASONS(AS_NAME) };

/* What decides which of a file's names a record shows. */
struct naming {
	const struct mounts *mounts;
	const char *workspace;
	const struct rule *rule;
};

/* "leaf/parent/" becomes "/parent/leaf". */
static char *path_reverse(const char *bytes, size_t length)
{
	struct buf path = { 0 };

	while (length--) {
		const char *slash = memrchr(bytes, '/', length);
		size_t start = slash ? slash - bytes + 1 : 0;

		buf_add_char(&path, '/');
		buf_add(&path, bytes + start, length - start);
		length = start;
	}
	return path.count ? buf_take(&path) : xstrdup("/");
}

/* The first name that the rule covers, if there is one, and of those one in the workspace. */
static const char *naming_choose(const struct naming *naming, const struct strv *names)
{
	const char *chosen = names->at[0];
	int best = 0;

	for (size_t i = 0; names->count > 1 && i < names->count; i++) {
		_cleanup_free_ char *pattern = pattern_quote(names->at[i]);
		int merit = 2 * (naming->rule && patterns_cover(&naming->rule->match, pattern)) +
			    (path_below(names->at[i], naming->workspace) != NULL);

		if (merit > best) {
			best = merit;
			chosen = names->at[i];
		}
	}
	return chosen;
}

static char *describe_file(const struct naming *naming, const struct event_name *name,
			   const char *bytes)
{
	_cleanup_free_ char *inside = path_reverse(bytes, name->length);
	_cleanup_(strv_clear) struct strv names = { 0 };

	if (name->truncated)
		return xasprintf("...%s", inside);
	vec_foreach(mount, naming->mounts) {
		const char *rest = path_below(inside, mount->root);

		if (mount_device(mount) == name->device && rest)
			strv_take_unique(&names, path_extend(mount->point, rest));
	}
	if (names.count)
		return xstrdup(naming_choose(naming, &names));
	if (startswith(inside, "/memfd:"))
		return xstrdup(inside + 1);
	return xasprintf("(device %u:%u)%s", name->device >> 20, name->device & 0xfffff, inside);
}

char *describe_source(const struct ask_event *event, const struct mounts *mounts,
		      const char *workspace)
{
	const struct naming naming = { mounts, workspace, NULL };

	return event->source.length ? describe_file(&naming, &event->source, event->source_bytes) :
				      NULL;
}

static char *describe_address(const struct destination *destination)
{
	char text[INET6_ADDRSTRLEN];

	if (destination_is_ipv4(destination))
		return xstrdup(inet_ntop(AF_INET, destination->address + 12, text, sizeof(text)));
	return xasprintf("[%s]", inet_ntop(AF_INET6, destination->address, text, sizeof(text)));
}

static char *describe_destination(const struct destination *destination, const char *name,
				  size_t length)
{
	_cleanup_free_ char *host = length ? xstrndup(name, length) : describe_address(destination);

	return xasprintf("%s:%u%s", host, destination->port, destination->udp ? "/udp" : "");
}

void describe_split_words(const char *bytes, size_t length, struct strv *words)
{
	for (size_t at = 0; at < length; at += strlen(words->at[words->count - 1]) + 1)
		vec_push(words, xstrndup(bytes + at, length - at));
}

static void words_for_showing(const char *bytes, size_t length, bool truncated, struct strv *words)
{
	describe_split_words(bytes, length, words);
	/* A word that was cut short could be a secret that no longer looks like one. */
	if (truncated && words->count > 1 && bytes[length - 1])
		free(words->at[--words->count]);
	redact_words(words);
	if (truncated)
		strv_add(words, "...");
}

static char *describe_command(const struct event_name *name, const char *bytes)
{
	_cleanup_(strv_clear) struct strv words = { 0 };

	words_for_showing(bytes, name->length, name->truncated, &words);
	return shell_join(words.at, words.count);
}

json_t *describe_arguments(const struct ask_event *event)
{
	_cleanup_(strv_clear) struct strv words = { 0 };
	bool truncated = event->ask.argument_bytes > ARGUMENT_BYTES;
	size_t length = truncated ? ARGUMENT_BYTES : event->ask.argument_bytes;

	/* A program that sets its title pads it with NULs. */
	while (length > 1 && !event->arguments[length - 1] && !event->arguments[length - 2])
		length--;
	words_for_showing(event->arguments, length, truncated, &words);
	return json_strv(&words);
}

/* The other end, where the target does not say it. */
static char *describe_peer(const struct event *event)
{
	const struct destination *destination = &event->refusal.destination;

	if (event->refusal.kind == TARGET_PORT)
		return describe_address(destination);
	if (event->refusal.kind == TARGET_DESTINATION && event->target.length &&
	    !address_is_placeholder(destination->address))
		return describe_destination(destination, NULL, 0);
	return NULL;
}

static char *describe_abstract(const char *bytes, size_t length)
{
	struct buf name = { 0 };

	buf_add_str(&name, "unix:");
	for (size_t i = 0; i < length; i++)
		buf_add_char(&name, (char)(bytes[i] ?: KEY_ABSTRACT));
	return buf_take(&name);
}

static char *describe_numbers(const struct refusal *refusal)
{
	const __u32 *numbers = refusal->numbers;

	if (refusal->operation == OP_TERMINAL)
		return xasprintf("ioctl %#x", numbers[0]);
	if (refusal->operation == OP_SOCKET_OPTION)
		return xasprintf("socket option %u at level %u", numbers[1], numbers[0]);
	return xasprintf("socket family %u type %u protocol %u", numbers[0], numbers[1],
			 numbers[2]);
}

static char *describe_target(const struct naming *naming, const struct event *event)
{
	const struct refusal *refusal = &event->refusal;
	const char *bytes = (const char *)(event + 1);
	_cleanup_free_ char *path = NULL;

	switch (refusal->kind) {
	case TARGET_FILE:
		path = describe_file(naming, &event->target, bytes);
		return refusal->class == CLASS_CONNECT ? xasprintf("unix:%s", path) :
							 TAKE_PTR(path);
	case TARGET_DESTINATION:
		return describe_destination(&refusal->destination, bytes, event->target.length);
	case TARGET_PORT:
		return xasprintf("%u%s", refusal->destination.port,
				 refusal->destination.udp ? "/udp" : "");
	case TARGET_COMMAND:
		return describe_command(&event->target, bytes);
	case TARGET_ABSTRACT:
		return describe_abstract(bytes, event->target.length);
	case TARGET_TEXT:
		return xstrndup(bytes, event->target.length);
	case TARGET_PROCESS:
		return xasprintf("pid %u", refusal->numbers[0]);
	case TARGET_NUMBERS:
		return describe_numbers(refusal);
	default:
		return xstrdup(refusal->operation == OP_RECEIVE ?
				       "io_uring" :
				       operation_names[refusal->operation]);
	}
}

static const char *describe_reason(const struct refusal *refusal, const struct rule *rule)
{
	if (refusal->reason != REASON_POLICY)
		return reason_names[refusal->reason];
	if (DECISION_VERDICT(refusal->decision) == VERDICT_ASK)
		return "no-approver";
	if (!rule)
		return "default";
	if (rule->origin == ORIGIN_BUILTIN)
		return "closed";
	return rule->effect == EFFECT_QUIET ? "quiet" : "rule";
}

/* The call went through. The other members say what the layer would have refused it for. */
static void describe_watched(json_t *members, const struct refusal *refusal,
			     const struct layer *layer)
{
	bool asks = DECISION_VERDICT(refusal->decision) == VERDICT_ASK;

	json_object_update_new(
		members, json_pack("{ss ss ss ss}", "verdict", "allow", "reason",
				   layer->kind == LAYER_MONITOR ? "monitor" : "learn", "would",
				   asks ? "ask" : "deny", "layer", layer_name(layer)));
	if (layer->kind == LAYER_LEARNING)
		json_object_update_new(
			members, json_pack("{ss ss}", "rule", "default", "source", "default"));
}

json_t *describe_event(const struct event *event, size_t size, const struct layer *layer,
		       const struct mounts *mounts, const char *workspace)
{
	const struct refusal *refusal = &event->refusal;
	struct naming naming = { mounts, workspace, NULL };
	_cleanup_free_ char *program = NULL, *target = NULL, *peer = NULL;
	const char *reason, *text, *source;
	const struct rule *rule;
	json_t *members;
	bool built_in;

	if (size < sizeof(*event) + event->target.length + event->program.length ||
	    refusal->operation >= OP_COUNT || refusal->reason >= REASON_NO_APPROVER)
		return NULL;

	built_in = refusal->reason != REASON_POLICY && refusal->reason < REASON_DENIED;
	rule = built_in ? NULL : policy_rule_of(&layer->policy, refusal->decision);
	reason = describe_reason(refusal, rule);
	text = rule ? rule->text : built_in ? reason : "default";
	source = rule ? rule->source : built_in ? "built-in" : "default";
	built_in |= rule && rule->origin == ORIGIN_BUILTIN;

	program = event->program.length ?
			  describe_file(&naming, &event->program,
					(const char *)(event + 1) + event->target.length) :
			  xstrdup("");
	naming.rule = rule;
	target = describe_target(&naming, event);
	peer = describe_peer(event);

	members = json_pack(
		"{sI so ss ss so ss* so* ss ss ss ss* so so so* so*}", "pid",
		(json_int_t)event->pid, "exe", json_bytes(program), "class",
		refusal->class < TABLE_CLASSES ? class_names[refusal->class] : "system", "op",
		operation_names[refusal->operation], "target", json_bytes(target), "address", peer,
		"directory", refusal->flags & REFUSAL_DIRECTORY ? json_true() : NULL, "verdict",
		"deny", "reason", reason, "layer", built_in ? "built-in" : layer_name(layer),
		"layer_session", built_in ? NULL : layer->session, "rule", json_bytes(text),
		"source", json_bytes(source), "why", json_bytes(rule ? rule->why : NULL), "quiet",
		(refusal->flags & REFUSAL_QUIET) || (refusal->decision & DECISION_QUIET) ?
			json_true() :
			NULL);
	if (members && layer->kind >= LAYER_MONITOR)
		describe_watched(members, refusal, layer);
	return members;
}
