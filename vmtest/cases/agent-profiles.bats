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

@test "an unknown agent's summary has the command that makes its profile" {
	as_user mkdir -p ~/bin ~/.config
	install -m 755 /dev/stdin ~/bin/novel <<-'END'
		#!/bin/sh -e
		umask 077
		mkdir -p ~/.novel/logins
		echo "$NOVEL_API_KEY$OTHER_API_KEY" >~/.novel/logins/a
		touch ~/.config/elsewhere
		cat ~/.novel/logins/a
		cat ~/.ssh/id_ed25519 2>&- || echo finished
	END
	as_user sh -c 'mkdir ~/.ssh && echo key >~/.ssh/id_ed25519'
	for _ in first second; do
		run -1 as_user NOVEL_API_KEY=own OTHER_API_KEY=other cordon run -- env A=b ~/bin/novel
		[[ $output =~ profile:\ (cordon\ learn\ --agent\ novel\ [0-9a-f]+) ]]
		run -0 as_user NOVEL_API_KEY=own OTHER_API_KEY=other sh -c "${BASH_REMATCH[1]}"
		[[ $output == 'Added to /home/alice/.config/cordon/agents/novel.yaml'*OTHER_API_KEY* ]]
	done
	run -0 as_user NOVEL_API_KEY=own OTHER_API_KEY=other cordon run -- ~/bin/novel
	[[ $output == $'own\nfinished'* && $output != *'cordon learn'* ]]

	run -1 as_user cordon run -- cat ~/.novel/logins/a
	[[ $output != *'cordon learn'* ]]
}

@test "a profile's files and the hook reach an agent behind a wrapper, and one prompt is one checkpoint" {
	as_user mkdir -p ~/bin ~/.config/cordon/agents
	echo 'agent: {launch: {arguments: "${tmp}/a/b", files: {a/b: text}, links: {a/c: ~/bin, a/d: ~/absent}}}' >~/.config/cordon/agents/novel.yaml
	install -m 755 /dev/stdin ~/bin/novel <<-'END'
		#!/bin/sh -e
		cat "$1"
		test "${1%b}c" -ef ~/bin -a ! -L "${1%b}d"
		for _ in 1 2; do echo '{"prompt": "twice"}' | cordon hook --event prompt; done
		touch made
		cat ~/.ssh/id_ed25519 2>&- || echo {} | cordon hook --event end --reply text
	END
	as_user sh -c 'mkdir ~/.ssh && echo key >~/.ssh/id_ed25519'
	run -0 as_user PATH=/usr/bin:/bin /usr/local/bin/cordon run -q -- sh -c 'cd . && ~/bin/novel'
	[[ $output == 'textCordon, the sandbox'*'SSH private keys'*'the user can run'* ]]
	run -0 as_user cordon undo --list
	[ "$(grep -c twice <<<"$output")" = 1 ]
}
