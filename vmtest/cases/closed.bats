# What is closed in every policy: privilege, cgroups, and the kernel's shared facilities.
load ../lib/common
load ../lib/confine

DELEGATED=/sys/fs/cgroup/delegated

teardown() {
	local name leftovers=(key-clear queue-remove outer queue-remove inner)

	end_spawned
	for name in "${!saved[@]}"; do
		echo "${saved[$name]}" >"/proc/sys/$name"
	done
	[[ ! -d $DELEGATED ]] || wait_until rmdir $DELEGATED/{from,to,}
	for name in shm sem msg; do
		leftovers+=(sysv-remove "$name" 1 sysv-remove "$name" 2)
	done
	as_user probe "${leftovers[@]}" >/dev/null
	case_teardown
}

# Sets a sysctl until the case ends.
set_sysctl() {
	declare -gA saved
	saved[$1]=$(<"/proc/sys/$1")
	echo "$2" >"/proc/sys/$1"
}

@test "a setuid program gains nothing" {
	install -m 4755 /usr/bin/id id
	same 0 "$(as_user ./id -u)"
	same 1000 "$(as_user "${CONFINE[@]}" --allow-exec . -- ./id -u)"
}

@test "a session cannot leave for a cgroup that its user owns" {
	mkdir -p $DELEGATED/{from,to}
	chown -R alice $DELEGATED
	rows <<-END
		OK EACCES open-write $DELEGATED/to/cgroup.procs
		OK EACCES open-write $DELEGATED/to/cgroup.threads
		OK EACCES clone-into-cgroup $DELEGATED/to
	END
	(
		echo 0 >$DELEGATED/from/cgroup.procs
		rows_inside leave --allow-write /sys/fs/cgroup
		rows_outside
	)
	accesses_are leave <<-END
		open $DELEGATED/to/cgroup.procs closed
		open $DELEGATED/to/cgroup.threads closed
	END
}

# needs: cordon_bpf cordon_perf_event_open
@test "bpf and perf_event_open are refused where the machine allows them" {
	set_sysctl kernel/unprivileged_bpf_disabled 0
	set_sysctl kernel/perf_event_paranoid 1
	rows <<<$'OK EPERM bpf\nOK EPERM perf'
	rows_inside interfaces
	rows_outside
	accesses_are interfaces <<<$'bpf bpf closed\nperf perf closed'
}

# needs: cordon_file_ioctl
@test "a session cannot type into its terminal" {
	[[ $VMTEST_KERNEL == 6.1 ]] || set_sysctl dev/tty/legacy_tiocsti 1
	as_user script -qec "probe tiocsti >outside
		${CONFINE[*]} --name typing -- probe tiocsti >inside" /dev/null </dev/null
	same $'OK\nEPERM' "$(cat outside inside)"
	accesses_are typing <<<'terminal ioctl 0x5412 closed'
}

# needs: cordon_key_permission cordon_key_alloc
@test "keys can be neither found nor made" {
	same OK "$(as_user probe key-add token)"
	rows <<-END
		OK EACCES key-describe 0x$(as_user grep -w token /proc/keys | cut -d ' ' -f 1)
		OK ENOKEY key-search token
		OK ENOKEY key-add planted
		OK ENOKEY key-clear
		OK EACCES key-join
	END
	rows_inside keys
	rows_outside
	accesses_are keys <<<'keyring keyring closed'
}

# needs: cordon_ipc_permission cordon_shm_shmctl cordon_sem_semctl cordon_msg_queue_msgctl
@test "System V objects from outside or from another session are refused" {
	local kind key

	as_user probe sysv-make shm 1 sysv-make sem 1 sysv-make msg 1
	as_user "${CONFINE[@]}" -- probe sysv-make shm 2 sysv-make sem 2 sysv-make msg 2
	rows < <(for kind in shm sem msg; do
		for key in 1 2; do
			printf "OK EACCES %s $kind $key\n" sysv-get sysv-use sysv-remove
		done
	done)
	rows_inside foreign
	rows_outside
	accesses_are foreign <<<'ipc ipc closed'
}

# needs: cordon_shm_alloc_security cordon_sem_alloc_security cordon_msg_queue_alloc_security
@test "its own System V objects work" {
	local kind

	rows < <(for kind in shm sem msg; do
		printf "OK OK %s $kind 1\n" sysv-make sysv-get sysv-use sysv-remove
	done)
	rows_inside own-ipc
	accesses_are own-ipc </dev/null
}

# needs: cordon_inode_create cordon_inode_unlink
@test "POSIX queues work in an IPC namespace of its own, and the host's are refused" {
	same OK "$(as_user probe queue-make outer)"
	rows <<-END
		OK EACCES queue-open outer
		OK EACCES queue-make inner
		OK EACCES queue-remove outer
	END
	rows_inside queues
	rows_outside
	has_record queues op=create reason=closed
	has_record queues op=unlink reason=closed

	rows <<<$'OK OK queue-make own\nOK OK queue-open own\nOK OK queue-remove own'
	rows_inside own-queues -- unshare -Uri
}

@test "root gets a session only with --allow-root, and then has no capabilities" {
	touch secret
	run -125 "${CONFINE[@]}" -- true
	[[ $output == *--allow-root* ]]

	run -0 "${CONFINE[@]}" --allow-root --name rooted --deny-read secret -- sh -c \
		'grep -E "^Cap(Prm|Eff|Bnd)" /proc/self/status | cut -f 2 | uniq
		probe open-read secret open-write /sys/fs/cgroup/cgroup.procs bpf kill 1 0 \
			unix-stream /run/cordon/control.sock'
	same '0000000000000000 EACCES EACCES EPERM EPERM EACCES' "$(xargs <<<"$output")"
	cordon log --json --session rooted | grep -F '"lost":["--allow-root: '
}

@test "limit: a session as root can leave its cgroup through clone3" {
	same OK "$("${CONFINE[@]}" --allow-root -- probe clone-into-cgroup /sys/fs/cgroup)"
}
