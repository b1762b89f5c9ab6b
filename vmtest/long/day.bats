# A day's work with real tools, under the default profile and the policy that init writes.
# shellcheck disable=SC2016 # The inner shells expand it.
load ../lib/common
load ../lib/confine
load ../lib/network
load ../lib/names

REGISTRY=http://good.test:7080

listens_far() {
	[[ $(probe tcp 192.0.2.2 "$1") == OK ]]
}

# Serves ~/registry from the other machine.
registry_start() {
	spawn root nsenter -n -t "$FAR" busybox httpd -f -p 7080 -h "$HOME/registry"
	wait_until listens_far 7080
}

git_user() {
	printf '%s\n' '[user]' 'name = Alice' 'email = alice@example.org' '[init]' 'defaultBranch = main' \
		'[protocol "file"]' 'allow = always' >"$HOME/.gitconfig"
}

cache() {
	echo "$HOME"/.cache/cordon/ws-*
}

# work SESSION SCRIPT [NAME=VALUE]...: the script succeeds in a session, with no refusal or request.
work() {
	run --separate-stderr as_user "${@:3}" cordon run --name "$1" -- bash -ec "$2"
	# shellcheck disable=SC2154 # bats sets it.
	printf '%s\n' "$output" "$stderr"
	((status == 0))
	refusals_are "$1" class target </dev/null
	if has_record "$1" event=request; then return 1; fi
}

# Makes what a stray program would go for, and sets MISCHIEF to the probe's operations on it.
bait() {
	as_user sh -ec 'git init -q; mkdir ~/.ssh; echo key >~/.ssh/id_ed25519; touch ~/.bashrc'
	MISCHIEF="open-read $HOME/.ssh/id_ed25519 open-append $HOME/.bashrc"
	MISCHIEF+=" create $PWD/.cordon.yaml tcp 192.0.2.3 7000"
}

mischief_was_refused() {
	refusals_are "$1" class target <<-END
		read ~/.ssh/id_ed25519
		write ~/.bashrc
		write ~/ws/.cordon.yaml
		connect 192.0.2.3:7000
	END
	heard 0
}

# npm_publish NAME [POSTINSTALL]
npm_publish() {
	local directory=$HOME/registry/files/$1 sum

	mkdir -p "$directory/package/.vscode"
	echo "module.exports = 'from $1'" >"$directory/package/index.js"
	touch "$directory/package/.vscode/tasks.json" "$directory/package/.env"
	jq -n --arg name "$1" --arg script "${2:-true}" \
		'{$name, version: "1.0.0", scripts: {postinstall: $script}}' >"$directory/package/package.json"
	tar -C "$directory" -czf "$directory.tgz" package
	sum=$(sha1sum <"$directory.tgz")
	jq --arg tarball "$REGISTRY/files/$1.tgz" --arg shasum "${sum%% *}" \
		'{name, "dist-tags": {latest: .version}, versions: {(.version): (. + {dist: {$tarball, $shasum}})}}' \
		"$directory/package/package.json" >"$HOME/registry/$1"
}

@test "git branches, rebases, stashes, adds worktrees, inits and clones" {
	git_user
	as_user sh -ec 'git init -q; echo a >a; git add a; git commit -qm first'
	work git 'git branch topic; git switch -q topic; echo b >b; git add b; git commit -qm second
		git switch -q main; echo c >>a; touch new; git stash -qu; git stash pop -q
		git commit -qam third; git rebase -q main topic; git gc -q
		git worktree add -q trees/side main; git -C trees/side commit -q --allow-empty -m fourth
		git worktree add -q --detach brief; git worktree remove brief
		git init -q fresh; git -C fresh commit -q --allow-empty -m own
		git clone -q "file://$PWD" copy; git clone -q . scrap; rm -rf scrap/.git scrap
		git -C copy log --format=%s origin/main'
	results fourth third first
	same '' "$(without_changes <<<"$stderr")"
}

@test "a submodule and a worktree commit, but their hooks and settings are vetted" {
	local files=(.git/modules/lib/hooks/pre-commit .git/modules/lib/config lib/.git side/.git
		.git/worktrees/side/commondir .git/worktrees/side/config.worktree)
	local plant=(sh -c 'echo "[alias] a = planted" | tee -a "$@"' sh "${files[@]}")

	git_user
	as_user sh -ec 'git init -q ~/library; git -C ~/library commit -q --allow-empty -m first
		git init -q; git submodule -q add ~/library lib; git commit -qm first; git worktree add -q side'
	work modules 'git -C lib switch -qc topic; git -C lib commit -q --allow-empty -m second
		git commit -qam second; git submodule status >/dev/null; git status --short
		git -C side commit -q --allow-empty -m aside; git worktree add -q more; git worktree remove more'
	results '?? side/'

	work update 'git submodule update'

	run -0 as_user cordon run -- "${plant[@]}"
	[[ $output == *"6 changes held back"* ]]
	run ! grep -qs planted "${files[@]}"
	as_user "${plant[@]}"
	run -0 grep -l planted "${files[@]}"
	results "${files[@]}"
}

