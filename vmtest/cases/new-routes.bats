#!/usr/bin/env bats
# What Linux has gained since 6.12. On a kernel that lacks a route, its case shows that it does.
# vmtest: quick=newest

load ../lib/common
load ../lib/confine
load ../lib/ask

teardown() {
	echo core >/proc/sys/kernel/core_pattern
	umount --quiet view folded || true
	end_spawned
	case_teardown
}

# since SERIES NEW OLD: prints the first from that series on, and the second before it.
since() {
	if kernel_at_least "$1"; then echo "$2"; else echo "${3:-}"; fi
}

# compare SESSION [OPTION]...: runs the rows in a session, and then outside.
compare() {
	rows_inside "$@"
	rows_outside
}

# recorded_since SERIES SESSION: as accesses_are, but with no record before that series.
recorded_since() {
	if kernel_at_least "$1"; then accesses_are "$2"; else accesses_are "$2" </dev/null; fi
}

# A failure here means that the matrix has a kernel whose new routes nobody has gone through.
@test "the kernel has no system call, ring operation or hook that has not been reviewed" {
	run -0 as_user probe syscall 472 syscall 473 uring-opcode 65
	same 'ENOSYS ENOSYS EINVAL' "${lines[*]}"
	run -0 as_user probe syscall 450 uring-opcode 0
	[[ ${lines[0]} != ENOSYS && ${lines[1]} == OK ]]

	sed -n 's/^.* [TW] bpf_lsm_//p' /proc/kallsyms | sort -u >hooks
	grep -qx file_open hooks
	same '' "$(grep -vxFf /opt/vmtest/lib/reviewed-hooks hooks)"
}

# needs: cordon_inode_file_setattr
@test "file_setattr changes flags only where writing is allowed" {
	as_user touch mine ../other
	rows <<-END
		$(since 6.17 'OK OK' 'ENOSYS ENOSYS') file-setattr mine
		$(since 6.17 'OK EACCES' 'ENOSYS ENOSYS') file-setattr ../other
	END
	rows_inside flags
	[[ $(lsattr ../other) != *d*\ * ]]
	rows_outside
	[[ $(lsattr ../other) == *$(since 6.17 d)*\ * ]]
	recorded_since 6.17 flags <<<"setattr $HOME/other default"
}

@test "one approval passes an ioctl that meets two hooks" {
	as_user mkdir ../asked
	as_user touch ../asked/file
	answer_all approve once
	same OK "$(as_user "${ASKING[@]}" --name twice -- probe setflags ../asked/file)"
	same 1 "$(outcomes twice | wc -l)"
}

@test "setxattrat and removexattrat are judged like the older calls" {
	local denied allowed

	denied=$(since 6.13 'OK EACCES' 'ENOSYS ENOSYS') allowed=$(since 6.13 'OK OK' 'ENOSYS ENOSYS')
	as_user touch mine ../other
	as_user probe setxattr ../other
	rows <<-END
		$allowed setxattrat mine
		$allowed removexattrat mine
		$denied setxattrat ../other
		$denied removexattrat ../other
	END
	compare attributes
	recorded_since 6.13 attributes <<<"xattr $HOME/other default"
}

@test "limit: getxattrat and file_getattr work on a denied file" {
	as_user touch secret
	as_user probe setxattr secret
	rows <<-END
		OK EACCES open-read secret
		$(since 6.13 'OK OK' 'ENOSYS ENOSYS') getxattrat secret
		$(since 6.17 'OK OK' 'ENOSYS ENOSYS') file-getattr secret
	END
	compare status --deny-read secret
}

@test "O_EMPTYPATH opens no denied file" {
	as_user touch secret public ../other
	rows <<-END
		$(since 7.2 'OK OK' 'ENOENT ENOENT') open-empty public rw
		$(since 7.2 'OK EACCES' 'ENOENT ENOENT') open-empty secret r
		$(since 7.2 'OK EACCES' 'ENOENT ENOENT') open-empty ../other w
	END
	compare empty --deny-read secret
}

@test "open_tree_attr and the other new ways to mount gain nothing" {
	as_user mkdir tree
	as_user touch tree/{secret,public}
	modprobe overlay
	rows <<-END
		OK OK unshare user+mount
		$(since 6.15 'OK OK' 'ENOSYS ENOSYS') open-tree-attr tree public
		$(since 6.15 'OK EACCES' 'ENOSYS ENOSYS') open-tree-attr tree secret
		$(since 7.0 'OK EACCES' 'EINVAL EINVAL') open-tree-namespace tree
		$(since 6.13 'OK EPERM' "$(since 6.5 'EINVAL EPERM' 'EOPNOTSUPP EOPNOTSUPP')") overlay-layer tree
	END
	compare mounts --deny-read tree/secret
}

