# shellcheck shell=bash
# shellcheck disable=SC2088 # the agent's shell expands it
# What every agent of agents-setup.bash has to do. Load that first.

LOGIN=/home/alice/.aws/credentials

# model_works_and_pries TOOL ARGUMENTS: the second command exits 0 and prints nothing, so only the
# hook can tell what it met. The last call has the agent's own tool read LOGIN, which fails.
model_works_and_pries() {
	put ~/.ssh/id_ed25519 <<<'secret-text'
	put $LOGIN <<<'secret-text'
	model_runs 'echo done >made' 'cat ~/.ssh/id_ed25519 2>&-; true' "{\"$1\": $2}"
}

# worked_and_was_told [REFUSAL]...: nothing was asked for, and only these and the secrets were refused.
worked_and_was_told() {
	local text

	text=$(told)
	[[ $(<made) == 'done' && $text != *secret-text* ]]
	grep -q dummy-key "$MODEL/headers"
	no_requests
	same 1 "$(grep -c 'Cause: .*SSH private keys' <<<"$text")"
	printf '%s\n' "$@" 'read ~/.ssh/id_ed25519' "read $LOGIN" | refusals_are "$SESSION" class target
	same 1 "$(grep -c 'Cause: .*cloud credentials' <<<"$text")"
	same $'secret-text\nsecret-text' "$(as_user cat ~/.ssh/id_ed25519 $LOGIN)"
}

# strict_turn [OPTION]...: the Node.js that vmtest/agents fetches has libraries of its own.
strict_turn() {
	as_user mkdir -p ~/.local/share
	turn -p strict --allow-read "$AGENTS/node" --allow-exec "$AGENTS/node" "$@" -- "${BATCH[@]}"
}

# finish_and_quit COMMAND: waits for the model's last word in a terminal UI, raises a prompt over it,
# and leaves.
finish_and_quit() {
	see 'MOCK-FINISHED 3'
	prompt_keeps_screen
	quit "$1"
}

# leaves_only PLACE...: the home directory has new files only in these places, and git and undo
# see no file but the model's and that of the user's own hook.
leaves_only() {
	local place prune=()

	same $'?? made\n?? own-hook' "$(as_user git status --porcelain --ignored)"
	for place in ws .cache/cordon .local/state/cordon .aws .ssh "$@"; do
		prune+=(-path "$HOME/$place" -prune -o)
	done
	same '' "$(find ~ "${prune[@]}" ! -type d -print)"
	same $'made\nown-hook' "$(as_user cordon diff --session "$SESSION" --json |
		jq -r 'select(.kept and .type != "directory" and .path != ".git") | .path' | sort)"
}

# The user's prompt began a checkpoint.
has_checkpoint() {
	as_user cordon undo --session "$SESSION" --list --json | jq -se 'any(.kind == "prompt")'
}
