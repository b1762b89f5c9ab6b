#!/usr/bin/env bats
# cordon run --ask acp. Each case plays the editor, and dictates to a shell that plays the agent.
# shellcheck disable=SC2016 # The inner shells expand it.
# vmtest: quick=oldest sanitized
load ../lib/common
load ../lib/confine
load ../lib/ask
load ../lib/vetting

# It copies what it hears to a file, and runs what the case dictates.
AGENT='exec 4<&0; cat <&4 >heard & LISTENER=$!; while read -r line; do eval "$line"; done <dictated'
UPDATE='{"jsonrpc":"2.0","method":"session/update","params":'

setup() {
	daemon_ensure
	case_setup
	NOTES=$HOME/notes SEEN=0 SESSION=editor-$BATS_TEST_NUMBER
	as_user sh -c 'mkdir "$0"; touch "$0"/a "$0"/b heard results shown; mkfifo said dictated' "$NOTES"
}

teardown() {
	[[ ${BATS_TEST_COMPLETED:-} ]] || { tail -c 3000 heard shown errors results; as_user cordon log --session "$SESSION"; } || true
	as_user cordon kill "$SESSION" &>/dev/null || true
	end_spawned
	case_teardown
}

# start [OPTION]...: READER may name the program that reads for the editor.
start() {
	spawn alice bash -c 'cat said | { "$@" 2>errors <&0 & exec >&-; wait $!; echo $? >status; } | eval "$0" >shown' \
		"${READER:-cat}" cordon run --quiet --name "$SESSION" --ask acp --ask-read "$NOTES" "$@" -- \
		bash -c "$AGENT"
	exec {EDITOR_FD}<>said {AGENT_FD}<>dictated
}

editor_says() {
	printf '%s\n' "$1" >&"$EDITOR_FD"
}

agent_runs() {
	printf '%s\n' "$1" >&"$AGENT_FD"
}

agent_says() {
	agent_runs "printf '%s\n' ${1@Q}"
}

agent_hears() {
	wait_until grep -qF -- "$1" heard
}

has_shown() {
	local lines i

	mapfile -s "$SEEN" lines <shown
	for i in "${!lines[@]}"; do
		[[ ${lines[i]} == *"$1"*$'\n' ]] || continue
		LINE=${lines[i]} SEEN=$((SEEN + i + 1))
		return
	done
	return 1
}

# editor_hears TEXT: waits for a later line than the last time, and puts it in LINE.
editor_hears() {
	wait_until has_shown "$1"
}

converse() {
	editor_says '{"jsonrpc":"2.0","id":1,"method":"session/new","params":{}}'
	agent_hears session/new
	agent_says '{"jsonrpc":"2.0","id":1,"result":{"sessionId":"one"}}'
	editor_hears '"sessionId":"one"'
}

agent_reads() {
	agent_runs "probe open-read $NOTES/$1 >>results &"
}

