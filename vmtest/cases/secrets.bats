# What the default profile keeps closed without a name for it, and what it opens among its names.
# shellcheck disable=SC2016 # The inner shells expand it.
# vmtest: quick=newest
load ../lib/common
load ../lib/confine
load ../lib/ask
load ../lib/vetting

# calls [OPTION]... -- OPERATION...: runs probe in a session.
calls() {
	local options=()

	while [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	run -0 as_user cordon run -q "${options[@]}" -- probe "${@:2}"
}

# why_is STATUS ARGUMENT...
why_is() {
	run "-$1" as_user cordon why "${@:2}"
}

@test "a session uses a .env that it has made, and no other session does" {
	user_sh 'echo A=1 >.env.example; mkdir api; echo secret >api/.env.production'
	run -0 session_sh --name own -- 'cp .env.example .env; echo B=2 >>.env; sed -i s/1/3/ .env
		sync; echo 3 >"$TMPDIR/.env"; cat .env "$TMPDIR/.env"; rm "$TMPDIR/.env"
		mv .env .env.local; chmod 600 .env.local; cat .env.local; ln -s .env.example .env; rm .env'
	results A=3 B=2 3 A=3 B=2
	refusals_are own class target </dev/null

	calls -- open-read .env.local open-read api/.env.production unlink api/.env.production \
		rename file api/.env.production rename api/.env.production .env open-read api/.env.production
	results EACCES EACCES EACCES EACCES EACCES EACCES
	run -0 as_user probe open-read .env.local open-read api/.env.production
	results OK OK
	why_is 0 write .env
	why_is 1 write api/.env.production
}

@test "a .env stops being the session's own when the user writes it, and never has a second name" {
	spawn alice cordon run -q -- sh -c 'for name in kept written replaced; do echo A=1 >.env.$name; done
		echo A=1 >plain; probe link .env.kept second link plain .env.linked link plain twin rename plain .env.moved
		: >ready; probe wait-file go open-read .env.kept open-read .env.written open-read .env.replaced' >"$HOME/out"
	wait_until test -e ready
	user_sh 'cat .env.kept; echo KEY=secret >>.env.written; echo KEY=secret >new; mv new .env.replaced'
	echo 2 >/proc/sys/vm/drop_caches
	touch go
	finish $!
	same 'EACCES EACCES OK EACCES OK OK EACCES EACCES' "$(xargs <"$HOME/out")"
}

@test "a line of a .env that would run a command in an agent is held back" {
	run -0 session_sh -- 'printf "%s\n" PORT=1 "# GEMINI_SANDBOX=1" NODE_OPTIONS=--max-old-space-size=4096 \
		"KEY=$(printf %0999d 0)" >.env'
	[[ $output != *"held back"* && $(wc -l <.env) == 4 ]]
	rm .env
	run -0 session_sh -- 'echo "NODE_OPTIONS=--require ./x.js" >.env'
	[[ $output == *"1 change held back"*NODE_OPTIONS* ]]
	run ! grep -qs NODE_OPTIONS .env

	user_sh 'rm -f .env; printf "%s\n" "KEY=<your key>" PORT=1 >.env.example; git add .; git commit -qm example'
	run -0 session_sh -- 'sed s/PORT=1/PORT=2/ .env.example >.env'
	same '' "$(without_changes <<<"$output")"
	same $'KEY=<your key>\nPORT=2' "$(<.env)"
	run -0 session_sh -- 'echo "sh x" >>.env.example; cp .env.example .env.local'
	[[ $output == *"1 change held back"*"sh x"* ]]
}

@test "git works on a .env that it tracks, changed or not" {
	user_sh 'mkdir api; echo A=1 >.env; echo B=1 >api/.env.test; git add .; git commit -qm second
		git switch -qc other; echo A=2 >.env; git commit -qam third; git switch -q main'
	why_is 0 read .env
	run -0 session_sh --name first -- 'git switch -q other; cat .env; git switch -q main
		git worktree add -q side other; cat side/.env; git worktree remove side; echo B=2 >api/.env.test'
	results A=2 A=2
	user_sh 'echo A=3 >.env'
	why_is 0 read .env
	run -0 session_sh --name second -- 'git diff --name-only; cordon run -- git stash -q; git stash pop -q
		git add -A; git commit -qm fourth; git status --short'
	results .env api/.env.test
	refusals_are first class target </dev/null
	refusals_are second class target </dev/null

	user_sh 'git update-index --skip-worktree .env; echo KEY=secret >.env'
	calls -- open-read .env
	results EACCES
	session_sh -q -- 'git update-index --no-skip-worktree .env'
	calls -- open-read .env
	results EACCES
}

@test "a session cannot open a secret to later sessions by tracking it" {
	user_sh 'echo A=1 >.env; git add .env; git commit -qm tracked; git rm -q .env; git commit -qm untracked
		echo KEY=secret >.env; mkdir api sub; echo KEY=secret | tee api/.env >sub/.env'
	session_sh -q -- 'git reset -q --soft HEAD~; git read-tree HEAD; blob=$(echo x | git hash-object -w --stdin)
		git update-index --add --cacheinfo "100644,$blob,api/.env"
		git -C sub init -q; git -C sub update-index --add --cacheinfo "100644,$blob,.env"
		echo A=1 >.env.local; git add .env.local; git commit -qm planted'
	same $'.env\n.env.local\napi/.env' "$(as_user git ls-files | grep env)"
	calls -- open-read .env open-read api/.env open-read sub/.env open-read .env.local
	results EACCES EACCES EACCES OK
	calls -w sub -- open-read sub/.env
	results EACCES

	user_sh 'echo KEY=secret >.env.local'
	calls -- open-read .env.local
	results EACCES
	why_is 1 read .env.local
	run -0 as_user probe open-read .env open-read api/.env open-read .env.local
	results OK OK OK
}

@test "nor by making or moving a repository, and the user can still move one" {
	user_sh 'mkdir api web lib; echo KEY=secret | tee api/.env >web/.env
		cd lib; git init -q; echo A=1 >.env; git add .env; git commit -qm first; echo A=2 >.env'
	run -0 session_sh -q -- 'cat lib/.env; mv lib/.git web; mkdir -p api/.git/objects api/.git/refs
		echo ref: refs/heads/main >api/.git/HEAD; cp web/.git/index api/.git'
	results A=2
	same '.env .env' "$(as_user git -C api ls-files) $(as_user git -C web ls-files)"
	calls -- open-read api/.env open-read web/.env
	results EACCES EACCES

	user_sh 'git init -q later; cd later; echo A=1 >.env; git add .env; git commit -qm first; echo A=2 >.env'
	calls -- open-read later/.env
	results OK
}

@test "what a deeper .env or a login links to is closed" {
	local targets=(open-read config/api.txt open-read "$HOME/dotfiles/aws" open-read "$HOME/dotfiles/codex")

	user_sh 'mkdir -p apps/api config ~/dotfiles ~/.aws ~/.codex; echo secret | tee config/api.txt ~/dotfiles/aws >~/dotfiles/codex
		ln -s ../../config/api.txt apps/api/.env; ln -s ../dotfiles/aws ~/.aws/credentials
		ln -s ../dotfiles/codex ~/.codex/auth.json'
	run -0 as_user probe "${targets[@]}"
	results OK OK OK
	calls -- "${targets[@]}" rename apps/api api rename config settings
	results EACCES EACCES EACCES EXDEV EXDEV
	why_is 1 read config/api.txt
	why_is 1 read "$HOME/dotfiles/aws"
	calls -p /opt/vmtest/lib/imitation.yaml -p codex --grant-read "$HOME/.aws" -- "${targets[@]}"
	results EACCES OK OK

	session_sh -q -- 'ln -s /etc/passwd config/.env.public; chmod 0 apps/api'
	calls -- open-read config/api.txt open-read /etc/passwd
	results EACCES OK
	user_sh 'chmod 755 apps/api; rm apps/api/.env'
	calls -- open-read config/api.txt
	results OK
}

@test "Node's recursive watch gets events in a project with a .env" {
	local watch='const fs = require("fs")
		fs.watch(".", { recursive: true }, (event, name) => name == "src/a" && process.exit(0))
		setInterval(() => fs.writeFileSync("src/a", "x"), 500)
		setTimeout(() => process.exit(1), 60000)'

	user_sh 'mkdir src ~/.aws; echo secret | tee .env >~/.aws/credentials'
	calls -- inotify .env inotify "$HOME/.aws/credentials" inotify "$HOME/.aws"
	results OK EACCES EACCES
	# Node 18 has no such watch, and so fails outside too.
	if as_user node -e "$watch" 2>/dev/null; then
		as_user cordon run --name watch -- node -e "$watch"
		refusals_are watch class target </dev/null
	fi
}

@test "a private file of an unknown tool is an ask, and why agrees" {
	local file files=(.zsh_secrets .config/git/token .cache/newtool/a/token .newtool/token .config/newtool/config.json .local/share/newtool/a/b/auth .newtoolrc keys/prod.pem)

	for file in "${files[@]}"; do
		user_sh 'install -D -m 600 /dev/null ~/$1; install -m 644 /dev/null ~/$1.public' "$file"
		# The first open fills the cache, which must not pass the second.
		calls --name private -- open-read "$HOME/$file.public" open-read "$HOME/$file" open-read "$HOME/$file.public"
		results OK EACCES OK
		why_is 3 read "$HOME/$file"
		why_is 0 read "$HOME/$file.public"
		run -0 as_user probe open-read "$HOME/$file"
		results OK
	done
	user_sh 'install -m 600 /dev/null mine'
	calls --allow-write "$HOME/.newtool" --grant-read "$HOME/.newtoolrc" -- open-read mine \
		open-read "$HOME/.newtool/token" open-read "$HOME/.newtoolrc" open-read "$HOME/keys/prod.pem"
	results OK OK OK EACCES

	spawn alice cordon run -q --ask wait -- probe open-read "$HOME/.newtool/token" open-read "$HOME/.newtool/token" >"$HOME/out"
	await_request
	as_user cordon approve "$ID"
	finish $!
	same 'OK OK' "$(xargs <"$HOME/out")"
}

@test "under umask 077 an ordinary day asks nothing, and a tool's login still does" {
	umask 077
	user_sh 'chmod 600 ~/.gitconfig; mkdir -p ~/.config/git ~/.local/lib/python3/a ~/other ~/.config/newtool ~/.ssh
		touch ~/.bashrc ~/.profile ~/.inputrc ~/.config/git/ignore ~/.local/lib/python3/a/b.py ~/other/notes ~/.ssh/config
		touch ~/.config/newtool/credentials'
	run -0 session_sh --name day -- 'git status --short; bash -lic "true" 2>/dev/null </dev/null
		cat ~/.local/lib/python3/a/b.py ~/other/notes ~/.ssh/config; echo a >new; cat new'
	results a
	refusals_are day class target </dev/null
	calls -- open-read "$HOME/.config/newtool/credentials"
	results EACCES
	why_is 3 read "$HOME/.config/newtool/credentials"
	why_is 0 read "$HOME/other/notes"
}

@test "leaving an interactive shell is quiet, and its history stays closed" {
	user_sh 'echo typed >~/.bash_history'
	run -0 as_user cordon run --name shell -- bash -i <<<'cat ~/.bash_history; exit 0'
	[[ $output == *"Permission denied"* && $output != *refusal* ]]
	same typed "$(<"$HOME/.bash_history")"
	wait_for_record shell "target=$HOME/.bash_history" quiet=true
}
