/* Finds the thread flag that says that a signal is pending. A held call stops waiting on it. */
#pragma once

#include "base/diag.h"
#include "shared/abi.h"

/* program is the descriptor of cordon_measure_signal. */
int signal_flag_measure(int program, __u64 *ret, struct diag *diag);
