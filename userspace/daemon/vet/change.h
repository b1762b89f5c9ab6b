/* A call that changes a watched name: from the kernel's event to its launcher's verdict. */
#pragma once

#include "daemon/vet/vetter.h"

struct change {
	uint64_t id;
	struct hosted *hosted;
	struct vetter *vetter;
	struct waiter waiter;
	uint64_t since;
	json_t *members; /* as in a refusal */
	/* NULL for a side that is not watched, and until no other launcher has the name. */
	struct placed_mark *marks[CHANGE_SIDES];
	bool is_offered;
	struct ask_event event;
};

void change_take(struct hosted *hosted, const struct ask_event *event);
struct change *change_find(const struct vetter *vetter, uint64_t id);
/* Offers the launchers those changes whose names have become free. */
void change_offer_waiting(struct daemon *daemon);

/* Each of these frees the change. */
void change_pass(struct change *change);
/* With REASON_POLICY the call starts again. */
void change_refuse(struct change *change, enum reason reason);
/* A thread that is parked stays so. */
void change_free(struct change *change);

/* Returns whether the thread is parked, and so will start its call again. */
bool change_park(struct change *change);
void change_end_session(struct hosted *hosted);

static inline uint64_t change_digest(const struct change *change)
{
	return digest_with_operation(change->event.ask.digest,
				     change->event.event.refusal.operation);
}
