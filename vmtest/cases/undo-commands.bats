#!/usr/bin/env bats
# cordon diff, undo and checkpoint, as a user meets them.
# shellcheck disable=SC2016 # The sessions' shells expand it.
# vmtest: quick=oldest sanitized

load ../lib/common
load ../lib/files
load ../lib/undo

GIT='git -c user.name=Alice -c user.email=alice@example.org'

make_repository() {
	make_tree src/{a,b}.c notes.txt
	outside "echo build/ >.gitignore; git init -q; git add src .gitignore; $GIT commit -qm Start
		mkdir build; echo object >build/a.o; echo edited >>src/a.c"
}

@test "the summary counts the changes, and names the files that the user is likely to run" {
	make_tree Makefile old{1,2,3} src/main.c web/package.json api/package.json
	echo '{"scripts": {"test": "true"}, "version": "1"}' | tee {web,api}/package.json
	run -0 as_user cordon run -- sh -c 'echo x >>Makefile; echo x >src/main.c; rm old?
		sed -i s/true/evil/ web/package.json; sed -i s/1/2/ api/package.json
		mkdir -p .github/workflows; echo x >.github/workflows/ci.yml'
	same "cordon: session ID changed 4 files, added 1 and removed 3. See 'cordon diff'; take it back with 'cordon undo'.
  read before you run: .github/workflows/ci.yml, Makefile, web/package.json" \
		"$(sed -E 's/session [0-9a-f]{8}/session ID/' <<<"$output")"
	run -0 as_user cordon run --json -- rm Makefile
	same '["changes",0,0,1]' "$(jq -c '[.event, .changed, .added, .removed]' <<<"$output")"
	run -0 as_user cordon run -- sh -c 'cat src/main.c >/dev/null; : >>src/main.c; : >new; rm new; : >$TMPDIR/x'
	same '' "$output"
	run -0 as_user cordon undo --yes
	run -0 as_user cordon run -- true
	run -0 as_user cordon diff
	[[ $output == *'nothing differs'*'--session '* ]]
}

@test "diff is a patch that git applies, with every kind of file and name" {
	make_tree text 'with space' $'new\nline' é mode removed moved/{a,b} becomes-link becomes-directory was/directory
	outside 'printf "a\0b" >binary; printf "a\r\nb\r\n" >crlf; printf "no end" >short; ln -s text link; : >empty'
	cp -a . ../copy
	in_session 'for name in text "with space" new?line é; do echo more >>"$name"; done
		chmod +x mode; rm removed empty; mv moved there; printf "\0c" >>binary; printf "c\r\n" >>crlf
		printf ", still" >>short; ln -sfn mode link; ln -sf text becomes-link; : >added-empty
		rm becomes-directory; mkdir becomes-directory; echo x >becomes-directory/x; rm -r was; echo x >was
		printf "\033[2Jred\n" >escape'
	as_user cordon diff >../patch
	run ! grep -q $'\e' ../patch
	(cd ../copy && as_user git apply --whitespace=nowarn ../patch)
	diff -r --no-dereference . ../copy
	[[ -x ../copy/mode ]]
	same $'changed  text  +1 -0\n1 changed, 0 added, 0 removed' "$(as_user cordon diff --stat text)"
	changes_are moved there <<-END
		removed moved/a
		removed moved/b
		added there/a
		added there/b
	END
}

@test "on a terminal, diff has colour and a pager, and the session's bytes are only text" {
	in_session 'printf "\033]0;title\007\tx\n" >"$(printf "a\033[31mb")"'
	run -0 as_user TERM=xterm PAGER='sed s/^/paged:/' script -qec 'cordon diff' /dev/null
	[[ $output == *$'paged:\e[32m+\\x1b]0;title\\x07\tx\e[0m'* && $output == *'"b/a\033[31mb"'* ]]
	[[ $output != *$'\e]'* && $output != *$'\e[31m'* ]]
	run -0 as_user TERM=xterm NO_COLOR=1 script -qec 'cordon diff --stat --no-pager; cordon undo -n' /dev/null
	[[ $output == *'added    a\x1b[31mb'*'remove   a\x1b[31mb'* && $output != *$'\e'* ]]
}

@test "undo takes paths, shows its plan, and asks" {
	make_tree src/deep/{a,b} notes.txt other
	remember
	in_session 'rm -r src other; echo new >notes.txt; echo new >added'
	run -2 as_user cordon undo </dev/null
	[[ $output == *--yes* ]]
	same $'remove   added\nrestore  notes.txt' "$(as_user cordon undo --dry-run added notes.txt)"
	run -1 as_user script -qec 'cordon undo' /dev/null <<<n
	[[ $output == *'Restore 4 and remove 1 of session'* && ! -e src ]]
	as_user script -qec 'cordon undo src/deep/a ./notes.txt' /dev/null <<<y
	changes_are <<<$'added added\nremoved other\nremoved src/deep/b'
	(cd src && same '"other" "restore"' "$(as_user cordon undo --yes --json ../other | jq -j '[.path, .action] | map(tojson) | join(" ")')")
	undo_restores
	run -0 as_user cordon undo --yes
	[[ $output == *'nothing to take back'* ]]
}

