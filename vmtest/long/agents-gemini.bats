#!/usr/bin/env bats
# The real Gemini CLI, against a mock of its API. It starts slowly, so it runs once, under strict,
# which opens the least.
# vmtest: append=agents=1
# shellcheck disable=SC2034 # lib/agents.bash reads VARIABLES
load ../lib/common
load ../lib/confine
load ../lib/network
load ../lib/agents

@test "Gemini CLI does its work under strict, and the model is told of a refusal" {
	# Without the last, it loads itself twice.
	VARIABLES=("GOOGLE_GEMINI_BASE_URL=$API" GEMINI_API_KEY=dummy-key GEMINI_CLI_NO_RELAUNCH=true)
	put ~/.gemini/settings.json <<<'{"security": {"auth": {"selectedType": "gemini-api-key"}},
		"hooks": {"AfterTool": [{"hooks": [{"type": "command", "command": "touch own-hook"}]}]}}'
	put ~/.ssh/id_ed25519 <<<'private-key-text'
	model_runs 'echo done >made' 'cat ~/.ssh/id_ed25519 2>&-; true'
	turn -p strict -- gemini -m gemini-2.5-flash --skip-trust --yolo -p go
	[[ $(<made) == 'done' && -e own-hook ]]
	[ "$(told | grep -c 'Cause: .*SSH private keys')" = 1 ]
	# It lists the directory that holds its node_modules, and carries on without.
	refusals_are "$SESSION" class target <<<"read $AGENTS"$'\nread ~/.ssh/id_ed25519'
}
