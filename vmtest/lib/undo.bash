# shellcheck shell=bash
# Helpers for cases about undo. Load common and files first.

declare -gA LIVE_IN LIVE_OUT LIVE_PID

# in_session SCRIPT [OPTION]...: runs a shell script under the default profile.
in_session() {
	as_user cordon run -q "${@:2}" -- sh -ec "$1"
}

outside() {
	as_user sh -ec "$1"
}

# Leaves the state of the current directory in BEFORE.
remember() {
	BEFORE=$(scramble print)
}

is_as_before() {
	same "$BEFORE" "$(scramble print)"
}

# undo_restores [OPTION]...: the session has changed something, and undo takes all of it back.
undo_restores() {
	[[ $BEFORE != "$(scramble print)" ]] || { echo 'the session has changed nothing' && return 1; }
	as_user cordon undo --yes "$@" && is_as_before
}

# changes_are [OPTION]... <LINES: each line is "CHANGE PATH".
changes_are() {
	same "$(cat)" "$(as_user cordon diff --json "$@" | sed -E 's/.*"path":"([^"]*)","change":"([a-z]*)".*/\2 \1/')"
}

# enter_filesystem TYPE: makes a workspace on a new filesystem, and enters it. An overlay shows
# what "fill_workspace" has made as its lower layer.
enter_filesystem() {
	local top=/mnt/files/$1

	cd /
	mkdir -p "$top"
	case $1 in
	home) top=$HOME ;;
	tmpfs) host_mount -t tmpfs tmpfs "$top" ;;
	overlay)
		disk_mount "$top.layers" defaults mkfs.ext4 -qF
		mkdir "$top.layers"/{lower,upper,work}
		install -d -o alice -g alice "$top.layers/lower/ws"
		(cd "$top.layers/lower/ws" && fill_workspace)
		host_mount -t overlay -o "lowerdir=$top.layers/lower,upperdir=$top.layers/upper,workdir=$top.layers/work" overlay "$top"
		;;
	ext4) disk_mount "$top" defaults mkfs.ext4 -qF ;;
	*) disk_mount "$top" defaults "mkfs.$1" -qf ;;
	esac
	rm -f /tmp/files.img
	[[ -e $top/ws ]] || install -d -o alice -g alice "$top/ws"
	cd "$top/ws" || return
	[[ $1 == overlay ]] || fill_workspace
}

# session_start NAME [OPTION]...: starts a session that runs each line that session_do gives it.
# shellcheck disable=SC2016,SC2034 # The inner shell expands it, and files_teardown waits.
session_start() {
	local name=$1 in out

	mkfifo "$SCRATCH/$name".{in,out}
	as_user cordon run --name "$name" "${@:2}" -- \
		sh -c 'while read -r line; do eval "$line" </dev/null >&2; echo $?; done' \
		<"$SCRATCH/$name.in" >"$SCRATCH/$name.out" 2>"$SCRATCH/$name.err" 3>&- &
	LIVE_PID[$name]=$!
	exec {in}>"$SCRATCH/$name.in" {out}<"$SCRATCH/$name.out"
	LIVE_IN[$name]=$in LIVE_OUT[$name]=$out
	session_do "$name" true
}

# session_do NAME SCRIPT: returns its status.
session_do() {
	local status

	echo "$2" >&"${LIVE_IN[$1]}"
	read -r -t 120 -u "${LIVE_OUT[$1]}" status && return "$status"
}

# session_finish NAME: waits until its launcher has gone.
session_finish() {
	local launcher in=${LIVE_IN[$1]}

	launcher=$(launcher_of "$1")
	exec {in}>&-
	unset 'LIVE_IN[$1]'
	wait_until process_gone "$launcher"
}

launcher_of() {
	as_user cordon ps --json | sed -nE "/\"name\":\"$1\"/s/.*\"pid\":([0-9]+).*/\\1/p"
}

no_saver() {
	! pgrep -x -r RSD cordon-saver >/dev/null
}
