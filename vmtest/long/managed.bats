#!/usr/bin/env bats
# The managed layer across restarts, with two files, asks, names, limits and many changes.
# shellcheck disable=SC2016,SC2088 # The session's shell and cordon expand what is in single quotes.
load ../lib/common
load ../lib/confine
load ../lib/network
load ../lib/names
load ../lib/ask
load ../lib/managed

KEY=/home/alice/vault/key
BUNDLE=/var/lib/cordon/bundle.yaml

teardown() {
	end_spawned
	case_teardown
	unmanage
}

gives() {
	[[ $(as_user probe "${@:2}") == "$1" ]]
}

@test "a workspace or a TMPDIR at or above home satisfies no managed allow" {
	manage <<<'write: {default: deny, allow: ["${workspace}", "${tmp}", out]}'
	run -0 as_user cordon run -q -p unrestricted -- sh -c 'probe create a create "$TMPDIR/a" create ../a'
	results OK OK EACCES
	as_user ln -s .. up
	for workspace in "$HOME" /home /; do
		run -0 as_user cordon run -q -p unrestricted -w "$workspace" -- probe create b create ../out
		results EACCES EACCES
	done
	as_user mkdir ../other
	run -0 as_user python3 -IS /opt/vmtest/lib/hand-made.py "$PWD/up" "$HOME/other" \
		probe create b create ../other/b 3>&- 4>&-
	results EACCES EACCES
	run -125 as_user python3 -IS /opt/vmtest/lib/hand-made.py /absent/.. /tmp true 3>&- 4>&-
	[[ $output == *malformed* ]]
}

@test "a managed deny covers the target of a link in a private home, and a redirection" {
	as_user sh -c 'chmod 700 ~ && mkdir ~/dotfiles && echo key >~/dotfiles/key && ln -s dotfiles ~/vault'
	manage <<<'{read: {deny: [~/vault]}, connect: {deny: [192.0.2.2]}}'
	run -0 as_user HOME=/tmp cordon run -q -- probe open-read ../dotfiles/key
	results EACCES
	chmod 600 "$HOME"
	run -125 as_user HOME=/tmp cordon run -q -w /tmp -- true
	chmod 700 "$HOME"
	[[ $output == *'a directory of yours hides'* ]]

	run -125 as_user cordon run --name in -- cat <$KEY
	[[ $output == *"descriptor 0 in: read $HOME/dotfiles/key"* ]]
	has_record in op=receive class=read layer=managed verdict=deny
	run -125 as_user cordon run --keep-fd 7 -- true 7<>/dev/tcp/192.0.2.2/7000
	[[ $output == *'descriptor 7 in: connect socket:'* ]]
	as_user cordon run --keep-fd 7 -- true 7</etc/passwd

	manage <<<'{monitor: true, read: {deny: [~/vault]}}'
	run -0 as_user cordon run --name watched -- cat <$KEY
	results key
	has_record watched op=receive reason=monitor
}

@test "an answer lifts a managed ask, and no grant does" {
	vault
	manage <<<'read: {ask: [~/vault]}'
	spawn alice cordon run -q --name s --ask wait --grant-read ~/vault -- \
		probe open-read $KEY open-read $KEY >out
	await_request
	[[ $REQUESTS == *'"layer":"managed"'* && $REQUESTS != *always* ]]
	as_user cordon approve "$ID"
	wait_until has_lines out 2
	same $'OK\nOK' "$(<out)"
	same 'approved answer' "$(outcomes s)"
}

@test "the bundle is enforced beside a monitored file, and names and ports are recorded" {
	manage <<<'{monitor: true, connect: {deny: [good.test]}, listen: {deny: ["7300"]}}'
	manage $BUNDLE <<<'{bundle: {name: fleet, serial: 7, expires: 2020-01-01}, connect: {deny: [third.test]}}'
	run -0 as_user cordon run -q --name allowed --allow-connect '*.test' -- \
		curl -sS -o /dev/null -w '%{http_code}' http://good.test:7000/
	results 200
	run -7 as_user cordon run -q --name refused --allow-connect '*.test' -- curl -sS http://third.test:7000/
	upstream_saw good.test

	spawn alice cordon run -q --name s --allow-listen 7300 -- probe serve tcp :: 7300 log
	wait_until test -e log
	same OK "$(nsenter -n -t "$FAR" probe tcp 192.0.2.1 7300)"
	wait_for_record s class=listen
	has_record s target=7300 verdict=allow source="$MANAGED":1
	has_record allowed target=good.test:7000 verdict=allow source="$MANAGED":1
	has_record refused target=third.test:7000 verdict=deny source=$BUNDLE:1
}

