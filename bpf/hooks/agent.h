/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What agent.bpf.c needs to give a process its role after an exec. */
#pragma once

#include "core/role.h"

#define BIT(class) (1U << (class))
/* The launcher has found this path on the way to the agent, or in the same node_modules. */
#define IS_LAUNCHED PATH_CLASSES

/* What the new program is, by the table of PROGRAM_LAYER and the words on its stack. */
struct started {
	__u64 seed;
	__u64 script; /* a hash of the word that names it, or 0 if the launcher knows that word */
	__u64 arguments; /* a hash of those after the program's own word */
	__u64 variables; /* a hash of those that can bring code into it, or 0 if it has none */
	__u8 is_program;
	__u8 is_wrapper;
	__u8 is_named; /* it was started as the agent, and not as a tool that is built into that */
};

/* Returns a BIT() for each class that allows the file, or that of IS_PLANTED alone. */
__u32 kinds_of_file(__u64 layer, __u64 dentry);
/* 'started' has only its seed. A wrapper is trusted, so it may give an interpreter any option. */
int started_scan(struct started *started, __u32 slot, __u64 binprm, __u32 file, __u32 by_wrapper);

/* Returns the first open descriptor from this one on, or a negative number. */
int descriptor_find(__u32 first);
/* Whether a command would get more through the descriptor than it has. If so, that is recorded. */
int descriptor_is_agents(const struct session_entry *session, __u32 fd);
