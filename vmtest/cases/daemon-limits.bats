# cordond's stated limits, its quotas, and what is left after many sessions.
# vmtest: quick=oldest
load ../lib/common
load ../lib/confine

teardown() {
	end_spawned
	WAIT_TIMEOUT=300 wait_until no_sessions
	case_teardown
}

# Tables are counted as loaded maps, because on 6.1 each look-up of a slot waits for RCU.
footprint() {
	local map files

	for map in sessions ipc_makers signal_owners own_pages; do
		echo "$map $(bpftool -j map dump pinned /sys/fs/bpf/cordon/maps-*/$map |
			grep -o '"key":\[[^]]*\],"value":\[' | wc -l)"
	done
	echo "loaded tables $(bpftool map show | grep -c cordon_table)"
	files=(/sys/fs/cgroup/cordon/*/ /run/cordon/sessions/* "/proc/$(daemon_pid)/fd/"*)
	echo "cgroups, state files and descriptors ${#files[@]} ${files[*]:0:2}"
}

footprint_is() {
	[[ $(footprint) == "$1" ]]
}

alice_is_served() {
	local start=$SECONDS

	same EACCES "$(as_user "${CONFINE[@]}" --name "$1" -- probe mkdir "../$1")"
	has_record "$1" target="$HOME/$1"
	((SECONDS - start < 30))
}

@test "after many sessions, maps, cgroups, files, descriptors and memory are as before" {
	local count before memory after

	count=$(amount 40 1000)
	same '10 confined' "$(as_user wire churn 10)"
	wait_until no_sessions
	before=$(footprint) memory=$(resident_kib "$(daemon_pid)")

	spawn alice "${CONFINE[@]}" -- probe sysv-make sem 7 sysv-remove sem 7 sigio 1 wait-file go >out
	wait_until has_lines out 3
	same 4 "$(diff <(echo "$before") <(footprint) | grep -c '^> [a-z_ ]* [0-9]*$')"
	touch go
	wait $!

	same "$count confined" "$(as_user wire churn "$count")"
	wait_until footprint_is "$before" || same "$before" "$(footprint)"
	after=$(resident_kib "$(daemon_pid)")
	echo "# $count sessions: cordond had $memory KiB before and $after KiB after" >&3
	((after < memory + 256))
}

@test "many sessions are live and confined at once" {
	local count

	count=$(amount 40 1000)
	spawn bob wire live "$count" >out
	WAIT_TIMEOUT=900 wait_until test -s out
	same "$count confined" "$(<out)"
	same "$count" "$(as bob cordon ps --json | grep -c '"processes":1,')"
	alice_is_served among-many
	echo "# $count live sessions: cordond has $(resident_kib "$(daemon_pid)") KiB" >&3

	end_spawned
	alice_is_served among-ending
}

@test "one user's 1,025th session is refused, and another user's first is not" {
	spawn bob wire burst 1025 >out
	WAIT_TIMEOUT=300 wait_until test -s out
	cat out
	[[ $(<out) == '{"error":122,"message":"you have 1024 sessions, the most that one user may have"'* ]]
	alice_is_served beside-full
}

@test "a policy of 10,000 rules and 1 MiB is enforced" {
	local n words=()

	awk 'BEGIN {
		print "read:\n  deny:"
		for (n = 1; n <= 10000; n++)
			printf "    - {match: ~/ws/customers/%d/keys, why: %s %d}\n", n,
				"the signing keys and the recovery codes of the account of customer", n
	}' >../large.yaml
	(($(stat -c %s ../large.yaml) > 1 << 20))
	for n in 1 5000 10000 10001; do
		mkdir -p customers/$n
		touch customers/$n/keys
		words+=(open-read "customers/$n/keys")
	done
	same 'EACCES EACCES EACCES OK' \
		"$(as_user "${CONFINE[@]}" --name large -p ../large.yaml -- probe "${words[@]}" | xargs)"
	has_record large target="$PWD/customers/10000/keys" rule='~/ws/customers/10000/keys'
}

@test "stalled and flooding clients use up only their own user's connections" {
	spawn bob wire flood 8 >flooding
	wait_until test -s flooding
	alice_is_served beside-flood
	end_spawned

	spawn bob wire stall 1200 >stalled
	wait_until test -s stalled
	run -1 as bob cordon ps
	[[ $output == *'too many connections'* ]]
	alice_is_served beside-stall
}

@test "large requests leave no memory behind with their connections" {
	local memory

	memory=$(resident_kib "$(daemon_pid)")
	spawn bob wire hoard 12 >out
	WAIT_TIMEOUT=100 wait_until test -s out
	(($(resident_kib "$(daemon_pid)") < memory + 10240))
}

# Sets "workers", and tests their number.
bob_is_compiling() {
	mapfile -t workers < <(pgrep -P "$(daemon_pid)" -f '^cordon-worker compile')
	((${#workers[@]} == $1))
}

@test "policies that are slow to compile delay only their own user" {
	for letter in {a..h}; do
		spawn bob "${CONFINE[@]}" -w /home/bob --deny-read "**/*$letter"'????????????????????????' -- true
	done
	wait_until bob_is_compiling 4
	# However fast the machine, these now take as long as the case needs.
	kill -STOP "${workers[@]}"
	alice_is_served beside-slow
	bob_is_compiling 4
	end_spawned
	wait_until bob_is_compiling 0
}
