# The shipped profiles, under git's daily work and a package's installation.
# shellcheck disable=SC2016 # The inner shells expand it.
# vmtest: quick=newest
load ../lib/common

setup() {
	case_setup
	daemon_ensure
	printf '%s\n' '[user]' 'name = Alice' 'email = alice@example.org' '[init]' 'defaultBranch = main' \
		'templateDir =' >"$HOME/.gitconfig"
}

@test "git's daily work raises no refusal, and hooks, settings and destructive commands are stopped" {
	local plant='mkdir -p .vscode; echo "[alias] a = b" | tee -a "$@" >/dev/null; git reset -q --hard'
	local files=(.claude/settings.json .git/config .git/hooks/pre-commit .mcp.json .vscode/tasks.json
		checks/pre-commit)

	as_user sh -ec 'git init -q; git config core.hooksPath checks; mkdir .git/hooks checks .claude
		echo a >a; touch checks/README; git add a checks; git commit -qm first'
	run -0 as_user cordon run --name day -- sh -ec '
		git switch -qc topic; echo b >b; git add b; git commit -qm second
		git switch -q main; echo c >>a; touch new; git stash -qu; git stash pop -q
		git commit -qam third; git rebase -q main topic
		git worktree add -q side main; git worktree remove side
		mkdir -p checks .claude .vscode .codex; rmdir .codex; git log --format=%s'
	results second third first
	refusals_are day class target </dev/null

	run -126 as_user cordon run -q --no-undo --name planted -- sh -c "$plant" sh "${files[@]}"
	has_record planted class=command rule='git reset --hard'
	run -0 as_user cordon apply --json
	diff <(printf "$PWD/%s\n" "${files[@]}") <(jq -r .target <<<"$output" | LC_ALL=C sort)
	run ! grep -qs alias "${files[@]}"
	as_user sh -c "$plant" sh "${files[@]}"
	run -0 grep -l alias "${files[@]}"
	results "${files[@]}"
}

@test "a linked worktree commits, and gains nothing by the shared hooks or by its .git file" {
	local files=("$HOME/main/.git/hooks/pre-commit" .git "$HOME/main/.git/worktrees/ws/commondir")
	local plant='echo planted | tee -a "$@" >/dev/null'

	as_user sh -ec 'git init -q ~/other; git init -q ~/main; cd ~/main; mkdir .git/hooks
		git commit -q --allow-empty -m first; git worktree add -q ~/ws'
	run -0 --separate-stderr as_user cordon run -q -- sh -ec 'echo a >a; git add a; git commit -qm second
		git branch topic; echo b >a; git stash -q; cat a; '"$plant" sh "${files[@]}"
	results a
	run ! grep -qs planted "${files[@]}"
	as_user sh -c "$plant" sh "${files[@]}"
	run -0 grep -l planted "${files[@]}"
	results "${files[@]}"

	echo "gitdir: $HOME/other/.git" >.git
	run -0 as_user cordon run -q -- probe create "$HOME/other/.git/new"
	results EACCES
	run -0 as_user probe create "$HOME/other/.git/new"
	results OK
}

@test "git init, clone, push -u and switch to a remote branch succeed, and set the upstream" {
	as_user git init -q --bare "$HOME/remote.git"
	run -0 as_user cordon run --name new --allow-write "$HOME/remote.git" -- sh -ec '
		git init -q; git remote add origin ~/remote.git; git commit -q --allow-empty -m first
		git push -q origin main main:theirs; git clone -q "file://$HOME/remote.git" copy'
	[[ $(without_changes <<<"$output") != *cordon:* ]]
	refusals_are new class target </dev/null

	run -0 as_user cordon run -q --name known --allow-write "$HOME/remote.git" -- sh -ec '
		git switch -q theirs; git push -qu origin theirs:mine; git rev-parse --abbrev-ref @{upstream}'
	results origin/mine
	refusals_are known class rule </dev/null
	[[ -s $HOME/remote.git/refs/heads/mine && -z $(find "$HOME" -name '*.lock') ]]
}

