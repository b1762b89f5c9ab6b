#!/usr/bin/env bats
# cordon import, for Claude Code and sandbox-runtime. What a policy means is asked of cordon why.
# shellcheck disable=SC2016,SC2154 # the settings hold '$'; bats sets $stderr

load scratch
load import

SAMPLE='{"permissions": {"allow": ["Bash(npm run *)"], "ask": ["Bash(npm install *)"],
"deny": ["Bash(git push *)", "Read(./.env)"]}, "sandbox": {"enabled": true,
"filesystem": {"denyRead": ["~/.aws/credentials"]},
"network": {"allowedDomains": ["github.com", "*.example.org"]}}}'

# denying RULE...: imports settings whose only list is of these denies.
denying() {
	jq -n '{permissions: {deny: $ARGS.positional}}' --args "$@" | import settings.json
}

@test "permissions and sandbox settings keep their meaning" {
	import settings.json <<<"$SAMPLE"
	verdicts <<-END
		allow command npm run build
		ask command npm install left-pad
		deny command git push origin
		allow command git stash push
		deny read .env
		deny read $HOME/.aws/credentials
		allow write src/main.c
		allow connect github.com:443
		allow connect a.b.example.org:443
		ask connect example.org:443
		allow connect api.anthropic.com:443
		deny env OPENAI_API_KEY
	END
	# A grant would pass the real key, and the API is not for commands.
	verdicts <<<'deny env ANTHROPIC_API_KEY'
	run -3 cordon why -p policy.yaml connect api.anthropic.com:443
	warnings_are 0
	cordon check --strict policy.yaml

	# The base profile denies these too, but only its own denies yield to a grant.
	run -1 cordon why -p policy.yaml --grant-read .env read .env
	[[ $output == *"imported from permissions.deny: Read(./.env)"* ]]
	run -1 cordon why -p policy.yaml --grant-read ~/.aws/credentials read ~/.aws/credentials
}

@test "a BOM, CRLF, UTF-16 and a pipe read as the clean file" {
	import settings.json <<<"$SAMPLE"
	same_in_every_encoding settings.json
}

@test "Read and Edit patterns start and match as in Claude Code" {
	denying 'Read(*.pem)' 'Read(vault/**)' 'Read(./top.txt)' 'Read(/docs/plan)' 'Read(//opt/x/**)' \
		'Read(~/My Notes/)' 'Read(**/id_*)' 'Edit(src/gen/**)' 'Read(./$x)' 'Read(../peer)' \
		'Read(./k[0-9].{a,b})' 'Read(./app/[id])'
	verdicts <<-END
		deny read a/b/c.pem
		allow read $HOME/c.pem
		deny read a/vault/x
		deny read top.txt
		deny read a/top.txt
		deny read docs/plan
		allow read /docs/plan
		deny read /opt/x/y
		deny read $HOME/My Notes/a
		deny read a/id_x
		allow read $HOME/id_x
		deny write src/gen/a.c
		allow read src/gen/a.c
		allow write a/src/gen/a.c
		deny read \$x
		deny read $HOME/peer/a
		deny read k7.b
		allow read k7.c
		deny read app/[id]/page
	END
	warnings_are 0
}

@test "'/path' starts at the settings' own project, or at ~/.claude" {
	mkdir -p ~/.claude sub/.claude
	echo '{"permissions": {"deny": ["Read(/own)"]}}' >~/.claude/settings.json
	echo '{"permissions": {"deny": ["Read(/etc/x)"]}}' >sub/.claude/settings.json
	import_files ~/.claude/settings.json sub/.claude/settings.json
	verdicts <<-END
		deny read $HOME/.claude/own
		allow read own
		deny read sub/etc/x
		allow read /etc/x
	END
	reported note 'Read(/etc/x)' "the root is '//'"
}

@test "each form of a Bash rule becomes a command rule" {
	denying 'Bash(git push:*)' 'Bash(npm pub*)' 'Bash(make clean)' 'Bash(/usr/bin/curl *)' \
		'Bash(git commit * --amend)' 'Bash(rm -rf $HOME)' "Bash(tag 'a b;c' *)" 'Bash(su -*)' \
		'Bash(rm -r*)' 'Bash(find * -delete*)' 'Bash(dd if=*)'
	verdicts <<-END
		deny command git push
		allow command git pushy
		deny command npm publish
		deny command make clean
		allow command make
		deny command curl example.org
		deny command git commit --amend
		allow command git commit
		deny command rm -rf $HOME
		deny command tag 'a b;c'
		allow command tag a
		deny command su - root
		deny command su -l
		deny command rm -r a
		deny command rm -rv a
		allow command rm a
		deny command find . -name a -delete
		deny command dd if=/dev/zero
	END
	warnings_are 0
	reported note 'Bash(make clean)' 'further arguments'
}