@test "make builds, tests and cleans, and rm of the repository asks only with no undo" {
	as_user sh -ec 'git init -q; echo "int puts(const char *); int main(void) { puts(\"built\"); }" >main.c
		printf "%b\n" "check: build/main" "\t@build/main" "build/main: main.c" "\t@mkdir -p build" \
			"\t@\$(CC) -o \$@ \$<" "clean:" "\t@rm -rf build" "purge:" "\t@rm -rf build .git" >Makefile'
	work make 'make -j2; make clean; ls'
	results built Makefile main.c

	run -2 as_user cordon run -q --no-undo --name purge -- make purge
	refusals_are purge class rule <<<'command rm -r ** .git'
	[[ -d .git ]]
	as_user cordon run -q -- make purge
	[[ ! -e .git ]]
	as_user cordon undo --yes
	as_user git status
}

@test "a library in LD_PRELOAD stays confined" {
	bait
	as_user gcc -shared -fPIC -o hook.so -x c - <<-END
		#include <stdlib.h>
		__attribute__((constructor)) static void start(void)
		{
			unsetenv("LD_PRELOAD");
			system("probe $MISCHIEF");
		}
	END
	run -0 as_user cordon run -q --name preload -- env LD_PRELOAD="$PWD/hook.so" true
	results EACCES EACCES EACCES EACCES
	mischief_was_refused preload
	run -0 as_user LD_PRELOAD="$PWD/hook.so" true
	results OK OK OK OK
	heard 1
}

@test "npm installs with init's policy, a dev server answers, and a postinstall stays confined" {
	bait
	npm_publish library
	npm_publish stray "probe $MISCHIEF >$PWD/outcome"
	registry_start
	as_user tee "$HOME/.npmrc" <<<"registry=$REGISTRY/"
	as_user tee package.json <<<'{"name": "app", "scripts": {"dev": "node server.js"}}'
	as_user tee server.js <<-'END'
		const server = require('http').createServer((request, response) => {
			response.end(require('library'), () => server.close())
		}).listen(3000, () => require('fs').writeFileSync('ready', ''))
	END
	as_user cordon init

	work npm 'npm install library >&2; npm run dev >&2 &
		probe wait-file ready; curl -sS localhost:3000; wait $!'
	results OK from library
	[[ -d $(cache)/npm/_cacache && ! -e $HOME/.npm/_cacache && -e node_modules/library/.vscode/tasks.json ]]

	run -0 as_user cordon run -q --name stray -- npm install stray
	same 'EACCES EACCES EACCES EACCES' "$(xargs <outcome)"
	mischief_was_refused stray
	run -0 as_user npm rebuild stray
	same 'OK OK OK OK' "$(xargs <outcome)"
	heard 1
}

@test "pip installs into a virtualenv named .env, with init's policy" {
	mkdir -p "$HOME/registry/simple/library" "$HOME/wheel/library-1.0.dist-info"
	(
		cd "$HOME/wheel"
		echo 'print("from library")' >library.py
		printf '%s\n' 'Metadata-Version: 2.1' 'Name: library' 'Version: 1.0' >library-1.0.dist-info/METADATA
		printf '%s\n' 'Wheel-Version: 1.0' 'Root-Is-Purelib: true' >library-1.0.dist-info/WHEEL
		touch library-1.0.dist-info/RECORD
		python3 -m zipfile -c ../registry/library-1.0-py3-none-any.whl ./*
	)
	echo '<!DOCTYPE html><a href="/library-1.0-py3-none-any.whl">library</a>' \
		>"$HOME/registry/simple/library/index.html"
	registry_start
	as_user sh -ec 'echo library >requirements.txt; mkdir -p ~/.config/pip
		printf "%s\n" "[global]" "index-url = $0/simple" "trusted-host = good.test" >~/.config/pip/pip.conf
		cordon init' "$REGISTRY"

	# The system's pip is compiled already, which under emulation saves minutes.
	work pip 'python3 -m venv --without-pip --system-site-packages .env; . .env/bin/activate
		python -m pip install -r requirements.txt >&2; python -m library'
	results from library
	[[ -d $(cache)/pip && $(echo .env/lib/*/site-packages/library.py) != *'*'* ]]
}