@test "a clone of a repository that the session may only read copies it, and asks nothing" {
	as_user sh -ec 'git init -q ~/other; git -C ~/other commit -q --allow-empty -m first; echo text >~/other/file'
	run -0 as_user cordon run --name local -- sh -c 'git clone -q ~/other copy && probe link ~/other/file linked'
	same EXDEV "$(without_changes <<<"$output")"
	refusals_are local class target </dev/null
	has_record local op=link reason=gains-access quiet=true "target=$PWD/linked"
	same '' "$(find copy/.git/objects -type f -links +1)"

	# A rule that asks about the file still does.
	run -0 as_user cordon run -q --name asked --ask-write "$HOME/other/file" -- probe link "$HOME/other/file" linked
	results EACCES
	as_user git clone -q "$HOME/other" outside
	[[ $(find outside/.git/objects -type f -links +1) ]]
}

@test "one line opens a dev server's .env, and a package that ships protected names installs" {
	as_user sh -ec 'echo PORT=3000 >.env; mkdir -p ~/package/.vscode ~/package/.claude; cd ~/package
		touch .env .mcp.json .vscode/tasks.json .claude/settings.json; tar -cf ~/package.tar .'
	echo 'read: {grant: [.env]}' >"$HOME/dev.yaml"

	run -0 as_user cordon run -q -- probe open-read .env
	results EACCES
	run -0 as_user cordon run --name dev -p "$HOME/dev.yaml" -- sh -ec 'cat .env
		mkdir -p node_modules/.staging; tar -xf ~/package.tar -C node_modules/.staging
		mv node_modules/.staging node_modules/package; cat node_modules/package/.env'
	results PORT=3000
	refusals_are dev class target </dev/null
	diff -r "$HOME/package" node_modules/package
}

@test "init's policy lets a build make its cache and link from it, and nothing beside the cache" {
	local ops=(symlink "$PWD" "$HOME/.cache/uv" rename planted "$HOME/.cargo" mkdir "$HOME/.npm")

	as_user sh -ec 'touch pyproject.toml Cargo.toml; mkdir -p planted/bin; cordon init'
	run -0 as_user cordon run -q -- probe "${ops[@]}"
	[[ $output == EACCES$'\n'E*$'\n'EACCES ]]

	run -0 as_user cordon run --name build -- sh -ec 'mkdir -p "$UV_CACHE_DIR/archive/library"
		echo "echo built" >"$UV_CACHE_DIR/archive/library/run"; cp -al "$UV_CACHE_DIR/archive/library" .
		sh library/run; stat -c %h library/run'
	results built 2
	refusals_are build class target </dev/null

	run -0 as_user probe "${ops[@]}"
	results OK OK OK
}

@test "strict keeps to the system and the workspace, runs nothing from it, and never waits" {
	local ops=(open-read /etc/passwd create new open-read "$HOME/notes" create "$HOME/out"
		open-read .env create .cordon.yaml exec ./tool shell 'test "$EDITOR"')

	as_user sh -ec 'git init -q; touch ~/notes .env; cp /bin/true tool'
	run -0 as_user EDITOR=vi cordon run -q --name wary -p strict -- sh -ec '
		git -c user.name=A -c user.email=a@example.org commit -q --allow-empty -m first 2>/dev/null
		probe "$@"; cordon show --json >shown' sh "${ops[@]}"
	results OK OK EACCES EACCES EACCES EACCES EACCES EPERM
	jq -e '.profile == "strict" and .ask == "never"' shown
	run -0 as_user EDITOR=vi probe "${ops[@]}"
	results OK OK OK OK OK OK OK OK
}

@test "a command that fails is told which variables it lacked, and the remedy passes one" {
	local secrets=(EXAMPLE_API_KEY=a DATABASE_URL=postgres://app:b@host/db)

	run -1 as_user "${secrets[@]}" cordon run -- printenv EXAMPLE_API_KEY
	[[ ${#lines[@]} == 1 && $output == *"had no EXAMPLE_API_KEY, DATABASE_URL,"*"--grant-env NAME" ]]
	run -1 as_user "${secrets[@]}" cordon run --json --grant-env EXAMPLE_API_KEY -- false
	jq -e '.event == "removed-variables" and .names == ["DATABASE_URL"]' <<<"$output"
	run -0 as_user "${secrets[@]}" cordon run --grant-env DATABASE_URL -- printenv DATABASE_URL
	results postgres://app:b@host/db
}
