# A real change to a watched file is a request. With nobody to ask, it is held back for 'cordon apply'.
# shellcheck disable=SC2016 # The inner shells expand it.
# vmtest: quick=newest sanitized
load ../lib/common
load ../lib/confine
load ../lib/ask
load ../lib/vetting

# ask_about SCRIPT: starts a session that waits for answers, and waits for its request.
ask_about() {
	spawn alice cordon run --ask wait --name asks -- "${USER_SH[@]}" "$1" >"$HOME/summary" 2>&1
	LAUNCHER=$!
	await_request
}

request_says() {
	same "$1" "$(jq -r '.target, .change[]' <<<"$REQUESTS" | sed "s|$PWD/||")"
}

last_session() {
	as_user cordon apply --json | jq -rs '.[0].session'
}

@test "a key of git's is a request that shows it, and one approval covers the hooks that follow" {
	local sum

	sum=$(printf '#!/bin/sh\nknown\n' | sha256sum)
	echo "vet: {files: [{match: '**/.checks/', known: ${sum%% *}}]}" |
		as_user sh -c 'mkdir -p ~/.config/cordon; cat >~/.config/cordon/policy.yaml'
	ask_about 'git config core.hooksPath .checks; mkdir .checks; hook .checks/pre-commit known'
	request_says $'.git/config\nset core.hookspath = .checks'
	[[ $(jq -r .exe <<<"$REQUESTS") == /usr/bin/git ]]
	[[ $(as_user cordon requests) == *'set core.hookspath = .checks'* ]]
	run ! as_user git config core.hooksPath
	as_user cordon approve "$ID"
	finish "$LAUNCHER"
	same '' "$(without_changes <"$HOME/summary")"
	[[ $(as_user git config core.hooksPath) == .checks && -x .checks/pre-commit ]]
	same 'approved' "$(outcomes asks | cut -d ' ' -f 1)"
}

@test "a denied key makes git fail, leaves no lock, and is not asked about again" {
	ask_about 'git config core.pager "$PLANT" || git config core.pager "$PLANT" || git config user.name Bob'
	as_user cordon deny "$ID"
	finish "$LAUNCHER"
	[[ $(as_user git config user.name) == Bob && ! -e .git/config.lock ]]
	run ! as_user git config core.pager
	same 'denied' "$(outcomes asks | cut -d ' ' -f 1)"
}

@test "files that are written together are one request with their lines, and the launcher waits for it" {
	ask_about 'hook .git/hooks/pre-commit "make lint"
		echo "{\"mcpServers\": {\"a\": {\"command\": \"b\"}}}" >.mcp.json'
	request_says '.git/hooks/pre-commit
+ #!/bin/sh
+ make lint
and in .mcp.json:
+ {"mcpServers": {"a": {"command": "b"}}}'
	run ! as_user cat .mcp.json
	as_user cordon approve "$ID"
	finish "$LAUNCHER"
	[[ -x .git/hooks/pre-commit && $(as_user cat .mcp.json) == *mcpServers* ]]
	same '' "$(held_paths)"
}

@test "an approval covers what was shown, and not what the session writes meanwhile" {
	local first

	ask_about 'hook .envrc first; probe wait-file /tmp/rewrite; hook .envrc second; probe wait-file ~/end'
	first=$ID
	touch /tmp/rewrite
	wait_until has_record asks event=request reason=changed
	rm /tmp/rewrite
	run ! as_user cordon approve "$first"
	await_request
	request_says $'.envrc\n+ #!/bin/sh\n+ second'
	as_user cordon deny "$ID"
	touch "$HOME/end"
	finish "$LAUNCHER"
	[[ ! -e .envrc ]]
}

@test "a request shows the script that a new setting leads to, and a later change to that is vetted" {
	ask_about 'hook monitor harmless; git config core.fsmonitor ./monitor; hook monitor'
	request_says $'.git/config\nset core.fsmonitor = ./monitor\nwhich leads to monitor:\n+ #!/bin/sh\n+ harmless'
	as_user cordon approve "$ID"
	await_request
	request_says "monitor"$'\n'"+ $PLANT"$'\n- harmless'
	as_user cordon deny "$ID"
	finish "$LAUNCHER"
	grep -x harmless monitor
}

@test "with nobody to ask, the summary says what was held back, and its command applies that" {
	run -0 session_sh --name alone -- 'git config core.hooksPath checks || :; git remote add origin /tmp/a
		hook .envrc "use nix"'
	[[ $output == *"2 changes held back"*"set core.hookspath = checks"*"+ use nix"* && ! -e .envrc ]]
	run -0 bash -c 'sed -n "s/^  remedy: //p" <<<"$0"' "$output"
	((${#lines[@]} == 1))
	has_record alone reason=held-back target="$PWD/.git/config" layer=vet
	run -1 session_sh -- "$output"
	[[ $output == *"cannot be done from inside a session"* ]]

	as_user cordon apply --dry-run "$(last_session)"
	[[ ! -e .envrc ]]
	as_user cordon apply "$(last_session)"
	same 'checks origin' "$(as_user git config core.hooksPath) $(as_user git remote)"
	[[ -x .envrc && $(as_user cordon apply) == 'No change is held back.' ]]
}

@test "apply takes single paths, discards, and overwrites nothing that has changed since" {
	local session

	user_sh 'echo mine >.envrc'
	run -0 session_sh --json -- 'echo theirs | tee .envrc mise.toml lefthook.yml >/dev/null'
	session=$(last_session)
	same "held-back cordon apply $session" "$(jq -r '"\(.event) \(.apply)"' <<<"$output" | sort -u)"
	user_sh 'echo newer >.envrc'
	run -1 as_user cordon apply "$session" .envrc
	[[ $output == *"has changed in the same place since"* && $(<.envrc) == newer ]]
	same applied "$(as_user cordon apply --json "$session" mise.toml | jq -r .state)"
	same $'.envrc\nlefthook.yml' "$(held_paths)"
	as_user cordon apply --discard "$session"
	[[ $(<mise.toml) == theirs && ! -e lefthook.yml && ! $(held_paths) ]]
}

@test "a grant of the file, or a harmless key in the user's policy, needs no request, and a wider grant does" {
	echo 'vet: {files: [{format: git-config, harmless: core.pager=less}]}' >"$HOME/policy.yaml"
	run -0 session_sh -p "$HOME/policy.yaml" --grant-write .envrc --grant-write . -- \
		'git config core.pager less; ! git config core.pager more; hook .envrc; hook mise.toml'
	same $'.git/config\nmise.toml' "$(held_paths)"
	[[ -e .envrc && $(as_user git config core.pager) == less ]]
}

@test "a nested session is vetted by the outer launcher, whatever its own policy" {
	run -0 session_sh -- 'cordon run -p none --allow-exec / --allow-write / -- sh -c "
		git config user.name Bob; git config core.pager more; echo command >.envrc"'
	same $'.envrc\n.git/config' "$(held_paths)"
	[[ $(as_user git config user.name) == Bob && ! -e .envrc ]]
}
