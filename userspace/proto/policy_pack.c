#include "proto/policy_pack.h"

#include "proto/wire.h"
#include "shared/blank.h"

#define TMP_START "/" SESSION_TMP_PREFIX
#define DEFAULTS_BYTES (CLASS_COUNT + 1)
#define RULE_HEAD_BYTES 4
#define USUAL_RULE_BYTES 100
/* A copy of a policy has each reason in full, and must not dwarf the bytes that were sent. */
#define SHARED_WHY_MAX_BYTES 160

static void pack_text(struct buf *out, char letter, const char *text)
{
	size_t size = strlen(text) + 1;
	char *end;

	vec_reserve(out, size + 2);
	end = out->at + out->count;
	out->count += size + 1;
	end[0] = letter;
	end[size + 1] = '\0';
	memcpy(end + 1, text, size);
}

static bool why_can_be_shared(const struct policy *policy, const struct rule *rule)
{
	return rule > policy->rules.at && rule[-1].why &&
	       strnlen(rule[-1].why, SHARED_WHY_MAX_BYTES) < SHARED_WHY_MAX_BYTES;
}

/* A block starts with the rules, and the lists of their patterns. */
static size_t index_bytes(size_t rules, size_t patterns)
{
	return rules * sizeof(struct rule) + patterns * sizeof(char *);
}

static size_t block_index_bytes(const struct policy *policy)
{
	size_t patterns = 0;

	vec_foreach(rule, &policy->rules)
		patterns += rule->match.count + rule->except.count;
	return index_bytes(policy->rules.count, patterns);
}

/* The very bytes that the rules of a block were unpacked from. It has at least one rule. */
static const char *block_packed(const struct policy *policy)
{
	return policy->rules.at[0].text - RULE_HEAD_BYTES - DEFAULTS_BYTES;
}

void policy_pack(const struct policy *policy, struct buf *out)
{
	for (size_t i = 0; i < CLASS_COUNT; i++)
		buf_add_char(out, (char)('0' + policy->defaults[i]));
	buf_add_char(out, '\0');
	if (policy->block_bytes && policy->rules.count) {
		buf_add(out, block_packed(policy) + DEFAULTS_BYTES,
			policy->block_bytes - block_index_bytes(policy) - DEFAULTS_BYTES);
		return;
	}
	vec_reserve(out, policy->rules.count * USUAL_RULE_BYTES);
	vec_foreach(rule, &policy->rules) {
		const char head[] = { 'R', (char)('0' + rule->class), (char)('0' + rule->effect) };

		buf_add(out, head, sizeof(head));
		pack_text(out, (char)('0' + rule->origin), rule->text);
		pack_text(out, 'S', rule->source);
		if (rule->why && why_can_be_shared(policy, rule) &&
		    (rule->why == rule[-1].why || streq(rule->why, rule[-1].why)))
			buf_add(out, "w", sizeof("w"));
		else if (rule->why)
			pack_text(out, 'W', rule->why);
		if (rule->when)
			pack_text(out, 'C', condition_names[rule->when]);
		if (rule->for_agent)
			pack_text(out, 'A', "");
		vec_foreach(pattern, &rule->match)
			pack_text(out, 'M', *pattern);
		vec_foreach(pattern, &rule->except)
			pack_text(out, 'X', *pattern);
	}
}

static bool digit_is_below(char digit, int limit)
{
	return digit >= '0' && digit < '0' + limit;
}

/* Takes one string. Patterns go to the list at next, which it advances. */
static bool unpack_text(char *text, char *end, struct policy *policy, char ***next)
{
	struct rule *rule = policy->rules.count ? &policy->rules.at[policy->rules.count - 1] : NULL;
	struct strv *list;

	if (*text == 'R') {
		if (!digit_is_below(text[1], CLASS_COUNT) ||
		    !digit_is_below(text[2], EFFECT_COUNT) ||
		    !digit_is_below(text[3], ORIGIN_COUNT))
			return false;
		policy->rules.at[policy->rules.count++] =
			(struct rule){ text[1] - '0', text[2] - '0', text[3] - '0',
				       text + RULE_HEAD_BYTES, .source = end };
		return true;
	}
	if (!rule || (*text == 'M' && rule->except.count))
		return false;
	if (*text == 'S' || *text == 'W') {
		*(*text == 'S' ? &rule->source : &rule->why) = text + 1;
		return true;
	}
	if (*text == 'w' && why_can_be_shared(policy, rule)) {
		rule->why = rule[-1].why;
		return true;
	}
	if (*text == 'A') {
		rule->for_agent = true;
		return true;
	}
	if (*text == 'C' && name_index(condition_names, text + 1) >= 0) {
		rule->when = name_index(condition_names, text + 1);
		return true;
	}
	if (*text != 'M' && *text != 'X')
		return false;
	list = *text == 'M' ? &rule->match : &rule->except;
	if (!list->count++)
		list->at = *next;
	*(*next)++ = text + 1;
	return true;
}

