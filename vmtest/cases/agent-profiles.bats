#!/usr/bin/env bats
# An agent's profile in a session, with a shell in the agent's place. long/agents.bats has real ones.
# shellcheck disable=SC2016 # the inner shell expands them
# vmtest: quick=oldest
load ../lib/common
load ../lib/confine

@test "only the agent reads its login, and an MCP server that it adds is held back" {
	as_user sh -ec 'mkdir ~/.claude ~/bin; echo login >~/.claude/.credentials.json
		ln -s /bin/echo ~/bin/codex'
	# The launch adds --settings and its value.
	printf '#!/bin/sh\nshift 2\nexec sh "$@"\n' | install -m 755 /dev/stdin ~/bin/claude
	run -1 as_user cordon run -q -- cat ~/.claude/.credentials.json

	run -0 as_user cordon run -- ~/bin/claude -c 'cat ~/.claude/.credentials.json
		echo "$0" >~/.claude.json' '{"projects": {"/a": {"mcpServers": {"b": {"command": "c"}}}}}'
	[[ $output == login*"1 change held back"*'set projects./a.mcpServers.b.command = "c"'* ]]
	run -0 as_user cordon run -- ~/bin/claude -c 'echo {} >~/.claude.json'
	[ -z "$output" ]

	run -0 as_user cordon run -- ~/bin/codex exec
	[[ $output == '-c features.daemon_auto_start=false -c projects='*' exec' ]]
}
