#!/usr/bin/env bats
# However a request ends, it ends once and leaves nothing frozen.
# shellcheck disable=SC2016 # The session's shell expands what is in single quotes.
# vmtest: quick=newest sanitized

load ../lib/common
load ../lib/confine
load ../lib/ask

setup() {
	daemon_ensure
	case_setup
	as_user sh -c 'mkdir ~/asked && echo secret >~/asked/secret'
}

# start SESSION [OPTION]...: a call that waits, in a session that then stays until it is ended.
start() {
	spawn alice "${ASKING[@]}" --name "$@" -- \
		sh -c 'probe open-read ../asked/secret; echo done; exec sleep infinity' >out
	await_request
	frozen_are 1
}

# ends SESSION OUTCOME OUTPUT
ends() {
	wait_until grep -q 'done' out
	same "$3" "$(xargs <out)"
	frozen_are 0
	same "$2" "$(outcomes "$1")"
	as_user cordon kill "$1"
}

@test "with no approver an ask fails at once" {
	run -0 as_user probe open-read ../asked/secret
	[ "$output" = OK ]
	run -0 as_user "${CONFINE[@]}" "${ASKS[@]}" --name auto -- probe open-read ../asked/secret
	[ "$output" = EACCES ]
	answer_all approve
	run -0 as_user "${ASKING[@]}" -- probe open-read ../asked/secret
	[ "$output" = OK ]
	run -0 as_user "${CONFINE[@]}" "${ASKS[@]}" --ask never --name never -- \
		"${ASKING[@]}" --name eager -- probe open-read ../asked/secret
	[ "$output" = EACCES ]
	for session in auto eager; do
		has_record $session reason=no-approver
		same '' "$(outcomes $session)"
	done
}

@test "expiry, a killed caller, an interrupt, a narrower mode and the session's end" {
	spawn alice "${ASKING[@]}" --name late --ask-timeout 1s -- \
		sh -c 'probe open-read ../asked/secret; echo done; exec sleep infinity' >out
	ends late 'expired timeout' 'EACCES done'
	has_record late reason=expired

	start killed
	kill -KILL "$(jq .pid <<<"$REQUESTS")"
	wait_until requests_are 0
	ends killed 'cancelled caller-gone' 'done'
	run -1 as_user cordon approve "$ID"
	[[ $output == *cancelled* ]]

	spawn alice env --default-signal "${ASKING[@]}" --name interrupted -- python3 -ISuc 'if True:
		import signal
		signal.signal(signal.SIGINT, lambda *_: print("interrupted"))
		try:
			open("../asked/secret")
		except PermissionError:
			print("done")
		signal.pause()' >out
	await_request
	kill -INT "$(jq .pid <<<"$REQUESTS")"
	ends interrupted 'cancelled interrupted' 'interrupted done'

	spawn alice "${ASKING[@]}" --name narrowed -- \
		sh -c 'probe mkdir ../asked/new; echo done; exec sleep infinity' >out
	await_request
	as_user cordon mode narrowed read-only
	ends narrowed 'cancelled policy' 'EACCES done'

	start ended
	as_user cordon kill ended
	same 'cancelled session-end' "$(outcomes ended)"
	frozen_are 0
}

@test "a loop that goes on after an expiry raises no second request" {
	run -0 as_user "${ASKING[@]}" --name loop --ask-timeout 1s -- bash -c \
		'while ((SECONDS < 5)); do read -r <../asked/secret; done 2>/dev/null; echo "$REPLY"'
	same '' "$output"
	same 'expired timeout' "$(outcomes loop)"
}

@test "a daemon that stops or dies lets the call go, and its successor ends the request" {
	for signal in TERM KILL; do
		start "$signal"
		daemon_stop $signal
		wait_until grep -q 'done' out
		daemon_start
		run -1 as_user cordon approve "$ID"
		[[ $output == *cancelled* ]]
		ends "$signal" 'cancelled restart' 'EACCES done'
	done
}

@test "grants, a no and the mode outlive the daemon, and a grant expires without it" {
	mkfifo -m 666 said
	spawn alice "${ASKING[@]}" --name kept -- sh -c 'exec probe --stdin <said' >out
	exec {said}>said
	tries=0
	try() {
		printf '%s\t%s\n' "$1" "$2" >&$said
		wait_until has_lines out $((++tries))
		[ "$(tail -n 1 out)" = "$3" ]
	}
	answer_all deny
	approver=$!
	try open-read ../asked/secret EACCES
	kill "$approver"
	as_user cordon grant kept write ~/lasting
	as_user cordon grant kept write ~/brief --for 6s
	daemon_stop KILL
	try create ../brief OK
	wait_until try create ../brief EACCES
	try create ../lasting OK

	daemon_start
	try open-read ../asked/secret EACCES
	same 'denied answer' "$(outcomes kept)"
	wait_for_record kept event=revoke reason=expired
	as_user cordon mode kept read-only
	daemon_stop KILL
	daemon_start
	try create ../lasting EACCES
	as_user cordon mode kept restore
	try create ../lasting OK
	try create ../brief EACCES
	as_user cordon grant kept read ~/asked/secret
	try open-read ../asked/secret OK
	exec {said}>&-
}

@test "a stalled daemon costs a session one wait" {
	spawn alice "${ASKING[@]}" --name stalled -- sh -c 'echo ready; probe wait-file go \
		repeat 20 open-read ../asked/secret mkdir ../asked/new; echo done
		probe wait-file again open-read ../asked/secret' >out
	launcher=$!
	wait_until grep -q ready out
	kill -STOP "$(daemon_pid)"
	touch go
	wait_until grep -q 'done' out || true
	kill -CONT "$(daemon_pid)"
	same 'ready OK EACCES=20 EACCES=20 done' "$(xargs <out)"
	wait_for_record stalled reason=cannot-wait
	same '' "$(outcomes stalled)"
	answer_all approve
	touch again
	finish "$launcher"
	same OK "$(tail -n 1 out)"
}

@test "a relay's ask is answered when its request ends, and is cancelled when the relay hangs up" {
	local relay call='{"v":1,"method":"relay-ask","session":"a","credential":"KEY","http_method":"POST","host":"api.test","port":443,"path":"/x"}'
	local client='import socket, sys
s = socket.socket(socket.AF_UNIX)
s.connect("/run/cordon/control.sock")
s.sendall(sys.argv[1].encode() + b"\n")
print(s.makefile().readline(), end="")'

	spawn alice "${ASKING[@]}" --name a -- sh -c 'echo ready; exec sleep infinity' >out
	wait_until grep -q ready out
	spawn alice python3 -Sc "$client" "$call"
	relay=$!
	await_request
	kill "$relay"
	wait_until requests_are 0
	spawn alice python3 -Sc "$client" "$call" >reply
	relay=$!
	await_request
	[[ $(as_user cordon requests) == *'POST api.test:443/x with KEY'* ]]
	as_user cordon approve --scope once "$ID"
	finish "$relay"
	same '{"allowed":true}' "$(<reply)"
	same $'cancelled caller-gone\napproved answer' "$(outcomes a)"
	as_user cordon kill a
}
