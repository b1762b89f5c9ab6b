#!/usr/bin/env bats
# shellcheck disable=SC2016 # policies hold ${...}
load scratch

# warns TEXT <POLICIES: each line is a policy with one warning, which holds the text.
warns() {
	local policy

	while read -r policy; do
		echo "$policy" | tee p.yaml
		run -1 cordon check --strict p.yaml
		[[ $output == "p.yaml:1:"*": warning: "*"$1"*"p.yaml: 1 warning" ]]
	done
}

# clean <POLICIES: each line is a policy with no warning and no note.
clean() {
	local policy

	while read -r policy; do
		echo "$policy" | tee p.yaml
		run -0 cordon check --strict p.yaml
		[ "$output" = "p.yaml: ok" ]
	done
}

@test "an allow under an ask is told to be a grant, and one under a person's deny is not" {
	warns "fix: grant it: --grant-" <<-'EOF'
		command: {allow: [git push --mirror]}
		command: {allow: [npm publish --access public]}
		write: {ask: [~/out], allow: [~/out/logs]}
		connect: {ask: ["*.example.org"], allow: ["a.example.org:443"]}
	EOF
	warns "give that an 'except'" <<-'EOF'
		write: {deny: [~/out], allow: [~/out/logs]}
		read: {deny: [vault], grant: [vault/key]}
		env: {deny: ["APP_*"], grant: [APP_MODE]}
	EOF
	clean <<-'EOF'
		command: {grant: [git push --mirror]}
		write: {ask: [~/out], grant: [~/out/logs]}
		write: {deny: [~/out/logs], allow: [~/out]}
		write: {deny: [{match: ~/out, except: ~/out/logs}], allow: [~/out/logs]}
	EOF
}

@test "an allow list under a default of allow gets one warning" {
	warns "set 'default: deny'" <<-'EOF'
		exec: {allow: [/usr/bin/git, /usr/bin/make]}
		command: {allow: [make]}
		connect: {default: allow, allow: [example.org]}
	EOF
	clean <<-'EOF'
		exec: {default: deny, allow: [/usr]}
		connect: {default: allow, allow: [unix:/run/postgresql]}
		{extends: unrestricted, connect: {allow: [example.org]}}
	EOF
}

@test "an over-broad rule is named" {
	warns "very broad" <<-'EOF'
		write: {allow: [/]}
		write: {allow: ["~"]}
		write: {grant: [~/.config]}
		write: {allow: [~/.local/bin]}
		read: {default: deny, allow: ["~"]}
		connect: {allow: ["*.com:443"]}
		connect: {allow: ["*.github.io"]}
		connect: {allow: [0.0.0.0/0]}
		connect: {allow: ["[::]/0"]}
		env: {grant: ["*TOKEN"]}
	EOF
	clean <<-'EOF'
		write: {allow: [., /tmp, ~/.cache/tool, "~/.tool.json.*"]}
		read: {default: deny, allow: [/usr, /etc]}
		connect: {allow: ["*.example.org", 10.0.0.0/8, localhost]}
	EOF
}

@test "a secret is pointed at, and never repeated" {
	local token=ghp_made0up0for0this0test

	warns "seems to hold a secret" <<-EOF
		command: {deny: ["curl -H 'Authorization: Bearer $token'"]}
		command: {ask: [mysql --password=$token]}
		write: {allow: [~/out/$token]}
		env: {set: {DB_PASSWORD: $token}}
		env: {set: {DB: "postgres://app:$token@example.org/"}}
	EOF
	[[ $output != *"$token"* ]]
	run -0 cordon why --deny-command "login $token" read a
	[[ $output == *"a --deny-command flag seems to hold a secret"* && $output != *"$token"* ]]
	clean <<-'EOF'
		command: {deny: ["login --token * now", gh auth token]}
		write: {allow: [~/sk-learn-experiments]}
		env: {set: {DB_PASSWORD: "${PATH}", CI: "1"}, grant: [GH_TOKEN]}
	EOF
}

@test "a host that takes anyone's uploads warns, and a forge gets a note until it has a why" {
	warns "accepts uploads from anyone" <<-'EOF'
		connect: {allow: ["Pastebin.com:443"]}
		connect: {grant: [{match: a.ngrok.io, why: a tunnel}]}
		connect: {allow: ["*.slack.com"]}
	EOF
	echo 'connect: {allow: ["github.com:443"]}' >p.yaml
	run -0 cordon check --strict p.yaml
	[[ $output == "p.yaml:1:19: note: github.com accepts uploads"* ]]
	clean <<-'EOF'
		connect: {allow: [{match: "github.com:443", why: fetching}]}
		connect: {allow: [notpastebin.com], deny: [pastebin.com], ask: [github.com]}
	EOF
}
