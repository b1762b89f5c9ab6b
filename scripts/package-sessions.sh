# shellcheck shell=sh
# make_way REASON: ends the running sessions if CORDON_END_SESSIONS=1, and otherwise fails if any runs.
make_way() {
	sessions=$(cordond --sessions) || return
	[ -n "$sessions" ] || return 0
	if [ "${CORDON_END_SESSIONS:-}" != 1 ]; then
		echo "cordon: $1, and these are running: $(echo "$sessions" | paste -sd ' ')" >&2
		echo "cordon: let them finish ('cordon ps' lists them), or end them by repeating" \
			"the command with CORDON_END_SESSIONS=1 in its environment" >&2
		return 1
	fi
	# This way the log records their end. If cordond is stopped, the next step kills them.
	for session in $sessions; do
		cordon kill "$session" >/dev/null 2>&1 || true
	done
}
