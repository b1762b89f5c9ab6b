# shellcheck shell=bash
# Bulk TCP to a name, on a second machine that is a network namespace.

bulk_is_served() {
	user bench send bulk.test 1 &>/dev/null
}

before_tcp() {
	second_machine near 192.0.2
	nsenter -n -t "$FAR" bench sink &
	# With the sender's cgroup it would also share its reserve of socket memory, as no session can.
	mkdir /sys/fs/cgroup/far
	echo $! >/sys/fs/cgroup/far/cgroup.procs
	nsenter -n -t "$FAR" dnsmasq --keep-in-foreground --user=root --group=root --pid-file= \
		--no-resolv --no-hosts --host-record=bulk.test,other.test,192.0.2.2 &
	echo 'nameserver 192.0.2.2' >/etc/resolv.conf
	wait_until bulk_is_served

	# Socket memory is charged at each level. A login is three cgroups deep, and so is a session.
	mkdir -p /sys/fs/cgroup/users/user/login
	echo +memory >/sys/fs/cgroup/users/cgroup.subtree_control
	echo +memory >/sys/fs/cgroup/users/user/cgroup.subtree_control
	(echo "$BASHPID" >/sys/fs/cgroup/users/user/login/cgroup.procs && least tcp.bare bench send bulk.test 256)
}

measure_tcp() {
	local allowed=(cordon run -q --allow-connect bulk.test:7000 --)

	! user "${allowed[@]}" bench send other.test 1 2>/dev/null || die "another name is not refused"
	least tcp.cordon "${allowed[@]}" bench send bulk.test 256
}
