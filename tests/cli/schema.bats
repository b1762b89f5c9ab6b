#!/usr/bin/env bats
# policy/schema.json, under the jsonschema library, beside cordon check.
# shellcheck disable=SC2016 # Policies have variables of their own.

load scratch

SOURCE=$BATS_TEST_DIRNAME/../..
SCHEMA=$SOURCE/policy/schema.json

# Prints those of the files that the schema accepts. Like editors, it reads YAML 1.2.
schema_accepts() {
	/usr/bin/python3 -I - "$SCHEMA" "$@" <<-'END'
		import json, pathlib, sys, jsonschema, ruamel.yaml
		schema = json.loads(pathlib.Path(sys.argv[1]).read_text())
		jsonschema.Draft7Validator.check_schema(schema)
		validator = jsonschema.Draft7Validator(schema)
		yaml = ruamel.yaml.YAML(typ="safe", pure=True)
		print(*(f for f in sys.argv[2:] if validator.is_valid(yaml.load(pathlib.Path(f)))), sep="\n")
	END
}

check_accepts() {
	cordon check --json "$@" | jq -r 'select(.level == "result" and .ok) | .policy'
}

# Writes each line of standard input to a file, and lists those in files.
write_policies() {
	split -l 1 -d -a 3 --additional-suffix .yaml - p
	files=(p*.yaml)
	[ "${#files[@]}" -gt 20 ]
}

# only EXPECTED ACTUAL: two lists of files are the same. Shows the policies on which they differ.
only() {
	comm -3 <(sort <<<"$1") <(sort <<<"$2") | xargs -r grep -H ''
	[ "$1" = "$2" ]
}

@test "the shipped profiles and the manual's examples are valid" {
	awk '/^```/ { file = "" } file { print >file } /^```yaml/ { file = "example" NR ".yaml" }' \
		"$SOURCE"/docs/{write-a-policy.md,undo.md,reference/{agent-profiles,policy}.md}
	grep -l '^workspaces:' example*.yaml | xargs rm
	set -- "$SOURCE"/policy/*.yaml example*.yaml
	only "$(printf '%s\n' "$@")" "$(schema_accepts "$@")"
}

@test "both accept each form that a policy may take" {
	write_policies <<-'END'
		# only a comment
		{version: 1, extends: none}
		{version: "1", extends: [workspace-write, read-only]}
		{version: 1.0, extends: ~}
		{version: null, extends: []}
		{read: null, write: {}, exec: [], limits: [], env: {set: [], git_config: null}}
		read: {default: ask, allow: a, ask: [b], deny: [], grant: null, quiet: [c]}
		read: {deny: ~, ask: [~]}
		read: {deny: [no, true, 007, 1e3, 1.5]}
		read: {deny: {match: a, except: a/b, why: 7}}
		read: {deny: [{match: [a, b], except: null, why: null}]}
		read: {deny: ['\!a', '\~a', '\$a', a..b, ..., "**/*.pem", "${A:-~/a}/b", a$]}
		command: {deny: [git push, rm -rf /, "true", false, "dd of=/dev/sda", "${A:-vi} a"]}
		command: {ask: {match: git reset --hard, except: [git reset --hard -q]}}
		connect: {allow: ["example.org:443", "*.example.org", db, "192.0.2.0/24:1-9/tcp"]}
		connect: {allow: ["[2001:db8::1]:443/udp", "::1", "unix:/a", "unix:@a", "${A:-db}:1"]}
		listen: {default: allow, deny: [0, 3000, "3000-3010", 5353/udp, 53/TCP, "*", "${A:-80}"]}
		env: {default: deny, allow: ["LC_*", "A?"], set: {A: 1, B: true, C: "", D: ~, e.f: x}}
		env: {git_config: {core.pager: cat, "url.https://example.org/.insteadOf": "x:"}}
		limits: {memory: 8G, pids: 4096}
		limits: {memory: 1.5 GiB, pids: "64"}
		limits: {memory: 1048576, pids: 4194304}
		limits: {memory: 512mb}
		{monitor: true, require: [/opt/a, ~/a], bundle: {name: a, serial: 1, expires: 2030-01-31}}
		limits: {memory: max, pids: max}
		undo: {enabled: false, exclude: ["**/*.log", dist], keep: node_modules/a, markers: [.rebuilt]}
		undo: {max_file: 1.5G, max_session: max, max_total: 1048576, max_age: 2w, keep: null}
		command: {ask: {match: make clean, when: no-undo}}
		{read: {grant: {match: a, for: agent}}, connect: {quiet: {match: a.test, for: agent}}}
		credentials: {A: {from: {env: B}, hosts: a.example, allow: null, deny: "* /a/**"}}
		credentials: {A: {from: {command: [echo, 1]}, hosts: [a.example], ask: [GET /]}}
		credentials: {A: {from: {file: ~/a}, hosts: ["http://localhost:1", "[::1]:2"]}}
		vet: {packages: "**/third_party/", files: [deploy.sh, {match: "**/a/", except: [b], why: c}]}
		vet: {files: {match: a, format: json, harmless: b, watched: [c], where: everywhere}}
		vet: {files: [{format: git-config, harmless: [a.b]}, {match: a, names_scripts: True}]}
	END
	only "$(printf '%s\n' "${files[@]}")" "$(check_accepts "${files[@]}")"
	only "$(printf '%s\n' "${files[@]}")" "$(schema_accepts "${files[@]}")"
}