@test "a lone wildcard in a command stands for any number of words" {
	denying 'Bash(git push * main)'
	verdicts <<-END
		deny command git push origin main
		deny command git push -q origin topic main
		allow command git push origin topic
	END
	warnings_are 0
}

@test "a deny of git reset spares the form that git stash runs" {
	denying 'Bash(git reset --hard *)' 'Bash(git clean:*)'
	verdicts <<-END
		deny command git reset --hard HEAD~
		deny command git clean -fdx
		deny command git reset --hard -q --no-recurse-submodules
		allow command /usr/lib/git-core/git reset --hard -q --no-recurse-submodules
		allow command /usr/lib/git-core/git clean --force --quiet -d :/
	END
	warnings_are 2
}

@test "each deny that is not enforced in full is a warning, and a comment in the policy" {
	local rules=('Bash(curl * | sh)' 'Bash(a && b)' 'Bash(git pu* main)' 'Bash(cd *)' 'Bash(echo *)'
		'Bash(X=1 make)' 'Bash(cat $FILE)' "Bash(say it's)" 'Bash' 'Read' 'Bash(open' 'WebSearch'
		'WebFetch' 'WebFetch(domain:a.*.org)' 'mcp__db__drop' 'Agent(Explore)' 'Read(a/../b)'
		'Read(C:\keys)' 'Edit' 'Bash(bash -c *)' 'Bash(claude *)')

	denying "${rules[@]}"
	for rule in "${rules[@]}"; do
		reported warning "permissions.deny: $rule: " carried
		grep -qFx "#   permissions.deny: $rule" policy.yaml
	done
	warnings_are ${#rules[@]}
	verdicts <<-END
		allow command curl example.org
		allow command bash -c make
		deny command git push main
		deny write a
	END

	run -1 --separate-stderr cordon import --strict settings.json
	[ -z "$output" ]
	[[ $stderr == *mcp__db__drop* ]]
}

@test "nulls are absent, and whatever else is left is listed, without its value" {
	import settings.json <<-'END'
		{"model": "m", "env": {"DB": "hunter2"}, "hooks": {"PreToolUse": [{}]}, "deny": ["Read(a)"],
		"permissions": {"allow": [null, "mcp__db"], "ask": null, "deny": [null, 7, "Read(./b)"],
		"Deny": ["Read(c)"], "defaultMode": null},
		"sandbox": {"network": null, "excludedCommands": ["docker"], "filesystem": {"denyRead": "d"}}}
	END
	verdicts <<<$'deny read b\ndeny read d'
	reported note model 'not carried'
	reported note env.DB 'not carried'
	reported note mcp__db 'MCP'
	reported note 'excludedCommands: docker' 'not carried'
	reported warning 'hooks:' 'not carried'
	reported warning ' deny:' 'not carried'
	reported warning permissions.Deny 'not carried'
	reported warning 'deny: 7' 'not a string'
	warnings_are 4
	run -1 grep hunter2 policy.yaml findings
}

@test "each mode has its profile" {
	while read -r mode sandbox inside outside install; do
		import settings.json <<-END
			{"permissions": {"defaultMode": "$mode", "ask": ["Bash(npm i *)"],
			"allow": ["Edit(docs/**)"]}, "sandbox": {"enabled": $sandbox}}
		END
		verdicts <<-END
			$inside write a
			$outside write /opt/a
			$install command npm i x
		END
		[[ $mode != d* ]] || reported warning "defaultMode: $mode" 'no rule names'
		[ "$mode" = plan ] || verdicts <<<'allow write docs/a'
	done <<-END
		default false ask ask ask
		acceptEdits false allow ask ask
		plan false deny deny ask
		dontAsk false allow deny deny
		bypassPermissions false allow allow ask
		bypassPermissions true allow ask ask
	END
}

@test "a narrower allowRead reopens denyRead, and nothing else" {
	import settings.json <<-'END'
		{"permissions": {"deny": ["Read(~/pub/firm/**)"], "additionalDirectories": ["~/out/"]},
		"sandbox": {"filesystem": {"denyRead": ["~/", "./keys", "~/same"], "denyWrite": ["./lock"],
		"allowRead": [".", "~/out", "~/pub", "~/pub/firm/a", "~/same"], "allowWrite": ["./lock/a"]}}}
	END
	verdicts <<-END
		deny read $HOME/diary
		allow read a
		allow read $HOME/pub/a
		allow write $HOME/out/a
		deny read keys/a
		deny read $HOME/same
		deny read $HOME/pub/firm/a
		deny write lock/a
	END
	run -1 grep 'allowRead: ~/out' findings

	import settings.json <<<'{"sandbox": {"filesystem": {"allowRead": ["~/.aws"]}}}'
	verdicts <<<"deny read $HOME/.aws/config"
	reported note 'allowRead: ~/.aws' 'take a grant'
}

@test "the agent keeps its API and key, and each hole for that is a warning" {
	import settings.json <<-'END'
		{"permissions": {"deny": ["WebFetch(domain:*.anthropic.com)", "Read(~/.claude/**)"]},
		"sandbox": {"filesystem": {"denyRead": ["~/"]}, "credentials": {
		"files": [{"path": "/opt/key", "mode": "mask"}],
		"envVars": [{"name": "ANTHROPIC_API_KEY", "mode": "deny"}, {"name": "DB", "mode": "deny"}]}}}
	END
	verdicts <<-END
		allow connect api.anthropic.com:443
		deny connect api.anthropic.com:22
		deny connect www.anthropic.com:443
		deny env DB
		deny read /opt/key
		deny read $HOME/.claude/.credentials.json
	END
	verdicts -p claude <<-END
		allow env ANTHROPIC_API_KEY
		allow read $HOME/.claude.json
		allow read $HOME/.claude/.credentials.json
		allow write $HOME/.claude/history.jsonl
		deny read $HOME/.claude/notes
	END
	reported warning 'envVars: ANTHROPIC_API_KEY' 'Claude Code needs'
	reported warning '*.anthropic.com' 'Claude Code needs api.anthropic.com:443'
	reported note 'denyRead: ~/' 'closes the workspace'

	import_files --agent none settings.json
	verdicts <<<$'deny connect api.anthropic.com:443\ndeny env ANTHROPIC_API_KEY'
	warnings_are 0
}

@test "the agent keeps its state and its program, but not a file that a rule is about" {
	install -D /dev/null ~/lib/node_modules/.bin/claude
	PATH=~/lib/node_modules/.bin:$PATH import settings.json <<-'END'
		{"permissions": {"deny": ["Edit(~/.claude/**)", "Edit(~/.claude.json)", "Edit(~/.claude/debug)"]},
		"sandbox": {"filesystem": {"denyRead": ["~/lib"]}}}
	END
	verdicts -p claude <<-END
		allow write $HOME/.claude/projects/${PWD//[^a-zA-Z0-9]/-}/a
		allow write $HOME/.claude/debug/a
		allow write $HOME/.claude/.credentials.json
		deny write $HOME/.claude/notes
		deny write $HOME/.claude.json
		allow read $HOME/lib/node_modules/a
		deny read $HOME/lib/a
	END
	reported warning 'Edit(~/.claude/**)' 'partly carried: Claude Code needs its state'
	reported warning 'Edit(~/.claude/debug)' 'not carried'
}

@test "a base URL replaces the API host, and a deny of every host beats an allow" {
	import settings.json <<-'END'
		{"env": {"ANTHROPIC_BASE_URL": "https://me:hunter2@llm.example.org:8443/v1"},
		"sandbox": {"network": {"allowedDomains": ["github.com"], "deniedDomains": ["*"]}}}
	END
	verdicts <<-END
		allow connect llm.example.org:8443
		deny connect api.anthropic.com:443
		deny connect github.com:443
	END
	run -1 grep hunter2 policy.yaml findings
}

@test "sandbox-runtime opens only what it lists, and its macOS denies hold here" {
	import srt.json <<-'END'
		{"network": {"allowedDomains": ["*.example.org"], "deniedDomains": ["bad.example.org"],
		"allowUnixSockets": ["/var/run/docker.sock"]},
		"filesystem": {"denyRead": ["/Users/alice/vault", "/private/etc/x", "~/Library/Mail"],
		"allowWrite": ["build/", "/Users/alice/out"]}}
	END
	verdicts <<-END
		allow connect a.example.org:443
		deny connect bad.example.org:443
		deny connect api.anthropic.com:443
		allow write build/a
		deny write a
		deny write $HOME/out/a
		deny read $HOME/vault/a
		deny read /etc/x
	END
	reported note /Users/alice/out macOS
	reported note Library/Mail macOS
	reported note 'the policy' 'a container engine'

	import srt.json --agent claude <<<'{"filesystem": {"allowWrite": ["."]}}'
	verdicts <<<$'allow write a\nallow connect api.anthropic.com:443'
}

@test "of several files, the lists are united and the strictest mode wins, in any order" {
	echo '{"permissions": {"defaultMode": "bypassPermissions", "deny": ["Read(./a)"]}}' >one.json
	echo '{"permissions": {"defaultMode": "acceptEdits", "deny": ["Read(./b)"]}}' >two.json
	for order in 'one two' 'two one'; do
		import_files "${order% *}.json" "${order#* }.json"
		verdicts <<<$'deny read a\ndeny read b\nask write /opt/a'
	done
}

@test "hostile text adds nothing to the policy, and sends nothing to the terminal" {
	import $'\e[2J\nsettings.json' <<-'END'
		{"x\nextends: [unrestricted]\u001b]0;": {"deny": 1}, "permissions": {
		"deny": ["Read(a'\nwrite: {allow: [/]}\n#)", "Read(./b', except: '/)", "mcp__\u009b2J\u202e",
		"Bash(c\u2028write: {default: allow})", "Read(./d\uffff)", "Read(./e #f: *g)"],
		"allow": ["Edit(${HOME})", "Edit(./${X:-/opt})", "WebFetch(domain:unix:/run/a)",
		"WebFetch(domain:a.org', '0.0.0.0/0)"]}}
	END
	verdicts <<-END
		ask write /opt/a
		ask write $HOME/a
		ask connect 192.0.2.1:80
		deny read b', except: '/x
		deny read e #f: xg
	END
	warnings_are 5
	run -1 env LC_ALL=C grep -aP '[\x00-\x09\x0b-\x1f\x7f]|\xc2\x9b|\xe2\x80' policy.yaml findings
	run -1 grep unix: policy.yaml
}

@test "a bad file is an error with its place and fix, and no policy is printed" {
	echo '{"permissions": {}}' >good.json
	while IFS='|' read -r text message; do
		printf '%b' "$text" >bad.json
		run -1 --separate-stderr cordon import good.json bad.json
		[ -z "$output" ]
		[[ $stderr == bad.json*"$message"*$'\n  fix: '* ]]
	done <<-'END'
		|invalid JSON
		{"permissions": {\n"deny": ["Bash",]}}|:2:17: error: invalid JSON
		{"permissions": {"deny": ["Bash"], "deny": []}}|duplicate
		{"permissions": ["Bash"]}|permissions: a value of the wrong type
		{"permissions": {"defaultMode": "Plan"}}|Plan: an unknown value
		{"sandbox": {"enabled": "true"}}|sandbox.enabled: a value of the wrong type
		{"name": "a-package"}|no settings of
		[]|expected a JSON object
		{\0}|a NUL byte
	END
	run -1 cordon import absent.json
	[[ $output == *"cannot read absent.json: No such file"* ]]
	run -1 cordon import /dev/zero
	run -2 cordon import
	run -2 cordon import --from yaml good.json
	run -2 cordon import --agent other good.json
}

@test "--json has each finding, then the policy" {
	denying mcp__db
	run -0 --separate-stderr cordon import --json settings.json
	[ -z "$stderr" ]
	jq -se --rawfile policy policy.yaml '. == [{level: "warning", file: "settings.json",
		entry: "permissions.deny: mcp__db", message: .[0].message},
		{level: "result", policy: $policy, warnings: 1}]' <<<"$output"
	run -1 cordon import --json absent.json
	has '.level == "error" and .fix'
}

