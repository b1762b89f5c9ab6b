/* From what a session needed to rules. Paths have a file of their own. */
#include "cli/learn/learn.h"

#include "base/shell.h"
#include "config/lint/lint.h"
#include "config/patterns/address.h"
#include "config/patterns/variables.h"

/* With more subcommands than this, the rule names the program alone. */
#define MAX_SUBCOMMANDS 3

struct learned_rule *learned_add(struct learned *learned, enum access_class class, char *match)
{
	size_t at = 0, end = learned->rules.count;

	while (at < end) {
		size_t middle = at + (end - at) / 2;
		struct learned_rule *rule = &learned->rules.at[middle];
		int order = (int)rule->class - (int)class ?: strverscmp(rule->match, match);

		if (!order) {
			free(match);
			return rule;
		}
		if (order < 0)
			at = middle + 1;
		else
			end = middle;
	}
	vec_reserve(&learned->rules, 1);
	memmove(&learned->rules.at[at + 1], &learned->rules.at[at],
		(learned->rules.count++ - at) * sizeof(learned->rules.at[0]));
	learned->rules.at[at] = (struct learned_rule){ .class = class, .match = match };
	return &learned->rules.at[at];
}

void learned_add_gap(struct learned *learned, const struct learn_access *access, const char *why)
{
	vec_foreach(gap, &learned->gaps)
		if (gap->class == access->class && streq(gap->target, access->target))
			return;
	vec_push(&learned->gaps,
		 (struct learned_gap){ access->class, xstrdup(access->target), why });
}

static void learn_socket(const struct needs *needs, const struct learn_access *access,
			 struct learned *out)
{
	const char *name = access->target + strlen("unix:");
	_cleanup_free_ char *pattern = pattern_quote(name), *text = NULL;
	const struct rule rule = { .class = CLASS_CONNECT, .match = { &pattern, 1, 1 } };

	if (*name == '/')
		text = learn_path_text(needs, name);
	else if (*name == KEY_ABSTRACT && name[1] && learn_is_printable(name))
		text = variables_escape(name);

	if (!text)
		learned_add_gap(out, access, "no rule can name it");
	else if (lint_opens_way_out(&rule))
		learned_add_gap(out, access, "this socket leads out of the sandbox");
	else
		learned_add(out, CLASS_CONNECT, xasprintf("unix:%s", text));
}

/* A port of a host, or with an empty host one to listen on. */
struct endpoint {
	char *host; /* It ends with its colon. */
	unsigned long port;
	bool udp;
};

static int endpoint_compare(const void *left, const void *right)
{
	const struct endpoint *a = left, *b = right;

	return strcmp(a->host, b->host) ?: a->udp - b->udp ?: (int)a->port - (int)b->port;
}

static struct endpoint endpoint_of(const char *target)
{
	const char *colon = strrchr(target, ':'), *port = colon ? colon + 1 : target;
	bool loopback =
		startswith(target, "[::1]:") ||
		(startswith(target, "127.") && target + strspn(target, "0123456789.") == colon);

	return (struct endpoint){ loopback ? xstrdup("localhost:") :
					     xstrndup(target, port - target),
				  strtoul(port, NULL, 10), strstr(port, "/udp") };
}

static const char *objection_to_endpoint(const struct learn_access *access)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	const char *target = access->target;
	struct address_ranges ranges;

	if (strpbrk(target, "*$\\") ||
	    (access->class == CLASS_LISTEN ? address_parse_ports(target, ranges.at, &ignored) :
					     address_parse(target, &ranges, &ignored)) < 0)
		return "no rule can name it";
	if (startswith(target, "169.254.") || startswith(target, "[fd00:ec2:"))
		return "a cloud serves its machines' credentials at such addresses";
	return NULL;
}

