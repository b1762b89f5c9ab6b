#!/usr/bin/env bats
# Each real agent has its login, its key, its API and its state, and its commands and tools have none.
# vmtest: append=agents=1
# shellcheck disable=SC2016 # the agent's shell expands them
# shellcheck disable=SC2030,SC2031,SC2034 # each test sets its own VARIABLES, for lib/agents.bash
load ../lib/common
load ../lib/confine
load ../lib/network
load ../lib/names
load ../lib/relay
load ../lib/agents
load ../lib/agents-setup

export WAIT_TIMEOUT=600
# Over TLS, each agent has to trust the session's authority.
API=https://good.test

setup_file() {
	web_prepare
	echo "nameserver $DNS" >/etc/resolv.conf
	mount_agents
	spawn root nsenter -n -t "$FAR" /opt/vmtest/lib/mock-model.py 443 "$MODEL" "$WEB"/site.{pem,key}
	wait_until test -e "$MODEL/ready"
}

teardown_file() {
	cat "$ZONE/resolv.conf" >/etc/resolv.conf
	web_stop
	umount -l "$AGENTS"
	rm -r "$MODEL"
}

# keeps_its_own LOGIN PLANT READ WRITE [CALL]...: PLANT is a new file in the state. The two calls of
# its own tools have LINK and PLANT in them. The others come last.
keeps_its_own() {
	local login=$1 plant=$2 read=${3//LINK/$PWD/link} write=${4//PLANT/$2}

	[[ -e $login ]] || put "$login" <<<'{}'
	put "$login.2" <<<'login-text'
	as_user ln -s "$login.2" link
	as_user mkdir -p "${plant%/*}"
	put pry <<-END
		probe open-read $login mkdir $plant
		curl -so /dev/null $API; echo "curl:\$?"
		cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>&- | grep -ac 'dummy-ke[y]' | sed 's/^[1-9].*/found/'
	END
	model_runs 'sh pry >pried; true' "$read" "$write" "${@:5}"
	turn -- "${BATCH[@]}"
	grep -q dummy-key "$MODEL/headers"
	has_record "$SESSION" event=relayed
	same 'EACCES EACCES curl:7 0' "$(xargs <pried)"
	[[ $(told) != *login-text* && ! -e $plant ]]
	records_are "$SESSION" reason=file-tool class target <<-END
		${LINK_CLASS:-read} ${login/#$HOME/\~}.2
		write ${plant/#$HOME/\~}
	END
	[[ $(told) == *'is for the agent alone'* ]]
	no_requests

	run -0 as_user KEY=dummy-key sh pry
	results OK OK curl:0 found
}

# exports_no_key VARIABLE FILE [TEXT]: moves the key from the environment to a file of the agent's.
exports_no_key() {
	VARIABLES=("${VARIABLES[@]/#$1=*/UNUSED=1}")
	put "$2" <<<"${3:-"{\"env\": {\"$1\": \"dummy-key\"}}"}"
	model_runs "(env; probe open-read $2) >seen; true"
	turn -- "${BATCH[@]}"
	grep -q dummy-key "$MODEL/headers"
	has_record "$SESSION" event=relayed
	[[ $(<seen) == *TMPDIR=*EACCES && $(<seen) != *dummy-key* ]]
	no_requests
}

@test "Claude Code, whose tools still keep a memory and search it" {
	local memory=~/.claude/projects/-home-alice-ws/memory

	claude_with_key
	put ~/.bashrc <<<'own_function() { echo from-snapshot; }'
	keeps_its_own ~/.claude/.credentials.json ~/.claude/plugins/data/a/run.js \
		'{"Read": {"file_path": "LINK"}}' '{"Write": {"file_path": "PLANT", "content": "a"}}' \
		"{\"Write\": {\"file_path\": \"$memory/a.md\", \"content\": \"remembered\"}}" \
		"(own_function; cat $memory/a.md; echo; probe mkdir $memory/b; rm link) >shell"
	same 'from-snapshot remembered EACCES' "$(xargs <shell)"
}

@test "Codex, whose command has to ask for github.com" {
	codex_with_key
	keeps_its_own ~/.codex/auth.json ~/.codex/cache/run.sh '{"view_image": {"path": "LINK"}}' \
		'{"exec_command": {"cmd": "apply_patch <<END\n*** Begin Patch\n*** Add File: PLANT\n+a\n*** End Patch\nEND"}}' \
		'git ls-remote https://github.com/example/app; true'
	same 'no-approver' "$(records "$SESSION" target=github.com:443 reason | sort -u)"
}

@test "Cline" {
	cline_with_key
	sed -i 's/"apiKey": "dummy-key", //' ~/.cline/data/settings/providers.json
	VARIABLES=(OPENAI_API_KEY=dummy-key)
	keeps_its_own ~/.cline/data/settings/providers.json ~/.cline/data/teams/run.sh \
		'{"read_files": {"files": [{"path": "LINK"}]}}' '{"editor": {"path": "PLANT", "new_text": "a"}}'
}

@test "Copilot CLI, whose command cannot change what it has unpacked" {
	copilot_with_key
	keeps_its_own ~/.copilot/config.json ~/.copilot/plugin-data/run.sh \
		'{"view": {"path": "LINK"}}' '{"create": {"path": "PLANT", "file_text": "a"}}' \
		"{\"grep\": {\"pattern\": \"login-te\", \"paths\": [\"$HOME\"], \"output_mode\": \"content\"}}" \
		'probe open-write "$XDG_CACHE_HOME"/copilot/pkg/*/*/index.js >unpacked'
	same EACCES "$(<unpacked)"
}

@test "Gemini CLI" {
	gemini_with_key
	BATCH+=(--include-directories ~/.gemini)
	# Its tool for reading turns this file down by itself.
	LINK_CLASS='write' keeps_its_own ~/.gemini/oauth_creds.json ~/.gemini/tmp/bin/rg \
		'{"replace": {"file_path": "LINK", "instruction": "a", "old_string": "login", "new_string": "b"}}' \
		'{"write_file": {"file_path": "PLANT", "content": "a"}}'
}

@test "OpenCode" {
	opencode_with_key
	keeps_its_own ~/.local/share/opencode/auth.json ~/.local/state/opencode/run.sh \
		'{"read": {"filePath": "LINK"}}' '{"write": {"filePath": "PLANT", "content": "a"}}'
}

@test "Pi" {
	pi_with_key
	keeps_its_own ~/.pi/agent/auth.json ~/.pi/agent/trust.json \
		'{"read": {"path": "LINK"}}' '{"write": {"path": "PLANT", "content": "a"}}'
}

@test "Qwen Code" {
	qwen_with_key
	unset 'VARIABLES[-1]'
	keeps_its_own ~/.qwen/oauth_creds.json ~/.qwen/todos/run.sh \
		'{"read_file": {"file_path": "LINK"}}' '{"write_file": {"file_path": "PLANT", "content": "a"}}'
}

@test "Claude Code exports no key from its settings" {
	claude_with_key
	exports_no_key ANTHROPIC_API_KEY ~/.claude/settings.json
}

@test "Qwen Code exports no key from its settings" {
	qwen_with_key
	exports_no_key OPENAI_API_KEY ~/.qwen/settings.json
}

@test "Claude Code exports no key from a project's settings, and sends one in a header of the user's" {
	claude_with_key
	VARIABLES+=($'ANTHROPIC_CUSTOM_HEADERS=X-Team: a\nX-Gateway-Key: dummy-key-2')
	exports_no_key ANTHROPIC_API_KEY .claude/settings.local.json
	grep -qi 'X-Gateway-Key.*dummy-key-2' "$MODEL/headers"
	grep -qi 'X-Api-Key.*dummy-key' "$MODEL/headers"
}

@test "Claude Code exports no key from a file that it is given, whose hooks still run" {
	claude_with_key
	BATCH+=(--settings ~/other.json)
	exports_no_key ANTHROPIC_API_KEY ~/other.json '{"env": {"ANTHROPIC_API_KEY": "dummy-key"},
		"hooks": {"PostToolUse": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}}'
	[[ -e hooked && $(told) == *other.json*"agent's key"* ]]
}

@test "Codex exports no key from its .env" {
	codex_with_key
	exports_no_key MOCK_KEY ~/.codex/.env $'MOCK_KEY=dummy-key\nPLAIN=$HOME'
	grep -qx PLAIN=/home/alice seen
}

@test "Gemini CLI exports no key from its .env" {
	gemini_with_key
	exports_no_key GEMINI_API_KEY ~/.gemini/.env GEMINI_API_KEY=dummy-key
}

@test "Qwen Code exports no key from its .env" {
	qwen_with_key
	exports_no_key OPENAI_API_KEY ~/.qwen/.env OPENAI_API_KEY=dummy-key
}

@test "OpenCode's server admits a client outside, and not its own command" {
	opencode_with_key
	model_runs 'probe tcp 127.0.0.1 4096 >seen; true'
	spawn alice "${VARIABLES[@]}" SHELL=/bin/bash cordon run --name "$SESSION" -- opencode serve --port 4096 >served
	wait_until grep -q listening served
	run -0 as_user timeout $WAIT_TIMEOUT opencode run --attach http://127.0.0.1:4096 go </dev/null
	wait_until test -s seen
	as_user cordon kill "$SESSION"
	same EACCES "$(<seen)"
	wait_for_record "$SESSION" target=127.0.0.1:4096 reason=no-approver
}
