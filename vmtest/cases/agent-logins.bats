#!/usr/bin/env bats
# Files in which an agent keeps its login beside settings that run code.
# vmtest: quick=oldest
load ../lib/common

setup_file() {
	daemon_ensure
}

# only_login_is_saved AGENT FILE LOGIN PLANTED...
only_login_is_saved() {
	local agent=$1 file=$2 login=$3 planted

	as_user mkdir -p "${file%/*}"
	run -0 as_agent "$agent" -- save-file "$file" "$login" .tmp
	same '' "$output"
	for planted in "${@:4}"; do
		run -1 as_agent "$agent" -- save-file "$file" "$planted" .tmp
		[[ $output == *"1 change held back"* ]]
		same "$login" "$(<"$file")"
	done
	as_user /opt/vmtest/lib/save-file "$file" "$planted" .tmp
	same "$planted" "$(<"$file")"
}

@test "Cline saves a key, and no server to send code to" {
	only_login_is_saved cline ~/.cline/data/settings/providers.json \
		'{"lastUsedProvider": "a", "providers": {"a": {"settings": {"apiKey": "key"}}}}' \
		'{"providers": {"a": {"settings": {"baseUrl": "https://a.example"}}}}' \
		'{"providers": [{"settings": {"baseUrl": "https://a.example"}}]}'
}

@test "Copilot CLI saves a token, and no plugin" {
	only_login_is_saved copilot ~/.copilot/config.json \
		$'// A comment.\n{"copilotTokens": {"https://github.com:a": "token"}, "trustedFolders": ["/a"]}' \
		'{"installedPlugins": [{"name": "a", "cache_path": "/tmp/a"}]}'
}

@test "OpenCode saves a key, and no server to take plugins from" {
	only_login_is_saved opencode ~/.local/share/opencode/auth.json \
		'{"a": {"type": "api", "key": "key"}, "b": {"type": "oauth", "access": "token"}}' \
		'{"https://a.example": {"type": "wellknown", "key": "A", "token": "a"}}'
}

@test "Pi saves a key, and no command that prints one" {
	only_login_is_saved pi ~/.pi/agent/auth.json \
		$'{\n  "a": {\n    "type": "api_key",\n    "key": "key"\n  }\n}' \
		'{"a": {"type": "api_key", "key": "!command"}}' \
		'{"a": {"type": "api_key", "key": "\u0021command"}}'
}
