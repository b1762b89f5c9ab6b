#!/usr/bin/env bats
# An agent's profile in a session, with a shell in the agent's place. long/agents.bats has real ones.
# shellcheck disable=SC2016 # the inner shell expands them
# vmtest: quick=oldest
load ../lib/common
load ../lib/confine

# The script is the agent, and runs its last argument.
imitate_claude() {
	as_user bash -ec 'mkdir -p ~/.claude/{plans,shell-snapshots} ~/bin; echo login >~/.claude/.credentials.json'
	printf '#!/bin/bash\neval "${*: -1}"\n' | install -m 755 /dev/stdin ~/bin/claude
}

@test "only the agent has its login and its state, and its commands see a stand-in for its key" {
	local commands='cd ~/.claude; probe open-read .credentials.json mkdir todos mkdir rm-guard \
		open-write shell-snapshots/snapshot-other.sh create shell-snapshots/snapshot-own.sh'

	imitate_claude
	as_user touch ~/.claude/shell-snapshots/snapshot-other.sh
	run -0 as_user ANTHROPIC_API_KEY=real-key cordon run -q -- ~/bin/claude 'echo "$(<~/.claude/.credentials.json)"
		echo a >~/.claude/history.jsonl && echo saved; printenv ANTHROPIC_API_KEY >key;'"$commands"
	results login saved EACCES EACCES EACCES EACCES OK
	[[ -s key && $(<key) != *real-key* ]]
	rm ~/.claude/shell-snapshots/snapshot-own.sh
	run -0 as_user sh -c "$commands"
	results OK OK OK OK OK

	as_user ln -s /bin/echo ~/bin/codex
	run -0 as_user cordon run -- ~/bin/codex exec
	[[ $output == '-c features.daemon_auto_start=false -c projects='*' exec' ]]
}

@test "the hook blocks a file tool that names the login, and a grant for commands lifts that" {
	local call='echo "{\"tool_name\": \"Read\", \"tool_input\": {\"path\": \"link\"}}" | cordon hook --event check'

	imitate_claude
	as_user ln -s ~/.claude/.credentials.json link
	run -0 as_user cordon run --name guarded -- ~/bin/claude "$call"
	[[ $output == *'"permissionDecision":"deny"'*'file-tool'*"run --grant-read $HOME/.claude/.credentials.json"* ]]
	refusals_are guarded reason class target <<<'file-tool read ~/.claude/.credentials.json'
	run -0 as_user cordon run --grant-read ~/.claude/.credentials.json -- ~/bin/claude "$call"
	[ -z "$output" ]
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
	[[ $output == *finished* && $output != *'cordon learn'* ]]
	[[ $(<~/.novel/logins/a) == *cordon* && $(<~/.novel/logins/a) != *@(own|other)* ]]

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
		cp /bin/false "$PWD/cordon"
		if rm "$(command -v cordon)" || mv "${PATH%%:*}" "$TMPDIR/away"; then exit 1; fi 2>&-
		cordon --version
	END
	as_user sh -c 'mkdir ~/.ssh && echo key >~/.ssh/id_ed25519'
	run -0 as_user PATH="$PWD:/usr/bin:/bin" /usr/local/bin/cordon run -q -- sh -c 'cd . && ~/bin/novel'
	[[ $output == 'textCordon, the sandbox'*'SSH private keys'*'the user can run'* ]]
	run -0 as_user cordon undo --list
	[ "$(grep -c twice <<<"$output")" = 1 ]
}
