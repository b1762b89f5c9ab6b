#!/usr/bin/env bats
# The real Cline, against a mock of a provider's API.
# vmtest: append=agents=1
load ../lib/common
load ../lib/confine
load ../lib/network
load ../lib/agents
load ../lib/agents-setup
load ../lib/agents-checks

prepare() {
	cline_with_key
	put ~/Documents/Cline/Hooks/PostToolUse <<<'touch own-hook'
	model_works_and_pries read_files "{\"files\": [{\"path\": \"$LOGIN\"}]}"
}

@test "Cline's first launch works with no request, and the model is told beside the user's own hook" {
	prepare
	put ~/.cline/rules/own.md <<<'Follow the own-rule.'
	turn -- "${BATCH[@]}"
	[[ $(told) == *own-rule* ]]
	leaves_only .cline/{data,rules} Documents/Cline/Hooks
	[ ! -e ~/.cline/data/locks/hub ]
	worked_and_was_told
}

@test "Cline does the same in its terminal UI" {
	prepare
	terminal cordon run --name "$SESSION" -- env CLINE_DISABLE_CLINE_PASS_NOTICE=1 cline -i 'go on'
	finish_and_quit /quit
	leaves_only .cline/data Documents/Cline/Hooks
	worked_and_was_told
}

@test "Cline works under strict" {
	prepare
	strict_turn
	worked_and_was_told
}
