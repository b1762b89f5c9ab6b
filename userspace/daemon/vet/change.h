/* A call that changes a watched name: from the kernel's event to its launcher's verdict. */
#pragma once

#include "daemon/vet/vetter.h"

struct change {
	struct vetting *vetting;
	uint64_t id;
	struct session *session;
	struct vetter *vetter;
	struct waiter waiter;
	uint64_t since;
	struct request about;
	char *path;
	/* A side has none if it is not watched, or while another launcher has its name. */
	struct placed_mark *marks[CHANGE_SIDES];
	bool is_offered;
	struct ask_event event;
};

void change_take(struct vetting *vetting, struct session *session, const struct ask_event *event);
struct change *change_find(const struct vetter *vetter, uint64_t id);
/* Offers the launchers those changes whose names have become free. */
void change_offer_waiting(struct vetting *vetting);
/* Returns whether the thread is parked, and so will start its call again. */
bool change_park(struct change *change);

/* Each of these three frees the change. */
void change_pass(struct change *change);
/* With REASON_POLICY the call starts again. */
void change_refuse(struct change *change, enum reason reason);
/* A thread that is parked stays so. */
void change_free(struct change *change);

void change_end_session(struct vetting *vetting, const struct session *session);