@test "both reject each of these mistakes" {
	write_policies <<-END
		[a]
		text
		raed: {}
		deny: [a]
		monitor: maybe
		require: [claude]
		bundle: {name: a, serial: 1}
		version: 2
		version: true
		extends: {a: b}
		extends: [""]
		read: [a]
		read: deny
		read: {alow: [a]}
		undo: false
		undo: {enabled: maybe}
		undo: {excludes: [a]}
		undo: {exclude: [a/../b]}
		undo: {markers: [a/b]}
		undo: {max_file: 100}
		undo: {max_age: 14}
		undo: {max_age: 0d}
		command: {ask: {match: a, when: private}}
		read: {deny: {match: a, when: no-undo}}
		credentials: [A]
		credentials: {A: b}
		credentials: {A-b: {from: {env: A}, hosts: a}}
		credentials: {A: {from: {env: A, file: /a}, hosts: a}}
		credentials: {A: {from: {command: gh auth token}, hosts: a}}
		credentials: {A: {from: {file: a}, hosts: a}}
		credentials: {A: {from: {env: A}, hosts: []}}
		credentials: {A: {from: {env: A}, host: a}}
		credentials: {A: {from: {env: A}, hosts: a, allow: [/a]}}
		credentials: {A: {from: {env: A}, hosts: a, deny: ["GET /a?b"]}}
		vet: [a]
		vet: {file: [a]}
		vet: {files: [{why: a}]}
		vet: {files: [{match: a, format: toml}]}
		vet: {files: [{match: a, known: [abc]}]}
		read: {default: denied}
		read: {default: null}
		read: {set: {}}
		read: {deny: [""]}
		read: {deny: [[a]]}
		read: {deny: [{why: a}]}
		read: {deny: [{match: a, unless: b}]}
		read: {deny: [{match: {match: a}}]}
		read: {deny: [{match: a, except: [../b]}]}
		read: {deny: [{match: a, why: [b]}]}
		read: {deny: [{match: a, why: $(printf %01025d 0 | tr 0 x)}]}
		write: {deny: [a/../b]}
		write: {deny: ["!a"]}
		exec: {deny: [~bob/a]}
		exec: {deny: [\$HOME/a]}
		command: {deny: [/usr/bin/git push]}
		command: {deny: [Bash(git push)]}
		command: {deny: [A=b make]}
		command: {deny: ["--force"]}
		command: {deny: [null]}
		connect: {allow: ["https://example.org"]}
		connect: {allow: [443]}
		connect: {allow: ["*"]}
		connect: {allow: [.example.org]}
		connect: {allow: [/run/a.sock]}
		connect: {allow: ["unix:"]}
		listen: {ask: [80]}
		listen: {default: ask}
		listen: {allow: [65536]}
		listen: {allow: [http]}
		listen: {allow: ["localhost:80"]}
		listen: {allow: [80/sctp]}
		env: {ask: [A]}
		env: {deny: [A=b]}
		env: {deny: [\$A]}
		env: {set: [A=b]}
		env: {set: {A: [b]}}
		env: {set: {A=b: c}}
		env: {git_config: {pager: cat}}
		limits: 8G
		limits: {cpu: 1}
		limits: {memory: 512}
		limits: {memory: 8Gbit}
		limits: {pids: 0}
		limits: {pids: 1.5}
		limits: {pids: 4194305}
	END
	only '' "$(check_accepts "${files[@]}")"
	only '' "$(schema_accepts "${files[@]}")"
}

@test "both judge the key 'agent' alike" {
	write_policies <<-'END'
		agent:
		agent: {names: a, packages: [b], paths: "*/c"}
		agent: {settings: [{file: ~/a}, {option: [-c]}, {variable: A}, {values: {a: 1}}]}
		agent: {hosts: {url: "https://example.org", if: {variable: A}}, keys: {setting: a.*.b}}
		agent: {launch: {option: -s, json: {a: [null]}, otherwise: {note: a, fix: b}}}
		agent: {launch: {files: {a/b: "${"}, unless: {setting: [a, c], is: true, in: b, base: strict}}}
		agent: {transcripts: [{by: name, match: ~/a}, {by: marker, match: ~/b, marker: c}]}
		agent: [a]
		agent: {name: a}
		agent: {names: [[a]]}
		agent: {settings: {}}
		agent: {hosts: {variable: $A}}
		agent: {keys: {if: {base: strict}}}
		agent: {launch: {json: {}}}
		agent: {launch: {option: -s, note: a}}
		agent: {launch: {note: a, otherwise: {note: b}}}
		agent: {launch: {files: {../a: b}}}
		agent: {launch: {variables: {a-b: c}}}
		agent: {launch: {note: a, if: {is: b}}}
		agent: {launch: {note: a, if: {base: other}}}
		agent: {transcripts: {by: marker, match: a}}
		agent: {transcripts: {by: name, match: a, marker: b}}
		agent: {transcripts: {by: date, match: a}}
	END
	mkdir ~/agents
	mv "${files[@]}" ~/agents
	files=("${files[@]/#/$HOME/agents/}")
	only "$(printf '%s\n' "${files[@]:0:7}")" "$(check_accepts "${files[@]}")"
	only "$(printf '%s\n' "${files[@]:0:7}")" "$(schema_accepts "${files[@]}")"
}

@test "the schema has exactly the keys that cordon lists for a wrong one" {
	for key in '' $(jq -r '.properties | del(.version, .extends, .monitor, .require, .credentials) | keys[]' "$SCHEMA"); do
		echo "${key:+$key: }{zzzzzzzzzzzz: 1}" >managed.yaml
		run -1 cordon check managed.yaml
		[[ $output == *'use one of: '* ]]
		jq -e --arg key "$key" --arg listed "${output##*use one of: }" \
			'(if $key == "" then . else .properties[$key] end).properties //
			.definitions.pathClass.properties | keys == ($listed | split(", ") | sort)' "$SCHEMA"
	done
}
