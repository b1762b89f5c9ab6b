# Who may ask cordond for what.
# vmtest: quick=newest sanitized
load ../lib/common
load ../lib/confine

CONTROL=/run/cordon/control.sock
SESSION=/run/cordon/session.sock
OPEN='"workspace":"/","tmp":"/nonexistent","command":[],"policy":[0,8]'

teardown() {
	end_spawned
	case_teardown
}

# request METHOD [MEMBERS]: an "open" brings a policy that allows reading, as proto/parcel.h has it.
request() {
	[[ $1 != open ]] || printf '+00000008%s\0' "${DEFAULTS:-2000022}"
	echo "{\"v\":1,\"method\":\"$1\"${2:+,$2}}"
}

# Prints the errno of each reply on standard input, or 0.
errors() {
	sed -E 's/^\{"error":([0-9]+).*/\1/; t; s/.*/0/' | xargs
}

# Sets "victim" to the id of a session of alice's that has one refusal and stays.
start_victim() {
	# shellcheck disable=SC2016 # The inner shell expands it.
	spawn alice "${CONFINE[@]}" --name "$1" -- sh -c \
		'probe mkdir ../private; echo $CORDON_SESSION; exec sleep infinity' >victim
	wait_until has_lines victim 2
	victim=$(tail -n 1 victim)
}

@test "no rule opens the control socket to a session" {
	rows <<-END
		OK EACCES unix-stream $CONTROL
		OK OK unix-stream $SESSION
	END
	rows_inside control --grant-connect unix:/run
	rows_outside
	accesses_are control <<<"connect unix:$CONTROL closed"
}

@test "the session socket serves no privileged method and nothing of another session" {
	start_victim neighbour
	{
		request enter "\"session\":\"$victim\""
		request kill "\"session\":\"$victim\""
		request kill '"session":"asker"'
		request watch
		request ps
		request policy "\"session\":\"$victim\""
		request log "\"session\":\"$victim\""
		request log '"session":"neighbour"'
		request policy '"session":"asker"'
		request status
		request log
	} >requests
	run -0 as_user "${CONFINE[@]}" --name asker -- wire send $SESSION <requests
	same '3 3 1 1 1 3 0 0 0 0 0' "$(errors <<<"$output")"
	[[ ${lines[6]} == '{"records":[],'* && ${lines[7]} == '{"records":[],'* ]]
	[[ ${lines[9]} == *'"sessions":1,'* && ${lines[10]} == *'"name":"asker"'* ]]
	same 1 "$(grep -o '"event"' <<<"${lines[10]}" | wc -l)"

	same '1 1 1 1 1' "$(head -n 5 requests | as_user wire send $SESSION | errors)"
	same 1 "$(request open "$OPEN" | as_user wire send $SESSION | errors)"
	same '0 0 0 0' "$(sed -n 5,8p requests | as_user wire send $CONTROL | errors)"
}

@test "one user neither controls nor reads another's sessions" {
	local method socket

	start_victim hers
	for method in kill enter policy; do
		request $method "\"session\":\"$victim\""
		request $method '"session":"hers"'
	done >requests
	same '3 3 3 3 3 3' "$(as bob wire send $CONTROL <requests | errors)"
	for socket in $CONTROL $SESSION; do
		run -0 as bob wire send "$socket" < <(request ps && request log "\"session\":\"$victim\"")
		[[ ${#lines[@]} == 2 && $output != *$victim* ]]
	done
	same 'EACCES EACCES EACCES EACCES' "$(as bob probe open-read /var/log/cordon/1000.jsonl \
		open-read "/run/cordon/sessions/$victim" list /sys/fs/bpf/cordon \
		open-write "/sys/fs/cgroup/cordon/$victim/cgroup.kill" | xargs)"

	has_record "$victim" target="$HOME/private"
	cordon log --session "$victim" | grep -F "$HOME/private"
	cordon kill "$victim"
}

@test "only the launcher's child enters a session, and only an empty one" {
	start_victim occupied
	same 1 "$(request enter "\"session\":\"$victim\"" | as_user wire send $CONTROL | errors)"

	run -0 as_user wire send $CONTROL < <(
		request open "\"name\":\"empty\",$OPEN"
		request enter '"session":"empty"'
	)
	same '0 1' "$(errors <<<"$output")"
	[[ $output == *'only a child of the launcher'* ]]
}

@test "cordond itself refuses root without --allow-root" {
	run -0 wire send $CONTROL < <(request open "$OPEN")
	[[ $output == *'a session as root is no boundary'* ]]
	same 0 "$(request open "$OPEN" | as_user wire send $CONTROL | errors)"
}

@test "a malformed request gets an error, and cordond lives on" {
	local pid

	pid=$(daemon_pid)
	send() { as bob wire send "${1:-$CONTROL}" | errors; }
	same 22 "$(printf '\0\377{\n' | send)"
	same 22 "$(request frobnicate | send)"
	same 71 "$(echo '{"v":99,"method":"ps"}' | send)"
	same 22 "$(DEFAULTS=9000022 request open "$OPEN" | send)"
	same '' "$(printf '{"v":1,' | send)"
	same 22 "$({ yes '[' | head -n 50000 | tr -d '\n' && echo; } | send)"
	same 7 "$({ echo -n '[' && yes '{},' | head -n 100000 | tr -d '\n' && echo '{}]'; } | send)"
	same 90 "$(head -c 17M /dev/zero | send)"
	same 90 "$(head -c 17M /dev/zero | send $SESSION)"
	daemon_ready
	same "$pid" "$(daemon_pid)"
}
