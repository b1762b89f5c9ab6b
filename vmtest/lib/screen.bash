# shellcheck shell=bash
# Helpers for cases that sit at a terminal: tmux, or libvterm behind a pty. Load common first.

tmux_call() {
	as_user LC_ALL=C.UTF-8 tmux -f /dev/null -S "$HOME/tmux" "$@" 3>&-
}

# screen_open tmux|vterm [COMMAND]...: the command is by default a shell with job control.
screen_open() {
	local command=("${@:2}")

	SCREEN=$1
	(($# > 1)) || command=(env 'PS1=$ ' bash --norc -i)
	if [[ $SCREEN == tmux ]]; then
		tmux_call new-session -d -x 80 -y 24 "${command[@]}"
	else
		rm -f ~/vterm.*
		spawn alice env --default-signal LC_ALL=C.UTF-8 emulator ~/vterm "${command[@]}"
		SCREEN_PID=$!
		wait_until test -e ~/vterm.screen
	fi
	(($# > 1)) || screen_await '$'
}

screen_close() {
	if [[ ${SCREEN:-} == tmux ]]; then
		tmux_call kill-server
	elif [[ ${SCREEN:-} ]]; then
		kill "$SCREEN_PID"
	fi || true
	SCREEN=
}

screen_teardown() {
	[[ ${BATS_TEST_COMPLETED:-} || ! ${SCREEN:-} ]] || screen_text || true
	screen_close
}

# The text, in tmux with its attributes, and then the cursor and which screen shows.
screen_text() {
	if [[ $SCREEN == tmux ]]; then
		tmux_call capture-pane -pe \; display -p '#{cursor_x},#{cursor_y} alternate=#{alternate_on}'
	else
		sed '$d' ~/vterm.screen
	fi
}

screen_has() {
	[[ $(screen_text) == *"$1"* ]]
}

screen_is() {
	[[ $(screen_text) == "$1" ]]
}

screen_await() {
	wait_until screen_has "$1"
}

# screen_returns_to TEXT: what screen_text has printed before.
screen_returns_to() {
	wait_until screen_is "$1" || same "$1" "$(screen_text)"
}

screen_type() {
	if [[ $SCREEN == tmux ]]; then
		# shellcheck disable=SC2046 # Each byte is a word.
		tmux_call send-keys -H $(printf %s "$1" | od -An -tx1 -v)
	else
		printf %s "$1" >~/vterm.keys
	fi
}

screen_enter() {
	screen_type "$1"$'\r'
}

screen_grow() {
	if [[ $SCREEN == tmux ]]; then
		tmux_call resize-window -x 100 -y 30
	else
		kill -USR1 "$SCREEN_PID"
	fi
}

# screen_answer KEY: presses it once the prompt takes keys.
screen_answer() {
	screen_await 'Your answer:' && screen_type "$1"
}
