# Reaching a process outside the session.
load ../lib/common
load ../lib/confine

# A target keeps these signals pending, where a case can see them.
TARGET=(env '--block-signal=USR1,IO,URG' probe)
NONE=0000000000000000
ALL=0000000010400200

# Sets "targets" to two processes of alice's: one outside every session, and one in another.
# The second first makes the given calls, each of two words.
start_targets() {
	spawn alice "${TARGET[@]}" stat . wait-file never >outside
	targets=("$!")
	spawn alice "${CONFINE[@]}" -- sh -c 'echo $$ && exec "$@"' - "${TARGET[@]}" \
		"$@" stat . wait-file never >other
	wait_until has_lines outside 1
	wait_until has_lines other $((2 + $# / 2))
	targets+=("$(head -n 1 other)")
}

# Prints standard input once for each target, with its pid in place of PID.
for_targets() {
	local text pid

	text=$(cat)
	for pid in "${targets[@]}"; do
		echo "${text//PID/$pid}"
	done
}

pending_is() {
	local pid

	for pid in "${targets[@]}"; do
		grep -qx "ShdPnd:.$1" "/proc/$pid/status" || return
	done
}

# needs: cordon_task_kill cordon_file_set_fowner cordon_file_send_sigiotask
@test "no signal reaches a process outside or in another session" {
	start_targets
	rows < <(for_targets <<-END
		OK EPERM kill PID USR1
		OK EPERM kill PID 0
		OK EPERM sigqueue PID USR1
		OK EPERM pidfd-kill PID USR1
		OK OK sigio PID
		OK OK sigurg PID
	END
	)
	rows_inside signals
	pending_is $NONE
	rows_outside
	pending_is $ALL
	for_targets <<<'signal pid PID closed' | accesses_are signals
}

@test "SIGIO stays inside after more owners than the kernel remembers, also in two sessions" {
	local words=() i

	for ((i = 0; i < 12; i++)); do
		words+=(sigio 1)
	done
	start_targets "${words[@]}"
	for ((i = 0; i < 12; i++)); do
		words+=(sigio "${targets[i % 2]}" sigurg "${targets[i % 2]}")
	done
	as_user "${CONFINE[@]}" -- probe "${words[@]}" >/dev/null
	pending_is $NONE
}

@test "limit: such a session costs its user's other processes SIGIO, until it ends" {
	local words=() i

	for ((i = 0; i < 12; i++)); do
		words+=(sigio 1)
	done
	start_targets "${words[@]}"
	unset 'targets[1]'
	as_user probe sigio "${targets[0]}" sigurg "${targets[0]}"
	pending_is $NONE
	kill -KILL "$(head -n 1 other)"
	wait_until no_sessions
	as_user probe sigio "${targets[0]}" sigurg "${targets[0]}" kill "${targets[0]}" USR1
	pending_is $ALL
}

# needs: cordon_ptrace_access_check
@test "no memory, environment or descriptor of a process outside can be reached" {
	start_targets
	rows < <(for_targets <<-END
		OK EPERM ptrace PID
		OK EPERM process-vm-read PID
		OK EPERM process-vm-write PID
		OK EPERM pidfd-getfd PID 0
		OK EACCES open-read /proc/PID/environ
		OK EACCES open-read /proc/PID/mem
		OK EACCES open-read /proc/PID/maps
		OK EACCES open-read /proc/PID/fd/0
		OK EACCES open-read /proc/PID/root/etc/passwd
		OK EACCES open-read /proc/PID/cwd/other
		OK EACCES open-read /proc/PID/ns/net
		OK OK open-read /proc/PID/cmdline
		OK OK open-read /proc/PID/status
	END
	)
	rows_inside memory
	rows_outside
	for_targets <<<$'trace pid PID closed\ninspect pid PID closed' | accesses_are memory
}

# needs: cordon_ptrace_traceme
@test "a session cannot make its launcher its tracer" {
	rows <<<'OK EPERM traceme'
	rows_inside traceme
	rows_outside sh -c '"$@"; exit' -
	has_record traceme op=trace reason=closed
}

# needs: cordon_task_setrlimit cordon_task_setnice cordon_task_setscheduler cordon_task_setioprio
@test "the limits and scheduling of a process outside cannot be changed" {
	start_targets
	rows < <(for_targets <<-END
		OK EPERM prlimit PID
		OK EPERM setpriority PID
		OK EPERM sched-affinity PID
		OK EPERM sched-policy PID
		OK EPERM ioprio PID
		OK EACCES open-write /proc/PID/oom_score_adj
	END
	)
	rows_inside scheduling --allow-write /proc
	rows_outside
	for_targets <<-END | accesses_are scheduling
		rlimit pid PID closed
		schedule pid PID closed
		open /proc/PID/oom_score_adj closed
	END
}

@test "all of that works between the processes of one session" {
	cat >inside <<-'END'
		"$@" >ready &
		until [ -s ready ]; do sleep 0.05; done
		probe kill $! USR1 sigqueue $! USR1 pidfd-kill $! USR1 sigio $! sigurg $! ptrace $! \
			process-vm-read $! process-vm-write $! pidfd-getfd $! 0 open-read /proc/$!/environ \
			open-read /proc/$!/mem open-read /proc/$!/fd/0 open-read /proc/$!/root/etc/passwd \
			prlimit $! setpriority $! sched-affinity $! sched-policy $! ioprio $! \
			open-write /proc/$!/oom_score_adj traceme | uniq -c
		grep ShdPnd /proc/$!/status
	END
	run -0 as_user "${CONFINE[@]}" --name within -- sh inside "${TARGET[@]}" stat . wait-file never
	same "20 OK ShdPnd: $ALL" "$(xargs <<<"$output")"
	accesses_are within </dev/null
}

@test "SIGIO aimed outside through a standard stream stays dead after the session" {
	start_targets
	unset 'targets[1]'
	cat >aim.py <<-END
		import fcntl, os
		fcntl.fcntl(0, fcntl.F_SETOWN, ${targets[0]})
		fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
	END
	as_user mkfifo pipe
	as_user sh -c "exec <>pipe; ${CONFINE[*]} -- python3 -IS aim.py && echo >pipe"
	pending_is $NONE
	as_user sh -c 'exec <>pipe; python3 -IS aim.py && echo >pipe'
	pending_is 0000000010000000
}