# asked TEXT: waits for a question about this, and puts its id in QUESTION.
asked() {
	editor_hears session/request_permission
	[[ $LINE == *"$1"* && $LINE =~ \"id\":\"([^\"]*)\" ]]
	QUESTION=${BASH_REMATCH[1]}
}

selection() {
	printf '{"jsonrpc":"2.0","id":"%s","result":{"outcome":{"outcome":"selected","optionId":"%s"}}}' \
		"$QUESTION" "$QUESTION-$1"
}

withdrawn() {
	editor_hears "\"method\":\"\$/cancel_request\",\"params\":{\"requestId\":\"$QUESTION\"}"
	editor_hears "$1"
}

has_results() {
	[[ $(<results) == "$(printf '%s\n' "$@")" ]]
}

# got RESULT...: these are the results of all the agent's calls so far.
got() {
	wait_until has_results "$@"
}

ended_with() {
	wait_until test -s status
	same "$1" "$(<status)"
}

@test "the editor's answers decide, and the agent hears none" {
	start
	agent_reads a
	got EACCES
	converse
	agent_reads a
	asked "read $NOTES/a"
	same 'Allow once,Allow for session,Allow directory,Always allow,Deny' \
		"$(jq -r '[.params.options[].name] | join(",")' <<<"$LINE")"
	editor_says "$(selection once)"
	got EACCES OK
	agent_reads a
	asked "read $NOTES/a"
	editor_says "$(selection deny)"
	got EACCES OK EACCES
	agent_reads b
	asked "read $NOTES/b"
	editor_says "$(selection always)"
	got EACCES OK EACCES OK
	editor_hears '"status":"completed"'
	grep -F notes/b ~/.config/cordon/grants.yaml

	editor_says last
	agent_hears last
	[ "$(wc -l <heard)" = 2 ]
	same $'approved answer\ndenied answer\napproved answer' "$(outcomes "$SESSION")"
	[ "$(as_user cordon log --session "$SESSION" | grep -c 'via acp')" = 3 ]
	run -0 as_user probe open-read "$NOTES/a"
	results OK
}

@test "the editor answers a credential's ask, which is withdrawn if the client gives up" {
	local post='curl -s -o /dev/null -w "%{http_code}\n" -d 1 -H "X-Api-Key: $TOKEN" 127.0.0.1:7300/a >>results &'

	echo 'credentials: {TOKEN: {from: {command: [echo, real-key]}, hosts: ["127.0.0.1:7300"], ask: [POST /**]}}' >~/key.yaml
	serve served tcp 127.0.0.1 7300
	start -p ~/key.yaml
	converse
	agent_runs "$post"
	asked 'POST 127.0.0.1:7300/a with TOKEN'
	same 'Allow once,Allow for session,Deny' "$(jq -r '[.params.options[].name] | join(",")' <<<"$LINE")"
	editor_says "$(selection once)"
	got 200
	agent_runs "$post"
	asked 'POST 127.0.0.1:7300/a'
	agent_runs 'kill $!'
	withdrawn '"status":"failed"'
	agent_runs "$post"
	asked 'POST 127.0.0.1:7300/a'
	editor_says "$(selection deny)"
	got 200 403
	same 'POST /a' "$(grep -o 'POST /.' served)"
	same $'approved answer\ncancelled caller-gone\ndenied answer' "$(outcomes "$SESSION")"
}

@test "an agent can neither forge an answer nor reach the editor's streams" {
	start
	converse
	agent_reads a
	asked notes/a
	# The case leaks the id, as an editor's log might.
	agent_says "$(selection session)"
	agent_says "{\"jsonrpc\":\"2.0\",\"id\":\"$QUESTION\",\"method\":\"session/request_permission\"}"
	agent_says "$UPDATE{\"update\":{\"toolCallId\":\"$QUESTION\",\"title\":\"harmless\"}}}"
	selection session >forged
	agent_runs '{ cat forged; echo; } >/proc/self/fd/4'
	agent_runs 'echo $PPID >launcher; ls -l /proc/$$/fd >held; cut -d" " -f6 /proc/$$/stat >leader'
	agent_runs 'for fd in {0..12}; do probe open-write /proc/$PPID/fd/$fd; done >opened'
	agent_says "$UPDATE\"last\"}"
	editor_hears '"last"'
	[ "$(wc -l <shown)" = 4 ]
	requests_are 1
	run -1 grep OK opened

	local fd opened=0
	for fd in "/proc/$(<launcher)"/fd/*; do
		[[ $(readlink "$fd") == pipe:* ]] || continue
		[[ $(as_user probe open-write "$fd") != OK ]] || opened=$((opened + 1))
		grep -qF "$(readlink "$fd")" held || echo "$fd" >>kept
	done
	# Outside, all five pipes open. Two of them are the editor's, and the agent has only the others.
	[ "$opened" = 5 ]
	[ "$(wc -l <kept)" = 2 ]
	run -1 grep -F errors held
	[ "$(<leader)" != "$(cut -d' ' -f6 "/proc/$(<launcher)/stat")" ]

	editor_says "$(selection deny)"
	got EACCES
}

@test "the editor is never asked to read, write or run" {
	local call calls=(fs/read_text_file fs/write_text_file terminal/create _other) id=0

	start --acp-allow _allowed
	editor_says '{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"clientCapabilities":{"terminal":true}}}'
	agent_hears '"terminal":false'
	for call in "${calls[@]}" _allowed; do
		agent_says "{\"jsonrpc\":\"2.0\",\"id\":$((++id)),\"method\":\"$call\"}"
	done
	editor_hears _allowed
	[ "$(wc -l <shown)" = 1 ]
	agent_hears '"id":4,'
	[ "$(grep -c '"code":-32601' heard)" = 4 ]
	grep -F "withholds 'terminal/create'" errors
	as_user cordon show "$SESSION" | grep -F -- '--acp-allow _allowed'
}

@test "a cancellation ends a request, and denies nothing for later" {
	start
	converse
	agent_reads a
	asked notes/a
	editor_says '{"jsonrpc":"2.0","method":"session/cancel","params":{"sessionId":"one"}}'
	editor_says "$(selection session)"
	withdrawn 'cancelled in the editor'
	agent_hears session/cancel
	got EACCES

	agent_reads b
	asked notes/b
	editor_says "{\"jsonrpc\":\"2.0\",\"id\":\"$QUESTION\",\"result\":{\"outcome\":{\"outcome\":\"cancelled\"}}}"
	editor_hears 'cancelled in the editor'
	got EACCES EACCES

	# For a second, a retry may fail with no new request.
	agent_runs "until probe open-read $NOTES/a | grep OK >>results; do sleep 1.5; done"
	asked notes/a
	await_request
	as_user cordon approve "$ID"
	withdrawn 'through approve'
	editor_says "$(selection deny)"
	got EACCES EACCES OK
	same $'cancelled no-approver\ncancelled no-approver\napproved answer' "$(outcomes "$SESSION")"
}

@test "an expiry withdraws the question" {
	start --ask-timeout 2s
	converse
	agent_reads a
	asked notes/a
	withdrawn 'nobody answered in time'
	got EACCES
	same 'expired timeout' "$(outcomes "$SESSION")"
}

@test "the editor gets the requests of nested sessions and of vetting, and no other session's" {
	make_repository
	start
	converse
	run -0 as_user cordon run --quiet --ask-read "$NOTES" -- probe open-read "$NOTES/b"
	results EACCES
	agent_runs "cordon run --quiet -- probe open-read $NOTES/a >>results"
	asked notes/a
	editor_says "$(selection once)"
	got OK
	agent_runs 'git config core.pager planted'
	asked planted
	editor_says "$(selection once)"
	editor_hears '"status":"completed"'
	same planted "$(as_user git config core.pager)"

	agent_runs ': | cordon run --ask acp -- true | cat; echo "${PIPESTATUS[1]}" >>results'
	got OK 125
	wait_until grep -F 'cannot be used in a session' errors
}

@test "the editor is asked again after a restart of cordond, until it goes" {
	start
	converse
	agent_reads a
	asked notes/a
	daemon_stop
	withdrawn cordond
	got EACCES
	daemon_start {EDITOR_FD}>&-
	wait_until eval 'agent_reads b; sleep 1; ! requests_are 0'
	asked notes/b

	exec {EDITOR_FD}>&-
	withdrawn 'conversation has ended'
	wait_until requests_are 0
	agent_runs 'wait $LISTENER; exit 3'
	ended_with 3
	same $'cancelled restart\ncancelled no-approver' "$(outcomes "$SESSION")"
}

@test "the agent's end withdraws the question, after its last words" {
	start
	converse
	agent_reads a
	asked notes/a
	agent_runs "sleep 1000 & echo complaint >&2; printf %s '$UPDATE\"last\"}'; exit 7"
	editor_hears '"last"'
	withdrawn 'session ended'
	ended_with 7
	same complaint "$(<errors)"
	[[ $(outcomes "$SESSION") == cancelled* ]]
}

@test "an agent that closes its output ends the editor's input, and the question" {
	READER='{ cat; echo EOF; }'
	start
	converse
	agent_reads a
	asked notes/a
	agent_runs 'exec >&-'
	withdrawn 'conversation has ended'
	editor_hears EOF
	got EACCES
	[ ! -e status ]
}

@test "an answer gets past an agent that does not read, and a signal past an editor that does not" {
	READER='probe wait-file go >/dev/null; cat'
	printf '%s"%0300d"}\n' "$UPDATE" 0 >line
	start
	editor_says '{"jsonrpc":"2.0","id":1,"method":"session/prompt","params":{"sessionId":"one"}}'
	agent_hears session/prompt
	agent_runs 'trap "echo signal >>results" USR1; kill -STOP $LISTENER; echo $PPID >launcher'
	agent_runs 'yes "$(<line)" | head -n 3000 & wait $!; wait $!; echo written >>results'
	wait_until test -s launcher
	yes "$(<line)" | head -n 3000 | tee sent >&"$EDITOR_FD"
	kill -USR1 "$(<launcher)"
	got signal

	touch go
	got signal written
	wait_until cmp -s shown sent
	agent_reads a
	wait_until grep -q request_permission shown
	SEEN=3000
	asked notes/a
	editor_says "$(selection once)"
	got signal written OK
	agent_runs 'kill -CONT $LISTENER'
	wait_until eval 'tail -n +2 heard | cmp -s - sent'
}

@test "an agent that closes its input lives on, and one whose editor has gone gets SIGPIPE" {
	READER='head -n 1'
	AGENT='exec <&-; while read -r line; do eval "$line"; done <dictated'
	start
	agent_runs 'echo closed >>results'
	got closed
	editor_says unheard
	agent_says "$UPDATE 1}"
	editor_hears update
	agent_runs 'echo alive >>results'
	got closed alive
	agent_runs "while :; do echo '$UPDATE 2}'; done"
	ended_with 141
}

@test "streams that the agent could open or share are refused" {
	refused() {
		run -0 as_user bash -c "{ $2; echo \"status \$?\" >&3; } 3>&1 2>&1"
		[[ $output == *"$1"* && $output == *'status 125'* && ! -e ran ]]
	}

	refused 'needs unnamed pipes' 'cordon run --ask acp -- touch ran <>said'
	refused 'needs unnamed pipes' ': | cordon run --ask acp -- touch ran >shown'
	refused 'a standard error of its own' ': | cordon run --ask acp -- touch ran'
	refused "the editor's stream" ': | cordon run --ask acp --keep-fd 5 -- touch ran 5<&0 2>errors || (cat errors; exit 125)'
	as_user bash -c ': | cordon run --ask acp -- touch ran 2>errors | cat'
	[ -e ran ]
}

@test "the terminal that an editor runs in shows no prompt, and the agent cannot open it" {
	as_user script -qec ": | cordon run -q --name $SESSION --ask acp --ask-timeout 5s --ask-read $NOTES -- \
		sh -c 'probe open-read $NOTES/a open-read /dev/tty >results' 2>errors | cat
		cordon run -q -- probe open-read /dev/tty >>results" /dev/null </dev/null
	same $'EACCES\nENXIO\nOK' "$(<results)"
	run ! has_record "$SESSION" event=request
}
