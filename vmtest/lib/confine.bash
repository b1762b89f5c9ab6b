# shellcheck shell=bash
# Helpers for cases that compare probe's results in a session and outside. Load common first.

# Runs what is installed, writes the workspace, and connects nowhere.
CONFINE=(cordon run --quiet -p none --allow-exec /usr --allow-write .)

setup() {
	daemon_ensure
	case_setup
}

teardown() {
	end_spawned
	case_teardown
}

# Reads a table from standard input. Each row is probe's result outside a session, its result inside
# one, and the operation.
rows() {
	local outside inside operation words

	ROW_WORDS=() ROW_NAMES=() ROW_OUTSIDE='' ROW_INSIDE=''
	while read -r outside inside operation; do
		read -ra words <<<"$operation"
		ROW_WORDS+=("${words[@]}")
		ROW_NAMES+=("$operation")
		ROW_OUTSIDE+="$outside $operation"$'\n'
		ROW_INSIDE+="$inside $operation"$'\n'
	done
}

# rows_give EXPECTED CMD...: runs the rows in one probe, behind CMD, as alice.
rows_give() {
	local results labelled='' i

	mapfile -t results < <(as_user "${@:2}" probe "${ROW_WORDS[@]}")
	for i in "${!ROW_NAMES[@]}"; do
		labelled+="${results[i]:-} ${ROW_NAMES[i]}"$'\n'
	done
	same "$1" "$labelled"
}

# rows_outside [WRAPPER...]
rows_outside() {
	rows_give "$ROW_OUTSIDE" "$@"
}

# rows_inside SESSION [OPTION]... [-- WRAPPER...]
rows_inside() {
	local arguments=("$@")

	[[ " $* " == *" -- "* ]] || arguments+=(--)
	rows_give "$ROW_INSIDE" "${CONFINE[@]}" --name "${arguments[@]}"
}

# resident_kib PID
resident_kib() {
	awk '$1 == "RssAnon:" { print $2 }' "/proc/$1/status"
}

no_sessions() {
	[[ -z $(cordon ps --json) ]]
}
