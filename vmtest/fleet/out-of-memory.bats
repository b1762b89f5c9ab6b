# What a session keeps of its user's policy for a lack of memory, and what doctor says of the rest.
load ../lib/common
load ../lib/confine

# as_service SETTING... -- CMD...
as_service() {
	systemd-run --quiet --collect --pipe --same-dir --uid alice "$@" 3>&-
}

@test "a session has its caller's oom_score_adj" {
	same 300 "$(as_service -p OOMScoreAdjust=300 -- "${CONFINE[@]}" -- cat /proc/self/oom_score_adj)"
	same 0 "$(as_service -- "${CONFINE[@]}" -- cat /proc/self/oom_score_adj)"
}

@test "under its caller's memory.oom.group, a session is killed as a whole" {
	local limit=(-p MemoryMax=48M -p MemorySwapMax=0)
	local glutton=(sh -c 'dd if=/dev/zero of=/dev/null bs=96M count=1; echo survived')

	same survived "$(as_service "${limit[@]}" -p OOMPolicy=continue -- "${CONFINE[@]}" -- "${glutton[@]}")"
	run -137 as_service "${limit[@]}" -p OOMPolicy=kill -- "${CONFINE[@]}" -- "${glutton[@]}"
	[[ $output != *survived* ]]
	run ! as_service "${limit[@]}" -p OOMPolicy=kill -- "${glutton[@]}"
	[[ $output != *survived* ]]
}

oomd_watches() {
	oomctl | grep -q "Path: $1\$"
}

@test "doctor says that systemd-oomd does not cover sessions, while that runs" {
	local watched=/system.slice/watched.service

	# A login in an earlier case may have started it.
	systemctl stop systemd-oomd.{socket,service}
	run -0 as_user cordon doctor
	[[ $output != *systemd-oomd* ]]

	systemctl start systemd-oomd
	systemd-run --quiet --collect --same-dir --uid alice --unit watched -p ManagedOOMMemoryPressure=kill \
		-- "${CONFINE[@]}" -- sh -c 'cat /proc/self/cgroup >cgroup; exec sleep infinity'
	wait_until oomd_watches $watched
	wait_until test -s cgroup
	run -0 as_user cordon doctor
	systemctl stop watched systemd-oomd.{socket,service}
	[[ $(<cgroup) != *$watched* ]]
	[[ $output == *warning*oomd*'do not cover them'*'limits.memory'* ]]
}
