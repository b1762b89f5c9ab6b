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
