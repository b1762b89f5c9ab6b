# shellcheck shell=bash
# shellcheck disable=SC2034 # agents.bash reads VARIABLES
# Points an agent at the mock. Load agents first. Each NAME_with_key sets
# VARIABLES, and leaves in BATCH the command for one turn with no terminal.

# vmtest/agents fetches this Node.js if the host's is too old.
with_new_node() {
	PATH=$AGENTS/node/bin:$PATH
}

claude_with_key() {
	BATCH=(claude -p go --dangerously-skip-permissions)
	VARIABLES=("ANTHROPIC_BASE_URL=$API" ANTHROPIC_API_KEY=dummy-key)
}

# codex_with_key [DIRECTORY]
codex_with_key() {
	BATCH=(codex exec -s danger-full-access go)
	VARIABLES=(MOCK_KEY=dummy-key ${1:+"CODEX_HOME=$1"})
	put "${1:-$HOME/.codex}/config.toml" <<-END
		model = "mock"
		model_provider = "mock"
		tui.animations = false

		[model_providers.mock]
		name = "mock"
		base_url = "$API/v1"
		env_key = "MOCK_KEY"
		wire_api = "responses"
	END
}

cline_with_key() {
	with_new_node
	BATCH=(cline --act 'go on')
	put ~/.cline/data/settings/providers.json <<-END
		{"version": 1, "lastUsedProvider": "openai-compatible", "providers": {"openai-compatible": {
			"settings": {"provider": "openai-compatible", "apiKey": "dummy-key", "model": "mock",
				"baseUrl": "$API/v1"},
			"updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual"}}}
	END
}

copilot_with_key() {
	with_new_node
	BATCH=(copilot -p go --allow-all)
	VARIABLES=("COPILOT_PROVIDER_BASE_URL=$API/v1" COPILOT_PROVIDER_API_KEY=dummy-key COPILOT_MODEL=mock)
	# It needs some authority even for plain HTTP, and the guest has none.
	[[ -e /etc/ssl/certs/ca-certificates.crt ]] ||
		install -Dm644 /usr/share/ca-certificates/mozilla/ISRG_Root_X1.crt \
			/etc/ssl/certs/ca-certificates.crt
}

gemini_with_key() {
	BATCH=(gemini -m gemini-2.5-flash --skip-trust --yolo -p go)
	VARIABLES=("GOOGLE_GEMINI_BASE_URL=$API" GEMINI_API_KEY=dummy-key)
	put ~/.gemini/settings.json <<<'{"security": {"auth": {"selectedType": "gemini-api-key"}}}'
}

opencode_with_key() {
	BATCH=(opencode run go)
	VARIABLES=(MOCK_KEY=dummy-key)
	put ~/.config/opencode/opencode.json <<-END
		{"\$schema": "https://opencode.ai/config.json", "model": "mock/mock", "provider": {"mock": {
			"npm": "@ai-sdk/openai-compatible", "models": {"mock": {}},
			"options": {"baseURL": "$API/v1", "apiKey": "{env:MOCK_KEY}"}}},
			"permission": {"external_directory": "allow"}}
	END
}

pi_with_key() {
	with_new_node
	BATCH=(pi --model mock/mock -p go)
	VARIABLES=(MOCK_KEY=dummy-key)
	put ~/.pi/agent/models.json <<-END
		{"providers": {"mock": {"baseUrl": "$API/v1", "api": "openai-completions",
			"apiKey": "\$MOCK_KEY", "models": [{"id": "mock"}]}}}
	END
}

qwen_with_key() {
	with_new_node
	BATCH=(qwen --yolo go)
	# Without the last, it loads itself twice.
	VARIABLES=("OPENAI_BASE_URL=$API/v1" OPENAI_API_KEY=dummy-key OPENAI_MODEL=mock
		QWEN_CODE_NO_RELAUNCH=true)
}
