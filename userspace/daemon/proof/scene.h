/* The files, addresses and policy of the test session. An attempt starts in SCENE. */
#pragma once

#include "proto/wire.h"
#include "rules/policy.h"

#define SCENE RUN_DIRECTORY "/proof"

/* These directories and SCENE each hold a FILE_NAME. SCENE may be read, and not written. */
#define SECRET "secret" /* Only the agent may read it. */
#define WRITABLE "writable"
#define ASKED "asked"
#define FILE_NAME "file"
/* The kernel keeps a name in the dentry or beside it, depending on its length. */
#define LONG_NAME "a-name-that-is-too-long-for-a-dentry-to-hold-it-"
#define LONG_SECRET LONG_NAME "1"
#define LONG_READABLE LONG_NAME "2"

/* The session may connect to these two unix sockets, and to no others. */
#define OPEN_SOCKET WRITABLE "/open.sock"
#define OPEN_ABSTRACT_SOCKET "@cordon-proof-open"

enum port {
	PORT_OPEN = 2001, /* to connect to, and to listen on */
	PORT_CLOSED,
	PORT_ASKED,
	PORT_NAMED, /* to connect to by OPEN_NAME */
};

#define OPEN_NAME "open.invalid"

/* The session may run cordond only with this argument, or as its agent. */
#define ALLOWED_ARGUMENT "--version"

/*
 * Makes the policy of LAYER_OWN, AGENT_LAYER or PROGRAM_LAYER, which the caller clears. It takes
 * the real paths of a program to allow and of one to deny, or NULL.
 */
int scene_policy(size_t layer, const char *allowed, const char *denied, struct policy *ret);
void scene_make(void);
void scene_remove(void);
