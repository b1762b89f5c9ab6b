/* The service that turns the launcher's signals into events of its loop. */
#pragma once

#include "base/diag.h"
#include "cli/run/loop.h"

struct run_signals {
	struct run_service service;
	struct run_loop *loop;
	/* The launcher has inherited these two, and the command must inherit them from it. */
	sigset_t mask;
	struct sigaction on_child;
};

/* Blocks all signals, from before the fork until run_signals_end(). */
int run_signals_start(struct run_signals *signals, struct run_loop *loop, struct diag *diag);
/* Lets signals end the launcher again. Those that came for the command are dropped. */
void run_signals_end(struct run_signals *signals);
/* Takes the default action of a signal, whatever was inherited for it. */
void run_signals_suffer(int signal);
