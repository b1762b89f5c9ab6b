# No source of work keeps cordond from the others, and its records say only what it knows.
# shellcheck disable=SC2016 # The inner shells expand it.
# vmtest: quick=newest
load ../lib/common
load ../lib/confine
load ../lib/ask

# A listing, a launch and an ask, each within a time that a stall would pass by far.
alice_is_served() {
	as_user mkdir asked "$HOME/asked"
	as_user timeout 15 cordon ps
	as_user timeout 15 "${CONFINE[@]}" -- true
	answer_all approve
	run -0 as_user timeout 20 "${ASKING[@]}" -- probe create "$HOME/asked/new"
	same OK "$output"
}

bob_has_overflowed() {
	grep -q '"reason":"overflow"' /var/log/cordon/1001.jsonl
}

@test "a session that is refused without end delays nobody else, and each of its refusals is counted" {
	local flooder

	spawn bob cordon run -q --ask never --name flood -w /home/bob -p none --allow-exec /usr -- \
		python3 -ISc 'if True:
			import os
			count = 0
			while not os.path.exists("/tmp/stop-flood"):
				count += 1
				try: os.mkdir("/home/bob/%d" % count)
				except PermissionError: pass
				if count % 1000 == 0: os.write(2, b".")
			print(count)' >"$HOME/count" 2>>"$HOME/thousands"
	flooder=$!
	# On one CPU, cordond may otherwise keep up.
	wait_until test -s "$HOME/thousands"
	kill -STOP "$(daemon_pid)"
	: >"$HOME/thousands"
	wait_until grep -q '\.\.\.' "$HOME/thousands"
	kill -CONT "$(daemon_pid)"
	wait_until bob_has_overflowed
	alice_is_served
	touch /tmp/stop-flood
	finish "$flooder"
	rm /tmp/stop-flood
	as bob cordon log --json --session flood >"$HOME/log"
	same "$(<"$HOME/count")" $(($(total access <"$HOME/log") + $(total lost <"$HOME/log")))
}

@test "mounts that change without end delay nobody, and the last one is followed" {
	local churner

	mkdir -p /mnt/many && mount -t tmpfs tmpfs /mnt/many
	spawn root python3 -ISc 'if True:
		import ctypes, os, time
		libc = ctypes.CDLL(None)
		def mount(name):
			os.makedirs(name, exist_ok=True)
			assert libc.mount(b"tmpfs", name, b"tmpfs", 0, None) == 0
		for i in range(500):
			mount(b"/mnt/many/%d" % i)
		while not os.path.exists("/mnt/many/stop"):
			mount(b"/mnt/many/churn")
			time.sleep(0.02)
			libc.umount(b"/mnt/many/churn")
			time.sleep(0.02)
		mount(b"/mnt/many/last")'
	churner=$!
	wait_until test -d /mnt/many/churn
	alice_is_served
	spawn alice "${CONFINE[@]}" -- sh -c 'touch ready; probe wait-file /mnt/many/last/file
		until cat /mnt/many/last/file 2>/dev/null; do sleep 0.2; done' >out
	wait_until test -e ready
	touch /mnt/many/stop
	wait "$churner"
	echo followed >/mnt/many/last/file
	wait_until grep -q followed out
	umount --lazy /mnt/many
}

@test "a grant that expires interrupts no other, also in a nested session and with no cordond" {
	local script='if True:
		import os, time
		failures = 0
		open("ready", "w")
		while not os.path.exists("begin"): time.sleep(0.05)
		def can(name):
			try: return open(os.environ["HOME"] + name, "w").close() or True
			except PermissionError: return False
		while not os.path.exists("stop"):
			failures += not can("/long")
		print(failures, can("/first"), can("/second"))' launcher

	spawn alice "${CONFINE[@]}" --name timed -- "${CONFINE[@]}" --allow-write "$HOME" -- \
		python3 -ISc "$script" >out
	launcher=$!
	wait_until test -e ready
	as_user cordon grant timed write "$HOME/long" --for 1h
	touch begin
	as_user cordon grant timed write "$HOME/first" --for 2s
	wait_for_record timed event=revoke reason=expired
	as_user cordon grant timed write "$HOME/second" --for 4s
	daemon_stop KILL
	sleep 5
	touch stop
	wait_until test -s out
	same '0 False False' "$(<out)"
	daemon_start
	finish "$launcher"
}

@test "the guarantees that a session has lost take bounded room" {
	local i

	spawn alice "${CONFINE[@]}" --name losing -- probe wait-file stop
	wait_until has_record losing event=session-start
	for i in $(seq 40); do
		as_user cordon grant losing connect "unix:/run/user/$i/bus" &>/dev/null
	done
	same 33 "$(as_user cordon ps --json | jq 'select(.name == "losing") | .lost | length')"
}

@test "a log that is removed comes back, and says so" {
	as_user "${CONFINE[@]}" -- probe create /home/alice/refused
	rm -r /var/log/cordon
	as_user "${CONFINE[@]}" --name after -- true
	has_record after event=session-end
	grep -q '"count":[1-9][0-9]*,"reason":"log-removed"' /var/log/cordon/1000.jsonl
	[[ $(cordon doctor --json | jq -r 'select(.check == "log") | .status') == ok ]]
}

@test "what happens while cordond is down is not given a false cause" {
	spawn alice cordon run --name asking -- sh -c 'touch ready; probe wait-file down create ~/out
		touch tried; probe wait-file up' 2>summary
	spawn alice cordon run -q --name exiting -- sh -c 'touch started; probe wait-file down; exit 7'
	wait_until test -e ready -a -e started
	daemon_stop KILL
	touch down
	finish $! || (($? == 7))
	wait_until test -e tried
	daemon_start
	wait_for_record exiting event=session-end reason=unknown
	touch up
	wait_until grep -q 'asks, and cordond was not running' summary
}
