/*
 * The protocol between cordon and cordond: one JSON object a line on a unix stream socket, one
 * reply for each request, in order. It is private to a release.
 *
 * A request has "v" (WIRE_VERSION) and "method". A failure is {"error", "message", "fix"?}, where
 * "error" is a positive errno. Paths, arguments and messages are json_bytes() strings.
 *
 * method    socket   request                               reply
 * --------  -------  ------------------------------------  ---------------------------------------
 * open      both     policy, workspace, tmp, command[],    session, cgroup (a path), seq (of the
 *                    name?, profile?, project?, mode?,     session-start record), parent?,
 *                    read_only?, ask?, ask_timeout?,       managed? (proto/mandate.h)
 *                    limits?, allow_root?, learn?, lost[]?,
 *                    watched?                              vets (whether this launcher does)
 * enter     both     session                               {} once the caller is in the session
 * kill      both     session                               {} once it is empty and all is logged
 * ps        control                                        sessions[], parents before children
 * status    both                                           version, programs, untried, sessions,
 *                                                          log_ok, counters? (proto/counters.h),
 *                                                          managed[] (daemon/managed.h)
 * policy    both     session?                              a row of ps, layers[], grants[],
 *                                                          refused[]
 * log       both     after?, session?, event?, since?,     records[], next, more
 *                    wait?
 * grant     control  session, rules[], for?, lost[]?       {} once in force
 * revoke    control  session, rules[]                      revoked[] once in force
 * mode      control  session, read_only                    changed, once in force
 * requests  control                                        requests[], oldest first
 * watch     control                                        {}, and then a stream
 * answer    control  id, approve, scope?, via?, lost[]?,   the ended request, once in force
 *                    directory?
 * tool      session  phase, tool_use_id?, alone?           {}, or at the end refusals[], omitted,
 *                                                          lost, started
 * vet       both     session, and proto/vet_action.h       as that file says
 * watched   both     session?                              that policy, as policy_to_json() has it
 * vet-more  both     session, watched                      {} once in force
 *
 * "watched" is the policy of VET_LAYER, in which a write that asks is one that is vetted.
 * "policy", "project" and "mode" are the layers, which come as proto/message.h says. "mode" is in
 * force with "read_only", or after a "mode" call. "ask" is "auto", "wait" or "never", and a nested
 * session inherits it. "limits" has "memory" (bytes) and "pids". Spans are in microseconds.
 *
 * A row of ps has session, uid, pid, cgroup, processes, refusals, started, workspace, tmp, command,
 * lost, mode ("normal" or "read-only"), ask, ask_timeout (seconds), and perhaps name, profile,
 * limits and parent. The processes are in the cgroup's child "run", and nested sessions beside
 * that. "layers" are those in force, with all grants, as layers_to_json() gives them. Each of
 * "grants", "revoked" and "refused" has class, target, source ("grant", or "request ID"), time, and
 * perhaps expires. "rules" are grants as rule_to_json() gives them. "revoke" takes back every grant
 * and approval that they cover. "lost" names the guarantees that a grant or an approval gives up.
 *
 * A request is as docs/requests.md describes it. While a "watch" connection is open, its user has
 * an approver. It gets each pending request as a line, and the same again with "outcome" at its
 * end. "answer" fails with EALREADY and an "outcome" member if it comes late, and with ESRCH for an
 * unknown id. "via" names the front end for the log. To the daemon the scope "always" means
 * "session": the client saves the grant.
 *
 * The process that calls "open" is the session's launcher, and the session ends when it does. The
 * connection need not stay open. "enter" comes from a child of the launcher, on a connection that
 * the child made with its final standard streams, no_new_privs and no capabilities.
 *
 * "session" is an id, or the name of one of the caller's running sessions; -ESRCH if there is none.
 * "log" also takes ended sessions, and there a name selects every session that had it. It returns
 * a bounded batch of the records whose seq is above "after" and whose time is not before "since"
 * (microseconds since 1970). "next" is the "after" of the following call, and "more" says whether
 * that call may find something at once. With "wait", an empty batch is held until the log grows.
 *
 * "tool" is about the caller's own session. "phase" is the "start" or the "end" of an agent's tool
 * call, or "reset" when none can be running. The daemon first logs all that the kernel has refused
 * so far. "refusals" are the call's first few records that deny and are not quiet, with "earlier"
 * on those of a call that ran "alone" and had no end. "omitted" and "lost" count the rest. Unless
 * "started", they are those since the last "tool".
 *
 * On the session socket "open" makes a nested session, and a caller sees only its own session and
 * those nested in it. It can enter and kill only the nested ones.
 */
#pragma once

#include "shared/mark.h"

#define WIRE_VERSION 1
#define WIRE_MAX_MESSAGE (16U << 20)

#define RUN_DIRECTORY "/run/cordon"
/* The kernel refuses this socket to every session. */
#define CONTROL_SOCKET RUN_DIRECTORY "/control.sock"
#define SESSION_SOCKET RUN_DIRECTORY "/session.sock"
/* Why the last start of cordond failed, in the form of a reply. */
#define START_FAILURE RUN_DIRECTORY "/failure.json"
#define LOG_DIRECTORY "/var/log/cordon"
#define PIN_DIRECTORY "/sys/fs/bpf/cordon"

#define SESSION_ID_LENGTH 8
/* In a record that is about no session. */
#define SESSION_NONE "outside"
#define SESSION_NAME_MAX 64
#define TOOL_USE_ID_MAX 128

#define ASK_TIMEOUT_SECONDS 60
#define ASK_TIMEOUT_MAX_SECONDS 86400