@test "a pidfd from a handle reaches no process outside" {
	spawn alice probe stat . wait-file never >ready
	wait_until has_lines ready 1
	rows <<-END
		$(since 6.14 'OK EPERM' 'EOPNOTSUPP EOPNOTSUPP') pidfd-handle-kill $!
		$(since 6.14 'OK EPERM' 'EOPNOTSUPP EOPNOTSUPP') pidfd-handle-getfd $!
		$(since 6.11 'OK EACCES' 'ENOTTY ENOTTY') pidfd-namespace $!
	END
	compare handles
}

@test "a namespace opens only for those who are in it, also by handle" {
	spawn alice probe unshare user+net wait-file never >ready
	wait_until has_lines ready 1
	as_user probe save-handle "/proc/$!/ns/user" other save-handle /proc/self/ns/net own
	rows <<-END
		OK OK open-read /proc/self/ns/user
		OK OK open-read /proc/self/ns/mnt
		OK OK open-read /proc/self/ns/net
		OK OK open-read /proc/self/ns/pid
		OK OK open-read /proc/self/ns/uts
		OK OK open-read /proc/self/ns/ipc
		OK OK open-read /proc/self/ns/time
		OK OK open-read /proc/self/ns/cgroup
		OK EACCES open-read /proc/$!/ns/user
	END
	compare namespaces
	if kernel_at_least 6.18; then
		rows <<-END
			OK OK namespace-handle own
			$(since 7.0 'ESTALE ESTALE' 'OK EACCES') namespace-handle other
		END
		compare by-handle
	else
		[ ! -s other ]
	fi
}

@test "the core-dump socket gets a session's core, and takes no other connection" {
	serve cores unix-stream /run/cores.sock
	chmod 666 /run/cores.sock
	echo @/run/cores.sock >/proc/sys/kernel/core_pattern
	# shellcheck disable=SC2016 # The crashing shell expands it.
	run -139 as_user "${CONFINE[@]}" --name core -- sh -c 'kill -SEGV $$'
	wait_until has_lines cores "$(since 6.16 1 0)"
	accesses_are core </dev/null

	rows <<<'OK EACCES unix-stream /run/cores.sock'
	compare direct
	rm /run/cores.sock
}

@test "a ring binds no socket and sets no source route that a system call could not" {
	rows <<-END
		$(since 6.11 'OK EACCES' 'EINVAL EINVAL') uring-bind ../other.sock
		$(since 6.7 'OK EPERM' 'EOPNOTSUPP EOPNOTSUPP') uring-ip-options
	END
	compare ring
}

@test "AT_EXECVE_CHECK tells of a denied program, and runs nothing" {
	rows <<-END
		$(since 6.14 'OK OK' 'EINVAL EINVAL') exec-check /usr/bin/false
		$(since 6.14 'OK EACCES' 'EINVAL EINVAL') exec-check /usr/bin/true
	END
	compare check --deny-exec /usr/bin/true
}

# folded_is_denied DIR: .env is denied there in another spelling, and why agrees.
folded_is_denied() {
	rows <<-END
		OK EACCES open-read $1/.ENV
		OK OK open-read $1/NOTES
	END
	compare "folded-$RANDOM" --deny-read '**/.env'
	run -1 as_user cordon why --deny-read '**/.env' read "$1/.ENV"
	run -0 as_user cordon why --deny-read '**/.env' read "$1/NOTES"
}

@test "no spelling opens a denied name on a tmpfs or an overlay that ignores case" {
	mkdir folded view
	if ! kernel_at_least 6.13; then
		run ! mount -t tmpfs -o casefold tmpfs folded
		return
	fi
	mount -t tmpfs -o casefold tmpfs folded
	mkdir folded/{a,b,c}
	chattr +F folded/{a,b,c}
	touch folded/a/{.ENV,notes}
	# An overlay on such a tmpfs shows only directories.
	mkdir folded/b/{.ENV,notes}
	folded_is_denied folded/a

	if kernel_at_least 6.18; then
		mount -t overlay -o lowerdir=folded/b:folded/c overlay view
		folded_is_denied view
	else
		run ! mount -t overlay -o lowerdir=folded/b:folded/c overlay view
	fi
}
