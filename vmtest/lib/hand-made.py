"""Usage: hand-made.py WORKSPACE TMP CMD...

A launcher that keeps to none of cordon's conventions: it claims any directories, sends a policy
that grants everything at the highest rank, and closes no descriptor. It exits 125 if refused.
"""
import ctypes
import json
import os
import socket
import sys

PR_SET_NO_NEW_PRIVS = 38


def call(method, cargo=b"", **members):
    with socket.socket(socket.AF_UNIX) as peer:
        peer.connect("/run/cordon/control.sock")
        peer.sendall(b"+%08x" % len(cargo) + cargo)
        peer.sendall(json.dumps({"v": 1, "method": method, **members}).encode() + b"\n")
        reply = json.loads(peer.makefile().readline())
    if "error" in reply:
        print(reply["message"], file=sys.stderr, flush=True)
        os._exit(125)
    return reply


# As proto/policy_pack.h has it: every default allows, and each path class grants "/" three times.
policy = b"2222222\0" + b"".join(
    b"R%d3%d/\0S-\0M/\0" % (path_class, origin) for path_class in range(4) for origin in (0, 2, 3))
session = call("open", policy, policy=[0, len(policy)], managed=[], monitor=True, learn=True,
               command=[], workspace=sys.argv[1], tmp=sys.argv[2])["session"]
if os.fork() == 0:
    ctypes.CDLL(None).prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    call("enter", session=session)
    os.execvp(sys.argv[3], sys.argv[3:])
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
