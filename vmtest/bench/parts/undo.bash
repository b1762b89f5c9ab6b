# shellcheck shell=bash
# shellcheck disable=SC2016 # Inner shells expand what is quoted.
# Work that has undo keep every file, timed inside a new session on the filesystem of the store.

UNDO=/home/user/src/undo
GIT='git -c user.name=User -c user.email=user@example.org'

# changing NAME SETUP SCRIPT [CONTENDER...]: each of two runs follows the setup, and the second counts.
changing() {
	local result

	for _ in 1 2; do
		user sh -c "$2"
		sync
		read -ra result < <(user "${@:4}" bench cost 1 sh -c "$3" | tail -n 1)
	done
	figure "$1" "${result[1]:-}"
}

# changes NAME [CONTENDER...]
changes() {
	cd $UNDO/sed || return
	changing "sed.$1" true 'sed -i s/1/2/ */*' "${@:2}"
	cd $UNDO/switch || return
	changing "switch.$1" 'git switch -q first' 'git switch -q second' "${@:2}"
	cd $UNDO/rm || return
	changing "rm.$1" 'bench texts "tree/directory###/file##.c" 20000' 'rm -rf tree' "${@:2}"
	least "rewrite.$1" "${@:2}" bench open-write file
}

before_undo() {
	user mkdir -p $UNDO/{sed,switch,rm}
	echo text | own_file $UNDO/rm/file
	cd $UNDO/sed || return
	user bench texts 'directory##/file#.c' 1000
	cd $UNDO/switch || return
	user sh -c "git init -qb first && bench texts 'directory##/file#.c' 1000 && git add . && $GIT commit -qm First &&
		git switch -qc second && sed -i s/1/2/ */* && $GIT commit -qam Second"
	changes bare
	cd "$PROJECT" || return
}

# removal COUNT: the whole launch, with the saver's last steps, and the saver's peak memory.
removal() {
	local result

	user bench texts 'tree/directory###/file##.c' "$1"
	sync
	read -ra result < <(user bench cost 1 cordon run -q -- sh -c 'rm -rf tree
		grep -h VmHWM $(grep -ls "^Name:.cordon-saver" /proc/[0-9]*/status) | sort | tail -n 1 >/tmp/peak')
	figure "removal.$1" "${result[1]:-}"
	figure "removal.$1.kib" "$(awk '{ print $2 }' /tmp/peak)"
}

measure_undo() {
	changes cordon "${CORDON[@]}"
	least rewrite.without cordon run --no-undo -- bench open-write file
	removal 2000
	removal 20000
	cd "$PROJECT" || return
}