int policy_unpack(const char *bytes, size_t length, struct policy *ret, struct diag *diag)
{
	size_t rules = 0, patterns = 0;
	char **next, *copy;

	*ret = (struct policy){ 0 };
	if (length <= CLASS_COUNT || bytes[CLASS_COUNT] || bytes[length - 1])
		return diag_set(diag, -EINVAL, "the policy is malformed");
	for (size_t i = 0; i < CLASS_COUNT; i++) {
		if (!digit_is_below(bytes[i], VERDICT_ALLOW + 1))
			return diag_set(diag, -EINVAL, "the policy has no default for %s",
					class_names[i]);
		ret->defaults[i] = bytes[i] - '0';
	}
	for (const char *at = bytes; at < bytes + length; at += strlen(at) + 1) {
		rules += *at == 'R';
		patterns += *at == 'M' || *at == 'X';
	}
	if (rules > POLICY_MAX_RULES || patterns > POLICY_MAX_PATTERNS) {
		diag_set(diag, -E2BIG, "the policy has more than %d rules or %d patterns",
			 POLICY_MAX_RULES, POLICY_MAX_PATTERNS);
		return diag_fix(diag, -E2BIG,
				"name directories or use wildcards in place of single files");
	}

	ret->block_bytes = index_bytes(rules, patterns) + length;
	ret->rules.at = xreallocarray(NULL, ret->block_bytes, 1);
	next = (char **)(ret->rules.at + rules);
	copy = memcpy(next + patterns, bytes, length);
	for (char *at = copy + DEFAULTS_BYTES, *end; at < copy + length; at = end + 1) {
		end = at + strlen(at);
		if (!unpack_text(at, end, ret, &next)) {
			diag_set(diag, -EINVAL, "the policy is malformed after rule %zu",
				 ret->rules.count);
			policy_clear(ret);
			return -EINVAL;
		}
	}
	return 0;
}

static void text_move(char **text, const char *from, const char *to)
{
	if (*text)
		*text = (char *)to + (*text - from);
}

static void list_move(struct strv *list, char ***next, const char *from, const char *to)
{
	if (!list->count)
		return;
	list->at = memcpy(*next, list->at, list->count * sizeof(char *));
	*next += list->count;
	vec_foreach(text, list)
		text_move(text, from, to);
}

void policy_borrow_texts(struct policy *policy, const char *packed)
{
	_cleanup_free_ struct rule *old = NULL;
	const char *from;
	char **next;

	if (!policy->block_bytes || !policy->rules.count)
		return;
	old = policy->rules.at;
	from = block_packed(policy);
	policy->rules.at = memcpy(xreallocarray(NULL, block_index_bytes(policy), 1), old,
				  policy->rules.count * sizeof(*old));
	next = (char **)(policy->rules.at + policy->rules.count);
	vec_foreach(rule, &policy->rules) {
		text_move(&rule->text, from, packed);
		text_move(&rule->source, from, packed);
		text_move(&rule->why, from, packed);
		list_move(&rule->match, &next, from, packed);
		list_move(&rule->except, &next, from, packed);
	}
}

static bool packed_has_blank(const struct buf *packed)
{
	unsigned char __attribute__((vector_size(16))) bytes, found = { 0 };
	size_t done = 0;

	for (; done + sizeof(bytes) <= packed->count; done += sizeof(bytes)) {
		memcpy(&bytes, packed->at + done, sizeof(bytes));
		found |= (typeof(found))(bytes - FIRST_BLANK < BLANKS);
	}
	for (size_t i = 0; i < sizeof(bytes); i++)
		if (found[i] || (done + i < packed->count && byte_is_blank(packed->at[done + i])))
			return true;
	return false;
}

/* The words of a command's pattern have no '/', so they keep their digits. */
const char *packed_blank_out(struct buf *packed, const char *tmp)
{
	const char *name = tmp ? strrchr(tmp, '/') : NULL;
	const char *digits = name ? startswith(name, TMP_START) : NULL;
	char *at = packed->at, *end = packed->at + packed->count;
	bool found = false;

	if (!digits || strspn(digits, "0123456789") != BLANKS || digits[BLANKS] ||
	    packed_has_blank(packed))
		return NULL;
	while ((at = memmem(at, end - at, name, strlen(name)))) {
		at += strlen(name);
		if (*at && *at != '/')
			continue;
		for (int i = 0; i < BLANKS; i++)
			at[i - BLANKS] = (char)(FIRST_BLANK + i);
		found = true;
	}
	return found ? digits : NULL;
}

void packed_fill_in(struct buf *packed, const char *digits)
{
	vec_foreach(byte, packed)
		if (byte_is_blank(*byte))
			*byte = digits[*byte - FIRST_BLANK];
}
