# shellcheck shell=bash
# Helpers for cases about files: tables of calls, running sessions, and scratch filesystems.

ROWS_AWK=${BASH_SOURCE[0]%/*}/rows.awk

setup() {
	case_setup
	daemon_ensure
	SCRATCH=$BATS_TEST_TMPDIR
	MOUNTED=()
	declare -gA LIVE_IN=() LIVE_OUT=() LIVE_PID=()
}

teardown() {
	files_teardown
}

files_teardown() {
	local i fd

	for fd in "${LIVE_IN[@]}"; do
		exec {fd}>&-
	done
	((${#LIVE_PID[@]} == 0)) || wait "${LIVE_PID[@]}" || true
	cd /
	for ((i = ${#MOUNTED[@]} - 1; i >= 0; i--)); do
		umount --lazy --no-canonicalize "${MOUNTED[i]}" 2>/dev/null || true
	done
	rm -rf /mnt/files /tmp/files.*
	case_teardown
}

# on_kernel OLD NEW: prints the first on Linux 6.1, and the second on later ones.
on_kernel() {
	if [[ $VMTEST_KERNEL == 6.1 ]]; then echo "$1"; else echo "$2"; fi
}

# make_tree PATH...: makes alice's files, and directories where a path ends in a slash.
make_tree() {
	local path directories=(.) files=()

	for path; do
		[[ $path != */* ]] || directories+=("${path%/*}")
		[[ $path == */ ]] || files+=("$path")
	done
	mkdir -p "${directories[@]}"
	for path in "${files[@]}"; do
		echo data >"$path"
	done
	chown -hR alice: .
}

# host_mount ARGUMENT... DIR: mounts until the case ends.
host_mount() {
	[[ -e ${*: -1} ]] || mkdir -p "${*: -1}"
	mount "$@"
	unmount_later "${*: -1}"
}

unmount_later() {
	MOUNTED+=("$1")
}

# disk_mount DIR OPTIONS MKFS...: mounts a new filesystem, whose image is /tmp/files.img.
disk_mount() {
	local dir=$1 options=$2
	shift 2

	truncate -s 320M /tmp/files.img
	"$@" /tmp/files.img >/dev/null
	host_mount -t "${1#mkfs.}" -o "loop,$options" /tmp/files.img "$dir"
}

# disk_forget DIR OPTIONS: mounts that filesystem afresh, so that the kernel remembers no name in it.
disk_forget() {
	cd /
	umount "$1"
	mount -o "loop,$2" /tmp/files.img "$1"
	cd "$1" || return
}

# Any change to a file shows in its ctime.
tree_state() {
	find "$@" -printf '%p %y %m %U %s %n %T@ %C@\n'
}

# rows_call PREFIX CMD...: gives the calls that rows.awk prepared to the probe, and compares.
rows_call() {
	local prefix=$1 sender=''
	shift

	if [[ -s $prefix.sends ]]; then
		as_user probe --stdin <"$prefix.sends" >/dev/null 3>&- &
		sender=$!
	fi
	as_user "$@" probe --stdin <"$prefix.calls" >"$prefix.results"
	[[ ! $sender ]] || wait "$sender"
	[[ $(<"$prefix.results") == "$(<"$prefix.expected")" ]] && return
	echo "--- ${prefix##*/}: expected, result, call"
	paste "$prefix".{expected,results,calls} | awk '$1 != $2'
	return 1
}

# each_refusal SESSION: waits for its end, and prints "CLASS OP REASON TARGET" once for each refused
# call. Targets are relative to this directory, and the number of a nameless file is left out.
each_refusal() {
	local count class op reason target

	wait_for_record "$1" event=session-end || echo 'the session has not ended'
	while read -r count class op reason target; do
		target=${target#"$PWD/"}
		[[ ! $target =~ ^(.*#)[0-9]+$ ]] || target=${BASH_REMATCH[1]}
		[[ $target != '(device '* ]] || target="(device)${target#*)}"
		while ((count--)); do
			echo "$class $op $reason $target"
		done
	done < <(records "$1" event=access verdict=deny count class op reason target)
}

# check_rows [OPTION]... <TABLE: makes each call in one session, and each refused one again outside.
# The session may run /usr, and otherwise has the profile none, or PROFILE, and the options. Its log
# must hold exactly the table's records, and the paths in UNCHANGED must stay as they are. A row is:
#
#   PROBE WORDS | RESULT | CLASS OP REASON TARGET | RESULT OUTSIDE
#
# The result outside is OK if left out. A call that is allowed is repeated only if it has one.
# "receive PATH MODE" stands for a descriptor that a process outside opens and sends.
check_rows() {
	local name=rows-$SRANDOM before='' guarded

	read -ra guarded <<<"${UNCHANGED:-}"
	awk -v out="$SCRATCH" -f "$ROWS_AWK"
	[[ ! ${UNCHANGED:-} ]] || before=$(tree_state "${guarded[@]}")
	rows_call "$SCRATCH/session" cordon run -q --name "$name" -p "${PROFILE:-none}" \
		--allow-exec /usr "$@" --
	[[ ! ${UNCHANGED:-} ]] || diff <(echo "$before") <(tree_state "${guarded[@]}")
	same "$(LC_ALL=C sort "$SCRATCH/records")" "$(each_refusal "$name" | LC_ALL=C sort)"
	[[ ! -s $SCRATCH/outside.calls ]] || rows_call "$SCRATCH/outside"
}

# live_start NAME [OPTION]...: starts a session like that of check_rows, which waits for calls.
live_start() {
	local name=$1 in out
	shift

	mkfifo "$SCRATCH/$name".{in,out}
	as_user cordon run -q --name "$name" -p none --allow-exec /usr "$@" -- probe --stdin \
		<"$SCRATCH/$name.in" >"$SCRATCH/$name.out" 3>&- &
	LIVE_PID[$name]=$!
	exec {in}>"$SCRATCH/$name.in" {out}<"$SCRATCH/$name.out"
	LIVE_IN[$name]=$in LIVE_OUT[$name]=$out
	live "$name" OK stat /
}

# live NAME RESULT WORD...: whether one call in that session has the result.
live() {
	local name=$1 expected=$2 result IFS=$'\t'
	shift 2

	echo "$*" >&"${LIVE_IN[$name]}"
	read -r -t 60 -u "${LIVE_OUT[$name]}" result
	[[ $result == "$expected" ]] && return
	echo "$name: $*: $result, expected $expected" >&2
	return 1
}
