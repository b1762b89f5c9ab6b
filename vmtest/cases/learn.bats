#!/usr/bin/env bats
# A build that runs again under the policy that learn printed is refused nothing.
# shellcheck disable=SC2016 # make and the session's shell expand what is in single quotes.
# vmtest: quick=oldest sanitized

load ../lib/common
load ../lib/confine
load ../lib/learn

@test "a build under the default profile" {
	relearn
	grep -qxF "    - '~/out'" ../policy.yaml
	grep -qxF "    - 'localhost:8080'" ../policy.yaml
}

@test "rules hold while learning, and the policy names what it does not open" {
	as_user sh -c 'echo secret >.env'
	run -0 as_user probe open-read .env
	[ "$output" = OK ]
	run -0 as_user cordon run --learn --name rules -- sh -c 'probe open-read .env create ../.bashrc
		cordon run -q -p unrestricted -- probe mkdir ../nested'
	[[ $output == *$'EACCES\nOK\nOK\n'*' 1 refusal in session'* ]]

	run -0 as_user cordon learn --json rules
	same '/home/alice/.bashrc /home/alice/ws/.env ~/nested' \
		"$(jq -r '[.left_out[].target, .refused[].target, .rules[].match] | join(" ")' <<<"$output")"
	[[ $output == *'#   read /home/alice/ws/.env: rule '* ]]
	run -1 as_user cordon learn absent
	run -1 as bob cordon learn rules
}
