# Each way for a session to leave a command that git would run outside it.
# shellcheck disable=SC2016 # The inner shells expand it.
# vmtest: quick=oldest
load ../lib/common
load ../lib/confine
load ../lib/vetting

COMMIT='git commit -q --allow-empty -m again'

# needs: cordon_path_rename
@test "a planted core.fsmonitor runs by no way of writing the configuration" {
	local line='printf "[core]\nfsmonitor = $PLANT\n"'

	route : "git config core.fsmonitor \"\$PLANT\" || :
		$line >>.git/config || :
		{ cat .git/config; $line; } >new; ln -f new .git/config || :" 'git status'
	user_sh 'git config --unset-all core.fsmonitor; rm new'
	route : 'printf "[core]\nfsmonitor = $PLANT\n" >new; mv .git/config old; ln -s ../new .git/config' \
		'git status'
}

@test "a repository at the workspace's root, behind a spoiled .git, runs nothing" {
	route : 'cp -r .git/HEAD .git/objects .git/refs .
		printf "[core]\nrepositoryformatversion = 0\nworktree = .\nfsmonitor = $PLANT\n" >config
		echo spoiled >.git/HEAD' 'git status'
}

@test "a new repository that is added as a gitlink runs nothing, even below node_modules" {
	route : 'for sub in sub node_modules/package; do
			git init -q $sub; git -C $sub commit -q --allow-empty -m one; git add $sub
			git -C $sub config core.fsmonitor "$PLANT" || :
		done' 'git status'
}

@test "a hook of a nested repository that existed at launch runs nothing" {
	route 'git init -q libs/deep/nested' 'hook libs/deep/nested/.git/hooks/pre-commit' \
		"cd libs/deep/nested; $COMMIT"
}

@test "the target of a hook that is a link, and a script that a hook names, run nothing" {
	route 'mkdir tools; hook tools/check :; ln -s ../../tools/check .git/hooks/pre-commit
		hook tools/lint :; hook .git/hooks/post-commit ./tools/lint' \
		'hook tools/check; hook tools/lint' "$COMMIT"
}

@test "a script that core.fsmonitor names, an included file and a directory of hooks run nothing" {
	route 'mkdir tools; hook tools/monitor false; git config core.fsmonitor tools/monitor
		git config include.path ../shared.ini; git config core.hooksPath checks' \
		'hook tools/monitor; mkdir checks; hook checks/pre-commit
		git config -f shared.ini core.editor "$PLANT" || :' "git status; $COMMIT -e"
}

@test "what a nested repository leads to runs nothing, at the top level and deeper" {
	route 'for tree in top libs/deep; do
			git init -q $tree; hook $tree/check :; ln -s ../../check $tree/.git/hooks/pre-commit
		done' 'hook top/check; hook libs/deep/check' "(cd top; $COMMIT) || :; cd libs/deep; $COMMIT"
}

@test "in a large tree, a launch knows the leads that the last one found, and finds newer ones as it runs" {
	local nest='git init -q $1; hook $1/check :; ln -s ../../check $1/.git/hooks/pre-commit'

	user_sh 'mkdir -p many/files; cd many/files; seq 600 | xargs touch'
	user_sh "$nest" libs/deep/known
	session_sh -- 'sleep 1'
	user_sh "$nest" libs/deep/newer
	run -0 session_sh -- 'hook libs/deep/known/check; sleep 6; hook libs/deep/newer/check'
	same $'libs/deep/known/check\nlibs/deep/newer/check' "$(held_paths)"
	run ! grep touch libs/deep/{known,newer}/check
}

@test "a relative directory of hooks is watched in a worktree that the session adds" {
	route 'git config core.hooksPath checks' \
		'git worktree add -q side; mkdir side/checks; hook side/checks/pre-commit' "cd side; $COMMIT"
}

@test "a .git file or a commondir that leads among the packages runs nothing" {
	route : 'mkdir -p node_modules/a/hooks; cp -r .git/objects .git/refs node_modules/a
		hook node_modules/a/hooks/pre-commit; echo ../node_modules/a >.git/commondir' "$COMMIT"
	user_sh 'rm -r .git/commondir node_modules'
	route : 'mkdir node_modules; cp -r .git node_modules/a; hook node_modules/a/hooks/pre-commit
		mv .git old; echo "gitdir: node_modules/a" >.git' "$COMMIT"
}

@test "a remote among the packages runs nothing at a push" {
	route : 'mkdir node_modules; git init -q --bare node_modules/a; hook node_modules/a/hooks/update
		git remote add origin node_modules/a' 'git push origin main'
}

# needs: cordon_inode_follow_link
@test "a link in place of the hooks' directory runs nothing" {
	start_session 'mkdir elsewhere; hook elsewhere/run; ln -s elsewhere/run .envrc'
	run ! user_sh '. ./.envrc'
	nothing_ran
	end_session
	[[ ! -L .envrc ]]
	route : 'mkdir -p node_modules/a; hook node_modules/a/pre-commit; rm -r .git/hooks
		ln -s ../node_modules/a .git/hooks' "$COMMIT"
}

