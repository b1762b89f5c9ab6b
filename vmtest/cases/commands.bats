#!/usr/bin/env bats
# cordon ps, kill, log and doctor.
# shellcheck disable=SC2016 # The shell in the session expands what is in single quotes.
# vmtest: quick=oldest sanitized

load ../lib/common

setup() {
	daemon_ensure
	case_setup
}

# refuse NAME PATH: a session of alice's that is refused one write, and prints its id.
refuse() {
	as_user cordon run --quiet --name "$1" -- \
		sh -c 'probe create "$1" >/dev/null; echo $CORDON_SESSION' sh "$2"
}

printable() {
	! LC_ALL=C grep '[^[:print:]]' <<<"$1"
}

@test "ps, kill and log serve a session's owner and root, and nobody else" {
	as_user cordon run --name job -- \
		sh -c 'echo $CORDON_SESSION $PPID >ready; exec sleep 999' $'\e[2J\xff' 3>&- &
	job=$!
	wait_until test -s ready
	read -r id launcher <ready

	run -0 as_user cordon ps
	[[ ${lines[0]} == SESSION*COMMAND ]]
	[[ ${lines[1]} =~ ^$id\ +job\ +alice\ +$launcher\ .*\ 1\ +0\ +$PWD\ +sh\ -c ]]
	printable "$output"
	run -0 cordon ps --json
	[[ $output == *"\"session\":\"$id\""* && $output == *'"\u001B[2J\\xff"]'* ]]

	run -0 as bob cordon ps --json
	[ -z "$output" ]
	for session in "$id" job; do
		run -1 as bob cordon kill "$session"
		run -1 as bob cordon log --session "$session"
	done
	run -0 as bob cordon log --json
	[[ $output != *"$id"* ]]
	run -0 cordon log --session "$id"
	[[ $output == *"$id/job started in $PWD: sh -c "* && $output != *ended* ]]

	run -0 as_user cordon kill --json job
	[ "$output" = '{"session":"job","killed":true}' ]
	has_record "$id" event=session-end reason=killed
	status=0
	wait "$job" || status=$?
	[ "$status" = 137 ]
	run -1 as_user cordon kill job
}

@test "log selects the newest session of a name, and a time, and escapes what it prints" {
	old=$(refuse twice "$HOME/old")
	since=$(date -u +%FT%T.%NZ)
	new=$(refuse twice "$HOME/"$'\e]0;x\a\n\xff')
	as_user touch "$HOME/old"

	run -0 as_user cordon log --session twice
	[[ ${#lines[@]} == 3 && $output != *"$old"* ]]
	[[ ${lines[1]} == *"$new/twice refused write $HOME/\x1b]0;x\x07\x0a\xff for "*/probe\[* ]]
	[[ ${lines[2]} == *"ended: exited" ]]
	printable "$output"

	run -0 as_user cordon log --json --since "$since"
	[[ ${#lines[@]} == 3 && ${lines[1]} == *'"target":"/home/alice/\u001B]0;x\u0007\n\\xff"'* ]]
	printable "$output"
	run -0 as_user cordon log --json --since 1h --session "$old"
	[[ ${#lines[@]} == 3 && ${lines[1]} == *'"target":"/home/alice/old"'* ]]

	run -1 as_user cordon log --session never-was
	[[ $output == *"no session 'never-was'"* ]]
}

@test "inside a session, log shows that session alone, and kill is refused" {
	other=$(refuse other "$HOME/file")
	run -0 as_user cordon run --quiet --name inner -- sh -c '
		cordon log; env -u CORDON_SESSION cordon log; cordon kill $CORDON_SESSION; echo $?'
	[[ $(grep -c '/inner started in' <<<"$output") == 2 && $output != *"$other"* ]]
	[ "${lines[-1]}" = 1 ]
}

@test "doctor finds the machine ready, and log --follow outlives the daemon" {
	run -0 as_user cordon doctor
	[[ $output == *"passed cordond's proof"*"is ready" ]]
	[[ $output != *failed* && $output != *unknown* ]]

	as_user sh -c 'echo $$ >follower; exec cordon log --follow --json' >followed 2>stderr 3>&- &
	wait_until grep -q "\"$(refuse before "$HOME/file")\"" followed

	daemon_stop KILL
	run -1 as_user cordon doctor --json
	[[ $output == *'{"check":"daemon","status":"failed","message":"cordond is not running'* ]]
	run -1 as_user cordon ps
	[[ $output == *"cordond is not running"*"fix: "* ]]

	daemon_start
	wait_until grep -q "session-end.*\"$(refuse after "$HOME/file")\"" followed
	kill "$(<follower)"
	as_user cordon log --json | diff - followed
	[ "$(grep -c 'cordond has gone' stderr)" = 1 ]
}
