#!/usr/bin/env bats
# shellcheck disable=SC2016 # policies hold ${...}
load scratch
load verdicts

@test "a credential opens its hosts, unless they are denied, and closes its source" {
	cat >~/p.yaml <<-'END'
		credentials:
		  A: {from: {env: PLAIN}, hosts: [API.example.org, "*.example.net:8443"]}
		  B: {from: {file: ~/keys/b}, hosts: ["http://localhost:81", "https://[2001:db8::1]/"]}
		connect: {deny: [bad.example.net]}
		read: {grant: [~/keys/b]}
	END
	verdicts -p ~/p.yaml <<-END
		allow connect api.example.org:443
		ask connect api.example.org:80
		allow connect a.example.net:8443
		deny connect bad.example.net:8443
		allow connect 127.0.0.1:81
		allow connect [2001:db8::1]:443
		deny read ~/keys/b
		deny write ~/keys/b
		allow read ~/keys/c
		deny env PLAIN
	END
	run -1 cordon why -p ~/p.yaml --grant-env PLAIN env PLAIN
	[[ $output == *'warning: '*'this grant does not pass $PLAIN'* ]]
}

@test "why tells of a stand-in, and offers no grant for it" {
	run -1 cordon why env GH_TOKEN
	run -0 cordon why -p github env GH_TOKEN
	[[ $output == allow*"only a stand-in"*"in requests to api.github.com:443, "* && $output != *remedy* ]]
	run -1 cordon why -p github env GITHUB_TOKEN
}

@test "a later file replaces the hosts, and may leave the rest to an earlier one" {
	echo 'credentials: {A: {from: {env: A}, hosts: [one.example]}}' >~/p.yaml
	echo '{extends: [p.yaml], credentials: {A: {hosts: [two.example]}}}' >~/q.yaml
	verdicts -p ~/q.yaml <<<$'ask connect one.example:443\nallow connect two.example:443'
}

@test "each mistake names its place, its cause and a fix" {
	while IFS='|' read -r entry cause; do
		echo "credentials: {A: $entry}" >~/p.yaml
		run -1 cordon check ~/p.yaml
		[[ $output == *"p.yaml:1:"*": error: "*"$cause"*$'\n'*fix:* ]] || { echo "$output"; false; }
		[[ $output != *hunter2* ]]
	done <<-'END'
		hunter2|never the key itself
		{from: hunter2, hosts: a}|never the key itself
		{from: {env: hunter2-x}, hosts: a}|not a variable's name
		{hosts: a}|has no 'from'
		{from: {env: A}}|has no 'hosts'
		{from: {cmd: [a]}, hosts: a}|unknown source 'cmd'
		{from: {command: [./token.sh]}, hosts: a}|a session can write
		{from: {file: token}, hosts: a}|a session can write
		{from: {file: "${UNSET}/a"}, hosts: a}|UNSET
		{from: {env: A}, hosts: "http://a.example"}|plain http
		{from: {env: A}, hosts: "https://a.example/v1"}|no path
		{from: {env: A}, hosts: 192.0.2.0/24}|one name or address
		{from: {env: A}, hosts: "a.example:1-9"}|one port
		{from: {env: A}, hosts: a, allow: [get /]}|in capitals
		{from: {env: A}, hosts: a, deny: [GET /a/../b]}|'..' segment
	END
}

@test "a project defines a credential only once it is trusted, and trust lists it" {
	cat >.cordon.yaml <<-'END'
		connect: {default: deny}
		credentials: {A: {from: {command: [echo, key]}, hosts: [a.example], allow: [GET /**]}}
	END
	run cordon why connect a.example:443
	[[ $output == *"it defines no credential"* && $output != *"allow connect"* ]]

	run -0 cordon trust
	[[ $output == *"credentials.A.from"*"command echo key"*"A.hosts"*"a.example"*"A.allow"*"GET /**" ]]
	verdicts <<<$'allow connect a.example:443\ndeny connect b.example:443'
}

@test "a managed file defines no credential" {
	echo 'credentials: {A: {from: {env: A}, hosts: a.example}}' >managed.yaml
	run -1 cordon check managed.yaml
	[[ $output == *"a managed file has no 'credentials'"* ]]
}

# launch FROM: a launch reads its keys before it looks for cordond, which these tests do not need.
launch() {
	echo "credentials: {A: {from: $1, hosts: a.example}}" >~/p.yaml
	cordon run --allow-root -p ~/p.yaml -- true
}

@test "a source's command sees nothing that a session could have written" {
	mkdir bin ~/bin
	printf '#!/bin/sh\ntouch ~/planted\n' >bin/token
	printf '#!/bin/sh\n{ pwd; cat; env; } >~/seen\nexit 3\n' >~/bin/token
	chmod +x bin/token ~/bin/token
	PATH=$PWD/bin:bin::/tmp:~/bin:$PATH GIT_DIR=$PWD/.git NODE_OPTIONS="--require=$PWD/a.js" KEPT=/etc \
		run -125 launch '{command: [token]}' <<<input
	[[ $output == *"credential A, from command token: exit status 3"*'$GIT_DIR'* ]]
	[ ! -e ~/planted ]
	[ "$(head -n 1 ~/seen)" = / ]
	grep -qx KEPT=/etc ~/seen
	grep -q "^PATH=$HOME/bin:" ~/seen
	run -1 grep -e input -e "$PWD" ~/seen
}

@test "a source that is unsafe, missing or no key stops the launch, and its text is not shown" {
	mkdir ~/bin
	printf '#!%s/venv/python\n' "$PWD" >~/bin/script
	install -m 755 /bin/true planted
	ln -s "$PWD/planted" ~/bin/link
	ln -s /etc/hostname link
	printf 'hunter2\nmore\n' >~/lines
	while IFS='|' read -r from cause; do
		run -125 launch "$from"
		[[ $output == *"p.yaml:1:"*": error: "*"$cause"*$'\n'*fix:* ]] || { echo "$output"; false; }
		[[ $output != *hunter2* ]]
	done <<-'END'
		{command: ["${workspace}/planted"]}|a session could have written
		{command: [~/bin/link]}|a session could have written
		{command: [~/bin/script]}|venv/python, which a session could have written
		{command: [sh, -c, "cat <~/ws/token"]}|ws/token, which a session could have written
		{command: [no-such-program]}|no directory of PATH
		{command: ["yes"]}|far more than a key
		{command: ["true"]}|is empty
		{file: ~/ws/link}|a session could have written
		{file: /tmp/token}|a session could have written
		{file: ~/absent}|No such file
		{file: ~/lines}|several lines
		{env: UNSET}|empty or unset
	END
	run -125 launch '{env: UNSET}'
	[[ $output == *"fix: export UNSET before the launch" ]]
	echo 'credentials: {A: {from: {file: ~/ws/token}, hosts: a.example}}' >~/p.yaml
	run -1 cordon check --strict ~/p.yaml
	[[ $output == *"warning: "*"a session could have written"* ]]
}