/* Hosts are never widened. Ports that follow each other become a range. */
static void learn_endpoints(const struct needs *needs, enum access_class class, struct learned *out)
{
	VEC(struct endpoint) all = { 0 };

	vec_foreach(access, &needs->accesses) {
		if (access->class != class)
			continue;
		if (startswith(access->target, "unix:"))
			learn_socket(needs, access, out);
		else if (objection_to_endpoint(access))
			learned_add_gap(out, access, objection_to_endpoint(access));
		else
			vec_push(&all, endpoint_of(access->target));
	}
	if (all.count)
		qsort(all.at, all.count, sizeof(all.at[0]), endpoint_compare);

	for (size_t i = 0; i < all.count; i++) {
		const struct endpoint *first = &all.at[i];
		_cleanup_free_ char *range = NULL;

		while (i + 1 < all.count && streq(all.at[i + 1].host, first->host) &&
		       all.at[i + 1].udp == first->udp && all.at[i + 1].port <= all.at[i].port + 1)
			i++;
		range = all.at[i].port > first->port ? xasprintf("-%lu", all.at[i].port) : NULL;
		learned_add(out, class,
			    xasprintf("%s%lu%s%s", first->host, first->port, range ?: "",
				      first->udp ? "/udp" : ""));
	}
	vec_foreach(endpoint, &all)
		free(endpoint->host);
	vec_clear(&all);
}

static bool is_subcommand(const char *word)
{
	return *word && *word != '-' && !word[strspn(word, "abcdefghijklmnopqrstuvwxyz-")];
}

/* Notes the program's first argument, or "" if that is no subcommand. */
static bool note_command(json_t *programs, const char *target)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(strv_clear) struct strv words = { 0 };
	const char *program;

	if (shell_split(target, SHELL_LITERAL, &words, &ignored) < 0 || !words.count)
		return false;
	program = basename(words.at[0]);
	if (!*program || !learn_is_printable(program))
		return false;
	if (!json_object_get(programs, program))
		json_object_set_new(programs, program, json_object());
	json_object_set_new(json_object_get(programs, program),
			    words.count > 1 && is_subcommand(words.at[1]) ? words.at[1] : "",
			    json_true());
	return true;
}

static void learn_commands(const struct needs *needs, struct learned *out)
{
	json_auto_t *programs = json_object();
	const char *program, *word;
	json_t *seen, *value;

	vec_foreach(access, &needs->accesses)
		if (access->class == CLASS_COMMAND && !note_command(programs, access->target))
			learned_add_gap(out, access, "no rule can name it");
	json_object_foreach(programs, program, seen) {
		bool alone = json_object_get(seen, "") || json_object_size(seen) > MAX_SUBCOMMANDS;

		json_object_foreach(seen, word, value)
			learned_add(out, CLASS_COMMAND,
				    shell_join((char *[]){ (char *)program, (char *)word },
					       alone ? 1 : 2));
	}
}

void learn_generalise(const struct needs *needs, struct learned *ret)
{
	*ret = (struct learned){ 0 };
	/* A write or an exec is also recorded when only the default of read stood in its way. */
	for (int class = CLASS_READ; class <= CLASS_EXEC; class ++)
		if (needs->defaults[class] != VERDICT_ALLOW)
			learn_paths(needs, class, ret);
	learn_commands(needs, ret);
	learn_endpoints(needs, CLASS_CONNECT, ret);
	learn_endpoints(needs, CLASS_LISTEN, ret);
}

void learned_clear(struct learned *learned)
{
	vec_foreach(rule, &learned->rules) {
		free(rule->match);
		strv_clear(&rule->except);
	}
	vec_foreach(gap, &learned->gaps)
		free(gap->target);
	vec_clear(&learned->rules);
	vec_clear(&learned->gaps);
}

void needs_clear(struct needs *needs)
{
	vec_foreach(access, &needs->accesses)
		free(access->target);
	vec_clear(&needs->accesses);
	free(needs->home);
	free(needs->workspace);
	free(needs->tmp);
}
