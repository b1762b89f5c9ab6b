#include "config/parse/limit.h"

#define DIGITS "0123456789"
/* A smaller limit means that the unit was forgotten. */
#define MEMORY_MIN (UINT64_C(1) << 20)
#define MEMORY_MAX (UINT64_C(1) << 50)
#define PIDS_MAX (4U << 20) /* as in the kernel */

/* The bytes in "", "B", "K", "KB", "Ki", "KiB" and so on, or 0. */
static uint64_t unit_size(const char *unit)
{
	static const char prefixes[] = "kmgt";
	const char *prefix = *unit ? strchr(prefixes, tolower((unsigned char)*unit)) : NULL;

	if (prefix)
		unit += 1 + (tolower((unsigned char)unit[1]) == 'i');
	if (*unit && strcasecmp(unit, "b") != 0)
		return 0;
	return prefix ? UINT64_C(1) << 10 * (prefix - prefixes + 1) : 1;
}

static int parse_memory(const char *text, uint64_t *ret, struct diag *diag)
{
	const char *end = text + strspn(text, DIGITS);
	size_t decimals = *end == '.' ? strspn(end + 1, DIGITS) : 0;
	_cleanup_free_ char *number = NULL;
	double bytes;

	end += decimals ? 1 + decimals : 0;
	number = xstrndup(text, end - text);
	bytes = strtod(number, NULL) * (double)unit_size(end + (*end == ' '));
	if (bytes >= (double)MEMORY_MIN && bytes <= (double)MEMORY_MAX) {
		*ret = (uint64_t)bytes;
		return 0;
	}
	diag_set(diag, -EINVAL, "'%s' is not an amount of memory from 1M to 1024T", text);
	return diag_fix(diag, -EINVAL, "write it like 512M, 1.5G or 8G, or max for no limit");
}

static int parse_count(const char *text, uint64_t *ret, struct diag *diag)
{
	*ret = text[strspn(text, DIGITS)] ? 0 : strtoull(text, NULL, 10);
	if (*ret && *ret <= PIDS_MAX)
		return 0;
	diag_set(diag, -EINVAL, "'%s' is not a number from 1 to %u", text, PIDS_MAX);
	return diag_fix(diag, -EINVAL, "write digits only, as in 4096, or max for no limit");
}

int limit_parse(enum limit_kind kind, const char *text, uint64_t *ret, struct diag *diag)
{
	*ret = LIMIT_NONE;
	if (streq(text, "max"))
		return 0;
	return kind == LIMIT_MEMORY ? parse_memory(text, ret, diag) : parse_count(text, ret, diag);
}
