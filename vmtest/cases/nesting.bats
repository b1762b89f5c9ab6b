#!/usr/bin/env bats
# What sessions may do to one another, and their limits.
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

@test "no session and no other user answers or widens a session" {
	# Each line is sent raw, as a client of one's own making would.
	cat >try <<-'END'
		#!/bin/sh
		rule='[{"class":"read","effect":"grant","origin":"built-in","text":"/","source":"x","match":["/"]}]'
		for socket in session control; do
			for request in "answer\",\"id\":\"$(cat id)\",\"approve\":true" watch\" \
				"grant\",\"session\":\"child\",\"rules\":$rule" \
				"grant\",\"session\":\"top\",\"rules\":$rule" \
				'mode","session":"child","read_only":false'; do
				echo "{\"v\":1,\"method\":\"$request}"
			done | grep -v "${1:-^$}" | wire send /run/cordon/$socket.sock 2>&1
		done | sed -E 's/^\{"error":([0-9]+).*/\1/; s/.*Permission denied/refused/' | xargs
	END
	chmod 755 try ~
	cat >top <<-END
		await='probe wait-file id >/dev/null; sh try'
		${CONFINE[*]} --name sibling -- sh -c "\$await" >sibling &
		${CONFINE[*]} --name child -- sh -c "(\$await >itself) & cat ../asked/secret; wait" &
		eval "\$await" >parent
		wait
	END
	spawn alice "${ASKING[@]}" --name top -- sh top >out
	launcher=$!
	await_request
	[[ $REQUESTS == *'"name":"child","parents":[{"session":"'*'","name":"top"}]'* ]]
	[[ $REQUESTS == *'"layer":"parent"'* ]]
	echo "$ID" >id.new
	mv id.new id
	for who in parent sibling itself; do
		wait_until test -s $who
		same '1 1 1 1 1 refused' "$(<$who)"
	done
	same '1 1 1 1 3 3 3 3' "$(as bob sh try watch)"
	same '' "$(as bob cordon requests --json)"

	frozen_are 1
	as_user cordon approve "$ID"
	finish "$launcher"
	same secret "$(<out)"
	same 'approved answer' "$(outcomes child)"
}

@test "an approval holds for the session that asked, and not for its parent or sibling" {
	answer_all approve session
	run -0 as_user "${ASKING[@]}" --name top -- sh -c \
		'for name in one two; do "$@" --name $name -- cat ../asked/secret ../asked/secret; done
		cat ../asked/secret; "$@" --name three -- cat ../asked/secret' sh "${CONFINE[@]}"
	for session in one two top; do
		same 'approved answer' "$(outcomes $session)"
	done
	same '' "$(outcomes three)"

	end_spawned
	answer_all deny
	run -0 as_user "${ASKING[@]}" --name refused -- sh -c \
		'probe open-read ../asked/secret; "$@" probe open-read ../asked/secret' sh \
		"${CONFINE[@]}" --name again --
	same $'EACCES\nEACCES' "$output"
	same '' "$(outcomes again)"
	has_record again reason=denied
}

@test "a session reaches into its child, and the child neither up nor sideways" {
	cat >top <<-END
		probe serve tcp 127.0.0.1 7301 heard-top &
		${CONFINE[*]} --name sibling -- sh -c 'echo \$\$ >pid; exec probe serve tcp 127.0.0.1 7302 heard' &
		probe wait-file heard wait-file heard-top >/dev/null
		calls="kill \$(cat pid) CONT open-read /proc/\$(cat pid)/environ tcp 127.0.0.1 7302 tcp 127.0.0.1 7301"
		probe \$calls | xargs
		${CONFINE[*]} --name child -- probe \$calls kill \$\$ CONT | xargs
		${CONFINE[*]} --allow-connect localhost -- probe \$calls | xargs
		${CONFINE[*]} -- sh -c 'cordon kill sibling; cordon why --session top read /' 2>&1 |
			grep -c 'no running session'
	END
	run -0 as_user "${CONFINE[@]}" --name top -- sh top
	same "OK OK OK OK
EPERM EACCES EACCES EACCES EPERM
EPERM EACCES OK OK
2" "$output"
	has_record sibling event=session-end reason=parent-ended
	wait_until no_sessions
	[ -z "$(find /sys/fs/cgroup/cordon -mindepth 1 -type d)" ]
}

@test "nested sessions are adopted after a restart, and have a greatest depth" {
	spawn alice "${CONFINE[@]}" --name top -- "${CONFINE[@]}" --name child --allow-write ~/later -- \
		sh -c 'echo ready; exec probe wait-file go create ../later' >out
	launcher=$!
	wait_until grep -q ready out
	daemon_stop KILL
	daemon_start
	as_user cordon grant top write ~/later
	touch go
	finish "$launcher"
	same 'ready OK OK' "$(xargs <out)"

	nested=()
	for _ in {1..8}; do
		nested+=("${CONFINE[@]}" --)
	done
	run -0 as_user "${CONFINE[@]}" --name outermost --deny-read ~/asked -- "${nested[@]:${#CONFINE[@]}+1}" \
		sh -c 'probe open-read ../asked/secret create mine; "$@" true; echo $?' sh "${CONFINE[@]}" --
	[[ $output == $'EACCES\nOK\n'*'at most 8 deep'*125 ]]
}

@test "a child that exhausts its memory dies, its parent lives, and the log says why" {
	echo 'limits: {memory: 24M}' >memory.yaml
	hog=(dd if=/dev/zero of=/dev/null bs=64M count=1 status=none)
	run -0 as_user "${CONFINE[@]}" --name parent -- sh -c \
		'"$@"; echo $?; '"${CONFINE[*]}"' -p ./memory.yaml --name hog -- "$@"; echo $?' sh "${hog[@]}"
	same $'0\n137' "$output"
	has_record hog event=limit limit=memory value=$((24 << 20))
	run ! has_record parent event=limit

	# A nested session cannot raise its parent's limit.
	echo 'limits: {pids: 8}' >few.yaml
	echo 'limits: {pids: 100}' >many.yaml
	forks='for i in 1 2 3 4 5 6 7 8 9 10; do sleep 100 & done; echo all'
	run -0 as_user "${CONFINE[@]}" -p ./many.yaml -- sh -c "$forks"
	same all "$output"
	run -2 as_user "${CONFINE[@]}" -p ./few.yaml --name few -- sh -c "$forks"
	has_record few event=limit limit=pids value=8
	run -2 as_user "${CONFINE[@]}" -p ./few.yaml -- "${CONFINE[@]}" -p ./many.yaml -- sh -c "$forks"
}