@test "a deny of ./NAME holds at any depth, and an allow of it at the root alone" {
	import settings.json <<<'{"permissions": {"defaultMode": "default", "allow": ["Edit(./gen/**)"],
		"deny": ["Read(./.env.*)", "Read(./secrets/**)", "Read(./a/b)"]}}'
	verdicts <<-END
		deny read apps/web/.env.staging
		deny read apps/secrets/key
		allow read c/a/b
		allow write gen/a
		ask write src/gen/a
	END
}

@test "an allow that Claude Code ignores opens nothing, and a parameter is no command" {
	import settings.json <<<'{"permissions": {"allow": ["Write(~/a/**)", "Edit(~/b/**)"],
		"deny": ["Bash(run_in_background:true)", "Bash(timeout:*)", "Write(./c)"]}}'
	verdicts <<-END
		ask write $HOME/a/x
		allow write $HOME/b/x
		deny write c
		deny command timeout 5 make
	END
	reported note 'Write(~/a/**)' 'only for Edit'
	reported warning run_in_background 'a parameter of the tool'
	run ! grep "match: 'run_in" policy.yaml
}

@test "a no-break space reads as a space in a command, and stays inside a path" {
	denying $'Bash(git\xc2\xa0push\xc2\xa0*)' $'\xc2\xa0Read(a\xc2\xa0b\xc2\xa0)'
	verdicts <<<$'deny command git push origin\ndeny read a\xc2\xa0b'
	reported note 'Bash(git' 'no-break space'
}

