# shellcheck shell=bash
# Assertions on alice's audit log. common.bash loads this.

RECORDS_AWK=${BASH_SOURCE[0]%/*}/records.awk

# records SESSION [KEY=VALUE | FIELD]...: prints these fields of each record that has all these
# members, and fails if there is none. records.awk has the details.
records() {
	as_user cordon log --json --session "$1" | awk -f "$RECORDS_AWK" -- "${@:2}"
}

has_record() {
	records "$@" &>/dev/null
}

# wait_for_record SESSION KEY=VALUE...: waits for such a record, and prints the log if none comes.
wait_for_record() {
	wait_until has_record "$@" && return
	echo "--- the log of session $1" >&2
	as_user cordon log --json --session "$1" >&2
	return 1
}

# records_are SESSION [KEY=VALUE | FIELD]... <LINES: compares them in any order, and without repeats.
# In the lines, "~" may stand for alice's home.
records_are() {
	local log

	log=$(as_user cordon log --json --session "$1" </dev/null) || return
	same "$(as_set)" "$(awk -f "$RECORDS_AWK" -- "${@:2}" <<<"$log" | as_set)"
}

as_set() {
	sed 's|/home/alice|~|g' | LC_ALL=C sort -u
}

# accesses_are SESSION <LINES: each line is "OP TARGET REASON". Quiet refusals count too.
accesses_are() {
	records_are "$1" event=access op target reason
}

# refusals_are SESSION FIELD... <LINES: waits for the session's end, and leaves quiet refusals out.
refusals_are() {
	wait_for_record "$1" event=session-end </dev/null && records_are "$1" event=access quiet= "${@:2}"
}

# total EVENT: adds up the counts of such records on standard input.
total() {
	awk -v event="\"event\":\"$1\"" 'index($0, event) && match($0, /"count":[0-9]+/) {
		sum += substr($0, RSTART + 8, RLENGTH - 8) } END { print sum + 0 }'
}
