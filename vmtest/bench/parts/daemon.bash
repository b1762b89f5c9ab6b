# shellcheck shell=bash
# What the daemon holds, and how quickly it tells of an ask or a denial.

DAEMON_GROUP=/sys/fs/cgroup/daemon

# In KiB. The cgroup is charged for heaps, maps, the sessions' cgroups and files, but not for the
# programs and libraries, which were in memory already.
daemon_memory() {
	local pid files=()

	sleep 3
	while read -r pid; do files+=("/proc/$pid/smaps_rollup"); done <$DAEMON_GROUP/cgroup.procs
	awk -v charged="$(<$DAEMON_GROUP/memory.current)" \
		'/^Pss_Shmem:/ { mapped += $2 } END { printf "%d\n", charged / 1024 + mapped }' "${files[@]}"
}

daemon_wakeups() {
	local pid files=()

	while read -r pid; do files+=("/proc/$pid/status"); done <$DAEMON_GROUP/cgroup.procs
	awk '/ctxt_switches/ { sum += $2 } END { print sum }' "${files[@]}"
}

measure_idle() {
	local before

	user "${CORDON[@]}" /bin/true
	figure memory.idle "$(daemon_memory)"
	before=$(daemon_wakeups)
	sleep 600
	figure wakeups.idle $(($(daemon_wakeups) - before))
}

# Last of all: what the cgroup loses when the programs are unloaded.
measure_programs() {
	local before

	before=$(daemon_memory)
	rm -r /sys/fs/bpf/cordon/links-*
	sleep 60
	figure memory.programs $((before - $(daemon_memory)))
}

sessions_are() {
	local running=(/run/cordon/sessions/*)

	[[ -e ${running[0]} ]] || running=()
	((${#running[@]} == $1))
}

# start_sessions COUNT: one after the other. They last until stop_sessions.
start_sessions() {
	local i

	mkfifo -m 666 /run/started /run/stop
	exec {STARTED}<>/run/started {STOP}<>/run/stop
	for ((i = 0; i < $1; i++)); do
		setpriv --reuid user --regid user --clear-groups cordon run -q -- sh -c 'echo; read -r _' \
			</run/stop >/run/started {STOP}>&- &
		read -rt 60 -u "$STARTED"
	done
}

stop_sessions() {
	exec {STARTED}>&- {STOP}>&-
	rm /run/started /run/stop
	until sessions_are 0; do sleep 1; done
}

measure_crowd() {
	local before after

	before=$(daemon_memory)
	HOME=/home/user start_sessions 1000
	after=$(daemon_memory)
	figure memory.session $(((after - before) / 1000))
	refuses "${CORDON[@]}"
	least open.crowd "${CORDON[@]}" bench open "$FILE"
	stop_sessions
}

measure_ask() {
	local asked shown watcher

	mkfifo -m 666 /run/answers
	exec {watcher}<>/run/answers
	user cordon watch --json </run/answers {watcher}>&- | bench stamp-line '"request"' >/run/shown {watcher}>&- &
	sleep 1
	asked=$(user cordon run -q --ask-timeout 1s --ask-read "$FILE" -- bench stamp "$FILE")
	read -r shown </run/shown
	figure ask.elapsed $((shown - asked))
	exec {watcher}>&-
}

# The highest rate at which 5,000 different denials each get a record.
measure_denials() {
	local rate reached best=0

	for rate in 1000 2000 3000 4000 6000 8000 12000 16000; do
		reached=$(user cordon run -q --name "rate-$rate" -- bench deny '/home/user/denied-####' 5000 $rate)
		(($(grep -c "\"rate-$rate\".*/denied-" /var/log/cordon/1002.jsonl) == 5000)) || break
		best=$reached
	done
	figure denials.rate "$best"
}
