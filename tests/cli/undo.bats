#!/usr/bin/env bats
# What cordon diff, cordon undo and the 'undo' key say with no session to show.
load scratch

@test "with no session, and with a mistake, each says what to do" {
	run -1 cordon diff
	[[ $output == *"no session has run in $PWD"*--session* ]]
	run -1 cordon undo --yes --session ../x
	[[ $output == *"nothing is kept of a session '../x'"* ]]
	run -2 cordon undo </dev/null
	[[ $output == *'give --yes'* ]]
	run -2 cordon undo --to 1x
	[[ $output == *"--to takes a number"* ]]
	run -2 cordon undo --yes --redo file
	run -2 cordon undo --list --force
	run -1 cordon undo --yes ''
	[[ $output == *'an empty path'* ]]
	run -2 cordon checkpoint
}

@test "a journal of a later release is named, and stays" {
	mkdir -p ~/.local/state/cordon/undo/0123abcd
	printf 'cordon-undo 2\n\0\0' >~/.local/state/cordon/undo/0123abcd/journal
	run -1 cordon undo --yes --session 0123abcd
	[[ $output == *'a later release'*'upgrade Cordon'* && -s ~/.local/state/cordon/undo/0123abcd/journal ]]
}

@test "a project cannot say what undo leaves out" {
	echo 'undo: {exclude: [src]}' >.cordon.yaml
	run -2 cordon why write src/a
	[[ $output == *"a project's policy has no 'undo'"* ]]
}
