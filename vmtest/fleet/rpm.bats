# The RPM package, installed by Debian's rpm. Its database has no libraries, hence --nodeps.
# vmtest: append=vmtest_boot=rpm
load ../lib/common

@test "installed from the RPM, Cordon confines, keeps a session through an upgrade and a downgrade, and leaves whole" {
	local pid

	rpm --install --nodeps /opt/cordon.rpm 3>&-
	run ! daemon_running
	systemctl enable --now cordond
	as_user cordon doctor
	as_user sh -c 'echo hidden >secret && mkfifo go'
	same OK "$(as_user probe open-read secret)"
	spawn alice cordon run --quiet --name old --deny-read secret -- \
		sh -c 'echo >ready; while read -r _ <go; do probe open-read secret; done' >result
	wait_until test -s ready

	# RPM gives the scripts of a reinstalled package the arguments of an upgrade.
	pid=$(daemon_pid)
	rpm --reinstall --nodeps /opt/cordon.rpm 3>&-
	daemon_running
	[[ $(daemon_pid) != "$pid" ]]
	echo >go
	wait_until grep -qx EACCES result

	# The directory stands for the maps of a later release.
	pid=$(daemon_pid)
	mkdir /sys/fs/bpf/cordon/maps-99999
	run ! rpm --reinstall --nodeps /opt/cordon.rpm
	[[ $output == *'of a later one'*CORDON_END_SESSIONS=1* ]]
	mount --bind /bin/false /usr/sbin/cordond
	run ! rpm --reinstall --nodeps /opt/cordon.rpm
	umount /usr/sbin/cordond
	[[ $output == *'%pre'*'scriptlet failed'* ]]
	same "$pid" "$(daemon_pid)"
	rmdir /sys/fs/bpf/cordon/maps-99999

	run ! rpm --erase cordon
	[[ $output == *'sessions cannot outlive the package'*CORDON_END_SESSIONS=1* ]]
	daemon_running
	as_user cordon ps | grep -w old

	CORDON_END_SESSIONS=1 rpm --erase cordon 3>&-
	run ! daemon_running
	[[ ! -e /sys/fs/bpf/cordon && ! -e /usr/bin/cordon && ! -e /usr/libexec/cordon ]]
	[[ ! -L /etc/systemd/system/multi-user.target.wants/cordond.service ]]
	grep -q '"event":"session-end"' /var/log/cordon/*.jsonl
}
