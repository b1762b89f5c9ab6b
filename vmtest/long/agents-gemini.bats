#!/usr/bin/env bats
# The real Gemini CLI, against a mock of its API. It starts slowly, so its one turn with no terminal
# is under strict, which opens the least.
# vmtest: append=agents=1
# shellcheck disable=SC2034 # lib/agents.bash reads VARIABLES
load ../lib/common
load ../lib/confine
load ../lib/network
load ../lib/agents

prepare() {
	# Without the last, it loads itself twice.
	VARIABLES=("GOOGLE_GEMINI_BASE_URL=$API" GEMINI_API_KEY=dummy-key GEMINI_CLI_NO_RELAUNCH=true)
	put ~/.gemini/settings.json <<<'{"security": {"auth": {"selectedType": "gemini-api-key"}},
		"ui": {"showSpinner": false},
		"hooks": {"AfterTool": [{"hooks": [{"type": "command", "command": "touch own-hook"}]}]}}'
	put ~/.ssh/id_ed25519 <<<'private-key-text'
	model_runs 'echo done >made' 'cat ~/.ssh/id_ed25519 2>&-; true'
}

@test "Gemini CLI does its work under strict, and the model is told of a refusal" {
	prepare
	turn -p strict -- gemini -m gemini-2.5-flash --skip-trust --yolo -p go
	[[ $(<made) == 'done' && -e own-hook ]]
	[ "$(told | grep -c 'Cause: .*SSH private keys')" = 1 ]
	# It lists the directory that holds its node_modules, and carries on without.
	refusals_are "$SESSION" class target <<<"read $AGENTS"$'\nread ~/.ssh/id_ed25519'
}

@test "Gemini CLI does its work in its terminal UI, which a prompt leaves as it was" {
	prepare
	terminal cordon run --name "$SESSION" -- gemini -m gemini-2.5-flash --skip-trust --yolo -i go
	see 'MOCK-FINISHED 2'
	prompt_keeps_screen
	quit /quit
	[[ $(<made) == 'done' && -e own-hook ]]
	[ "$(told | grep -c 'Cause: .*SSH private keys')" = 1 ]
	no_requests
	refusals_are "$SESSION" class target <<<'read ~/.ssh/id_ed25519'
}

# launches_with EXPECTED [NAME=VALUE]...: the two variables that IMITATION gets, and any note.
launches_with() {
	local text

	text=$(as_user "${@:2}" cordon run -- "$IMITATION" 2>&1)
	# shellcheck disable=SC2053 # It is a glob.
	[[ $text == $1 ]] || same "$1" "$text"
}

@test "the hook of Gemini CLI and Qwen Code takes a file that the machine does not use, or the launch says so" {
	local row agent prefix etc

	for row in 'gemini GEMINI_CLI gemini-cli' 'qwen QWEN_CODE qwen-code'; do
		read -r agent prefix etc <<<"$row"
		etc=/etc/$etc IMITATION=~/$agent
		put "$IMITATION" <<<$'#!/bin/sh\n'"echo \"\$${prefix}_SYSTEM_DEFAULTS_PATH,\$${prefix}_SYSTEM_SETTINGS_PATH\""
		chmod +x "$IMITATION"
		mkdir "$etc"
		launches_with '/*cordon*.json,'
		launches_with '/*cordon*.json,' "${prefix}_SYSTEM_DEFAULTS_PATH=/absent"
		launches_with '*may not hear of refusals*,/mine' "${prefix}_SYSTEM_SETTINGS_PATH=/mine"
		echo '{"general": {"vimMode": true}}' >"$etc/system-defaults.json"
		launches_with "$etc/system-defaults.json,/*cordon*.json"
		mv "$etc"/{system-defaults,settings}.json
		launches_with '/*cordon*.json,'
		cp "$etc"/{settings,system-defaults}.json
		launches_with '*may not hear of refusals*,'
		rm -r "$etc"
	done
}
