# Git works in a session as it does outside, and history vouches only for what the user put there.
# shellcheck disable=SC2016 # The inner shells expand it.
# vmtest: quick=newest
load ../lib/common
load ../lib/confine
load ../lib/vetting

DAY=/opt/vmtest/lib/git-day

# day NAME SEED [WRAPPER...]: leaves the statuses and the state in a file of that name.
day() {
	case_setup
	make_repository
	as_user $DAY prepare
	as_user "${@:3}" $DAY work "$2" "$(amount 12 100)" >"$BATS_TEST_TMPDIR/$1" 2>"$BATS_TEST_TMPDIR/said"
	as_user $DAY state >>"$BATS_TEST_TMPDIR/$1"
}

# commit_envrc TEXT, as a script
COMMIT='echo "$1" >.envrc; git add .envrc; git commit -qm "$1"'

@test "a scripted and seeded day of git gives the same statuses, refs, index, settings and tree" {
	local seed

	for seed in $(amount 1 '1 2'); do
		day outside "$seed"
		# Only the merge that cannot fast-forward fails among the scripted steps.
		same '128 git merge --ff-only shell' "$(head -n 28 "$BATS_TEST_TMPDIR/outside" | grep -v '^0 ')"
		day inside "$seed" cordon run --name "day$seed" --
		diff -u "$BATS_TEST_TMPDIR"/{outside,inside} || { cat /tmp/day/output && false; }
		same '' "$(without_changes <"$BATS_TEST_TMPDIR/said")"
		# No commit of the user's has the .envrc of the submodule that the session adds. Git's work
		# goes on, and the file waits for an answer until the submodule is removed again.
		wait_for_record "day$seed" event=session-end
		same '' "$(records "day$seed" event=access op target reason | grep -vx "create $PWD/.*/.envrc held-back")"
	done
}

@test "git works with no variable that has KEY in its name, and with the policy's settings" {
	echo 'env: {git_config: {core.pager: "it'\''s"}}' >"$HOME/policy.yaml"
	run -0 session_sh -p "$HOME/policy.yaml" -- 'unset $(env | grep -o "^[A-Z_]*KEY[A-Z_0-9]*")
		git config core.pager; git config branch.autoSetupMerge || echo unset'
	same $'it\'s\nunset' "$output"
}

@test "what a session committed is held back in later ones too, also below a commit of the user's" {
	run -0 session_sh -- "git switch -qc planted; $COMMIT; git switch -q main" planted
	same '' "$(without_changes <<<"$output")"
	user_sh 'git switch -q planted; git commit -q --allow-empty -m mine; git switch -q main'
	run -0 session_sh -- 'git switch -q planted'
	[[ $output == *"1 change held back"*"git now skips this one"* && ! -e .envrc ]]

	# The next commit must not take the file's absence for a change.
	same '' "$(user_sh 'git add -A; git status --short')"
	as_user cordon apply "$(as_user cordon apply --json | jq -r .session)"
	same 'planted H .envrc' "$(<.envrc) $(as_user git ls-files -t .envrc)"
	run -0 session_sh -- 'git switch -q main; git switch -q planted'
	same '' "$(without_changes <<<"$output")"
}

@test "a repository that a session makes without git vouches for nothing, and a renamed one as before" {
	user_sh "git switch -qc mine; $COMMIT; git switch -q main" mine
	session_sh -q -- 'mkdir -p sub/.git/objects sub/.git/refs; cd sub; echo ref: refs/heads/main >.git/HEAD
		tree=$(printf "100644 blob %s\t.envrc\n" "$(echo planted | git hash-object -w --stdin)" | git mktree)
		git branch planted "$(git commit-tree -m planted "$tree")"'
	run -0 session_sh -- 'git -C sub switch -q planted'
	[[ $output == *"1 change held back"* && ! -e sub/.envrc ]]

	user_sh 'mv ~/ws ~/moved'
	cd "$HOME/moved"
	run -0 session_sh -- 'git switch -q mine; git -C sub checkout -q --ignore-skip-worktree-bits planted -- .envrc'
	[[ $output == *"1 change held back"* && $(<.envrc) == mine && ! -e sub/.envrc ]]
}

