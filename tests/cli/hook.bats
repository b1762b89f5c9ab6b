#!/usr/bin/env bats
# cordon hook never gets in an agent's way.
# shellcheck disable=SC2016 # The backquotes are Markdown.

bats_require_minimum_version 1.5.0

@test "outside a session it prints nothing and exits 0" {
	for event in PreToolUse PostToolUse PostToolUseFailure Stop SessionStart; do
		for session in '' 5f0c1a2b; do
			CORDON_SESSION=$session run -0 cordon hook <<<"{\"hook_event_name\":\"$event\"}"
			[ -z "$output" ]
		done
	done
}

@test "a mistake is explained on standard error, and never exits 2" {
	while IFS='|' read -r argument input message; do
		run -1 cordon hook ${argument:+"$argument"} <<<"$input"
		[[ $output == "cordon: error: $message"*"fix: "* ]]
		[ -z "$(cordon hook ${argument:+"$argument"} <<<"$input" 2>/dev/null)" ]
	done <<-END
		||standard input is not a JSON object
		|{"tool_name":"Bash"}|standard input is not a JSON object
		--frob|{}|unknown option '--frob'
		--block=[]|{}|--block takes a JSON object
		claude|{}|unexpected argument 'claude'
	END
}

@test "each registration in the manual names events that it serves" {
	run -0 awk '/^```$/ { on = 0 } on; /^```json/ { on = 1 }' "$BATS_TEST_DIRNAME/../../docs/reference/hook.md"
	run -0 jq -r '.hooks | to_entries[] | "\(.key) \(.value[].hooks[].command)"' <<<"$output"
	((${#lines[@]} > 3))
	run -1 grep -vxE '(PreToolUse|PostToolUse|PostToolUseFailure|UserPromptSubmit) cordon hook' <<<"$output"
}