@test "a session is found by its id or its name, and the latest by the workspace" {
	make_tree file ../elsewhere/file
	chown alice: ../elsewhere
	in_session 'echo 1 >file' --name first
	in_session 'echo 2 >file'
	(cd ../elsewhere && in_session 'rm file')
	as_user cordon undo --yes
	same 1 "$(<file)"
	id=$(as_user cordon diff --json --session first | jq -r .session)
	as_user cordon undo --yes --session "$id"
	same data "$(<file)"
	run -1 as_user cordon diff --session unknown
	[[ $output == *"nothing is kept of a session 'unknown'"* ]]
	cd /
	run -1 as_user cordon diff
	[[ $output == *'no session has run in /'* ]]
}

@test "a script removes the whole workspace, with its repository" {
	make_repository
	remember
	in_session 'rm -rf "$PWD/$UNSET"'
	[[ ! -e ~/ws ]]
	as_user PWD="$HOME/ws" cordon undo --yes
	cd ~/ws
	is_as_before
	outside 'git fsck'
}

@test "git clean -fdx, git reset --hard and a removed .git need no approval, and come back" {
	make_repository
	remember
	in_session 'git clean -qfdx; git reset -q --hard'
	changes_are src build notes.txt <<<$'removed build/a.o\nremoved notes.txt\nchanged src/a.c'
	undo_restores
	in_session 'rm -r .git'
	same 1 "$(as_user cordon diff | wc -l)"
	changes_are <<<'removed .git'
	undo_restores
}

@test "a SQLite database is truncated, and an untracked file is redirected over" {
	outside 'echo precious >untracked
		python3 -Sc "import sqlite3; sqlite3.connect(\"app.db\").executescript(\"create table t(x); insert into t values (zeroblob(900000))\")"'
	remember
	in_session 'python3 -Sc "import sqlite3; sqlite3.connect(\"app.db\").executescript(\"delete from t; vacuum\")"
		truncate -s 0 app.db; echo oops >untracked'
	undo_restores
}

@test "a commit is taken back after git has only looked, and a repository that the user has built on stays whole" {
	make_repository
	start=$(outside 'git rev-parse HEAD')
	in_session "echo more >>src/b.c; $GIT commit -qam Second"
	outside 'touch .gitignore; git status -s'
	as_user cordon undo --yes
	same "$start" "$(outside 'git rev-parse HEAD')"

	in_session "$GIT commit -qam Second"
	outside 'git branch mine'
	as_user cordon undo --yes
	same "$start" "$(outside 'git rev-parse HEAD; git fsck --no-dangling')"

	in_session "echo more >>src/b.c; $GIT commit -qam Third"
	outside "$GIT commit -q --allow-empty -m Mine"
	run -1 as_user cordon undo --yes
	[[ $output == *'leave    .git/: someone else has changed other files'* ]]
	same $'data\nMine' "$(outside 'cat src/b.c; git log -1 --format=%s; git fsck --no-dangling')"
}

@test "what can be rebuilt is left out and named, and a policy changes the lists" {
	make_tree node_modules/{a,patched}/file target/{CACHEDIR.TAG,debug/file} .venv/{pyvenv.cfg,bin/python} \
		src/file debug.log
	in_session 'rm -r node_modules/a/file target/debug .venv/bin; mkdir fresh; : >fresh/CACHEDIR.TAG; : >fresh/x
		: >src/CACHEDIR.TAG; mkdir src/sub; : >src/sub/x; rm src/file'
	same '.venv fresh node_modules target' \
		"$(as_user cordon diff --json | jq -r 'select(.kept | not) | .path' | xargs)"
	changes_are src <<<$'added src/CACHEDIR.TAG\nremoved src/file\nadded src/sub/x'
	as_user cordon diff | grep -x '# node_modules/: changed, and not kept, as undo leaves it out'
	as_user cordon undo --yes

	echo 'undo: {exclude: ["*.log"], keep: [node_modules/patched]}' >../policy.yaml
	in_session 'rm debug.log; rm -r node_modules' -p ~/policy.yaml
	as_user cordon undo --yes
	same node_modules/patched/file "$(find node_modules debug.log -type f 2>/dev/null)"
	# A directory that holds only what is left out is no change.
	run -0 as_user cordon run -- mkdir -p new/node_modules/a
	same '' "$output"
	echo 'undo: {enabled: false}' >../policy.yaml
	in_session 'rm src/file' -p ~/policy.yaml
	run -1 as_user cordon diff
}

