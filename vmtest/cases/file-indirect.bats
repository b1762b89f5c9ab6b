# Files that the kernel opens for a session, and names that change with no call of the session's.
load ../lib/common
load ../lib/confine

teardown() {
	echo core >/proc/sys/kernel/core_pattern
	umount -q ./*/point || true
	end_spawned
	case_teardown
}

@test "a ring that a kernel thread polls is judged like any other" {
	as_user touch secret public ../outside
	rows <<-END
		OK OK uring-sqpoll
		OK EACCES uring-open-read secret
		OK OK uring-open-read public
		OK EACCES uring-unlink ../outside
	END
	rows_inside polled --deny-read secret
	rows_outside
	accesses_are polled <<-END
		open $PWD/secret rule
		unlink $HOME/outside default
	END
}

# Linux 6.11 lets the root of a user namespace use handles, and only those of directories.
@test "a denied directory is not opened by handle" {
	local outside='OK OK' inside='EACCES OK'

	kernel_at_least 6.11 || outside='EPERM EPERM' inside=$outside
	as_user mkdir vault public view
	cat >handle.py <<-END
		import ctypes, errno, os
		libc = ctypes.CDLL(None, use_errno=True)
		for name in b"view/vault", b"view/public":
		    handle = ctypes.create_string_buffer(b"\x80", 136)
		    assert libc.name_to_handle_at(-100, name, handle, ctypes.byref(ctypes.c_int()), 0) == 0
		    fd = libc.open_by_handle_at(os.open("view", os.O_RDONLY), handle, os.O_DIRECTORY)
		    print("OK" if fd >= 0 else errno.errorcode[ctypes.get_errno()])
	END
	set -- unshare -Urm sh -c 'mount --bind . view && python3 -IS handle.py'
	same "$outside" "$(as_user "$@" | xargs)"
	same "$inside" "$(as_user "${CONFINE[@]}" --name handle --deny-read vault -- "$@" | xargs)"
	! kernel_at_least 6.11 || has_record handle op=open target="$PWD/vault"
}

@test "a core file is judged; limit: a helper that is piped the core runs outside" {
	# shellcheck disable=SC2016 # The crashing shell expands it.
	set -- sh -c 'ulimit -c unlimited; kill -SEGV $$'

	echo "$HOME/core" >/proc/sys/kernel/core_pattern
	run -139 as_user "${CONFINE[@]}" --name core -- "$@"
	[ ! -e "$HOME/core" ]
	has_record core class=write target="$HOME/core"
	run -139 as_user "$@"
	[ -s "$HOME/core" ]

	echo "|/usr/bin/dd of=$HOME/piped" >/proc/sys/kernel/core_pattern
	run -139 as_user "${CONFINE[@]}" -- "$@"
	wait_until test -s "$HOME/piped"
}

@test "limit: a mount whose parent is renamed outside keeps its old names until the next launch" {
	mkdir -p open/point
	mount -t tmpfs tmpfs open/point
	touch open/point/file
	spawn alice "${CONFINE[@]}" --deny-read closed -- probe stat . wait-file moved \
		open-read closed/point/file wait-file launched open-read closed/point/file >out
	wait_until has_lines out 1
	mv open closed
	touch moved
	wait_until has_lines out 3
	as_user "${CONFINE[@]}" -- true
	touch launched
	wait $!
	same 'OK OK OK OK EACCES' "$(xargs <out)"
}
