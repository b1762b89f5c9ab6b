/*
 * The protocol between cordon and cordond is private, but a launcher outlives an upgrade, so the
 * calls that it makes while its session runs must keep working. It is one JSON object a line on
 * a unix stream socket, with one reply for each call, in order. proto/call.h has the calls, and
 * proto/reply.h the replies. daemon/api/methods.c says who may make each call.
 */
#pragma once

#include "shared/mark.h"

#define WIRE_VERSION 1
#define WIRE_MAX_MESSAGE (16U << 20)

#define RUN_DIRECTORY "/run/cordon"
/* The kernel refuses this socket to every session. */
#define CONTROL_SOCKET RUN_DIRECTORY "/control.sock"
/* Here a caller sees only its own session and those nested in it. */
#define SESSION_SOCKET RUN_DIRECTORY "/session.sock"
/* Sessions look users and groups up here. The kernel refuses it to every other process. */
#define ACCOUNTS_SOCKET "/run/systemd/userdb/cordon"
/* This says why the last start of cordond failed, in the form of a reply. */
#define START_FAILURE RUN_DIRECTORY "/failure.json"
#define LOG_DIRECTORY "/var/log/cordon"
#define PIN_DIRECTORY "/sys/fs/bpf/cordon"

#define TOOL_USE_ID_MAX 128
#define ASK_TIMEOUT_SECONDS 60
#define ASK_TIMEOUT_MAX_SECONDS 86400

enum method {
	/*
	 * The caller becomes the launcher of a new session, which ends when the caller does. If it
	 * saves for undo, the reply carries the descriptors of a channel and its doorbell.
	 */
	METHOD_OPEN,
	/*
	 * A child of the launcher moves into the session. It must have made the connection with its
	 * final standard streams, with no_new_privs and with no capabilities.
	 */
	METHOD_ENTER,
	/* The reply comes once the session is empty, and all of its records are written. */
	METHOD_KILL,
	METHOD_PS,
	METHOD_STATUS,
	/* This describes a running session, by default the caller's. */
	METHOD_POLICY,
	METHOD_LOG,
	/* The replies to these three come once the change is in force. */
	METHOD_GRANT,
	METHOD_REVOKE,
	METHOD_MODE,
	METHOD_REQUESTS,
	/*
	 * The caller is its user's approver for as long as the connection stays open. After the
	 * reply it gets a line for each pending request, and another when that request ends.
	 */
	METHOD_WATCH,
	/* This fails with EALREADY if the request has ended, and with ESRCH if there is none. */
	METHOD_ANSWER,
	/* An agent's hook reports a tool call of the caller's own session. */
	METHOD_TOOL,
	/* proto/vet_action.h describes this one. */
	METHOD_VET,
	/* A launcher replaces the watched files of its session with more of them. */
	METHOD_VET_MORE,
	METHOD_WATCHED,
	METHOD_CHECKPOINT,
	/*
	 * The session is frozen from soon after the reply until the connection is closed. This
	 * fails with EBUSY while another connection has it frozen.
	 */
	METHOD_FREEZE,
	/* Gives the user's pending requests, or those within one session, their whole time anew. */
	METHOD_PROLONG,
	/* The relay of an outermost session reports what became of an HTTP request. */
	METHOD_RELAYED,
	/*
	 * It raises a request for one. The reply comes when that has ended, and to close the
	 * connection cancels it.
	 */
	METHOD_RELAY_ASK,
	METHOD_COUNT,
};