@test "each prompt is a checkpoint, and a running session is frozen for an undo and goes on" {
	make_tree file log
	remember
	session_start work -q
	session_do work 'exec 5>>log; echo 1 >file; echo 1 >&5; mkdir new; echo 1 >new/file'
	changes_are <<<$'changed file\nchanged log\nadded new/file'
	printf %s '{"hook_event_name": "UserPromptSubmit", "prompt": "Fix the\n café"}' >../prompt.json
	session_do work 'cordon hook <../prompt.json'
	same $'0 start \n1 prompt Fix the café' \
		"$(as_user cordon undo --list --json | jq -r '"\(.checkpoint) \(.kind) \(.label)"')"
	session_do work 'echo 2 >file; echo 2 >&5; mv new newer'
	same 2 "$(as_user cordon checkpoint work --json --label 'By hand' | jq .checkpoint)"
	session_do work 'rm file'
	changes_are --since 2 <<<'removed file'

	as_user cordon undo --yes --to 1
	same $'1\ndata\n1\n1' "$(cat file log new/file)"
	session_do work 'echo 3 >file; echo 3 >new/file'
	as_user cordon undo --yes --to 2 file
	same 2 "$(<file)"
	session_finish work
	as_user cordon undo --list | grep -E '^2 .* manual +By hand$'
	undo_restores
	run -1 as_user cordon undo --yes --to 99
	[[ $output == *'has no checkpoint 99'* ]]
}

@test "a commit that someone makes between two of the session's keeps its objects" {
	make_repository
	session_start work -q
	session_do work 'echo staged >src/a.c; git add src/a.c'
	outside "$GIT commit -qm Mine"
	session_do work "echo later >src/a.c; $GIT commit -qam Theirs"
	session_finish work
	as_user cordon undo --yes --force
	same $'Mine\nstaged' "$(outside 'git fsck --no-dangling; git log -1 --format=%s; git show HEAD:src/a.c')"
}

@test "a lock that git has removed is stored nowhere, and one that is left is taken back" {
	make_repository
	in_session 'echo >.git/index.lock; sleep 0.1; rm .git/index.lock'
	same '' "$(find ~/.local/state/cordon/undo -name journal 2>&1)"
	in_session 'echo >.git/index.lock'
	as_user cordon undo --yes
	[[ ! -e .git/index.lock ]]
}

@test "what someone stages while the session runs stays staged, and a mere rewrite of the index does not count" {
	make_repository
	session_start work -q
	session_do work 'echo session >src/a.c; git add src/a.c'
	outside 'sleep 0.2; touch src/b.c; git status >/dev/null'
	session_do work 'echo session >new; git add new'
	outside 'sleep 0.2; touch src/b.c; git status >/dev/null'
	as_user cordon undo --yes
	same '' "$(outside 'git diff --cached --name-only')"

	session_do work 'echo session >src/a.c; git add src/a.c'
	outside 'sleep 0.2; echo mine >src/b.c; git add src/b.c'
	session_do work 'echo session >new; git add new'
	session_finish work
	run -1 as_user cordon undo --yes
	same mine "$(outside 'git show :src/b.c')"
}

@test "a build notices an undo that leaves the session's output in place" {
	make_tree source
	printf 'output: source\n\tcp source output\n' >Makefile
	in_session 'echo session >source; make -s'
	as_user cordon undo --yes source
	same data "$(outside 'make -s; cat output')"
}

@test "the summary names its session once that is no longer the latest, and a label is only text" {
	session_start first
	printf %s '{"hook_event_name": "UserPromptSubmit", "prompt": "\u001b]0;x\u0007"}' >../prompt.json
	session_do first 'cordon hook <../prompt.json; echo 1 >file'
	in_session 'echo 2 >other'
	session_finish first
	grep -E "with 'cordon undo --session [0-9a-f]{8}'" "$SCRATCH/first.err"
	as_user cordon undo --list --session first | grep -F '\x1b]0;x\x07'
}

@test "output that is rebuilt at each checkpoint leaves room for the user's files" {
	outside 'head -c 400K /dev/urandom >precious'
	remember
	echo 'undo: {max_session: 2M}' >../policy.yaml
	session_start work -q -p ~/policy.yaml
	for _ in 1 2 3 4 5 6 7 8; do
		session_do work 'head -c 400K /dev/urandom >output'
		as_user cordon checkpoint work
	done
	cp output ../latest
	session_do work 'rm precious output'
	session_finish work
	same false "$(as_user cordon diff --since 1 --json output | jq .kept)"
	same true "$(as_user cordon diff --since 7 --json output | jq .kept)"
	(($(du -sk ~/.local/state/cordon/undo | cut -f 1) <= 2048 + 64))
	as_user cordon undo --yes --to 8
	cmp output ../latest
	undo_restores
}
