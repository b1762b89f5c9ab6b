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
	has_checkpoint
	worked_and_was_told
}