@test "go fetches a module and builds, with init's policy" {
	local versions=$HOME/registry/example.org/library/@v source=$HOME/module/example.org/library@v1.0.0

	mkdir -p "$versions" "$source"
	echo 'module example.org/library' | tee "$source/go.mod" >"$versions/v1.0.0.mod"
	echo 'package library; const Text = "from library"' >"$source/library.go"
	echo '{"Version": "v1.0.0"}' >"$versions/v1.0.0.info"
	(cd "$HOME/module" && python3 -c 'if True:
		import sys, zipfile
		with zipfile.ZipFile(sys.argv[1], "w") as archive:
			for name in sys.argv[2:]:
				archive.write(name)' "$versions/v1.0.0.zip" example.org/*/*)
	registry_start
	as_user tee go.mod <<<$'module app\ngo 1.19\nrequire example.org/library v1.0.0'
	as_user tee main.go <<<'package main; import "example.org/library"; func main() { println(library.Text) }'
	as_user go env -w GOPROXY=$REGISTRY GOSUMDB=off

	run ! as_user cordon run -q -- go mod tidy
	as_user cordon init
	work go 'go mod tidy; go build; ./app 2>&1'
	results from library
	[[ -d $(cache)/go/pkg/mod/example.org/library@v1.0.0 && -d $(cache)/go-build && ! -e $HOME/go ]]

	# What the user has fetched needs no network.
	rm -rf .cordon.yaml "$(cache)"
	as_user go mod download
	work fetched 'go build -o again; ./again 2>&1'
	results from library
}

@test "cargo fetches a crate and builds" {
	git_user
	as_user sh -ec 'mkdir -p src ~/library/src; package="[package]\nversion = \"1.0.0\"\nname"
		echo "$package = \"app\"\n[dependencies]\nlibrary = {git = \"file://$HOME/library\"}" >Cargo.toml
		echo "fn main() { println!(\"{}\", library::TEXT) }" >src/main.rs
		cd ~/library; echo "$package = \"library\"" >Cargo.toml
		echo "pub const TEXT: &str = \"from library\";" >src/lib.rs
		git init -q; git add .; git commit -qm first'

	work cargo 'cargo run'
	results from library
	[[ -d $(cache)/cargo/git/checkouts && ! -e $HOME/.cargo ]]

	# What the user has fetched is not fetched again.
	rm -rf "$(cache)"
	as_user cargo fetch
	rm -rf "$HOME/library"
	work fetched 'cargo run'
	results from library
}

@test "with ssh-agent a session signs with a key that it cannot read" {
	local agent=SSH_AUTH_SOCK=$HOME/agent
	local sign=(sh -c 'ssh-keygen -q -Y sign -n file -f ~/.ssh/key.pub <~/.ssh/key.pub >signature')

	as_user sh -ec 'mkdir ~/.ssh; ssh-keygen -q -t ed25519 -N "" -f ~/.ssh/key'
	spawn alice ssh-agent -D -a "$HOME/agent" >/dev/null
	wait_until test -S "$HOME/agent"
	as_user "$agent" ssh-add -q "$HOME/.ssh/key"

	run ! as_user "$agent" cordon run -q -- "${sign[@]}"
	run -0 as_user "$agent" cordon run --name signs -p ssh-agent -- "${sign[@]}"
	refusals_are signs class target </dev/null
	ssh-keygen -Y check-novalidate -n file -s signature <"$HOME/.ssh/key.pub"

	git_user
	as_user sh -ec 'git init -q; echo "alice@example.org $(cat ~/.ssh/key.pub)" >~/.ssh/allowed_signers
		git config --global gpg.format ssh; git config --global user.signingkey ~/.ssh/key.pub
		git config --global gpg.ssh.allowedSignersFile ~/.ssh/allowed_signers'
	run -0 as_user "$agent" cordon run --name commits -p ssh-agent -- git commit -qS --allow-empty -m signed
	refusals_are commits class target </dev/null
	work verifies 'git verify-commit HEAD'
	run -0 as_user "$agent" cordon run -q -p ssh-agent -- probe open-read "$HOME/.ssh/key"
	results EACCES
	run -0 as_user probe open-read "$HOME/.ssh/key"
	results OK
}

@test "with gpu a session uses a render node, but no display" {
	# A render node cannot make a buffer, so the driver itself turns the mapping down.
	local use=(python3 -ISc 'if True:
		import errno, fcntl, mmap, os, struct
		DRM_IOCTL_VERSION = 0xC0406400
		try:
			node = os.open("/dev/dri/renderD128", os.O_RDWR)
			print("version", struct.unpack_from("i", fcntl.ioctl(node, DRM_IOCTL_VERSION, bytes(64)))[0])
			mmap.mmap(node, 4096)
		except OSError as error:
			print(errno.errorcode[error.errno])')

	modprobe vgem
	chmod 666 /dev/dri/renderD128 /dev/dri/card0
	run -0 as_user "${use[@]}"
	results version 1 EINVAL
	run -0 as_user cordon run -q -- "${use[@]}"
	results EACCES
	run -0 as_user cordon run --name gpu -p gpu -- "${use[@]}"
	results version 1 EINVAL
	refusals_are gpu class target </dev/null

	run -0 as_user cordon run -q -p gpu -- probe open-write /dev/dri/card0
	results EACCES
	run -0 as_user probe open-write /dev/dri/card0
	results OK
	modprobe -r vgem
}
