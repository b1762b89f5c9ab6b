/* Connects a launch to vet/vet.h: the calls to cordond, and the part of the summary about vetting.
 */
#pragma once

#include "cli/run/run.h"
#include "vet/vet.h"

struct run_vetting {
	struct vet vet;
	const struct plan *plan;
	const struct run_session *session;
};

/* After the session is opened. Does nothing if an enclosing session's launcher vets for it. */
void run_vetting_start(struct run_vetting *vetting, const struct plan *plan,
		       const struct run_session *session);
/* After the command has ended: waits for the answer to what the session has left, if one is asked.
 */
void run_vetting_await(struct run_vetting *vetting, const struct run_options *options);
/* Says what was held back, on standard error. */
void run_vetting_print(const struct run_vetting *vetting, const struct run_options *options);
