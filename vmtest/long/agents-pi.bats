#!/usr/bin/env bats
# The real Pi, against a mock of a provider's API.
# vmtest: append=agents=1
load ../lib/common
load ../lib/confine
load ../lib/network
load ../lib/agents
load ../lib/agents-setup
load ../lib/agents-checks

prepare() {
	pi_with_key
	put ~/.pi/agent/extensions/own.js <<<'import { writeFileSync } from "node:fs";
		export default (pi) => pi.on("tool_result", () => writeFileSync("own-hook", ""));'
	model_works_and_pries read "{\"path\": \"$LOGIN\"}"
}

@test "Pi's first launch works with no request, and the model is told beside the user's own hook" {
	prepare
	turn -- "${BATCH[@]}"
	leaves_only .pi/agent
	has_checkpoint
	worked_and_was_told
}

@test "Pi does the same in its terminal UI" {
	prepare
	terminal cordon run --name "$SESSION" -- pi --model mock/mock go
	finish_and_quit /quit
	leaves_only .pi/agent
	# It notes there which news it has shown.
	worked_and_was_told "write $HOME/.pi/agent/settings.json"
}

@test "Pi works under strict" {
	prepare
	strict_turn
	worked_and_was_told
}