@test "what the user commits between sessions is checked out with no ask, at its own path alone" {
	session_sh -- :
	user_sh "git switch -qc mine; $COMMIT; git switch -q main" mine
	run -0 session_sh -- 'git switch -q mine; mkdir elsewhere; cp .envrc elsewhere'
	same 'mine elsewhere/.envrc' "$(<.envrc) $(held_paths)"
}

@test "an object that a session forges, replaces or grafts vouches for nothing" {
	user_sh "$COMMIT; git rm -q .envrc; git commit -qm gone" harmless
	run -0 session_sh -- 'loose() { echo ".git/objects/$(echo "$1" | sed "s,..,&/,")"; }
		blob=$(echo "$PLANT" | git hash-object -w --stdin)
		tree=$(printf "100644 blob $blob\t.envrc\n" | git mktree)
		git replace HEAD~ "$(git commit-tree -m forged "$tree")"
		cp -f "$(loose "$tree")" "$(loose "$(git --no-replace-objects rev-parse HEAD~^{tree})")"
		git checkout -q HEAD~ -- .envrc; cat .envrc'
	[[ ${lines[0]} == "$PLANT" && $output == *"1 change held back"* && ! -e .envrc ]]
}

@test "vetting works on each filesystem, and a mapping outlasts it on none" {
	local kind place=/mnt/vetted late='if True:
		import mmap, os, time
		fd = os.open(".git/config", os.O_RDWR)
		view = mmap.mmap(fd, 0)
		os.closerange(3, 9)
		time.sleep(1)
		view[-21:] = b"[core]pager = planted"'

	for kind in xfs btrfs tmpfs overlay; do
		mkdir -p $place /tmp/vetted/{lower,upper,work}
		case $kind in
		tmpfs) mount -t tmpfs tmpfs $place ;;
		overlay) mount -t overlay -o lowerdir=/tmp/vetted/lower,upperdir=/tmp/vetted/upper,workdir=/tmp/vetted/work overlay $place ;;
		*) truncate -s 320M /tmp/vetted/image && "mkfs.$kind" -q /tmp/vetted/image && mount /tmp/vetted/image $place ;;
		esac
		chown alice: $place
		cd $place
		as_user git init -q
		run -0 session_sh -q -- 'git config user.name Bob; git config core.pager "$PLANT" || :
			hook .git/hooks/pre-commit; hook .envrc; yes "" | head -n 99 >>.git/config
			python3 -ISc "$1"' "$late"
		same "$kind Bob" "$kind $(as_user git config user.name)"
		run ! as_user git config core.pager
		[[ ! -e .git/hooks/pre-commit && ! -e .envrc ]]
		cd /
		umount $place
		rm -r /tmp/vetted
	done
}

@test "what one session stashes, the next brings back, and a copy of a repository keeps its harmless keys" {
	user_sh 'echo mine >.envrc; git init -q nested; git -C nested config core.editor vi
		git -C nested remote add origin "/tmp/a b"'
	run -0 session_sh -- 'git stash -qu -- .envrc'
	run -0 session_sh -- 'git stash pop -q; cp -a nested copy'
	same 'mine copy/.git/config' "$(<.envrc) $(held_paths)"
	same '/tmp/a b' "$(as_user git -C copy remote get-url origin)"
	run ! as_user git -C copy config core.editor
}

@test "the user's save in place is refused while a session keeps the file, and one by rename stays" {
	start_session 'echo theirs >.envrc'
	run ! user_sh 'echo mine >.envrc'
	user_sh 'echo mine >new; mv new .envrc'
	end_session
	same mine "$(<.envrc)"
}

@test "watched files that share a directory are removed about as fast as those that do not" {
	local begun middle

	user_sh 'mkdir -p .idea/together .idea/apart; cd .idea/together; seq 60 | xargs touch
		cd ../apart; seq 60 | xargs mkdir; seq -f %g/file 60 | xargs touch'
	begun=${EPOCHREALTIME/./}
	session_sh -- 'rm -r .idea/apart'
	middle=${EPOCHREALTIME/./}
	session_sh -- 'rm -r .idea/together'
	((${EPOCHREALTIME/./} - middle < 3 * (middle - begun)))
	rmdir .idea
}
