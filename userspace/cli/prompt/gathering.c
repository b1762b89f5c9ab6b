#include "cli/prompt/gathering.h"

#include "base/timestamp.h"

#define GAP_USEC 15000
#define BURST_GAP_USEC 250000
#define GATHER_USEC (2 * USEC_PER_SEC)

void gathering_add(struct gathering *gathering, size_t pending)
{
	uint64_t now = timestamp_monotonic();
	bool is_burst = pending > 1 || now - gathering->closed < BURST_GAP_USEC;

	if (pending == 1)
		gathering->first_raised = now;
	gathering->opens = MAX(gathering->opens, MIN(now + (is_burst ? BURST_GAP_USEC : GAP_USEC),
						     gathering->first_raised + GATHER_USEC));
}
