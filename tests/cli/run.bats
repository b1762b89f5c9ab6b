#!/usr/bin/env bats
# What cordon run refuses before it calls a daemon. Every launch names a bad policy, so that none
# could get that far.

bats_require_minimum_version 1.5.0

setup() {
	export HOME=$BATS_TEST_TMPDIR/home TMPDIR=$BATS_TEST_TMPDIR/tmp
	unset CORDON_SESSION XDG_CONFIG_HOME
	mkdir -p "$HOME/ws" "$TMPDIR"
	cd "$HOME/ws" || return
	echo 'raed: {}' >bad.yaml
}

# refused STATUS MESSAGE OPTION...: the command never starts, and no directory is left.
refused() {
	run "-$1" cordon run -p ./bad.yaml "${@:3}" -- touch ran
	[[ $output == *"$2"* ]]
	[ ! -e ran ]
	[ -z "$(ls -A "$TMPDIR")" ]
}

@test "a bad option exits 2" {
	refused 2 "--name takes 1 to 64" --name ''
	refused 2 "--name takes 1 to 64" --name a/b
	refused 2 "--name takes 1 to 64" --name "$(printf %065d 0)"
	refused 2 "--ask takes auto, wait, never or acp, not 'often'" --ask often
	refused 2 "--acp-allow needs '--ask acp'" --acp-allow _x/y
	for method in '' fs/read_text_file terminal/create; do
		refused 2 "--acp-allow takes a method outside fs/ and terminal/" --ask acp --acp-allow "$method"
	done
	for span in '' 0 0ms soon -5s 1.5s 25h 99999999999999999999; do
		refused 2 "--ask-timeout takes a span from 1ms to 24h" --ask-timeout "$span"
	done
	for fd in '' 2 -3 3x 99999999999; do
		refused 2 "--keep-fd takes a descriptor above 2" --keep-fd "$fd"
	done
	refused 2 "unknown option '--frob'" --frob

	run -2 cordon run --quiet --
	[[ $output == *"no command to run"* ]]
	run -2 cordon run --name
	[[ $output == *"--name needs a value"* ]]
}

@test "a bad policy exits 125 with its place" {
	refused 125 "bad.yaml:1:1: error:" --allow-root --ask wait --ask-timeout 500ms --name "$(printf %064d 0)"
}

@test "options after the command are the command's" {
	run -125 cordon run --allow-root -p ./bad.yaml touch --frob
	[[ $output == *bad.yaml:1:1:* ]]
}

@test "a descriptor to keep must be open" {
	refused 125 "--keep-fd 77 names a descriptor that is not open" --keep-fd 77
}

@test "--user needs root, and root needs --user or --allow-root" {
	if ((EUID == 0)); then
		refused 125 "fix: add --user NAME"
		refused 125 "fix: add --user NAME" --user root
		refused 125 "there is no user 'no such user'" --user 'no such user'
	else
		refused 125 "only root may use --user" --user root
	fi
}
