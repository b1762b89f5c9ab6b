/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What a process is to its session's agent, and the table from which the kernel tells that. */
#pragma once

#include "shared/table.h"

/* A process passes its role to its children, and gets a new one at each exec. */
enum role {
	ROLE_COMMAND,
	ROLE_ANEW,    /* a command has started the agent's program, which may ask to be the agent */
	ROLE_WRAPPER, /* it lies on the way from the launcher to the agent */
	ROLE_AGENT,
	ROLES,
};

/*
 * The table of PROGRAM_LAYER gives no verdict. Each class says one thing about a path, by allowing
 * it. Words of a command line are matched as a name in "/", behind one of the marks below.
 */
#define IS_PROGRAM CLASS_READ	   /* the agent's, as a binary or a script */
#define IS_INTERPRETER CLASS_WRITE /* of scripts */
#define IS_WRAPPER CLASS_EXEC
#define IS_PLANTED CLASS_CONNECT /* a command could have written it, so it is none of the above */

/* An option, or a relative path with WORD_SLASH for each '/'. */
#define MARK_WORD '='
#define WORD_SLASH ':'
#define IS_HARMLESS IS_INTERPRETER /* an option that makes an interpreter run nothing else */
#define IS_TEXT_OPTION IS_WRAPPER  /* an option after which a shell's text follows */
/* The last name of argv[0]. IS_PROGRAM says that the agent's binary then acts as the agent. */
#define MARK_NAME '^'
/* A variable's name. IS_PROGRAM says that it can bring code into a program. */
#define MARK_VARIABLE '$'