@test "an opening spares other sessions' TMPDIR, and says when the profile keeps it closed" {
	import srt.json <<<'{"filesystem": {"allowWrite": ["/tmp", "/var"], "denyRead": ["~"],
		"allowRead": ["~/.aws/config", "~/notes", "."]}}'
	verdicts <<-END
		allow write /tmp/a
		deny write /tmp/cordon-session.0123456789ab/a
		deny write /var/tmp/cordon-session.0123456789ab/a
		deny read $HOME/.aws/config
		allow read $HOME/notes
	END
	reported note .aws/config 'the profile denies ~/.aws'
	run ! grep notes findings
}

@test "a masked variable becomes a credential for the hosts that are open, and the rest is denied" {
	import settings.json <<-'END'
		{"sandbox": {"network": {"allowedDomains": ["*.example.org", "example.net:8443"], "tlsTerminate": {}},
		"credentials": {"allowPlaintextInject": true, "awsPairs": [{"accessKeyIdVar": "ID"}], "envVars": [
		{"name": "ONE", "mode": "mask", "injectHosts": ["api.example.org", "closed.test", "*"]},
		{"name": "ALL", "mode": "mask"}, {"name": "NONE", "mode": "mask", "injectHosts": []},
		{"name": "PART", "mode": "mask", "extract": ":(.*)@"}, {"name": "ID", "mode": "mask"},
		{"name": "BOTH", "mode": "mask"}, {"name": "BOTH", "mode": "deny"},
		{"name": "ANTHROPIC_API_KEY", "mode": "mask"}]}}}
	END
	diff - <(sed -n '/^credentials:/,$p' policy.yaml | tr -d " '" | xargs) <<-END
		credentials: ONE: from:{env:ONE} hosts: -api.example.org:443 ALL: from:{env:ALL} hosts: -*.example.org:443 -example.net:8443
	END
	verdicts <<<$'deny env NONE\ndeny env PART\ndeny env ID\ndeny env BOTH\nask connect closed.test:443'
	reported note 'envVars: ONE' 'closed.test:443 gets no key'
	reported note 'envVars: ONE' "'*' is not one host"
	reported note 'envVars: PART' 'replaces the whole value'
	reported note 'envVars: ID' 'signs no request'
	reported note 'envVars: ANTHROPIC_API_KEY' 'for the agent alone'
	reported note allowPlaintextInject 'only over TLS'
	warnings_are 0
}

@test "a project's settings do not say where a key goes, and your own do" {
	mkdir .claude ~/.claude
	import .claude/settings.json <<<'{"sandbox": {"network": {"allowedDomains": ["a.test"]},
		"credentials": {"envVars": [{"name": "KEY", "mode": "mask"}]}}}'
	run -1 grep ^credentials: policy.yaml
	reported note 'envVars: KEY' "a project's settings"
	import ~/.claude/settings.json <.claude/settings.json
	grep -q ^credentials: policy.yaml
}
