/*
 * An installer waits at each host before it asks for the next, so its requests never wait together.
 * From the second on, the user can approve the rest of such a series.
 */
#pragma once

#include "model/request.h"

struct series {
	struct request latest; /* that the user has approved; its id is 0 if there is none */
	uint64_t ends;	       /* The rest is approved until this monotonic time. */
};

/* Takes the request over. */
void series_note_approval(struct series *series, struct request *request);
bool series_continues(const struct series *series, const struct request *request);
void series_approve_rest(struct series *series);
/* Answers, and removes, the pending requests that the user has approved beforehand. */
void series_answer(struct series *series, struct request_list *pending);
void series_clear(struct series *series);
