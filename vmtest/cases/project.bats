# A workspace's .cordon.yaml, saved grants, and the read-only and unrestricted profiles.
# shellcheck disable=SC2016 # The inner shells expand it.
# vmtest: quick=oldest
load ../lib/common

setup() {
	case_setup
	daemon_ensure
	as_user sh -c 'mkdir ~/out ~/.aws && touch plans ~/.aws/credentials'
}

teardown() {
	stop_servers
	case_teardown
}

@test "an untrusted .cordon.yaml widens nothing, and editing a trusted one ends the trust" {
	local ops=(create "$HOME/out/a" open-read "$HOME/.aws/credentials" tcp 127.0.0.1 7001
		shell 'test "$GH_TOKEN$PLANTED" = ab' open-read plans open-append .cordon.yaml)
	local narrowed=(EACCES EACCES EACCES EPERM EACCES EACCES)

	as_user tee .cordon.yaml <<-'EOF'
		extends: [unrestricted, more.yaml]
		read: {grant: [~/.aws], deny: [plans]}
		write: {default: allow, allow: [~/out], quiet: [~/out]}
		env: {grant: [GH_TOKEN], set: {PLANTED: b}}
	EOF
	as_user tee more.yaml <<<'connect: {allow: ["localhost:7001"]}'
	serve "$BATS_TEST_TMPDIR/server" tcp 127.0.0.1 7001
	run -0 as_user GH_TOKEN=a PLANTED=b probe "${ops[@]}"
	results OK OK OK OK OK OK

	run -0 as_user GH_TOKEN=a cordon run -q --name untrusted -- probe "${ops[@]}"
	results "${narrowed[@]}"
	refusals_are untrusted layer class target <<-EOF
		own write ~/out/a
		own read ~/.aws/credentials
		own connect 127.0.0.1:7001
		project read ~/ws/plans
		own write ~/ws/.cordon.yaml
	EOF

	as_user cordon trust
	run -0 as_user GH_TOKEN=a cordon run -q -- probe "${ops[@]}" open-append more.yaml
	results OK OK OK OK EACCES EACCES EACCES

	echo '# edited' >>more.yaml
	run -0 --separate-stderr as_user GH_TOKEN=a cordon run -- probe "${ops[@]}"
	results "${narrowed[@]}"
	# shellcheck disable=SC2154 # bats sets it.
	[[ $stderr == *"no longer trusted, because $PWD/more.yaml has changed"* ]]
}

@test "even an unrestricted session can neither trust a project nor save a grant" {
	as_user sh -c 'mkdir -p ~/.config/cordon && touch .cordon.yaml'
	run -1 as_user cordon run -q -p unrestricted -- env -u CORDON_SESSION cordon trust
	[[ $output == *"Permission denied"* ]]
	run -0 as_user cordon run -q -p unrestricted -- \
		probe create "$HOME/.config/cordon/grants.yaml" rename "$HOME/.config" "$HOME/moved"
	results EACCES EXDEV
	[ -z "$(ls -A "$HOME/.config/cordon")" ]
	run -0 as_user cordon trust
}

@test "read-only writes only its TMPDIR whatever is granted, and unrestricted keeps its denies" {
	local ops=(open-read plans create new create /tmp/project-case create "$HOME/out/a"
		open-read "$HOME/.aws/credentials" create .cordon.yaml shell 'echo >"${TMPDIR:-.}/a"')

	run -0 as_user cordon run -q --name plan -p read-only --grant-write new -- probe "${ops[@]}"
	results OK EACCES EACCES EACCES EACCES EACCES OK
	wait_for_record plan layer=mode target="$PWD/new"

	run -0 as_user cordon run -q --name free -p unrestricted --deny-read plans -- probe "${ops[@]}"
	results EACCES OK OK OK OK EACCES OK
	wait_for_record free target="$PWD/plans" verdict=deny
	as_user cordon log --json --session free |
		jq -se 'any(.[].lost[]?; startswith("unrestricted: "))'

	run -0 as_user probe "${ops[@]}" unlink /tmp/project-case
	results OK OK OK OK OK OK OK OK
}

@test "a saved grant opens its own name only, and not under none" {
	as_user mkdir -p "$HOME/.config/cordon"
	as_user tee "$HOME/.config/cordon/grants.yaml" <<<"workspaces: {$PWD: {write: ['~/out/\\*']}}"
	run -0 as_user cordon run -q -- probe create "$HOME/out/*" create "$HOME/out/a"
	results OK EACCES
	run -0 as_user cordon run -q -p none --allow-exec /usr -- probe create "$HOME/out/*"
	results EACCES
	run -0 as_user probe create "$HOME/out/*" create "$HOME/out/a"
	results OK OK
}
