# Caches, signing, and remedies that give what the user means.
# vmtest: quick=oldest
# shellcheck disable=SC2016 # The inner shells expand it.
load ../lib/common
load ../lib/confine
load ../lib/ask
load ../lib/vetting

# Runs the first remedy in $output, as if it were pasted.
paste_remedy() {
	local remedy=${output#*remedy: }

	as_user sh -c "${remedy%%$'\n'*}"
}

@test "a workspace's cache lasts from session to session, and nothing else uses it" {
	local cache

	user_sh 'mkdir -p ~/other ~/.cache/ms-playwright/chromium-1 ~/.cache/tool; echo browser >~/.cache/ms-playwright/chromium-1/a'
	run -0 session_sh --name first -- 'mkdir "$XDG_CACHE_HOME/tool"; echo kept >"$XDG_CACHE_HOME/tool/a"
		: >"$XDG_RUNTIME_DIR/lock"; echo "$XDG_CACHE_HOME"'
	cache=$output
	[[ $cache == "$HOME"/.cache/cordon/ws-* && -e ${cache%/*}/CACHEDIR.TAG && ! -e $HOME/.cache/tool/a ]]
	refusals_are first class target </dev/null
	run -0 session_sh -q -- 'cd "$XDG_CACHE_HOME"; cat tool/a ms-playwright/chromium-1/a
		probe open-write ms-playwright/chromium-1/a; cd - >/dev/null; cordon run -- sh -c "cat \$XDG_CACHE_HOME/tool/a"'
	results kept browser EACCES kept
	run -0 session_sh -q -p read-only -- 'probe create "$XDG_CACHE_HOME/a" create "$1/a"' "$cache"
	results OK EACCES
	run -0 session_sh -q -w "$HOME/other" -- 'probe create "$1/a" open-read "$XDG_CACHE_HOME/tool/a"' "$cache"
	results EACCES ENOENT

	touch -d '40 days ago' "$cache"
	user_sh 'mkdir ~/third'
	session_sh -w "$HOME/third" -- true
	[[ ! -e $cache && -e $(echo "$HOME"/.cache/cordon/other-*) ]]
}

@test "a cache stays where it is if the session may write it there, or may not write the new one" {
	local show='echo "${npm_config_cache:-unset} ${GOCACHE:-unset}"'

	run -0 as_user GOCACHE="$PWD/go" cordon run --allow-write "$HOME/.npm" -- sh -c "$show"
	results unset "$PWD/go"
	as_user tee .cordon.yaml <<<'write: {default: deny, allow: [.]}'
	run -0 as_user cordon run -q -- sh -c "$show"
	results unset unset
}

@test "gpg checks a signature with no ask, signs after one, and hands out no key" {
	user_sh 'gpg -q --batch --passphrase "" --quick-generate-key alice@example.org ed25519 2>/dev/null
		git config --global user.signingkey alice@example.org; git config --global commit.gpgsign true
		git commit -q --allow-empty -m outside; gpg --export-secret-keys | grep -qa alice'
	run -0 session_sh --name checks -- 'git verify-commit HEAD'
	refusals_are checks class target </dev/null
	run ! session_sh -q -- 'git commit -q --allow-empty -m refused'

	spawn alice cordon run --name signs --ask wait -- git commit -q --allow-empty -m asked
	await_request
	[[ $REQUESTS == *S.gpg-agent.extra* ]]
	as_user cordon approve "$ID"
	finish $!
	same 'approved answer' "$(outcomes signs)"
	run -0 session_sh --name profile -p gpg-agent -- 'git commit -q --allow-empty -m profile'
	refusals_are profile class target </dev/null
	user_sh 'git verify-commit HEAD HEAD~'

	run -0 session_sh -q -p gpg-agent -- 'gpg --batch --export-secret-keys 2>/dev/null | wc -c
		probe open-read "$1"' "$(echo "$HOME"/.gnupg/private-keys-v1.d/*)"
	results 0 EACCES
	as_user gpgconf --kill all
}

@test "a push to a bare repository takes one paste, or one answer" {
	user_sh 'git init -q --bare ~/remotes/app.git; git remote add origin ~/remotes/app.git'
	run ! as_user cordon run -- git push -q origin main
	[[ $output == *"remedy: cordon run --grant-write $HOME/remotes/app.git -- git push"* ]]
	paste_remedy
	same first "$(as_user git -C "$HOME/remotes/app.git" log --format=%s main)"

	user_sh 'echo more >>file; git commit -qam second'
	spawn alice cordon run --name push --ask wait -- git push -q origin main
	await_request
	[[ $REQUESTS == *"\"covers\":\"$HOME/remotes/app.git\""* ]]
	as_user cordon approve --scope directory "$ID"
	finish $!
	same 'approved answer' "$(outcomes push)"
	same $'second\nfirst' "$(as_user git -C "$HOME/remotes/app.git" log --format=%s main)"
}

@test "the remedy for a worktree that was half made works, and says that it repeats the command" {
	run ! as_user cordon run -- git worktree add -q ../x -b x
	[[ $output == *"may have done part of its work"* ]]
	paste_remedy
	same x "$(as_user git -C ../x branch --show-current)"
}

@test "a write to what runs outside says so, and is not saved" {
	spawn alice cordon run --ask wait -- probe create "$HOME/.bashrc" >"$HOME/out" 2>&1
	await_request
	[[ $REQUESTS == *'"runs_outside":true'* ]]
	run ! as_user cordon approve --scope always "$ID"
	[[ $output == *"runs outside the session"* && ! -e $HOME/.config/cordon/grants.yaml ]]
	as_user cordon deny "$ID"
	finish $!
	grep -q 'warning: what is written here runs outside the session' "$HOME/out"
}

@test "git's own hard reset passes, and the same words from a shell ask" {
	user_sh 'echo change >>file; touch new'
	run -0 session_sh -q --name own -- 'git stash -qu; git stash pop -q; git clean -fdn'
	results Would remove new
	refusals_are own class target </dev/null
	run ! session_sh -q --no-undo -- 'git reset -q --hard --no-recurse-submodules'
	grep -q change file
	user_sh 'git reset -q --hard --no-recurse-submodules'
	same first "$(<file)"
}
