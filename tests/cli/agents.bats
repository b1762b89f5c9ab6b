#!/usr/bin/env bats
# What the agents' profiles decide, as 'cordon why' tells it.
# shellcheck disable=SC2088 # rows hold ~
load scratch
load verdicts

# Claude Code's name for a directory.
project() {
	echo "${1//[^a-zA-Z0-9]/-}"
}

@test "each agent reads its own login, and no other session does" {
	unset GEMINI_CLI_HOME
	local -A logins=([claude]=.claude/.credentials.json [codex]=.codex/auth.json
		[gemini]=.gemini/oauth_creds.json)

	for agent in workspace-write "${!logins[@]}"; do
		for owner in "${!logins[@]}"; do
			if [ "$agent" = "$owner" ]; then verdict=allow; else verdict=deny; fi
			echo "$verdict read ~/${logins[$owner]}"
		done | verdicts --agent -p "$agent"
	done
	run -0 cordon check --strict "${!logins[@]}"
}

@test "an agent gets its API, its key and its state under every base, and never its settings" {
	for base in workspace-write read-only strict; do
		verdicts --agent -p $base -p claude <<-EOF
			allow connect api.anthropic.com:443
			allow env ANTHROPIC_API_KEY
			allow write ~/.claude/
			allow write ~/.claude/projects/$(project "$PWD")/a
			deny write ~/.claude/settings.json
			deny env OPENAI_API_KEY
		EOF
		verdicts --agent -p $base -p codex <<-EOF
			allow write ~/.codex/state_5.sqlite-wal
			allow write ~/.codex/.auth-sfCNWx
			deny write ~/.codex/config.toml
			deny write ~/.codex/work.config.toml
			deny connect ab.chatgpt.com:443
		EOF
	done
	verdicts --agent -p claude <<<$'vet write ~/.claude.json\nask write ~/.claude/statusline.sh'
	verdicts --agent -p strict -p codex <<<$'deny read /srv/a\ndeny read ~/a'
	verdicts --agent -p read-only -p claude <<<$'vet write ~/.claude.json\ndeny write a'
	verdicts --agent -p strict -p claude <<<$'deny write ~/.claude.json\nallow read ~/.claude.json'
}

@test "what the agents do against their real services raises no request" {
	verdicts --agent -p claude <<-EOF
		allow connect mcp-proxy.anthropic.com:443
		deny connect http-intake.logs.us5.datadoghq.com:443
		allow write ~/.claude/policy-limits.json
		allow write ~/.claude/stats-cache.json
		allow write ~/.claude/image-cache/a/1.png
		allow write ~/.claude/plugins/data/a/b
		vet write ~/.claude/remote-settings.json
		deny write ~/.claude/plugins/cache/a
	EOF
	verdicts --agent -p codex <<<$'deny read ~/.codex/.env\ndeny read ~/.claude/image-cache/a/1.png'
	verdicts --agent -p gemini <<-EOF
		allow connect www.googleapis.com:443
		allow write ~/.gemini/.state.json.1.2.0.tmp
		deny write ~/.gemini/.settings.json.1.2.0.tmp
	EOF
}

@test "a profile follows the agent's directory, and the usual login stays closed" {
	CLAUDE_CONFIG_DIR=~/c verdicts --agent -p claude <<-EOF
		allow write ~/c/projects/$(project "$PWD")/a
		vet write ~/c/.claude.json
		deny write ~/c/settings.json
		deny read ~/.claude/.credentials.json
	EOF
	CODEX_HOME=~/c verdicts --agent -p codex <<<$'allow write ~/c/auth.json\ndeny read ~/.codex/auth.json'
}

@test "settings that are links into the workspace stay closed or vetted" {
	mkdir ~/.claude ~/.codex .claude
	ln -s "$PWD/a" ~/.claude/settings.json
	ln -s "$PWD/b" ~/.codex/config.toml
	ln -s ../c .claude/settings.json
	verdicts <<<$'deny write a\ndeny write b\nvet write c\nallow write d'
}

@test "a project's default leaves the agent its state, and its deny does not" {
	echo 'write: {default: deny, deny: [~/.claude/plans]}' >.cordon.yaml
	verdicts --agent -p claude <<<"allow write ~/.claude/projects/$(project "$PWD")/a"$'\ndeny write ~/.claude/plans/a'
	echo 'extends: [strict]' >.cordon.yaml
	verdicts --agent -p claude <<<$'allow connect api.anthropic.com:443\nallow read ~/.claude/settings.json'
	echo 'extends: [claude]' >.cordon.yaml
	run -1 cordon why read ~/.claude/.credentials.json
}

