#!/usr/bin/env bats
# The approver's front ends, answering calls that really wait: on a pty, in JSON, and on a bus.
# shellcheck disable=SC2016 # The shell on the terminal expands what is in single quotes.
# vmtest: quick=oldest

load ../lib/common
load ../lib/confine
load ../lib/ask

setup() {
	daemon_ensure
	case_setup
	declare -gA INPUT=() SEEN=() PID=()
	NOTES=$HOME/notes
	mkdir -p "$NOTES/sub"
	touch "$NOTES"/{a,b,c,d,e,f,sub/a,sub/b}
}

teardown() {
	[[ ${BATS_TEST_COMPLETED:-} ]] || tail -n 30 "$BATS_TEST_TMPDIR"/*.out | cat -v
	end_spawned
	case_teardown
}

# party NAME [VARIABLE=VALUE]... CMD...: starts a program as alice, for `say` and `hear`.
party() {
	local files=$BATS_TEST_TMPDIR/$1 fd

	mkfifo "$files.in"
	: >"$files.out"
	setpriv --reuid alice --regid alice --clear-groups env --default-signal -i HOME="$HOME" \
		PATH="$PATH" "${@:2}" <"$files.in" >>"$files.out" 2>&1 3>&- &
	PID[$1]=$! SEEN[$1]=0
	exec {fd}>"$files.in"
	INPUT[$1]=$fd
}

press() {
	printf %s "$2" >&"${INPUT[$1]}"
}

say() {
	press "$1" "$2"$'\n'
}

has_said() {
	local text

	IFS= read -rd '' text <"$BATS_TEST_TMPDIR/$1.out" || true
	text=${text:${SEEN[$1]}}
	[[ $text == *"$2"* ]] || return
	HEARD=${text%%"$2"*}$2
	SEEN[$1]=$((${SEEN[$1]} + ${#HEARD}))
}

# hear NAME TEXT: waits for this output, after what was heard before. HEARD is all that came since.
hear() {
	wait_until has_said "$@"
}

# session NAME [OPTION]...: a session that asks before it reads the notes.
session() {
	party "$1" cordon run --quiet --ask-read "$NOTES" --name "$@" -- probe --stdin
}

# reads SESSION NOTE [RESULT]: starts the call, and with a result waits for it.
reads() {
	say "$1" "open-read"$'\t'"$NOTES/$2"
	[[ ! ${3:-} ]] || gets "$1" "$3"
}

gets() {
	hear "$1" $'\n' && same "$2"$'\n' "$HEARD"
}

# next_request WATCH: waits for a request from watch --json, and puts its id in ID.
next_request() {
	hear "$1" '{"event":"request"' && hear "$1" $'\n' && [[ $HEARD =~ \"id\":\"([0-9]+)\" ]] &&
		ID=${BASH_REMATCH[1]}
}

open_terminal() {
	party tty TERM=dumb SHELL=/bin/sh script -qfc 'exec bash --norc --noediting' /dev/null
}

# answers NOTE KEY RESULT: session t reads a note, and a key answers the prompt.
answers() {
	reads t "$1"
	hear tty "Target     $NOTES/$1"
	hear tty 'Your answer: '
	press tty "$2"
	gets t "$3"
}

@test "each key answers with its scope, and always reaches the next session" {
	open_terminal
	say tty 'cordon watch'
	session t
	hear tty 'watching for requests'

	reads t a
	hear tty 'Your answer: '
	[[ $HEARD == *'/t'*'/usr/local/bin/probe'*'probe --stdin'*"rule $NOTES"*"$NOTES/a"*' s left'* ]]
	press tty o
	gets t OK
	answers a s OK
	reads t a OK
	answers sub/a d OK
	reads t sub/b OK
	answers b n EACCES
	reads t b EACCES
	answers c a OK
	hear tty 'approved always, through watch'
	press tty q
	hear tty 'bash-'
	say tty 'echo status $?'
	hear tty 'status 0'

	session next --ask never
	reads next c OK
	reads next a EACCES

	run -0 as_user cordon stats --json
	jq -e '.sessions[] | select(.name == "t") | .prompts == 5 and .approved == 4 and .denied == 1' \
		<<<"$output"
	run -0 as_user cordon stats
	[[ $output == *"read: rule $NOTES (command line)"* ]]
	run -0 as bob cordon stats
	[[ $output == *'Prompts: 0 '* ]]
}

@test "one key answers a burst, and e takes one apart" {
	party tty TERM=dumb SHELL=/bin/sh script -qfc 'cordon watch; echo ended' /dev/null
	hear tty 'watching for requests'
	# The watch then finds all three at once, however slowly they start.
	burst() {
		local watch

		watch=$(pgrep -xf 'cordon watch')
		kill -STOP "$watch"
		party "$1" cordon run --quiet --ask-read "$NOTES" -- sh -c \
			'for note; do probe open-read "$0/$note" & done; wait; echo done' "$NOTES" a b c
		wait_until requests_are 3
		kill -CONT "$watch"
		hear tty '3 requests'
		hear tty 'Your answer: '
	}

	burst together
	press tty o
	hear together 'done'
	same $'OK\nOK\nOK\ndone' "$HEARD"

	burst apart
	press tty e
	for key in n o n; do
		hear tty "Target     $NOTES/"
		hear tty 'Your answer: '
		press tty $key
	done
	hear apart 'done'
	same 'EACCES EACCES OK done' "$(LC_ALL=C sort <<<"$HEARD" | xargs)"
}

@test "Ctrl-Z, Ctrl-C and a hang-up each fail the waiting call, and no prompt shares a session's terminal" {
	open_terminal
	say tty 'cordon watch'
	session t -p none --allow-exec /usr
	for step in $'a \cZ fg' $'b \cC cordon watch'; do
		read -r note key again <<<"$step"
		hear tty 'watching for requests'
		reads t "$note"
		hear tty ' s left'
		press tty "$key"
		gets t EACCES
		hear tty 'bash-'
		reads t f EACCES
		say tty "$again"
	done
	hear tty 'watching for requests'
	reads t c
	hear tty ' s left'
	kill -KILL "${PID[tty]}"
	gets t EACCES
	wait_for_record t event=request outcome=cancelled reason=no-approver

	# The launcher has none of its streams on the terminal, which it still controls.
	rm "$BATS_TEST_TMPDIR/tty.in"
	open_terminal
	say tty "${CONFINE[*]} --name here -- sh -c ': >up; exec sleep 999' </dev/null &>/dev/null &"
	wait_until test -e up
	say tty 'cordon watch; echo status $?; cordon kill here'
	hear tty 'status 1'
	[[ $HEARD == *'/here controls this terminal'* ]]
}

@test "of approvers that race one wins, and all see one outcome, also after a restart" {
	local outcome

	party one cordon watch --json
	party two cordon watch --json
	session t -p none --allow-exec /usr
	for name in one two; do hear "$name" 'watching for requests'; done

	reads t a
	next_request one
	run -0 as_user cordon requests
	[[ ${lines[1]} == "$ID "*"/t "*" probe "*" read $NOTES/a" ]]
	run -1 as bob cordon approve "$ID"
	say one "{\"id\": \"$ID\", \"answer\": \"approve\", \"scope\": \"once\"}"
	say two "{\"id\": \"$ID\", \"answer\": \"deny\"}"
	hear one '"outcome":"'
	hear one '"'
	outcome=${HEARD%\"}
	hear two "\"outcome\":\"$outcome\""
	gets t "$([[ $outcome == approved ]] && echo OK || echo EACCES)"
	run -1 as_user cordon approve "$ID"
	[[ $output == *"request $ID has already ended: $outcome"* ]]
	run -1 as_user cordon approve "$ID" --scope always
	[[ $output == *"request $ID has already ended: $outcome"* && ! -e ~/.config/cordon/grants.yaml ]]
	same 1 "$(as_user cordon log --json --session t | grep -c '"outcome"')"

	reads t b
	next_request one
	daemon_stop KILL
	hear one '"event":"withdrawn"'
	daemon_start
	gets t EACCES
	hear one 'watching for requests'
	reads t c
	next_request one
	as_user cordon approve "$ID"
	gets t OK
}

@test "--json works over ssh, and a lost connection fails the waiting call" {
	as_user sh -ec 'cd; ssh-keygen -q -t ed25519 -N "" -f key; echo "h $(cat key.pub)" >known'
	party ssh ssh -F none -i ~/key -o UserKnownHostsFile=~/known -o KexAlgorithms=curve25519-sha256 \
		-o ProxyCommand="/usr/sbin/sshd -i -f none -h $HOME/key -o AuthorizedKeysFile=key.pub" \
		h /usr/local/bin/cordon watch --json
	session t -p none --allow-exec /usr
	hear ssh 'watching for requests'

	reads t a
	next_request ssh
	say ssh "{\"id\": \"$ID\", \"answer\": \"approve\"}"
	gets t OK
	hear ssh '"via":"watch-json"'
	reads t b
	next_request ssh
	kill -KILL "${PID[ssh]}"
	gets t EACCES
}

@test "--notify takes the buttons of its own server on a session bus" {
	local bus=DBUS_SESSION_BUS_ADDRESS=unix:path=$HOME/bus odd=$'<b>\e&'

	touch "$NOTES/$odd"
	party bus dbus-daemon --session --address="${bus#*=}" --print-address
	session t -p none --allow-exec /usr
	hear bus guid
	party server "$bus" notifier actions body-markup
	hear server ready
	party watch "$bus" cordon watch --notify
	hear watch 'watching for requests'

	reads t "$odd"
	hear server '|[once][session][deny][directory]'
	[[ $HEARD == *"show 1|Cordon request "*"|$NOTES/&lt;b&gt;\\x1b&amp;|"*/probe*/t\|Expires* ]]
	as_user "$bus" dbus-send /org/freedesktop/Notifications \
		org.freedesktop.Notifications.ActionInvoked uint32:1 string:session
	say server '1 default'
	say server '1 deny'
	gets t EACCES
	hear server 'close 1'

	reads t a
	hear server 'show 2|'
	say server '2 once'
	gets t OK
	wait_for_record t outcome=approved scope=once via=watch-notify

	# A dismissed request still waits, and a new server shows it again.
	reads t b
	hear server 'show 3|'
	say server '3 dismiss'
	kill "${PID[server]}"
	wait "${PID[server]}" || true
	party plain "$bus" notifier
	hear plain "Answer with 'cordon approve "
	hear plain "'"
	as_user cordon approve "${HEARD%\'}"
	gets t OK
	hear plain 'close 1'
}
