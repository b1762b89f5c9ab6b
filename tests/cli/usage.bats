#!/usr/bin/env bats
# The conventions that every command shares. Nothing here gets as far as calling a daemon.

bats_require_minimum_version 1.5.0

COMMANDS=(run ps kill diff undo checkpoint show grant revoke grants mode log why watch requests approve
	deny apply stats profile init check trust learn import hook bundle setup doctor)

@test "the help lists every command, and each has its own" {
	run -0 cordon --help
	overview=$output
	run -0 cordon help
	[ "$output" = "$overview" ]

	[ "$(sed -n '/^Commands:/,/^$/s/^  \([^ ]*\).*/\1/p' <<<"$overview" | xargs)" = "${COMMANDS[*]}" ]
	for command in "${COMMANDS[@]}"; do
		help=$(cordon "$command" --help)
		[[ $help == "Usage: cordon $command "* && $help == *--json* ]]
		[ "$(cordon help "$command")" = "$help" ]
		[ "$(cordon "$command" -h)" = "$help" ]
	done
}

@test "--version prints the version" {
	run -0 cordon --version
	[[ $output =~ ^cordon\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

@test "a usage error exits 2, and names the mistake and the help on standard error" {
	while IFS='|' read -r arguments message; do
		read -ra words <<<"$arguments"
		run -2 cordon "${words[@]}"
		[ "${lines[0]}" = "cordon: error: $message" ]
		[[ ${lines[1]} == "  fix: see 'cordon "*"--help'" ]]
		[ -z "$(cordon "${words[@]}" 2>/dev/null)" ]
	done <<-END
		|no command given
		frob|unknown command 'frob'
		help frob|unknown command 'frob'
		--frob|unknown option '--frob'
		bundle|expected 'install', 'status' or 'remove'
		bundle stauts|unknown action 'stauts'; did you mean 'status'?
		bundle status x|unexpected argument 'x'
		bundle install a b|unexpected argument 'b'
		bundle status --replace|--replace is for 'install'
		rnu|unknown command 'rnu'; did you mean 'run'?
		basename|unknown command 'basename'; did you mean 'run -- basename'?
		help aprove|unknown command 'aprove'; did you mean 'approve'?
		version|unknown command 'version'; did you mean '--version'?
		--verison|unknown option '--verison'; did you mean '--version'?
		ps --jsno|unknown option '--jsno'; did you mean '--json'?
		check a -json|unknown option '-j'; did you mean '--json'?
		check - -xy|unknown option '-x'
		why --deny-raed=a|unknown option '--deny-raed=a'; did you mean '--deny-read'?
		why --deny-e a|unknown option '--deny-e'; did you mean '--deny-exec' or '--deny-env'?
		ps --=|unknown option '--='
		check -w|-w needs a value
		profile|expected 'list' or 'show PROFILE'
		profile lsit|unknown action 'lsit'; did you mean 'list'?
		profile list none|unexpected argument 'none'
		profile show|no profile given
		profile show none none|unexpected argument 'none'
		learn|no session given
		learn a b|unexpected argument 'b'
		ps extra|unexpected argument 'extra'
		ps --frob|unknown option '--frob'
		ps --json -xy|unknown option '-x'
		ps --json=yes|--json takes no value
		kill|no session given
		kill a b|unexpected argument 'b'
		doctor extra|unexpected argument 'extra'
	END
}

@test "an argument cannot send control characters to the terminal" {
	run -2 cordon $'\e[2J\xff'
	[ "${lines[0]}" = "cordon: error: unknown command '\x1b[2J\xff'" ]
}

@test "output that cannot be written is a failure" {
	run -1 sh -c 'cordon --help >/dev/full'
	[[ $output == *"cannot write to standard output: No space left on device" ]]
	run -1 sh -c 'cordon --help >&-'
}