@test "logins of other tools are closed, and an agent reads only its own transcripts" {
	unset CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME
	XDG_RUNTIME_DIR=~/run verdicts --agent -p codex <<-EOF
		deny read ~/.local/share/opencode/auth.json
		deny read ~/.local/share/amp/secrets.json
		deny read ~/.config/anthropic/credentials/default.json
		deny read ~/.config/github-copilot/apps.json
		deny read ~/run/containers/auth.json
		deny read ~/.cache/huggingface/stored_tokens
		deny read ~/.claude/projects/a/b.jsonl
		deny read ~/.gemini/tmp/a/chats/b.json
		allow write ~/.codex/sessions/a
	EOF
	verdicts --agent -p claude <<<'deny read ~/.codex/history.jsonl'
	DATABASE_URL=pg://a:b@c verdicts <<<'deny env DATABASE_URL'
	DATABASE_URL=pg://a@c verdicts <<<'allow env DATABASE_URL'
}

@test "an agent reads its transcripts of this workspace, and not those of another" {
	local day=~/.codex/sessions/2026/01/02 old path

	unset CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME
	old=$(printf %s ~/other | sha256sum | cut -d' ' -f1)
	mkdir -p "$PWD-2" "$day" ~/.gemini/tmp/{ws,other,bin,"$old"}
	for path in "$PWD-gone" "$PWD/gone/too"; do
		mkdir -p ~/.claude/projects/"$(project "$path")"
		printf '{}\n{"cwd":"%s"}\n' "$path" >~/.claude/projects/"$(project "$path")"/a.jsonl
	done
	verdicts --agent -p claude <<-EOF
		deny read ~/.claude/projects/$(project "$PWD-gone")/a.jsonl
		allow read ~/.claude/projects/$(project "$PWD/gone/too")/a.jsonl
		allow write ~/.claude/projects/
		allow write ~/.claude/projects/$(project "$PWD")/a.jsonl
		allow read ~/.claude/projects/$(project "$PWD/.claude/worktrees/side")/a.jsonl
		deny read ~/.claude/projects/$(project "$PWD-2")/a.jsonl
		deny read ~/.claude/projects/$(project "$PWD-2/src")/a.jsonl
		deny read ~/.claude/projects/$(project ~/other)/a.jsonl
	EOF

	echo "{\"type\":\"session_meta\",\"payload\":{\"cwd\":\"$PWD/src\"}}" >"$day/rollout-here.jsonl"
	echo "{\"type\":\"session_meta\",\"payload\":{\"cwd\":\"$PWD-2\"}}" >"$day/rollout-there.jsonl"
	verdicts --agent -p codex <<-EOF
		allow write $day/rollout-here.jsonl
		allow write $day/rollout-new.jsonl
		deny read $day/rollout-there.jsonl
	EOF

	echo "$PWD" >~/.gemini/tmp/ws/.project_root
	mkfifo ~/.gemini/tmp/bin/.project_root
	echo ~/other >~/.gemini/tmp/other/.project_root
	verdicts --agent -p gemini <<-EOF
		allow write ~/.gemini/tmp/ws/chats/a.json
		allow write ~/.gemini/tmp/new/chats/a.json
		allow read ~/.gemini/tmp/bin/rg
		deny read ~/.gemini/tmp/other/chats/a.json
		deny read ~/.gemini/tmp/$old/chats/a.json
	EOF
}

@test "commands get what the agent has put aside for them, and none of its own" {
	local here
	here=$(project "$PWD")
	unset CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME

	verdicts -p claude <<-EOF
		deny read ~/.claude/.credentials.json
		deny read ~/.claude/settings.json
		deny read ~/.claude/projects/$here/a.jsonl
		allow read ~/.claude/projects/$here/a/tool-results/b.txt
		deny read ~/.claude/projects/-srv/a/tool-results/b.txt
		ask write ~/.claude/projects/$here/memory/a.md
		ask write ~/.claude/session-env/a/sessionstart-hook-0.sh
		deny write ~/.claude/rm-guard/a/rm
		ask connect api.anthropic.com:443
		ask connect raw.githubusercontent.com:443
	EOF
	verdicts -p strict -p claude <<<$'allow read ~/.claude/skills/a/run.sh\ndeny read ~/.claude/todos/a'
	verdicts -p codex <<-EOF
		deny read ~/.codex/config.toml
		deny write ~/.codex/tmp/arg0/a/apply_patch
		ask connect github.com:443
		deny command git ls-remote https://github.com/openai/plugins.git HEAD
		allow command git ls-remote https://github.com/example/app.git HEAD
	EOF
	verdicts --agent -p codex <<<'deny connect github.com:443'
	verdicts -p copilot <<<'ask connect api.github.com:443'
	verdicts -p gemini <<<$'allow read ~/.gemini/tmp/ws/tool-outputs/a\ndeny read ~/.gemini/tmp/ws/chats/a'
}
