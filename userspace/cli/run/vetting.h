/* The service that vets a session's changes (vet/vet.h), and its part of the exit summary. */
#pragma once

#include "cli/run/session.h"
#include "cli/run/supervise.h"
#include "vet/vet.h"

struct run_vetting {
	struct run_service service;
	struct vet vet;
	const struct plan *plan;
	const struct opened *session;
	const struct run_options *options;
	const struct run_supervisor *supervisor;
	/* Once the command has ended, an answer about what it left is awaited until this time. */
	uint64_t deadline;
	bool has_said_waiting;
};

/* Starts vetting for an open session, unless an enclosing session's launcher vets for it. */
void run_vetting_start(struct run_vetting *vetting, const struct run_options *options,
		       const struct plan *plan, const struct opened *session);
/* Adds the service, which must come after the supervisor's. */
void run_vetting_serve(struct run_vetting *vetting, struct run_loop *loop,
		       const struct run_supervisor *supervisor);
/* Says what was held back, on standard error. */
void run_vetting_print(const struct run_vetting *vetting);
