#!/usr/bin/env bats
# What the profiles of Cline, Copilot CLI, OpenCode, Pi and Qwen Code decide, as 'cordon why' tells it.
# shellcheck disable=SC2016,SC2088 # settings hold $NAME, and rows hold ~
load scratch
load verdicts

AGENTS=(cline copilot opencode pi qwen)

# save FILE TEXT
save() {
	mkdir -p "${1%/*}"
	echo "$2" >"$1"
}

# Keeps the variables of whoever runs the tests from opening a host or moving a directory.
forget_variables() {
	unset "${!CLINE_@}" "${!COPILOT_@}" "${!OPENCODE_@}" "${!PI_@}" "${!QWEN_@}" "${!XDG_@}" \
		{ANTHROPIC,GROQ,OPENAI}_API_KEY OPENAI_BASE_URL
}

@test "a login and a history are open to their agent, and to no other session" {
	forget_variables
	local agent owner verdict
	local -A private=(
		[cline]='.cline/data/settings/providers.json .cline/data/db/sessions.db'
		[copilot]='.copilot/config.json .copilot/session-store.db-wal'
		[opencode]='.local/share/opencode/auth.json .local/share/opencode/opencode.db'
		[pi]='.pi/agent/auth.json .pi/agent/models.json .pi/agent/sessions/'
		[qwen]='.qwen/settings.json .qwen/oauth_creds.json .qwen/file-history/a'
	)

	for agent in workspace-write claude "${AGENTS[@]}"; do
		for owner in "${AGENTS[@]}"; do
			if [ "$agent" = "$owner" ]; then verdict=allow; else verdict=deny; fi
			# shellcheck disable=SC2086 # a list of words
			printf "$verdict read ~/%s\n" ${private[$owner]}
		done | verdicts --agent -p "$agent"
	done
	run -0 cordon check --strict "${AGENTS[@]}"
}

