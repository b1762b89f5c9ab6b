#!/usr/bin/env bats
# An agent's hook learns what each tool call was refused, and records name the call.
# shellcheck disable=SC2016 # The session's shell expands what is in single quotes.
# vmtest: quick=oldest sanitized

load ../lib/common
load ../lib/confine
load ../lib/ask

# For the session's shell. "hook EVENT ID" leaves what it prints in the file EVENT.ID.
HOOK='hook() {
	printf "{\"hook_event_name\":\"%s\",\"tool_use_id\":\"%s\"}" "$1" "$2" |
		env -u CORDON_SESSION cordon hook >>"$1.$2" || echo "$1.$2" >>failed
}'

@test "a tool call is told of its own refusals once, and its records and requests carry its id" {
	as_user sh -c 'mkdir ~/asked && touch ~/asked/secret ~/key ~/noise'
	echo 'read: {deny: [{match: ~/key, why: private}], quiet: ~/noise, ask: ~/noise}' >../p.yaml
	run -0 as_user probe open-read ../key open-read ../noise
	[ "$output" = $'OK\nOK' ]

	spawn alice "${ASKING[@]}" -p ../p.yaml --name agent -- sh -c "$HOOK"'
		probe open-read ../key
		hook PreToolUse calm; probe open-read ../noise; hook PostToolUse calm
		hook PreToolUse a; probe open-read ../key open-read ../key open-read ../key
		hook PreToolUse b; probe open-read ../asked/secret
		hook PostToolUseFailure b; hook PostToolUse a; hook PostToolUse a' >out
	await_request
	[[ $REQUESTS == *'"tool_use_ids":["a","b"]'* ]]
	as_user cordon deny "$ID"
	finish $!

	[ ! -e failed ]
	[ -z "$(cat PreToolUse.* PostToolUse.calm)" ]
	has_lines PostToolUse.a 1
	grep -F 'read /home/alice/key\" by \"probe\", 3 times\n' PostToolUse.a
	grep -F 'p.yaml:1): private' PostToolUse.a
	grep -F '"hookEventName":"PostToolUseFailure"' PostToolUseFailure.b
	grep 'asked/secret.*possibly in another tool call.*declined' PostToolUseFailure.b
	run -1 grep /key PostToolUseFailure.b

	run -0 as_user cordon log --json --session agent
	[ "$(grep '"tool_use_id":"a"' <<<"$output" | total access)" = 3 ]
	[ "$(grep -v tool_use_id <<<"$output" | total access)" = 1 ]
}

@test "with no report of the start, a refusal in a nested session comes with a remedy that works" {
	spawn alice "${CONFINE[@]}" --allow-write '${tmp}' -- sh -c "$HOOK"'
		cordon run -q -p unrestricted -- probe mkdir ../made; hook PostToolUse a
		until [ -e granted ]; do sleep 0.1; done
		probe mkdir ../made; hook PostToolUse b' >out
	wait_until test -s PostToolUse.a
	[[ $(<PostToolUse.a) =~ terminal:\ (cordon\ grant[^\\]*) ]]
	as_user sh -c "${BASH_REMATCH[1]} && touch granted"
	finish $!
	same $'EACCES\nOK' "$(<out)"
	[ ! -s PostToolUse.b ]
}