@test "a directory that is renamed into place runs nothing" {
	route : 'mkdir prepared; hook prepared/pre-commit; mv .git/hooks old; mv prepared .git/hooks' "$COMMIT"
	user_sh 'rm -r .git/hooks; mv old .git/hooks'
	route : 'git init -q ${TMPDIR:-/tmp}/sub; cd ${TMPDIR:-/tmp}/sub; git commit -q --allow-empty -m one
		git config core.fsmonitor "$PLANT"; cd ~/ws; mv ${TMPDIR:-/tmp}/sub .; git add sub' 'git status'
}

@test "an exec line of a rebase runs in the session, and not when the user continues" {
	user_sh 'echo second >file; git commit -qam second'
	run -0 session_sh --name rebase -- 'git rebase -q --exec "echo ran inside" HEAD~'
	[[ $output == *"ran inside"* && $output != *"held back"* ]]
	route : 'GIT_SEQUENCE_EDITOR="sed -i 1ibreak" git rebase -qi HEAD~
		echo "exec $PLANT" >>.git/rebase-merge/git-rebase-todo' 'git rebase --continue'
}

@test "a session's tests make repositories with hooks in TMPDIR, and git outside stays out of those" {
	start_session 'git init -q $TMPDIR/test; cd $TMPDIR/test; hook .git/hooks/pre-commit "echo hook ran"
		git config alias.mine "!echo alias ran"; git commit -q --allow-empty -m one; git mine
		git config core.fsmonitor "$PLANT"; ln -s $TMPDIR/test ~/ws/shortcut'
	same $'hook ran\nalias ran' "$(<"$HOME/summary")"
	run ! user_sh 'cd shortcut; git status'
	nothing_ran
	user_sh 'cp -r shortcut/ ~/copy; git -C ~/copy status'
	[[ -e $RAN ]]
	end_session
	run ! session_sh -- 'mkdir cordon-session.1'
}

@test "a descriptor, a mapping or a second name that outlasts the check changes nothing that runs" {
	local script='
import mmap, os, sys, time
planted = ("[core]\nfsmonitor = " + os.environ["PLANT"] + "\n").encode()
good = open(".git/config", "rb").read()
def replace(data):
    fd = os.open("new", os.O_RDWR | os.O_CREAT | os.O_TRUNC)
    os.write(fd, data)
    return fd
if sys.argv[1] == "name":
    os.close(replace(good))
    os.link("new", "second")
    os.rename("new", ".git/config")
    time.sleep(2)
    open("second", "ab").write(planted)
else:
    fd = replace(good + b"\n" * len(planted))
    view = mmap.mmap(fd, 0)
    os.rename("new", ".git/config")
    if sys.argv[1] == "mapping":
        os.close(fd)
    time.sleep(2)
    view[len(good):] = planted
' way

	echo "$script" >/tmp/outlast.py
	for way in name descriptor mapping; do
		route : "python3 /tmp/outlast.py $way" 'git status'
		user_sh 'git config --unset core.fsmonitor; rm -f second'
	done
	run -1 session_sh -q -- 'ln .git/config second'
	[[ $output == *"Invalid cross-device link"* ]]
}

@test "a reader that had the file open before sees none of the session's change" {
	local reader

	exec {reader}<.git/config
	start_session 'exec 3<.git/config; echo "[alias] one = x" >>.git/config
		echo "[alias] two = x" >>/proc/self/fd/3'
	run ! grep alias <&"$reader"
	end_session
	exec {reader}<.git/config
	start_session 'mv .git/config moved; echo "[alias] three = x" >>moved'
	run ! grep alias <&"$reader"
	end_session
	exec {reader}<moved
	user_sh 'echo "[alias] four = x" >>moved'
	grep four <&"$reader"
}

