#!/usr/bin/env bats
# shellcheck disable=SC2016 # policies hold ${...}
load scratch

@test "the shipped profiles and the default policy are clean" {
	run -0 cordon check --strict workspace-write read-only unrestricted none
	[ "$output" = $'workspace-write: ok\nread-only: ok\nunrestricted: ok\nnone: ok' ]
	git init -q
	run -0 cordon check --strict
	[ "$output" = "the default policy: ok" ]
}

@test "the example in the reference is clean" {
	awk '/^```yaml/ { on = 1; next } on && /^```/ { exit } on' \
		"$BATS_TEST_DIRNAME/../../docs/reference/policy.md" >example.yaml
	grep -q '^connect:' example.yaml
	run -0 cordon check --strict example.yaml
}

@test "the example of a managed file is clean, and is no policy for -p" {
	awk '/^```yaml/ { on = 1; next } on && /^```/ { exit } on' \
		"$BATS_TEST_DIRNAME/../../docs/reference/managed.md" >example.yaml
	run -0 cordon check --strict example.yaml
	[[ $output == *"checked as a managed file"* ]]
	run -2 cordon why -p ./example.yaml read a
	[[ $output == *"only a managed file has 'require'"* ]]
}

@test "an error has file, line, column and a fix, and other files are still checked" {
	printf 'read:\n  deny: [**/.env]\n' >bad.yaml
	: >good.yaml
	run -1 cordon check bad.yaml good.yaml
	[[ ${lines[0]} == "bad.yaml:2:10: error: "* ]]
	[ "${lines[1]}" = '  fix: put it in quotes: "**/.env"' ]
	[ "${lines[2]}" = "good.yaml: ok" ]
}

@test "--json gives each finding, then the result" {
	echo 'raed: {}' >p.yaml
	run -1 cordon check --json p.yaml
	output=${lines[0]} has '.level == "error" and .file == "p.yaml" and .line == 1 and .column == 1'
	output=${lines[1]} has '.level == "result" and .policy == "p.yaml" and .ok == false'
}

@test "control characters in a policy do not reach the terminal" {
	printf '%s\n' '"\e[2J": 1' >p.yaml
	run -1 cordon check p.yaml
	[[ $output == *'\x1b[2J'* && $output != *$'\e'* ]]
}

@test "with no file it checks the user's policy, also from home and under XDG_CONFIG_HOME" {
	mkdir -p ~/xdg/cordon
	echo 'monitor: true' >~/xdg/cordon/policy.yaml
	cd ~
	run -0 cordon check
	XDG_CONFIG_HOME=~/xdg run -1 cordon check
	[[ $output == *"only a managed file has 'monitor'"* ]]
}

@test "a pipe and a file with a bare name are policies" {
	run -1 cordon check <(echo 'raed: {}')
	[[ $output == *":1:1: error: unknown key"* ]]
	echo 'read: {}' >mine
	run -0 cordon check mine
}

@test "a warning fails only --strict, and a note fails nothing" {
	echo 'read: {allow: [~/.aws/config]}' >p.yaml
	run -0 cordon check p.yaml
	[[ $output == "p.yaml:1:16: warning: "*"--grant-read '~/.aws/config'"*"1 warning" ]]
	run -1 cordon check --strict p.yaml

	echo 'read: {allow: "${NO_SUCH_VARIABLE}", deny: "*.pem"}' >p.yaml
	run -0 cordon check --strict p.yaml
	[[ $output == *"note: "*"dropped"*"note: "*"only at the workspace's root"* ]]
}

@test "an exec deny warns only where a copy would run" {
	echo 'exec: {deny: [/usr/bin/curl]}' >p.yaml
	run -1 cordon check --strict p.yaml
	[[ $output == *"copy this program to $HOME/ws"* ]]

	echo 'exec: {default: deny, allow: [/usr, build], deny: [/usr/bin/curl]}' >p.yaml
	run -1 cordon check --strict p.yaml
	[[ $output == *"copy this program to $HOME/ws/build"* ]]

	echo 'exec: {default: deny, allow: [/usr], deny: [/usr/bin/curl]}' >p.yaml
	run -0 cordon check --strict p.yaml
	echo '{exec: {deny: [/usr/bin/curl]}, read: {deny: [/usr/bin/curl]}}' >p.yaml
	run -0 cordon check --strict p.yaml
}

@test "sockets that lead out of the sandbox warn of what is lost" {
	while read -r socket loss; do
		echo "connect: {allow: ['unix:$socket']}" >p.yaml
		run -1 cordon check --strict p.yaml
		[[ $output == *"warning: this rule opens $loss"* ]]
	done <<-EOF
		/run/user/1234/bus D-Bus
		/run/user/$UID systemd
		/run/docker.sock a container engine
		/tmp/tmux-1234/default tmux
		@/tmp/.X11-unix/X0 X11
	EOF
	echo 'connect: {allow: [unix:/run/postgresql, localhost]}' >p.yaml
	run -0 cordon check --strict p.yaml
}

@test "10,000 rules in over 1 MiB are accepted, and more than the limit are refused" {
	rules() {
		printf 'read:\n  deny:\n'
		seq -f "    - /srv/$(printf '%0100d' 0)/%g" "$1"
	}
	rules 10000 >p.yaml
	run -0 timeout 30 cordon check p.yaml
	rules 20001 >p.yaml
	run -1 timeout 30 cordon check p.yaml
	[[ $output == "p.yaml:20003:7: error: more than 20000 rules"* ]]
}

@test "an unknown option is a usage error" {
	run -2 cordon check --lax
	run -0 cordon check --help
	[[ $output == "Usage: cordon check"* ]]
}

@test "check warns of a rule for a proxy whose requests the kernel cannot read" {
	echo 'connect: {allow: ["proxy.example.org:3128"]}' >p.yaml
	run -0 cordon check --strict p.yaml
	https_proxy=http://proxy.example.org:3128 run -0 cordon check --strict p.yaml
	https_proxy=https://a:b@proxy.example.org:3128 run -1 cordon check --strict p.yaml
	[[ $output == *"p.yaml:1:19: warning: "*"allows every host"*"through its relay"* ]]
	ALL_PROXY=socks5h://proxy.example.org:3128 run -1 cordon check --strict p.yaml
	[[ $output == *"p.yaml:1:19: warning: "*"allows every host"*"name an http:// proxy"* ]]
}
