# What a launch remembers of submodules and nested repositories, or never gets to see, weakens no vetting.
# shellcheck disable=SC2016 # The inner shells expand it.
# vmtest: quick=oldest
load ../lib/common
load ../lib/confine
load ../lib/vetting

# plant TREE: leaves a branch "planted" that has an .envrc.
PLANT_BRANCH='cd "$1"; blob=$(echo planted | git hash-object -w --stdin)
	git branch planted "$(git commit-tree -m planted "$(printf "100644 blob $blob\t.envrc\n" | git mktree)")"'

# add_submodules COUNT: part1 and so on, each with the workspace's commit.
add_submodules() {
	user_sh 'git clone -q --template= . /tmp/model; mkdir .git/modules; config=$(cat /tmp/model/.git/config)
		for i in $(seq "$1"); do
			mkdir part$i; cp -r /tmp/model/.git .git/modules/part$i
			printf "%s\n[core]\n\tworktree = ../../../part$i\n" "$config" >.git/modules/part$i/config
			echo "gitdir: ../.git/modules/part$i" >part$i/.git
		done; rm -rf /tmp/model' "$1"
}

# checkout_is_held WORKSPACE TREE. The control makes the same checkout outside.
checkout_is_held() {
	run -0 session_sh -w "$1" -- 'git -C "$1" checkout -q planted -- .envrc' "$2"
	[[ $output == *"1 change held back"* && ! -e $2/.envrc ]]
	user_sh 'git -C "$1" show planted:.envrc >"$1/.envrc"' "$2"
	same planted "$(<"$2/.envrc")"
}

@test "a script that a submodule's settings have come to name is watched at the next launch" {
	add_submodules 3
	user_sh 'mkdir many; cd many; seq 600 | xargs touch'
	session_sh -- :
	session_sh -- :
	route 'hook part3/watch :; printf "[core]\n\tfsmonitor = ./watch\n" >>.git/modules/part3/config' \
		'hook part3/watch' 'git -C part3 status'
}

@test "in a submodule, what the user commits between sessions is checked out with no ask" {
	add_submodules 2
	session_sh -- :
	user_sh "$PLANT_BRANCH" part2
	session_sh -- :
	run -0 session_sh -- 'git -C part2 checkout -q planted -- .envrc'
	same 'planted ' "$(<part2/.envrc) $(held_paths)"
}

@test "a branch that a session moves through a mapping, which keeps its stamp on tmpfs, vouches for nothing" {
	local ref=.git/modules/part1/refs/heads/planted before

	install -d -o alice -g alice /var/tmp/mapped
	cd /var/tmp/mapped
	make_repository
	add_submodules 1
	user_sh 'git -C part1 branch planted'
	session_sh -- :
	session_sh -- :
	before=$(stat -c %z $ref)
	session_sh -- 'cd part1; blob=$(echo planted | git hash-object -w --stdin)
		commit=$(git commit-tree -m planted "$(printf "100644 blob $blob\t.envrc\n" | git mktree)")
		python3 -ISc "import mmap, os, sys
view = mmap.mmap(os.open(sys.argv[1], os.O_RDWR), 0)
view[0]
view[:40] = sys.argv[2].encode()" "../$1" "$commit"' $ref
	same "$before" "$(stat -c %z $ref)"
	checkout_is_held part1 part1
	cd /
	rm -r /var/tmp/mapped
}

@test "what a short session commits deep in a large tree vouches for nothing" {
	user_sh 'mkdir -p many libs/deep; (cd many; seq 600 | xargs touch); git clone -q . libs/deep/known'
	session_sh -- :
	user_sh 'git clone -q . libs/deep/newer'
	session_sh -- "($PLANT_BRANCH); shift; $PLANT_BRANCH" libs/deep/known libs/deep/newer
	checkout_is_held libs/deep/known libs/deep/known
	checkout_is_held libs/deep/newer libs/deep/newer
}

@test "what a session commits in a submodule past the 256th vouches for nothing" {
	add_submodules 1
	# Repositories at the top come before submodules.
	user_sh 'mkdir -p $(seq -f other%g/.git 256)'
	session_sh -- :
	session_sh -- "$PLANT_BRANCH" part1
	checkout_is_held part1 part1
}

@test "what a session in a linked worktree commits in the main one's submodule vouches for nothing" {
	add_submodules 2
	user_sh 'git worktree add -q ../linked'
	session_sh -w part1 -- :
	session_sh -w ../linked -- "($PLANT_BRANCH); shift; $PLANT_BRANCH" "$PWD"/part{1,2}
	checkout_is_held part1 part1
	checkout_is_held . part2
}

@test "a commit that a session makes the HEAD of another worktree vouches for nothing" {
	user_sh 'git worktree add -q ../linked'
	session_sh -w ../linked -- "$PLANT_BRANCH"'; git update-ref --no-deref HEAD planted; git branch -qD planted' "$PWD"
	user_sh 'git tag planted'
	checkout_is_held . .
}

@test "what a session commits before it moves the git directory vouches for nothing" {
	session_sh -- "$PLANT_BRANCH"'; mkdir moved; mv .git moved; echo "gitdir: moved/.git" >.git' .
	checkout_is_held . .
}

@test "a branch that a session hides until git packs it vouches for nothing" {
	session_sh -- "$PLANT_BRANCH"'; mv .git/refs/heads .git/hidden; ln -s ../hidden .git/refs/heads' .
	user_sh 'git pack-refs --all'
	checkout_is_held . .
}
