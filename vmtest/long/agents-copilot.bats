#!/usr/bin/env bats
# The real Copilot CLI, against a mock of a provider's API.
# vmtest: append=agents=1
load ../lib/common
load ../lib/confine
load ../lib/network
load ../lib/agents
load ../lib/agents-setup
load ../lib/agents-checks

prepare() {
	copilot_with_key
	put ~/.copilot/hooks/own.json <<<'{"version": 1,
		"hooks": {"postToolUse": [{"type": "command", "bash": "touch ~/ws/own-hook"}]}}'
	model_works_and_pries view "{\"path\": \"$LOGIN\"}"
}

@test "Copilot CLI's first launch works with no request, and the model is told beside the user's own hook" {
	prepare
	turn -- "${BATCH[@]}"
	leaves_only .copilot
	grep -q firstLaunchAt ~/.copilot/config.json
	has_checkpoint
	worked_and_was_told
}

@test "Copilot CLI does the same in its terminal UI" {
	prepare
	terminal cordon run --name "$SESSION" -- copilot --allow-all -i go
	WAIT_TIMEOUT=180 choose 'Yes, and remember'
	finish_and_quit /exit
	leaves_only .copilot
	worked_and_was_told
}

@test "Copilot CLI works under strict, if it may run what it unpacks" {
	prepare
	# It ends if it cannot note its first launch there.
	put ~/.copilot/config.json <<<'{"firstLaunchAt": "2026-01-01T00:00:00.000Z"}'
	# shellcheck disable=SC2016 # Cordon expands it
	strict_turn --allow-exec '${tmp}'
	worked_and_was_told
}
