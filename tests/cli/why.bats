#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2088 # cordon expands ~ and ${...} itself
load scratch

# Asks again with the printed remedy, read as a shell reads it, and expects an allow.
remedy_works() {
	local remedy
	remedy=$(cordon why "$@" | sed -n 's/^remedy  *//p')
	[[ $remedy == --grant-* ]]
	eval "cordon why $remedy" '"$@"'
}

@test "the exit status is the verdict" {
	run -0 cordon why write notes
	run -1 cordon why read .env
	run -3 cordon why write '~/.bashrc'
	run -2 cordon why -p missing.yaml read notes
}

@test "text names the verdict, the rule, its source, the reason and the remedy" {
	run -1 cordon why read ~/.aws/credentials
	[ "${lines[0]}" = "deny    read $HOME/.aws/credentials" ]
	[ "${lines[1]}" = "rule    read.deny: ~/.aws" ]
	[[ ${lines[2]} == "source  workspace-write.yaml:"[0-9]* ]]
	[ "${lines[3]}" = "why     cloud credentials" ]
	[ "${lines[4]}" = "remedy  --grant-read $HOME/.aws/credentials" ]
}

@test "--json has the audit log's fields" {
	printf 'read:\n  deny:\n    - {match: vault, why: mine}\n' >p.yaml
	run -1 cordon why --json -p p.yaml write vault/key
	has '.class == "write" and .target == $home + "/ws/vault/key" and .verdict == "deny"'
	has '.reason == "rule" and .layer == "own" and .rule == "vault" and .why == "mine"'
	has '.source == $home + "/ws/p.yaml:3" and (.remedy | contains("p.yaml:3")) and .flags == []'

	run -0 cordon why --json read notes
	has '.reason == "default" and .rule == "default" and .source == "default" and .remedy == null'
	run -1 cordon why --json connect unix:/run/systemd/userdb/x
	has '.reason == "quiet"'
}

@test "remedies work when pasted" {
	remedy_works read .env
	remedy_works write ~/.aws/config
	remedy_works write ~/$'it\'s *[a]? ${HOME} $x \\ \n\xff'
	remedy_works -p none exec sh
	remedy_works --ask-read docs read docs/a
	remedy_works connect '[2001:db8::1]:53/udp'
	remedy_works connect localhost:5432
	remedy_works connect Example.org:443
	remedy_works listen 3000
	remedy_works --ask-command 'git push' command "/usr/bin/git -C 'a *' push --repo=x"
	remedy_works connect 'unix:@a*b'
	remedy_works connect unix:/dev/log
	remedy_works env AWS_SECRET_ACCESS_KEY
}

@test "a remedy opens nothing else" {
	run -3 cordon why write ~/'a*'
	[[ $output == *"--grant-write '$HOME/a\\*'"* ]]
	run -3 cordon why --grant-write "$HOME/a\\*" write ~/ab
}

@test "a person's deny is named, and no grant is offered" {
	run -1 cordon why --deny-read vault --grant-read vault/key read vault/key
	[[ $output == *"remedy  remove or narrow --deny-read 'vault'"* ]]
}

@test "a file is judged where it really is" {
	mkdir -p ~/.aws/sub
	ln -s ~/.aws/sub link
	run -1 cordon why --json read link/../credentials
	has '.target == $home + "/.aws/credentials"'
	run -1 cordon why read "/proc/self/root$HOME/.aws/credentials"
	run -1 cordon why read /proc/self/cwd/.env
	ln -s loop loop
	run -2 cordon why read loop
}

@test "the workspace is the git work tree, and home needs -w" {
	git init -q
	mkdir sub
	cd sub
	run -0 cordon why write ../notes
	run -1 cordon why write ../.cordon.yaml
	run -3 cordon why -w . write ../notes
	cd ~
	run -2 cordon why write notes
	[[ $output == *"-w DIR"* ]]
	run -0 cordon why -w . write notes
	cd "$BATS_TEST_TMPDIR"
	run -0 cordon why write notes
	[[ $output == *"warning: "*"holds your home directory"* ]]
}

@test "a real linked worktree can commit, and its changes to the shared hooks are vetted" {
	git init -q
	git -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m first
	git worktree add -q ../linked
	cd ../linked
	run -0 cordon why write ~/ws/.git/refs/heads/linked
	run -0 cordon why --json write ~/ws/.git/hooks/pre-commit
	has .vetted
	run -3 cordon why write ~/ws/notes
}

@test "a home of / leaves temporary space writable" {
	HOME=/ run -0 cordon why write /var/tmp/x
}

