#!/usr/bin/env bats
# The real OpenCode, against a mock of a provider's API.
# vmtest: append=agents=1
load ../lib/common
load ../lib/confine
load ../lib/network
load ../lib/agents
load ../lib/agents-setup
load ../lib/agents-checks

# Under emulation it takes 90 s just to start.
export WAIT_TIMEOUT=600

prepare() {
	opencode_with_key
	put ~/.config/opencode/plugins/own.js <<<'import { writeFileSync } from "node:fs";
		export const Own = async () => ({"tool.execute.after": async () => writeFileSync("own-hook", "")});'
	model_works_and_pries read "{\"filePath\": \"$LOGIN\"}"
}

@test "OpenCode's first launch works with no request, and the model is told beside the user's own hook" {
	prepare
	turn -- "${BATCH[@]}"
	leaves_only .config/opencode .local/{share,state}/opencode
	has_checkpoint
	worked_and_was_told
}

@test "OpenCode does the same in its terminal UI" {
	prepare
	# Under emulation, its animations leave it no time to work.
	put ~/.local/state/opencode/kv.json <<<'{"animations_enabled": false}'
	terminal cordon run --name "$SESSION" -- opencode --prompt go
	finish_and_quit /exit
	leaves_only .config/opencode .local/{share,state}/opencode
	worked_and_was_told
}

@test "OpenCode works under strict, if it may run what it unpacks" {
	prepare
	# shellcheck disable=SC2016 # Cordon expands it
	strict_turn --allow-exec '${tmp}'
	worked_and_was_told
}
