#!/usr/bin/env bats
# shellcheck disable=SC2016 # settings hold ${...}
load scratch

# bare [NAME=VALUE]... ARG...: runs cordon with none of this machine's settings.
bare() {
	local variables=()

	while [[ $1 == *=* ]]; do
		variables+=("$1")
		shift
	done
	env -i HOME="$HOME" PATH="$PATH" "${variables[@]}" cordon "$@"
}

# hosts [NAME=VALUE]...: the hosts that init would write, on one line.
hosts() {
	bare "$@" init --dry-run --json | jq -r '.hosts | join(" ")'
}

@test "init shows, writes and trusts a clean policy for the toolchains that it finds" {
	touch package.json pyproject.toml Cargo.toml go.mod
	run -0 bare init --dry-run
	local shown=$output
	[[ ! -e .cordon.yaml && ! -e ~/.config ]]

	run -0 bare init
	[[ $output == "$shown"$'\n\n'"trusted "*" $PWD/.cordon.yaml" && $(<.cordon.yaml) == "$shown" ]]
	run -0 bare check --strict
	[ "$output" = "the default policy: ok" ]
	for host in registry.npmjs.org files.pythonhosted.org static.crates.io sum.golang.org; do
		run -0 bare why connect $host:443
	done
	run -3 bare why write ~/.npm/_cacache
	run -3 bare why connect registry.npmjs.org:22
}

@test "with no toolchain the policy opens nothing" {
	run -0 bare init --json
	has '.profiles == [] and .hosts == [] and .written and .path == $home + "/ws/.cordon.yaml"'
	run -0 bare trust --show
	[[ $output == *"It opens nothing." ]]
}

@test "init replaces nothing, and leaves nothing when it cannot trust" {
	echo '# mine' >.cordon.yaml
	run -1 bare init
	[[ $output == *"exists already"* && $(<.cordon.yaml) == '# mine' && ! -e ~/.config ]]
	ln -sf ~/target .cordon.yaml
	run -1 bare init
	[ ! -e ~/target ]

	rm .cordon.yaml
	mkdir -p ~/.config/cordon
	echo damaged >~/.config/cordon/trust.json
	run -1 bare init
	[[ $output == *trust.json* && ! -e .cordon.yaml ]]
	cd ~
	run -1 bare init
	[[ $output == *"your home directory"* ]]
	run -2 bare init ws
}

@test "each registry comes from the user's settings, and a variable beats a file" {
	touch package.json yarn.lock requirements.txt Cargo.toml go.mod
	mkdir -p ~/.config/{pip,go,uv} ~/.cargo
	printf '\xef\xbb\xbfregistry = "https://NPM.example.org/"\r\n; registry=https://old.example.org\r\n' >~/.npmrc
	echo 'npmRegistryServer: "http://yarn.example.org"' >~/.yarnrc.yml
	printf '%s\n' '[global]' 'Index_URL: https://pip.example.org:8443/simple' 'extra-index-url =' \
		'  https://a.example.org' '  http://[2001:db8::1]/simple' >~/.config/pip/pip.conf
	printf '[[index]]\nurl = "https://uv.example.org/simple"\n' >~/.config/uv/uv.toml
	printf '%s\n' '[source.crates-io]' 'replace-with = "m"' '[source.m]' \
		"registry = 'sparse+https://cargo.example.org/' # ours" >~/.cargo/config.toml
	echo 'GOPROXY=https://go.example.org|http://localhost:3000,direct' >~/.config/go/env

	run -0 hosts
	[ "$output" = "npm.example.org:443 yarn.example.org:80 pip.example.org:8443 a.example.org:443 \
[2001:db8::1]:80 uv.example.org:443 cargo.example.org:443 go.example.org:443 localhost:3000" ]
	rm yarn.lock requirements.txt Cargo.toml
	run -0 hosts NPM_CONFIG_REGISTRY=http://127.0.0.1:4873 GOPROXY=off
	[ "$output" = 127.0.0.1:4873 ]
}

@test "a scope's registry in Yarn's settings adds to the main one" {
	local scopes=$'npmScopes:\n  acme:\n    npmRegistryServer: https://acme.example.org'

	touch package.json yarn.lock
	printf '%s\n' 'npmRegistryServer: https://yarn.example.org' "$scopes" >~/.yarnrc.yml
	[ "$(hosts)" = 'registry.npmjs.org:443 yarn.example.org:443 acme.example.org:443' ]
	echo "$scopes" >~/.yarnrc.yml
	echo '"@old:registry" "https://old.example.org"' >~/.yarnrc
	[ "$(hosts)" = 'registry.npmjs.org:443 acme.example.org:443 old.example.org:443 registry.yarnpkg.com:443' ]
}

@test "the repository chooses no host" {
	touch package.json Cargo.toml
	mkdir .cargo
	echo 'registry=https://planted.example.org' | tee .npmrc >.cargo/config.toml
	local public='registry.npmjs.org:443 index.crates.io:443 static.crates.io:443'

	[ "$(hosts)" = "$public" ]
	[ "$(hosts npm_execpath=npm npm_config_registry=https://planted.example.org)" = "$public" ]
	ln -s ws/.npmrc ~/.npmrc
	run -0 hosts CARGO_HOME="$PWD/.cargo"
	[[ $output == *"lies in the workspace"*"$public" && $output != *planted* ]]
}

@test "no credential is shown or written, and npm is told its registries" {
	touch package.json go.mod
	cat >~/.npmrc <<-'EOF'
		registry=https://me:SECRET@npm.example.org/repository/npm-all/?key=SECRET
		//npm.example.org/:_authToken=SECRET
		@a:registry=https://a.example.org/SECRET0123456789/npm/
		@b:registry=https://SECRET:1/2@b.example.org/
		@c:registry=https://${HOST}/
		@d:registry=https://d.example.org
	EOF
	run -0 bare GOPROXY=https://SECRET:1,2@go.example.org,direct init
	[[ ${output,,} != *secret* && $output == *"could hold a token"*"no plain HTTP address"* ]]
	run ! grep -i secret .cordon.yaml
	grep -qF '"npm_config_registry": "https://npm.example.org/repository/npm-all/"' .cordon.yaml
	grep -qF '"npm_config_@d:registry": "https://d.example.org"' .cordon.yaml
	run -0 bare why connect a.example.org:443
	run -0 bare why connect go.example.org:443
	run -0 bare check --strict
}