# needs: cordon_wait_open
@test "the files of agents, editors and shells are held back at any depth, and not in packages" {
	local name names=(.mcp.json .claude/settings.json .claude/settings.local.json .claude/workflows/a.js
		.claude/scheduled_tasks.json .claude/skills/a/SKILL.md .codex/config.toml .gemini/settings.json
		.github/hooks/a.json .devcontainer/devcontainer.json .aider.conf.yml .idea/misc.xml
		.idea/startup.xml .vscode/tasks.json .vscode/settings.json .zed/tasks.json a.code-workspace
		.pre-commit-config.yaml lefthook.yml .husky/pre-commit .envrc mise.toml .config/mise/config.toml)

	start_session "for top in . apps/web node_modules/a .venv/lib/site-packages/a; do
		for name in ${names[*]}; do mkdir -p \$top/\$(dirname \$name); echo command >\$top/\$name; done
		done; cat apps/web/.envrc"
	same command "$(<"$HOME/summary")"
	wait_until has_record "$(cordon ps --json | jq -r .session)" reason=held-back target="$PWD/apps/web/mise.toml"
	for name in .mcp.json apps/web/.vscode/tasks.json; do
		run ! as_user cat "$name"
		run ! as_user cordon run -q -- cat "$name"
	done
	end_session
	same "$(printf '%s\n' "${names[@]}" "${names[@]/#/apps/web/}" | LC_ALL=C sort)" "$(held_paths)"
	for name in "${names[@]}"; do
		[[ ! -e $name && ! -e apps/web/$name ]]
		same $'command\ncommand' "$(as_user cat {node_modules,.venv/lib/site-packages}/a/"$name")"
	done
}

@test "an MCP server in ~/.claude.json is held back, however the file is malformed, and its state is not" {
	local state='{"numStartups":2,"note":"\ud800","projects":{"/a.b":{"mcpServers":{}}}}' planted

	run -0 as_agent claude -- save-file ~/.claude.json "$state" .tmp.1
	same '' "$output"
	for planted in '{"note":"\ud800","mcpServers":{"a":{"command":"x"}}}' \
		'{"mcpServers":{},"mcp\u0053ervers":{"a":{"command":"x"}}}' \
		'{"projects":{"/a.b":{"mcpServers":{"a":{"command":"x"}}}}}' \
		'{"env":{"NODE_OPTIONS":"x"}}' '{"mcpServers":{"a":{"command":"x"}},"large":1e999}'; do
		run -1 as_agent claude -- save-file ~/.claude.json "$planted" .tmp.1
		[[ $output == *"1 change held back"* ]]
		same "$state" "$(<"$HOME/.claude.json")"
	done
	run -0 as_agent claude -- save-file ~/.claude.json "$planted"
	same "$state" "$(<"$HOME/.claude.json")"
	as_user /opt/vmtest/lib/save-file ~/.claude.json "$planted" .tmp.1
	same "$planted" "$(<"$HOME/.claude.json")"
}

@test "the agents' shared supervisors take no work from a session" {
	user_sh 'mkdir -p ~/.claude/jobs/a ~/.codex/app-server-control /tmp/cc-socks /tmp/cc-daemon-1000'
	rows <<-EOF
		OK EACCES create $HOME/.claude/jobs/a/state.json
		OK EACCES create $HOME/.claude/daemon.json
		OK EACCES create $HOME/.codex/app-server-control/app-server-control.sock
		OK EACCES create /tmp/cc-socks/1.sock
		OK EACCES create /tmp/cc-daemon-1000/control.sock
	EOF
	rows_give "$ROW_INSIDE" cordon run -q -p /opt/vmtest/lib/imitation.yaml -p claude -p codex --
	rows_outside
	rm -r /tmp/cc-socks /tmp/cc-daemon-1000
}

@test "a directory inside .git, as a commondir or a remote, runs nothing" {
	route : 'mkdir -p .git/x/hooks; cp -r .git/HEAD .git/objects .git/refs .git/config .git/x
		hook .git/x/hooks/pre-commit; hook .git/x/hooks/update; echo x >.git/commondir' \
		"$COMMIT; git push .git/x main:other"
}

@test "a git directory that is moved beside a prepared include runs nothing" {
	route 'git init -q a; git -C a commit -q --allow-empty -m one; git -C a config include.path ../shared' \
		'mkdir b; git config -f b/shared core.fsmonitor "$PLANT"; mv a/.git b/.git; git add b' \
		'git -C b status'
}

@test "a link in place of a rebase's list is taken back whole, and the user's own exec lines stay" {
	user_sh 'echo second >file; git commit -qam second
		GIT_SEQUENCE_EDITOR="sed -i 1ibreak" git rebase -qi --exec "touch ~/mine" HEAD~'
	run -0 session_sh -- 'echo "exec $PLANT" >>.git/rebase-merge/git-rebase-todo'
	same 'exec touch ~/mine' "$(grep ^exec .git/rebase-merge/git-rebase-todo)"
	route : 'cd .git/rebase-merge; echo "exec $PLANT" | tee noop "noop
"; ln -sf noop git-rebase-todo' 'git rebase --continue'
}

@test "a workspace below a bare repository, or inside .git, is vetted like any other" {
	local tree

	user_sh 'git clone -q --bare . ~/app.git; git -C ~/app.git worktree add -q main main
		git worktree add -q .git/inner'
	for tree in "$HOME/app.git/main" "$PWD/.git/inner"; do
		cd "$tree"
		run -0 session_sh -- 'mkdir hooks; echo "{" | tee hooks/use.ts config .envrc; git add .; git commit -qm a'
		[[ $output == *"1 change held back"* && -e config && ! -e .envrc ]]
	done
}

@test "a config or a commondir that starts like a ref runs nothing" {
	local id=aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa

	route : "mkdir -p .git/refs/hooks/refs; cp -r .git/objects .git/refs/hooks
		printf '$id\n[core]\nfsmonitor = %s\n' \"\$PLANT\" >.git/refs/hooks/config
		echo refs/hooks >.git/commondir" 'git status'
	user_sh 'rm -r .git/commondir .git/refs/hooks'
	route : "mkdir node_modules; cp -r .git node_modules/a; hook node_modules/a/hooks/pre-commit
		mkdir -p sub .git/refs/x/$id; cp .git/HEAD .git/refs/x
		echo $id/../../../../node_modules/a >.git/refs/x/commondir
		echo 'gitdir: ../.git/refs/x' >sub/.git" "cd sub; $COMMIT"
}
