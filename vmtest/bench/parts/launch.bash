# shellcheck shell=bash
# Starting a command, with all that the daemon and the kernel do for it.

before_launch() {
	cost launch.bare 20 /bin/true
	refuses "${BWRAP[@]}"
	cost launch.bubblewrap 20 "${BWRAP[@]}" /bin/true
	cost launch.lean 20 bwrap --ro-bind / / --bind "$PROJECT" "$PROJECT" /bin/true
}

# launch_in NAME FILES: in a new repository in memory, with 20 directories of 100 at most.
launch_in() {
	install -d -o user -g user "/var/tmp/$1"
	cd "/var/tmp/$1" || return
	user git init -q
	user bench files 'top##/directory##/file##' "$2"
	[[ $1 != large ]] || figure launch.surveying "$(user bench cost 1 "${CORDON[@]}" /bin/true | cut -d ' ' -f 1)"
	cost "launch.$1" 20 "${CORDON[@]}" /bin/true
	cd "$PROJECT" || return
}

measure_launch() {
	local result

	refuses "${CORDON[@]}"
	cost launch.cordon 20 "${CORDON[@]}" /bin/true
	launch_in empty 0
	launch_in large 200000

	# The daemon has compiled nothing for a workspace that it has not seen.
	install -d -o user -g user /home/user/unseen
	read -ra result < <(cd /home/user/unseen && user bench cost 1 "${CORDON[@]}" /bin/true)
	figure launch.first "${result[0]}"
	figure launch.first.elapsed "${result[1]}"
}