@test "the last good file and require hold with no daemon, and a change meanwhile arrives with the next" {
	vault
	as_user cp /usr/bin/true agent
	as_user touch later
	manage <<<'{read: {deny: [~/vault]}, require: [~/ws/agent]}'
	spawn alice cordon run -q --name s -- probe open-read $KEY wait-file one open-read $KEY \
		wait-file two open-read later >out
	wait_until has_lines out 1
	wait_until gives EACCES exec ./agent

	daemon_stop KILL
	gives EACCES exec ./agent
	manage <<<'read: ['
	daemon_start
	run -0 as_user cordon run -q -- probe open-read $KEY
	results EACCES
	gives EACCES exec ./agent
	touch one
	wait_until has_lines out 3
	wait_for_record s rule='~/vault'

	daemon_stop
	manage <<<'{monitor: true, require: [~/ws/agent]}'
	manage $BUNDLE <<<'{bundle: {name: fleet, serial: 8, expires: 2040-01-01}, read: {deny: [later]}}'
	daemon_start
	wait_until gives OK exec ./agent
	wait_for_record outside verdict=allow reason=monitor
	as_user cordon run -- true
	touch two
	wait_until has_lines out 5
	same $'EACCES\nOK\nEACCES\nOK\nEACCES' "$(<out)"
}

@test "a change behind a link reaches a running session" {
	as_user touch a
	manage /etc/cordon/v1/managed.yaml <<<'version: 1'
	manage /etc/cordon/v2/managed.yaml <<<'read: {deny: [a]}'
	ln -s v1 /etc/cordon/current
	ln -s current/managed.yaml "$MANAGED"
	spawn alice cordon run -q -- sh -c 'echo; while cat a; do sleep 0.1; done 2>/dev/null; echo' >out
	wait_until has_lines out 1
	ln -sfn v2 /etc/cordon/current
	WAIT_TIMEOUT=5 wait_until has_lines out 2
	rm -r /etc/cordon/{v1,v2,current}
}

@test "managed limits only tighten, and managed env has the last word" {
	echo '{limits: {pids: 500}, env: {set: {CORP_ID: mine, MODE: mine}}}' >own.yaml
	manage <<<'{limits: {pids: 200}, env: {deny: ["CORP_*"], set: {MODE: managed}}}'
	run -0 as_user KEPT=1 cordon run -p ./own.yaml -- sh -c \
		'echo "${CORP_ID:-none} $MODE $KEPT"; cat "/sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup)/../pids.max"'
	results none managed 1 200
}

@test "no read gets through 100 changes, by rename, in place and as an editor saves" {
	vault
	manage <<<'read: {deny: [~/vault]}'
	spawn alice cordon run -q --name s -- sentinel $KEY 7100 stop >counts
	wait_until has_lines counts 1
	for i in {1..100}; do
		text="read: {deny: [/srv/$i, ~/vault]}"
		case $((i % 3)) in
		0) manage <<<"$text" ;;
		1) { sleep 0.1 && echo "$text"; } >"$MANAGED" ;;
		2) mv "$MANAGED"{,~} && sleep 0.1 && echo "$text" >"$MANAGED" && rm "$MANAGED~" ;;
		esac
		((i % 5)) || run -1 as_user cordon run -q -- cat $KEY
	done
	touch stop
	wait_until has_lines counts 2
	[[ $(<counts) == *'leaks=0 false-denials=0 rounds='[1-9][0-9]* ]]
	refusals_are s class rule < <(printf '%s\n' 'read ~/vault' 'connect default')
}
