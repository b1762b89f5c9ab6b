#include "explain/example.h"

#include <arpa/inet.h>

#include "base/buf.h"
#include "base/ipv4.h"
#include "base/path.h"
#include "config/patterns/address.h"

/* What stands for a wildcard, and for a name in a directory. */
#define ANY "x"

/* Takes the target over. */
static struct example *examples_add(struct examples *examples, char *target, bool invented)
{
	examples->complete &= !invented;
	vec_push(&examples->list, (struct example){ target, .invented = invented });
	return &examples->list.at[examples->list.count - 1];
}

static void examples_add_file(struct examples *examples, const struct rule *rule, const char *path,
			      bool directory, bool invented)
{
	_cleanup_free_ char *quoted = pattern_quote(path);
	const char *scheme = rule_names_socket(rule) ? "unix:" : "";

	if (patterns_cover(&rule->except, quoted))
		examples->complete = false;
	else
		examples_add(examples, xasprintf("%s%s", scheme, path), invented)->directory =
			directory;
}

static void examples_add_pattern(struct examples *examples, const struct rule *rule,
				 const char *pattern)
{
	_cleanup_(tokens_clear) struct tokens tokens = { 0 };
	_cleanup_(buf_clear) struct buf path = { 0 };
	_cleanup_free_ char *inside = NULL;
	bool directory, invented = false;
	struct stat st;

	if (pattern_parse(pattern, &tokens) < 0)
		return;
	vec_foreach(token, &tokens) {
		invented |= token->kind != TOKEN_BYTES;
		if (token->kind != TOKEN_LEVELS)
			buf_add_char(&path, (char)(token->kind == TOKEN_BYTES ? token->low : *ANY));
	}
	if (!path.count)
		return;
	directory = *path.at == '/' && path.at[path.count - 1] == '/';
	if (directory && path.count > 1)
		path.at[--path.count] = '\0';
	directory |= *path.at == '/' && lstat(path.at, &st) == 0 && S_ISDIR(st.st_mode);

	examples_add_file(examples, rule, path.at, directory, invented);
	if (!directory)
		return;
	inside = path_extend(path.at, "/" ANY);
	examples_add_file(examples, rule, inside, false, true);
}

/* host is "" or ends with a colon. */
static void examples_add_ports(struct examples *examples, const char *host, bool invented,
			       const struct address_range *range)
{
	unsigned int port = range->first_port ?: 1;

	invented |= range->first_port != range->last_port;
	if (range->tcp)
		examples_add(examples, xasprintf("%s%u", host, port), invented);
	if (range->udp)
		examples_add(examples, xasprintf("%s%u/udp", host, port), invented)->incidental =
			range->tcp;
}

static char *host_of(const struct address_ranges *ranges, const struct address_range *range)
{
	const char *below = startswith(ranges->name, "*");
	char text[INET6_ADDRSTRLEN];

	if (*ranges->name)
		return xasprintf("%s%s:", below ? ANY : "", below ?: ranges->name);
	if (address_is_ipv4(range->address))
		return xasprintf("%s:", inet_ntop(AF_INET, range->address + IPV4_OFFSET, text,
						  sizeof(text)));
	return xasprintf("[%s]:", inet_ntop(AF_INET6, range->address, text, sizeof(text)));
}

static void examples_add_destinations(struct examples *examples, const char *text)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	struct address_ranges ranges;

	if (address_parse(text, &ranges, &ignored) < 0)
		return;
	for (size_t i = 0; i < ranges.count; i++) {
		_cleanup_free_ char *host = host_of(&ranges, &ranges.at[i]);
		bool many = *ranges.name ? *ranges.name == '*' : ranges.at[i].prefix_bits != 128;

		examples_add_ports(examples, host, many, &ranges.at[i]);
	}
}

void examples_find(const struct rule *rule, struct examples *ret)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	struct address_range range;

	/* A command rule also covers every longer command. */
	*ret = (struct examples){ .complete = rule->class != CLASS_COMMAND };
	if (rule->class <= CLASS_EXEC || rule_names_socket(rule))
		vec_foreach(pattern, &rule->match)
			examples_add_pattern(ret, rule, *pattern);
	else if (rule->class == CLASS_CONNECT)
		examples_add_destinations(ret, rule->text);
	else if (rule->class == CLASS_COMMAND && !strstr(rule->text, "${"))
		examples_add(ret, xstrdup(rule->text), strchr(rule->text, '*'));
	else if (rule->class == CLASS_LISTEN &&
		 address_parse_ports(rule->text, &range, &ignored) == 0)
		examples_add_ports(ret, "", false, &range);
	ret->complete &= ret->list.count > 0;
}

void examples_clear(struct examples *examples)
{
	vec_foreach(example, &examples->list)
		free(example->target);
	vec_clear(&examples->list);
}

static size_t count_covered(const struct strv *outer, const struct strv *inner)
{
	size_t count = 0;

	vec_foreach(pattern, inner)
		count += strv_contains(outer, *pattern) || patterns_cover(outer, *pattern);
	return count;
}

bool rule_covers(const struct rule *outer, const struct rule *inner)
{
	return count_covered(&outer->match, &inner->match) == inner->match.count &&
	       !count_covered(&inner->match, &outer->except) &&
	       !count_covered(&outer->except, &inner->match);
}

bool rule_opens(const struct rule *rule, enum access_class class)
{
	return rule->class == class &&
	       (rule->effect == EFFECT_ALLOW || rule->effect == EFFECT_GRANT);
}

bool rule_names_socket(const struct rule *rule)
{
	return rule->class == CLASS_CONNECT && startswith(rule->text, "unix:");
}

bool examples_share_refusal(const struct rule *rule, const struct finding *finding)
{
	const struct rule *refuser = finding->rule;

	/*
	 * No grant lifts the mode layer, whatever that leaves open. A command's patterns are a
	 * prefix, which those of a deny do not visibly cover.
	 */
	if (finding->fixed || finding->layer->kind == LAYER_MODE ||
	    layer_is_managed(finding->layer) || (refuser && rule->class == CLASS_COMMAND))
		return true;
	if (refuser && !rule_covers(refuser, rule))
		return false;
	if (finding_needs_edit(finding))
		return true;
	vec_foreach(other, &finding->layer->policy.rules)
		if (rule_opens(other, finding->class) && other->origin != ORIGIN_BUILTIN &&
		    (!refuser || other->effect == EFFECT_GRANT) &&
		    count_covered(&rule->match, &other->match))
			return false;
	return true;
}