@test "an agent writes its state under every base, and nothing that runs later" {
	forget_variables
	for base in workspace-write read-only strict; do
		verdicts --agent -p $base -p cline <<-EOF
			allow write ~/.cline/data/sessions/a/a.json
			deny write ~/.cline/hooks/PreToolUse
			deny write ~/.cline/data/settings/cline_mcp_settings.json
			deny write ~/.cline/data/db/cron.db
			deny write ~/Documents/Cline/Hooks/TaskStart
			deny read ~/.cline/data/locks/hub/production.json
		EOF
		verdicts --agent -p $base -p copilot <<-EOF
			allow write ~/.copilot/session-store.db
			allow write ~/.copilot/installed-plugins/
			deny write ~/.copilot/installed-plugins/a
			deny write ~/.copilot/permissions-config.json
			deny write ~/.copilot/settings.json
		EOF
		verdicts --agent -p $base -p opencode <<-EOF
			allow write ~/.config/opencode/
			allow write ~/.local/share/opencode/opencode.db-wal
			deny write ~/.config/opencode/plugins/a.js
			deny write ~/.opencode/bin/opencode
		EOF
		verdicts --agent -p $base -p pi <<-EOF
			allow write ~/.pi/agent/settings.json.lock
			deny write ~/.pi/agent/settings.json
			deny write ~/.pi/agent/extensions/a.ts
			deny write ~/.pi/agent/bin/rg
		EOF
		verdicts --agent -p $base -p qwen <<-EOF
			allow write ~/.qwen/projects/${PWD//[^a-zA-Z0-9]/-}/chats/a.jsonl
			deny write ~/.qwen/settings.json
			deny write ~/.qwen/updates/npm/a
		EOF
	done
	verdicts --agent -p opencode <<<$'ask write ~/.cache/opencode/bin/rg\nask write ~/.config/a\nask write ~/.local/bin/a'
	verdicts --agent -p copilot <<<'ask write ~/.cache/copilot/pkg/a'
}

@test "a profile follows its agent's directory, and the usual login stays closed" {
	forget_variables
	local row agent variable login usual

	for row in 'cline CLINE_DIR data/settings/providers.json .cline/data/settings/providers.json' \
		'cline CLINE_DATA_DIR settings/providers.json .cline/data/settings/providers.json' \
		'copilot COPILOT_HOME config.json .copilot/config.json' \
		'opencode XDG_DATA_HOME opencode/auth.json .local/share/opencode/auth.json' \
		'pi PI_CODING_AGENT_DIR auth.json .pi/agent/auth.json'; do
		read -r agent variable login usual <<<"$row"
		export "$variable=$HOME/moved"
		verdicts --agent -p "$agent" <<<"vet write ~/moved/$login"$'\n'"deny read ~/$usual"
		verdicts <<<"deny read ~/moved/$login"
		unset "$variable"
	done
	QWEN_HOME=~/moved verdicts --agent -p qwen <<<$'allow read ~/moved/settings.json\ndeny read ~/.qwen/settings.json'
}

@test "a provider is open only once it has a key or a login" {
	forget_variables
	for agent in cline opencode pi; do
		verdicts --agent -p $agent <<<$'ask connect api.anthropic.com:443\nask connect api.groq.com:443'
		GROQ_API_KEY=a verdicts --agent -p $agent <<<$'allow connect api.groq.com:443\nallow env GROQ_API_KEY'
	done
	save ~/.cline/data/settings/providers.json '{"providers": {"anthropic": {"settings": {"provider": "anthropic"}}}}'
	save ~/.local/share/opencode/auth.json '{"anthropic": {"type": "api", "key": "a"}}'
	save ~/.pi/agent/auth.json '{"anthropic": {"type": "api_key", "key": "a"}}'
	for agent in cline opencode pi; do
		verdicts --agent -p $agent <<<$'allow connect api.anthropic.com:443\nask connect api.groq.com:443'
	done
	verdicts --agent -p copilot <<-EOF
		allow connect api.business.githubcopilot.com:443
		ask connect github.com:443
		allow env COPILOT_GITHUB_TOKEN
		deny env GH_TOKEN
	EOF
}

@test "settings name a host and a key, and a login file that a session can write does not" {
	forget_variables
	local pi='{"providers": {"a": {"baseUrl": "https://a.example/v1", "apiKey": "$A_KEY"}}}'
	local opencode='{"provider": {"a": {"options": {"baseURL": "https://a.example", "apiKey": "{env:A_KEY}"}}}}'
	export A_KEY=a

	save ~/.pi/agent/auth.json "$pi"
	save ~/.local/share/opencode/auth.json "$opencode"
	for agent in opencode pi qwen; do
		verdicts --agent -p $agent <<<$'ask connect a.example:443\ndeny env A_KEY'
	done
	save ~/.pi/agent/models.json "$pi"
	save ~/.config/opencode/opencode.jsonc "$opencode"
	save ~/.qwen/settings.json '{"modelProviders": {"openai": [{"baseUrl": "https://a.example", "envKey": "A_KEY"}]}}'
	for agent in opencode pi qwen; do
		verdicts --agent -p $agent <<<$'allow connect a.example:443\nallow env A_KEY'
	done
}

@test "an agent reads the transcripts of this workspace, and not of another" {
	forget_variables
	local row agent ours theirs id=0-0-0-0

	for row in 'cline .cline/data/sessions/1/1.json .cline/data/sessions/2/2.json' \
		"copilot .copilot/session-state/$id-1/events.jsonl .copilot/session-state/$id-2/events.jsonl" \
		'pi .pi/agent/sessions/--a--/1.jsonl .pi/agent/sessions/--b--/2.jsonl' \
		"qwen .qwen/projects/${PWD//[^a-zA-Z0-9]/-}/chats/1.jsonl .qwen/projects/-srv/chats/2.jsonl"; do
		read -r agent ours theirs <<<"$row"
		save ~/"$ours" "{\"cwd\": \"$PWD\"}"
		save ~/"$theirs" '{"cwd": "/srv"}'
		verdicts --agent -p "$agent" <<<"allow read ~/$ours"$'\n'"deny read ~/$theirs"
		verdicts <<<"deny read ~/$ours"
	done
}

@test "a project's hooks, servers and plugins are vetted, and the agents' notes are not" {
	printf 'vet write %s\n' .cline/hooks/PreToolUse .cline/plugins/a.js .cline/cron/a.md \
		.github/extensions/a/extension.mjs .github/lsp.json .lsp.json .opencode/plugins/a.js tui.json \
		.pi/settings.json .pi/mcp.json .pi/extensions/a.ts .pi/npm/node_modules/a/index.js \
		.qwen/settings.json .qwen/hooks/a .qwen/commands/a.md | verdicts
	printf 'allow write %s\n' .opencode/.gitignore .pi/notes.md .qwen/PROJECT_SUMMARY.md | verdicts
}

@test "what an agent lists unprompted stays open by default, and strict runs nothing from its cache" {
	forget_variables
	local cache

	verdicts --agent -p opencode <<<$'allow read /\nallow read /tmp/\nallow read ~/'
	verdicts --agent -p qwen <<<'allow read /proc/'
	cache=~/.cache/cordon/ws-$(printf %s "$PWD" | sha256sum | cut -c1-16)
	for agent in copilot opencode; do
		verdicts --agent -p strict -p $agent <<<"allow write $cache/$agent/a"$'\n'"deny exec $cache/$agent/a"
		verdicts --agent -p $agent <<<"allow exec $cache/$agent/a"
	done
}
