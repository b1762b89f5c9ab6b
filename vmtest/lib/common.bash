# shellcheck shell=bash
# Helpers for the guest: users, waiting, comparing, the daemon and a fresh home.
#
# Loading this file gives a case file a setup() and a teardown(). A file that defines its own calls
# case_setup and case_teardown from them.

if declare -F bats_require_minimum_version >/dev/null; then
	bats_require_minimum_version 1.5.0
fi

# shellcheck source=background.bash
. "${BASH_SOURCE[0]%/*}/background.bash"
# shellcheck source=log.bash
. "${BASH_SOURCE[0]%/*}/log.bash"

DAEMON_LOG=/var/log/cordond.log
DAEMON_PIDFILE=/run/cordond.pid
# How many milliseconds the first start of this boot took, which loaded the programs.
DAEMON_FIRST_START=/run/cordond.first-start

# as USER [NAME=VALUE]... CMD...: runs a program in the current directory with a clean environment.
as() {
	local user=$1 home=/home/$1
	shift

	case $user in
	root) home=/root ;;
	nobody) home=/nonexistent ;;
	esac
	become "$user" HOME="$home" USER="$user" LOGNAME="$user" PATH="$PATH" ${TERM:+TERM="$TERM"} "$@"
}

as_user() {
	as alice "$@"
}

# kernel_at_least SERIES
kernel_at_least() {
	((${VMTEST_KERNEL%.*} * 1000 + ${VMTEST_KERNEL#*.} >= ${1%.*} * 1000 + ${1#*.}))
}

# amount REDUCED FULL: prints the second under CORDON_LONG.
amount() {
	if [[ ${CORDON_LONG:-} ]]; then echo "$2"; else echo "$1"; fi
}

# same EXPECTED ACTUAL
same() {
	[[ $1 == "$2" ]] && return
	diff -u --label expected --label actual <(echo "$1") <(echo "$2") >&2
}

has_lines() {
	local lines=()

	[[ ! -e $1 ]] || mapfile -t lines <"$1"
	((${#lines[@]} == $2))
}

# results WORD...: the lines of $output are these words.
results() {
	# shellcheck disable=SC2154 # bats sets it.
	local words=${output%%$'\n'cordon: session ???????? [acrw]*"take it back with"*}

	[[ ${words//$'\n'/ } == "$*" ]] && return
	printf 'expected: %s\n     got: %s\n' "$*" "${output//$'\n'/ }" >&2
	return 1
}

# wait_until CMD...: polls until CMD succeeds, and fails after WAIT_TIMEOUT seconds (default 30).
wait_until() {
	local limit=${WAIT_TIMEOUT:-30}
	local deadline=$((SECONDS + limit))

	until "$@"; do
		if ((SECONDS > deadline)); then
			echo "still false after $limit s: $*" >&2
			return 1
		fi
		sleep "${WAIT_STEP:-0.05}"
	done
}

# Drops what a session's summary says about the files that it has changed.
without_changes() {
	sed "/^cordon: session .* take it back with /d; /^  read before you run: /d"
}

# Succeeds once a process has ended, even if nobody has reaped it.
process_gone() {
	local stat

	{ read -r stat <"/proc/$1/stat"; } 2>/dev/null || return 0
	[[ ${stat##*) } == Z* ]]
}

daemon_pid() {
	echo "$(<"$DAEMON_PIDFILE")"
}

daemon_running() {
	[[ -s $DAEMON_PIDFILE ]] && ! process_gone "$(<"$DAEMON_PIDFILE")"
}

daemon_ready() {
	[[ -S /run/cordon/control.sock ]] && cordon ps &>/dev/null
}

daemon_settled() {
	! daemon_running || daemon_ready
}

# Starts cordond and waits until it serves. It outlives the case, so it gets none of bats'
# descriptors: bats would wait for them to close.
daemon_start() {
	local begun=${EPOCHREALTIME/./} step=0.05

	if daemon_running; then
		echo "cordond is running already" >&2
		return 1
	fi

	(
		cd /
		for fd in /proc/self/fd/*; do
			fd=${fd##*/}
			((fd < 3 || fd == 255)) || exec {fd}>&-
		done
		setsid env --default-signal -i PATH="$PATH" cordond &
		echo $! >"$DAEMON_PIDFILE"
	) </dev/null >>"$DAEMON_LOG" 2>&1

	# A load is long, and would be longer beside a busy poll.
	[[ -e $DAEMON_FIRST_START ]] || step=0.5
	if WAIT_STEP=$step WAIT_TIMEOUT=${WAIT_TIMEOUT:-400} wait_until daemon_settled && daemon_running; then
		[[ -e $DAEMON_FIRST_START ]] ||
			echo $(($(date -r "$DAEMON_LOG" +%s%3N) - begun / 1000)) >"$DAEMON_FIRST_START"
		return 0
	fi
	echo "cordond did not start:" >&2
	tail -n 40 "$DAEMON_LOG" >&2
	return 1
}

# daemon_stop [SIGNAL]: ends cordond, by default with TERM, and waits until it has gone.
daemon_stop() {
	local pid

	daemon_running || return 0
	pid=$(<"$DAEMON_PIDFILE")
	kill -s "${1:-TERM}" "$pid"
	wait_until process_gone "$pid" || return
	: >"$DAEMON_PIDFILE"
}

daemon_log() {
	[[ ! -e $DAEMON_LOG ]] || tail -n 40 "$DAEMON_LOG"
}

daemon_ensure() {
	daemon_running || daemon_start
}

if [[ ${VMTEST_FLEET:-} ]]; then
	# shellcheck source=fleet.bash
	. /opt/vmtest/lib/fleet.bash
fi

# bats notes the call stack before each command, which under emulation takes longer than most
# commands do. This has it noted when one fails. bats reports the last note but one.
trace_failures_only() {
	trap - DEBUG
	trap 'bats_debug_trap "$BASH_SOURCE"; bats_debug_trap "$BASH_SOURCE"; bats_error_trap' ERR
}

# Empties alice's home, and enters her workspace. HOME is hers, so that "$HOME/x" names the same
# file in a case as "~/x" does in her policies.
case_setup() {
	[[ ! ${BATS_TEST_NAME:-} ]] || trace_failures_only
	export HOME=/home/alice
	cd /
	rm -rf "$HOME"
	install -d -o alice -g alice "$HOME" "$HOME/ws"
	cd "$HOME/ws" || return
}

# bats shows what this prints only if the case failed.
case_teardown() {
	if [[ ! ${BATS_TEST_COMPLETED:-} ]]; then
		echo "--- the end of cordond's messages"
		daemon_log
	fi
}

setup() {
	case_setup
}

teardown() {
	case_teardown
}

# as_agent PROFILE [OPTION]... -- COMMAND...: probe or save-file gets that agent's own rights.
as_agent() {
	as_user PATH="$PATH:/opt/vmtest/lib" cordon run -p /opt/vmtest/lib/imitation.yaml -p "$@"
}
