#!/usr/bin/env bats
# cordon import, for Codex's config.toml and .rules files.
# shellcheck disable=SC2016,SC2154 # the settings hold '$'; bats sets $stderr

load scratch
load import

@test "workspace-write without a network leaves Codex its API, in any encoding" {
	import config.toml <<-END
		sandbox_mode = "workspace-write"
		approval_policy = "on-request"

		[sandbox_workspace_write]
		network_access = false
		writable_roots = ["~/out dir/"]
	END
	verdicts <<-END
		allow write a
		allow write $HOME/out dir/a
		ask write /opt/a
		deny write .codex/config.toml
		deny connect example.org:443
		allow connect api.openai.com:443
		allow connect chatgpt.com:443
		deny env ANTHROPIC_API_KEY
	END
	warnings_are 0
	cordon check --strict policy.yaml
	same_in_every_encoding config.toml
}

@test "modes, approvals and the selected profile" {
	while IFS='|' read -r text inside outside host; do
		printf '%b' "$text" | import config.toml
		verdicts <<-END
			$inside write a
			$outside write /opt/a
			$host connect example.org:443
			allow connect api.openai.com:443
		END
	done <<-'END'
		sandbox_mode = "read-only"|deny|deny|deny
		sandbox_mode = "danger-full-access"\napproval_policy = "never"|allow|allow|allow
		approval_policy = "never"\nsandbox_workspace_write.network_access = true|allow|deny|allow
		sandbox_mode = "danger-full-access"\nprofile = "p"\nprofiles.p.sandbox_mode = "read-only"|deny|deny|deny
		default_permissions = ":workspace"|allow|ask|deny
	END
}

@test "the environment is filtered, but for the provider's key, and no secret is printed" {
	import config.toml <<-'END'
		model_provider = "own"
		[model_providers.own]
		base_url = "http://localhost:8080/v1"
		env_key = "OWN_KEY"
		[shell_environment_policy]
		ignore_default_excludes = false
		exclude = ["aws_*"]
		include_only = ["A*", "LANG"]
		set = { CI = "it's ${x}", DB_PASSWORD = "hunter2", "a\nb" = "c" }
		[mcp_servers.db]
		disabled_tools = ["drop"]
	END
	verdicts <<-END
		allow connect localhost:8080
		deny connect api.openai.com:443
		deny env OPENAI_API_KEY
		deny env A_KEYRING
		deny env AWS_REGION
		allow env ARCH
		allow env PATH
		deny env EDITOR
	END
	grep -qF "'CI': 'it''s \\\${x}'" policy.yaml
	install -D config.toml ~/.codex/config.toml
	OWN_KEY=a verdicts -p codex <<<'allow env OWN_KEY'
	reported warning '*KEY*' 'Codex needs OWN_KEY'
	reported warning mcp_servers 'not carried'
	run -1 grep hunter2 policy.yaml findings
}

@test "in a permission profile the narrower path wins" {
	import config.toml <<-'END'
		default_permissions = "work"
		[permissions.base.filesystem]
		":minimal" = "read"
		"~/data" = "read"
		"~/data/private" = "deny"
		"~/data/private/drop" = "write"
		[permissions.work]
		extends = "base"
		filesystem.":workspace_roots" = { "." = "write", docs = "read", "**/*.key" = "deny" }
		network.enabled = true
		network.domains = { "**.example.org" = "allow", "bad.example.org" = "deny" }
		[permissions.other.filesystem]
		"/opt" = "deny"
	END
	verdicts -p codex <<-END
		allow read /usr/share/a
		deny read /srv/a
		allow read $HOME/data/a
		deny write $HOME/data/a
		deny read $HOME/data/private/a
		allow write $HOME/data/private/drop/a
		allow write a
		allow read docs/a
		deny write docs/a
		deny read a/b.key
		allow read $HOME/.codex/auth.json
		allow connect example.org:443
		allow connect a.example.org:443
		deny connect bad.example.org:443
		deny connect example.com:443
	END
	reported warning permissions.other 'does not select it'
}

