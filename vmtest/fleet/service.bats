# cordond as a service of systemd.
# shellcheck disable=SC2016 # The inner shells expand what is in single quotes.
load ../lib/common
load ../lib/confine
load ../lib/managed

as_service() {
	systemd-run --quiet --collect --same-dir --uid alice "$@" 3>&-
}

@test "the service is ready when it has started, and shares the host's mounts" {
	systemctl restart cordond
	run -0 as_user cordon doctor
	same "$(readlink /proc/1/ns/mnt)" "$(readlink "/proc/$(daemon_pid)/ns/mnt")"
	grep -qx $'Seccomp:\t2' "/proc/$(daemon_pid)/status"
	same enabled "$(systemctl is-enabled cordond)"

	touch secret
	run -0 as_user "${CONFINE[@]}" --deny-read secret -- probe open-read secret
	same EACCES "$output"
	same OK "$(as_user probe open-read secret)"
	run -0 as_user "${CONFINE[@]}" -- cat /proc/self/cgroup
	[[ $output == 0::/cordon-sessions.service/*/run ]]
}

@test "the service's restrictions leave no check out of the proof" {
	rm /run/cordon/proven
	systemctl restart cordond
	journalctl --sync
	run -0 journalctl -o cat "_PID=$(daemon_pid)"
	[[ $output == "cordond: ready, "*" sessions" && ${#lines[@]} == 1 ]]
	[ -s /run/cordon/proven ]
}

@test "a managed require is in force by the time that the service has started" {
	as_user cp /usr/bin/true agent
	daemon_stop
	same OK "$(as_user probe exec ./agent)"
	manage <<<'require: [~/ws/agent]'
	systemctl start cordond
	run -0 as_user probe exec ./agent
	unmanage
	same EACCES "$output"
}

@test "doctor names the systemd command when the service is stopped" {
	daemon_stop
	run -1 as_user cordon doctor
	[[ $output == *'fix: '*'systemctl enable --now cordond'* ]]
}

@test "a service's limits hold in its session, also after a reload and a restart" {
	local cgroup twin

	as_service --unit limited -p TasksMax=5 -p MemoryMax=200M -p CPUQuota=90% "${CONFINE[@]}" -- \
		sh -c 'echo ready >out; probe wait-file go; exec 2>out; for i in 1 2 3 4 5; do sleep 60 & done'
	wait_until test -s out
	systemctl daemon-reload
	systemctl restart cordond

	cgroup=$(as_user cordon show --json "$(cordond --sessions)" | jq -r .cgroup)
	twin=${cgroup%/*}
	same '5 209715200 90000 100000' "$(cat "$twin"/{pids,memory,cpu}.max | xargs)"
	touch go
	wait_until grep -q 'Cannot fork' out
	wait_until test ! -e "$twin"
}

@test "a service whose cgroup filters the network or devices gets no session" {
	local property

	for property in IPAddressDeny=any DevicePolicy=closed; do
		run -125 as_service --wait --pipe -p $property "${CONFINE[@]}" -- touch ran
		[[ $output == *'filters the network or devices'* && ! -e ran ]]
	done
	as_service --wait "${CONFINE[@]}" -- touch ran
	[[ -e ran ]]
}

daemon_is_coming() {
	[[ $(systemctl is-active cordond) == activ* ]]
}

keeper_is_not() {
	[[ $(systemctl show --value --property MainPID cordon-sessions) != @(0|"$1") ]]
}

@test "the unit of the sessions refuses a stop, and its death ends them and heals" {
	local keeper pid

	spawn alice "${CONFINE[@]}" -- sh -c 'echo $$; exec sleep infinity' >out
	wait_until test -s out
	pid=$(<out) keeper=$(systemctl show --value --property MainPID cordon-sessions)
	run ! systemctl stop cordon-sessions
	run ! process_gone "$pid"

	kill -KILL "$keeper"
	wait_until process_gone "$pid"
	WAIT_TIMEOUT=60 wait_until keeper_is_not "$keeper"
	wait_until daemon_is_coming
	# Polling would take half of the only CPU from the loading of programs.
	systemctl start cordond
	touch secret
	same EACCES "$(as_user "${CONFINE[@]}" --deny-read secret -- probe open-read secret)"
}
