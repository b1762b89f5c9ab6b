#!/usr/bin/env bats
# The real Qwen Code, against a mock of a provider's API.
# vmtest: append=agents=1
load ../lib/common
load ../lib/confine
load ../lib/network
load ../lib/agents
load ../lib/agents-setup
load ../lib/agents-checks

# Under emulation, a turn in its terminal UI takes up to six minutes.
export WAIT_TIMEOUT=600

prepare() {
	qwen_with_key
	# A suggestion comes late, and each change of the window's size brings another tip.
	# shellcheck disable=SC2016 # it is part of a name
	put ~/.qwen/settings.json <<<'{"$version": 4,
		"ui": {"enableFollowupSuggestions": false, "hideTips": true,
			"accessibility": {"enableLoadingPhrases": false}},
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

@test "Qwen Code does the same in its terminal UI" {
	prepare
	terminal cordon run --name "$SESSION" -- qwen --yolo -i go
	finish_and_quit /quit
	leaves_only .qwen
	worked_and_was_told
}

@test "Qwen Code makes its directory of skills, and brings no skill into it" {
	local skills=~/.qwen/skills

	put planted/a/SKILL.md <<<'text'
	as_user mkdir ~/.qwen
	run -0 as_agent qwen -q -- probe rename planted $skills symlink ~/ws/planted $skills \
		mkdir $skills mkdir $skills/a rename planted $skills rename planted/a $skills/a
	results EXDEV EACCES OK EACCES EXDEV EACCES
	as_user mv planted/a $skills
	run -0 as_agent qwen -q -- probe rename $skills taken
	results EXDEV
}

@test "Qwen Code works under strict" {
	prepare
	strict_turn
	# It lists the directory that holds its node_modules, and carries on without.
	worked_and_was_told "read $AGENTS"
}