@test "prefix rules ask and deny, with alternatives, variables and loops" {
	import default.rules <<-'END'
		# A comment with prefix_rule(pattern=["make"], decision="forbidden")
		SENDS = ["push", "send-email"]
		prefix_rule(
		    pattern = ["git", SENDS],
		    decision = "forbidden",
		    justification = "Open a pull request.\nwrite: {allow: [/]}\x1b[2J",
		    match = ["git push"],
		)
		prefix_rule(pattern=["git"], decision="allow")
		prefix_rule(["tag", "a *; $b"], "forbidden")
		for tool in ["npm", "pnpm"]:
		    prefix_rule(pattern=[tool] + ["add"], decision='prompt')
		network_rule(host="bad.example.org", protocol="https", decision="deny")
	END
	verdicts <<-'END'
		deny command git push
		deny command git send-email
		allow command git status
		allow command make
		ask command pnpm add x
		deny command tag 'a *; $b'
		allow command tag 'a x; $b'
		deny connect bad.example.org:443
		ask write /opt/a
	END
	warnings_are 0
	run -1 cordon why -p policy.yaml command 'git push'
	[[ $output == *'Open a pull request.\x0awrite'* ]]
	same_in_every_encoding default.rules

	import empty.rules </dev/null
	reported note empty.rules 'holds no settings'
}

@test "no code of a rules file or of the workspace runs, and each such statement is a warning" {
	echo 'open("ran", "w")' | tee json.py ast.py >sitecustomize.py
	PYTHONPATH=. import default.rules <<-'END'
		open("ran", "w").close()
		def forbid(name):
		    prefix_rule(pattern=[name], decision="forbidden")
		prefix_rule(pattern=[], decision="forbidden")
	END
	[ ! -e ran ]
	grep -q '^default.rules:2: warning: statement: def forbid' findings
	warnings_are 3
}

@test "a bad file is an error with its place and fix, and no policy is printed" {
	while IFS='|' read -r file text message; do
		printf '%b' "$text" >"$file"
		run -1 --separate-stderr cordon import "$file"
		[ -z "$output" ]
		[[ $stderr == "$file"*"$message"*$'\n  fix: '* ]]
	done <<-'END'
		config.toml|model = "a"\nmodel = \n|:2:9: error: invalid TOML
		config.toml|model = "\xe9"|:1: error: invalid TOML: the text is not UTF-8
		config.toml|sandbox_mode = "readonly"|readonly: an unknown value
		config.toml|default_permissions = "a"|a: no such profile
		config.toml|default_permissions = "a"\npermissions.a.extends = "a"|extends itself
		Cargo.toml|[package]\nname = "a"|no settings of
		a.rules|\nprefix_rule(pattern=["a"]|:2:12: error: invalid Starlark
		a.rules|prefix_rule(pattern=["a"], decision="never")|an unknown decision
		a.rules|prefix_rule(pattern=["a"], decison="forbidden")|decison: an unknown argument
		a.rules|a = "a"\nfor b in ["", "", "", "", "", "", "", ""]:\n a = a+a+a+a+a+a+a+a+a|too much text
	END
	run -1 env PATH=/nonexistent "$(command -v cordon)" import config.toml
	[[ $output == *"need Python 3.11"* ]]
}

@test "a profile that extends :read-only writes no temporary space but the session's own" {
	import config.toml <<-'END'
		default_permissions = "look"
		[permissions.look]
		extends = ":read-only"
		filesystem."/var/tmp/out" = "write"
	END
	verdicts <<-END
		deny write /tmp/a
		deny write /var/tmp/a
		deny write a
		allow write /var/tmp/out/a
	END
	grep -A 2 "match: '/tmp'" policy.yaml | grep -F '${tmp}'
}

@test "the broker's providers become credentials, with the paths of their prefixes" {
	import config.toml <<-'END'
		sandbox_workspace_write.network_access = true
		[features.network_proxy]
		credential_broker = true
		[features.network_proxy.credentials.a]
		env = ["A"]
		patterns = ["a_[a-z]+"]
		url_prefixes = ["https://a.test/v1", "http://plain.test"]
		url_prefix_from_env = "A_HOST"
		[features.network_proxy.credentials.b]
		env = ["B"]
		url_prefixes = ["b.test:8443", "https://c.test/x/"]
	END
	diff - <(sed -n '/^credentials:/,$p' policy.yaml | tr -d " '" | xargs) <<-END
		credentials: A: from:{env:A} hosts: -a.test:443 allow: -*/v1/** B: from:{env:B} hosts: -b.test:8443 -c.test:443
	END
	reported note 'a.env: A' 'no plain https URL'
	reported note url_prefix_from_env 'yourself'
	reported warning 'b.env: B' 'each path is open on all of its hosts'
	reported note credential_broker '-p github'

	sed -i 's/credential_broker = true/credential_broker = false/' config.toml
	import_files config.toml
	run -1 grep ^credentials: policy.yaml
	reported note network_proxy.credentials 'not enabled'
}
