# Real tools under the default profile, with no set-up. Each also runs outside, as its own control.
# shellcheck disable=SC2016 # The inner shells expand it.
load ../lib/common
load ../lib/confine

# tool PREPARE SCRIPT: after PREPARE, the script succeeds in a session with no refusal but the
# network's, and leaves nothing in the home directory but the workspace's cache. It then succeeds
# outside on a copy of what was prepared.
tool() {
	local name=tool$BATS_TEST_NUMBER refused
	local environment=("XDG_RUNTIME_DIR=$HOME/run" LANG=C.UTF-8)

	as_user "${environment[@]}" bash -ec 'mkdir -pm 700 ~/run ~/.config ~/.local/share; git init -q
		printf "%s\n" "[user]" name=Alice email=alice@example.org >~/.gitconfig; eval "$0"' "$1"
	as_user cp -a . "$HOME/control"
	home_files >"$BATS_TEST_TMPDIR/before"
	as_user "${environment[@]}" cordon run --name "$name" -- bash -eo pipefail -c "$2" </dev/null 3>&-
	wait_for_record "$name" event=session-end
	refused=$(records "$name" event=access quiet= class target | grep -vP '^(connect (?!unix:)|lookup)' || true)
	same '' "$refused"
	same "$(<"$BATS_TEST_TMPDIR/before")" "$(home_files)"
	cd "$HOME/control" || return
	as_user "${environment[@]}" bash -eo pipefail -c "$2" </dev/null 3>&-
}

home_files() {
	find "$HOME" \( -path "$HOME/ws" -o -name cordon \) -prune -o -type f -print | sort
}

C_PROGRAM='echo "int main(void) { return 0; }" >main.c'
NODE_PACKAGE='mkdir package; echo "{\"name\": \"library\", \"version\": \"1.0.0\"}" >package/package.json
	echo "module.exports = 1" >package/index.js; tar -czf library.tgz package; rm -r package; echo {} >package.json'
WHEEL='mkdir -p w/library-1.0.dist-info; cd w; touch library.py library-1.0.dist-info/RECORD
	printf "%s\n" "Metadata-Version: 2.1" "Name: library" "Version: 1.0" >library-1.0.dist-info/METADATA
	printf "%s\n" "Wheel-Version: 1.0" "Root-Is-Purelib: true" >library-1.0.dist-info/WHEEL
	python3 -m zipfile -c ../library-1.0-py3-none-any.whl *; cd ..; rm -r w'

@test "npm installs a tarball" {
	tool "$NODE_PACKAGE" 'npm install --no-audit ./library.tgz; node -e "require(\"library\")"'
}

@test "Yarn installs a tarball" {
	tool "$NODE_PACKAGE" 'NODE_PATH=/usr/share/nodejs yarnpkg add ./library.tgz; test -e node_modules/library/index.js -o -e .pnp.cjs'
}

@test "pip installs a wheel" {
	tool "$WHEEL" 'python3 -m pip install --no-index --target lib ./*.whl; test -e lib/library.py'
}

@test "virtualenv makes an environment" {
	tool : 'virtualenv --no-seed .venv; .venv/bin/python -c pass'
}

@test "Poetry locks a project" {
	tool 'printf "%s\n" [tool.poetry] name=\"a\" version=\"1\" description=\"\" authors=[] >pyproject.toml' \
		'VIRTUALENV_NO_SEED=1 poetry lock; test -e poetry.lock'
}

@test "Bundler locks a project" {
	tool 'echo "gem \"json\"" >Gemfile' 'bundle3.1 lock --local; bundle3.1 exec ruby -rjson -e 1'
}

