#include "base/suggest.h"

#include "base/buf.h"

#define WORD_MAX 32

static int same(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, substitutions and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t cost[WORD_MAX + 1][WORD_MAX + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			size_t best = i + j;

			if (i && j) {
				best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
				best = MIN(best, cost[i - 1][j - 1] + !same(a[i - 1], b[j - 1]));
			}
			if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_length][b_length];
}

const char *suggest_closest(const char *word, const char *const *candidates, size_t count)
{
	size_t length = strlen(word), best = SIZE_MAX;
	const char *found = NULL;

	for (size_t i = 0; i < count && length <= WORD_MAX; i++) {
		size_t other = strlen(candidates[i]), distance;

		if (other > WORD_MAX)
			continue;
		distance = edit_distance(word, length, candidates[i], other);
		if (distance <= (MAX(length, other) + 2) / 3 && distance < best) {
			best = distance;
			found = candidates[i];
		}
	}
	return found;
}

char *suggest_fix(const char *word, const char *const *candidates, size_t count)
{
	const char *closest = suggest_closest(word, candidates, count);
	struct buf fix = { 0 };

	if (closest)
		return xasprintf("did you mean '%s'?", closest);
	for (size_t i = 0; i < count; i++)
		buf_addf(&fix, "%s%s", i ? ", " : "use one of: ", candidates[i]);
	return buf_take(&fix);
}
