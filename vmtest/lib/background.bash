# shellcheck shell=bash
# Processes and servers that run beside a case. common.bash loads this.

SERVERS=()

# spawn USER CMD...: starts a program in the background, with its pid in $!.
spawn() {
	become "$1" HOME="/home/$1" PATH="$PATH" "${@:2}" 3>&- &
}

end_spawned() {
	local pid

	for pid in $(jobs -pr); do
		kill -KILL "$pid" || true
		wait "$pid" || true
	done 2>/dev/null
}

# serve LOG ARG...: starts "probe serve ARG... LOG" as root, and waits until it listens. Servers may
# share a log. SERVE_IN may name a process whose network namespace it enters.
serve() {
	: >>"$1"
	spawn root ${SERVE_IN:+nsenter -n -t "$SERVE_IN"} probe serve "${@:2}" "$1"
	SERVERS+=($!)
	wait_until has_open "$!" "$1"
}

stop_servers() {
	((${#SERVERS[@]})) || return 0
	kill "${SERVERS[@]}"
	wait "${SERVERS[@]}" || true
	SERVERS=()
}

has_open() {
	local fd

	for fd in "/proc/$1/fd/"*; do
		[[ ! $fd -ef $2 ]] || return 0
	done
	return 1
}