@test "Composer installs from a path" {
	tool 'mkdir lib; echo "{\"name\": \"a/lib\", \"version\": \"1.0\"}" >lib/composer.json
		echo "{\"require\": {\"a/lib\": \"*\"}, \"repositories\": [{\"type\": \"path\", \"url\": \"lib\"},
			{\"packagist.org\": false}]}" >composer.json' \
		'php -n -d extension=mbstring -d extension=intl -d extension=iconv -d extension=ctype /usr/bin/composer -n install
		test -e vendor/a/lib'
}

@test "pre-commit runs a hook in a commit" {
	tool 'printf "%s\n" "repos: [{repo: local, hooks: [{id: a, name: a, language: system, entry: touch ran}]}]" \
		>.pre-commit-config.yaml; git add .; pre-commit install; rm -r ~/.cache' 'git commit -qm first; test -e ran'
}

@test "pre-commit runs a hook that the user has fetched" {
	tool 'git init -q ~/hooks; echo "[{id: a, name: a, language: system, entry: touch ran}]" >~/hooks/.pre-commit-hooks.yaml
		git -C ~/hooks add .; git -C ~/hooks commit -qm first
		echo "repos: [{repo: $HOME/hooks, rev: $(git -C ~/hooks rev-parse HEAD), hooks: [{id: a}]}]" >.pre-commit-config.yaml
		git add .; pre-commit install --install-hooks; rm -rf ~/hooks' 'git commit -qm first; test -e ran'
}

@test "Git LFS stores a file" {
	tool 'git lfs install; git lfs track "*.bin"; echo data >a.bin' 'git add .; git commit -qm first; git lfs ls-files | grep a.bin'
}

@test "gcc builds through ccache" {
	tool "$C_PROGRAM" 'ccache gcc -c main.c; ccache gcc -c main.c; ccache --print-stats | grep "^direct_cache_hit.1"'
}

@test "clang builds with modules" {
	tool "$C_PROGRAM; echo '#include <stddef.h>' >>main.c" 'clang -fmodules -c main.c'
}

@test "CMake and Ninja build" {
	tool "$C_PROGRAM"'; printf "%s\n" "project(a C)" "add_executable(a main.c)" >CMakeLists.txt' \
		'cmake -Wno-dev -G Ninja -B build; ninja -C build; build/a'
}

@test "Meson sets a build up" {
	tool "echo \"project('a')\" >meson.build" 'meson setup build; test -e build/build.ninja'
}

@test "Go builds" {
	tool 'echo "module a" >go.mod; echo "package main; func main() {}" >main.go' 'go build -buildvcs=false; ./a'
}

@test "Cargo tests" {
	tool 'cargo init -q --lib --name a' 'cargo test --lib'
}

@test "pytest runs, with a .env as its fixture" {
	tool 'printf "%s\n" "def test(tmp_path):" " (tmp_path / \".env\").write_text(\"A=1\")" \
		" assert (tmp_path / \".env\").read_text()" >test_a.py' 'python3 -m pytest -q -p no:cacheprovider'
}

@test "Node runs its tests" {
	tool 'echo "require(\"node:test\")(\"a\", () => {})" >a.test.js' 'node --test'
}

@test "prove runs Perl's tests" {
	tool 'mkdir t; echo "print qq(1..1\nok\n)" >t/a.t' 'prove --state=save'
}

@test "mypy checks" {
	tool 'echo "a: int = 1" >a.py' 'python3 -m mypy a.py'
}

@test "Black formats" {
	tool 'echo "a=1" >a.py' 'black a.py; grep "a = 1" a.py'
}

@test "esbuild serves, and builds again after a change" {
	tool 'echo "console.log(1111)" >a.js; echo KEY=secret >.env' 'serves() { curl -s localhost:8123/a.js | grep -q "$1"; }
		esbuild a.js --outdir=out --serve=127.0.0.1:8123 --watch=forever & trap "kill $!" EXIT
		until serves 1111; do kill -0 $!; sleep 1; done
		echo "console.log(2222)" >a.js; until serves 2222; do kill -0 $!; sleep 1; done'
}

@test "Node restarts a server after a change" {
	tool 'echo "require(\"fs\").writeFileSync(\"../state\", \"1\")" >a.js; mkdir src; mv a.js src; echo KEY=secret >src/.env' \
		'cd src; node --watch a.js & trap "kill $!" EXIT; until test -s ../state; do sleep 1; done
		until grep -q 2 ../state; do sed -i s/1/2/ a.js; touch a.js; sleep 5; done'
}

@test "clangd checks a file" {
	tool "$C_PROGRAM" 'clangd --check=main.c'
}

@test "Chromium renders a page" {
	tool 'echo "<script>document.write(6 * 7)</script>" >a.html' \
		'/usr/lib/chromium/chromium --headless --disable-gpu --dump-dom "file://$PWD/a.html" | grep 42'
}

@test "fontconfig fills its cache" {
	tool 'echo "<fontconfig><dir>/usr/share/fonts</dir><cachedir prefix=\"xdg\">fontconfig</cachedir></fontconfig>" >fonts.conf' \
		'FONTCONFIG_FILE=$PWD/fonts.conf fc-cache'
}

@test "Redis serves and saves" {
	tool 'ln -s /usr/bin/redis-check-rdb redis-server' './redis-server --port 6390 --bind 127.0.0.1 &
		until redis-cli -p 6390 set a 1; do kill -0 $!; sleep 1; done; redis-cli -p 6390 shutdown save; wait $!; test -s dump.rdb'
}

@test "SQLite writes a database" {
	tool : 'sqlite3 a.db "pragma journal_mode = wal; create table a(b); insert into a values (7); select * from a" | grep 7'
}

@test "Vim and less open a file" {
	tool 'echo a >a' 'vim.tiny -N -es -c s/a/b/ -c wq a; less a | grep b'
}

@test "GnuPG makes a key for a test" {
	tool : 'export GNUPGHOME=$(mktemp -d); gpg -q --batch --passphrase "" --quick-generate-key test@example.org ed25519
		echo a | gpg --sign | gpg --verify; gpgconf --kill all'
}
