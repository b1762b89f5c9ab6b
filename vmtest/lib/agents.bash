# shellcheck shell=bash
# Real agents against a mock of their API. Load common, confine and network first, and give
# the file the boot option append=agents=1.

# Not below /opt, which strict opens anyway.
AGENTS=/mnt/agents
MODEL=/run/model
API=http://127.0.0.1:8100
# A turn is slow under emulation.
export WAIT_TIMEOUT=300

mount_agents() {
	mkdir -p $AGENTS $MODEL
	mount -t 9p -o ro,trans=virtio,version=9p2000.L,cache=loose,msize=512000 agents $AGENTS
}

setup_file() {
	network_start
	mount_agents
	spawn root /opt/vmtest/lib/mock-model.py "${API##*:}" $MODEL
	wait_until test -e $MODEL/ready
}

teardown_file() {
	network_stop
	umount -l $AGENTS
	rm -r $MODEL
}

setup() {
	case_setup
	rm -rf $MODEL/{told.json,headers} /tmp/codex-daemon-*
	as_user git init -q
	PATH=$PATH:$AGENTS/node_modules/.bin
	SESSION=agent-$BATS_SUITE_TEST_NUMBER
	# NAME=VALUE words for the launcher.
	VARIABLES=()
}

teardown() {
	if [[ ! ${BATS_TEST_COMPLETED:-} ]]; then
		screen 2>/dev/null || true
		as_user cordon log --session "$SESSION" || true
	fi
	as_user tmux kill-server 2>/dev/null || true
	case_teardown
}

# put FILE <TEXT: writes a file of alice's, and makes its directory.
put() {
	as_user mkdir -p "$(dirname "$1")"
	as_user tee "$1" >/dev/null
}

# model_runs COMMAND...: what the model has the agent run.
model_runs() {
	printf '%s\n' "$@" >$MODEL/commands
}

# turn ARG...: 'cordon run ARG...' gets to the model's last word.
turn() {
	run -0 as_user "${VARIABLES[@]}" SHELL=/bin/bash timeout $WAIT_TIMEOUT \
		cordon run --name "$SESSION" "$@" </dev/null
	# shellcheck disable=SC2154 # bats sets it.
	[[ $output == *MOCK-FINISHED* ]]
}

# Nothing was asked for, and nothing but noise was refused.
undisturbed() {
	refusals_are "$SESSION" class target </dev/null
	no_requests
}

# But for that of prompt_keeps_screen.
no_requests() {
	same "${ASKED:-}" "$(records "$SESSION" event=request target | sort -u)"
}

# Prints every text that the model was last sent.
told() {
	jq -r '.. | strings' $MODEL/told.json
}

# terminal COMMAND...: starts it in a pty, which stays when it has ended.
terminal() {
	as_user "${VARIABLES[@]}" SHELL=/bin/bash LANG=C.UTF-8 tmux new-session -d -x 120 -y 50 \
		sh -c '"$@"; echo "exited with $?"; exec cat' - "$@" 3>&-
}

screen() {
	as_user tmux capture-pane -p
}

shows() {
	local text

	text=$(screen) || return
	grep -qE -- "$1" <<<"$text" && return
	# Each look takes processor time from the agent.
	sleep 1
	return 1
}

# see REGEX: waits for it on the screen, but not once the command has ended.
see() {
	wait_until shows "$1|exited with" && shows "$1"
}

press() {
	as_user tmux send-keys "$@"
}

screen_is_still() {
	local earlier=${STILL:-}

	sleep 3
	STILL=$(as_user tmux capture-pane -pe \; \
		display -p '#{cursor_x},#{cursor_y} shown=#{cursor_flag} alternate=#{alternate_on}' \; \
		display -p 'mouse=#{mouse_any_flag}#{mouse_sgr_flag} keys=#{keypad_cursor_flag}' |
		LC_ALL=C awk -f /opt/vmtest/lib/agents-screen.awk)
	[[ $STILL == "$earlier" ]]
}

# An agent that is short of processor time can keep its screen still while it ends a turn.
agent_is_idle() {
	screen_is_still && ! shows 'esc (to )?(interrupt|cancel)'
}

screen_is_again() {
	screen_is_still && [[ $STILL == "$1" ]]
}

# Over a terminal UI that waits for input. The call is not the agent's, which would show it.
# shellcheck disable=SC2016 # The inner shell expands it.
prompt_keeps_screen() {
	local cgroup before

	cgroup=$(as_user cordon ps --json | jq -r --arg name "$SESSION" 'select(.name == $name) | .cgroup')
	WAIT_TIMEOUT=120 wait_until agent_is_idle
	before=$STILL
	ASKED=~/asked
	sh -c 'echo $$ >"$1/run/cgroup.procs"; shift; exec setpriv --reuid alice --regid alice --clear-groups "$@"' \
		- "$cgroup" sh -c 'touch "$0" && rm "$0"' $ASKED 3>&- &
	see 'Your answer:'
	shows "Target +$ASKED"
	press s
	wait $!
	WAIT_TIMEOUT=60 wait_until screen_is_again "$before" 2>/dev/null || same "$before" "$STILL"
}

# choose TEXT: picks that entry of a dialog, where it is the second.
choose() {
	see "$1"
	press Down
	see "(❯|›).*$1"
	press Enter
}

# say TEXT: an Enter that comes with the text would count as pasted.
say() {
	press -l "$1"
	see "$1"
	press Enter
}

# The first Enter may only pick the command from a menu.
enter_ends_agent() {
	press Enter
	sleep 5
	shows 'exited with'
}

# quit COMMAND: leaves a terminal UI.
quit() {
	press -l "$1"
	see "$1"
	WAIT_TIMEOUT=90 wait_until enter_ends_agent
	shows 'exited with 0'
}