@test "exec searches PATH, and judges a script's interpreter" {
	run -1 cordon why --json --deny-exec /bin/sh exec sh
	has ".target == \"$(realpath /bin/sh)\""
	printf '#!/bin/sh\n' >script
	run -1 cordon why --json --deny-exec /bin/sh exec ./script
	has '.script == $home + "/ws/script" and .rule == "/bin/sh"'
	run -2 cordon why exec no-such-program
}

@test "the free list holds under the strictest policy" {
	echo '{extends: none, read: {default: deny}}' >p.yaml
	for target in /dev/null /dev/urandom /dev/stdout /dev/fd/1 /proc/self/oom_score_adj; do
		run -0 cordon why --json -p p.yaml write "$target"
		has '.reason == "free" and .layer == "built-in"'
	done
	run -0 cordon why -p p.yaml --deny-exec / exec cordon
	run -0 cordon why -p p.yaml read /etc/ld.so.cache
	run -0 cordon why -p p.yaml connect unix:/run/cordon/session.sock
	run -0 cordon why -p p.yaml connect unix:/run/systemd/userdb/cordon
	run -1 cordon why -p p.yaml read /etc/passwd
}

@test "the closed list holds under the loosest policy" {
	echo '{extends: none, write: {grant: /}, connect: {grant: "unix:/"}}' >p.yaml
	for target in p.yaml ~/.config/cordon/policy.yaml ~/xdg/cordon/policy.yaml /etc/cordon/x \
		"$(command -v cordon)" /proc/1/oom_score_adj; do
		XDG_CONFIG_HOME=~/xdg run -1 --separate-stderr cordon why --json -p p.yaml write "$target"
		has '.reason == "closed" and .layer == "built-in" and (.remedy | contains("closed"))'
	done
	run -1 cordon why -p p.yaml connect unix:/run/cordon/control.sock
	run -0 cordon why -p p.yaml write /etc/hosts
}

@test "more than 256 components is denied" {
	# They count from the root of the filesystem, of which / may be only a part.
	run -0 cordon why read "/dev/shm$(printf '/d%.0s' {1..256})"
	run -1 cordon why --json read "/dev/shm$(printf '/d%.0s' {1..257})"
	has '.reason == "too-deep"'
}

@test "connect takes one destination, and mentions the session's own listeners" {
	run -0 cordon why --allow-connect localhost:80/tcp connect 0.0.0.0:80
	run -3 cordon why --allow-connect localhost:80/tcp connect 127.0.0.1:80/udp
	[[ $output == *"session itself listens on"* ]]
	run -2 cordon why connect 192.0.2.0/24:80
	run -2 cordon why connect 192.0.2.1
	run -3 cordon why connect example.org:443
	run -2 cordon why connect example.org
}

@test "control characters in a target do not reach the terminal" {
	run -0 cordon why read $'a\e[2J'
	[[ $output == *'a\x1b[2J'* && $output != *$'\e'* ]]
}

@test "mistakes and unsupported features exit 2 and say what is wrong" {
	run -2 cordon why raed a
	[[ $output == *"did you mean 'read'?"* ]]
	run -2 cordon why command 'git push | tee'
	[[ $output == *"belongs to a shell"* ]]
	run -2 cordon why -p java read a
	[[ $output == *"does not support the profile 'java'"* ]]
	run -2 cordon why --deny-read ../a read a
	[[ $output == *"--deny-read '../a': '..' is not allowed"* ]]
	run -2 cordon why --deny-read '' read a
	run -2 cordon why --ask-env A env A
	run -2 cordon why --session s -p none read a
	run -2 cordon why read
}

@test "under the read-only profile the mode layer decides, and no grant is offered" {
	run -1 cordon why -p read-only --grant-write notes write notes
	[[ $output == *"layer   the mode layer"*"remedy  launch without the read-only profile"* ]]
	run -1 cordon why --json -p read-only write ~/out
	has '.layer == "mode" and .flags == [] and .commands == []'
	remedy_works -p read-only read .env
}

@test "a project that extends read-only is named in a note and in the remedy" {
	echo 'extends: [read-only]' >.cordon.yaml
	run -1 cordon why write notes
	[[ $output == *"/ws/.cordon.yaml:1:11: note: the project makes the session read-only"* ]]
	[[ $output == *"remedy  launch without"*"'extends' in .cordon.yaml"* ]]
}

@test "a project's ask is lifted by the remedy, and its deny by an edit" {
	printf 'read:\n  ask: drafts\n  deny: vault\n' >.cordon.yaml
	run -3 cordon why --json read drafts/a
	has '.layer == "project" and .source == $home + "/ws/.cordon.yaml:2"'
	remedy_works read drafts/a
	remedy_works write .cordon.yaml
	run -1 cordon why --grant-read vault read vault/key
	[[ $output == *"layer   the project layer"*"remedy  remove the deny of 'vault' at "*".cordon.yaml:3"* ]]
}
