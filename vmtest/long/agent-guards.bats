# The rarer ways to the agent, and the limits of roles. With no profile, the launched program is the agent.
# shellcheck disable=SC2016 # The inner shells expand them.
load ../lib/common
load ../lib/confine

RUN=(as_user cordon run -q -p /home/alice/own.yaml)

setup() {
	daemon_ensure
	case_setup
	as_user sh -c 'umask 077; echo login >~/login'
	echo 'read: {allow: [{match: ~/login, for: agent}]}' >~/own.yaml
}

roles_are() {
	(($(map-count /sys/fs/bpf/cordon/maps-*/roles) == $1))
}

@test "no command changes the agent's scheduling" {
	set -- bash -c 'probe setpriority $$ sched-affinity $$ sched-policy $$ ioprio $$; true'
	run -0 "${RUN[@]}" --name scheduled -- "$@"
	results EPERM{,,,}
	same 'schedule closed' "$(records scheduled event=access op reason | sort -u)"
	run -0 as_user "$@"
	results OK{,,,}
}

@test "a descriptor's owner cannot be made to send the agent SIGUSR1" {
	cat >send <<-'END'
		import fcntl, os, signal
		for number in signal.SIGUSR1, signal.SIGWINCH:
		    out, into = os.pipe()
		    fcntl.fcntl(out, fcntl.F_SETOWN, os.getppid())
		    fcntl.fcntl(out, fcntl.F_SETSIG, number)
		    fcntl.fcntl(out, fcntl.F_SETFL, os.O_ASYNC)
		    os.write(into, b"x")
	END
	set -- bash -c 'trap "echo USR1" USR1; trap "echo WINCH" WINCH; python3 -IS send; true'
	run -0 "${RUN[@]}" -- "$@"
	results WINCH
	run -0 as_user "$@"
	results USR1 WINCH
}

@test "an exec by a second thread keeps the agent, or makes a command, and no role outlasts its process" {
	cat >again <<-'END'
		import os, sys, threading
		try:
		    print(open("/home/alice/login").read(), end="", flush=True)
		except PermissionError:
		    print("refused", flush=True)
		turn = os.environ.get("TURN", "") + "x"
		words = sys.orig_argv + ["other"] * (turn == "xx")
		if turn != "xxx":
		    threading.Thread(target=os.execve, args=("/proc/self/exe", words, {"TURN": turn})).start()
	END
	run -0 "${RUN[@]}" -- python3 again
	results login login refused
	wait_until roles_are 0
	run -0 as_user python3 again
	results login{,,}
}

@test "a command that would inherit more than 255 descriptors is killed" {
	set -- bash -c 'exec 2>&-; for ((i = 0; i < 260; i++)); do exec {fd}</dev/null; ((i % 240 != 19)) || { /bin/true; echo $?; }; done'
	run -0 "${RUN[@]}" --name many -- "$@"
	results 0 137
	refusals_are many op <<<inherit
	run -0 as_user "$@"
	results 0 0
}
