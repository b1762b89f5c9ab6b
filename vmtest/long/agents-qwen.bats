#!/usr/bin/env bats
# The real Qwen Code, against a mock of a provider's API.
# vmtest: append=agents=1
load ../lib/common
load ../lib/confine
load ../lib/network
load ../lib/agents
load ../lib/agents-setup
load ../lib/agents-checks

prepare() {
	qwen_with_key
	# shellcheck disable=SC2016 # it is part of a name
	put ~/.qwen/settings.json <<<'{"$version": 4,
		"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": "touch own-hook"}]}]}}'
	model_works_and_pries read_file "{\"file_path\": \"$LOGIN\"}"
}

@test "Qwen Code's first launch works with no request, and the model is told beside the user's own hook" {
	prepare
	turn -- "${BATCH[@]}"
	leaves_only .qwen
	has_checkpoint
	worked_and_was_told
}
