#!/usr/bin/env bats
# cordon run on a real terminal, which tmux provides, under a shell with job control.
# shellcheck disable=SC2016 # The shell on that terminal expands what is in single quotes.

# vmtest: quick=oldest
load ../lib/common

setup() {
	daemon_ensure
	case_setup
	# A full-screen program in miniature. It logs each signal, and whether the kernel sent it.
	cat >screen.py <<-'END'
		import os, signal
		watched = {signal.SIGINT, signal.SIGWINCH, signal.SIGHUP, signal.SIGUSR1}
		signal.pthread_sigmask(signal.SIG_BLOCK, watched)
		log = open("events", "w", buffering=1)
		print(os.getppid(), os.getpid(), file=log)
		while True:
		    info = signal.sigwaitinfo(watched)
		    name = signal.Signals(info.si_signo).name
		    if name == "SIGHUP":
		        break
		    size = os.get_terminal_size()
		    print(name, "kernel" if info.si_code > 0 else "process", size.columns, file=log)
		print(name, file=log)
	END
}

teardown() {
	terminal capture-pane -p || true
	terminal kill-server || true
	case_teardown
}

terminal() {
	as_user LC_ALL=C.UTF-8 tmux -f /dev/null -S "$HOME/tmux" "$@" 3>&-
}

open_terminal() {
	terminal new-session -d -x 80 -y 24 "$@"
}

enter() {
	terminal send-keys "$1" Enter
}

wait_for_program() {
	WAIT_TIMEOUT=90 wait_until test -s events
	read -r launcher program <events
}

logged() {
	[ "$(tail -n +2 events)" = "$(printf '%s\n' "$@")" ]
}

shows() {
	[[ $(terminal capture-pane -p) == *"$1"* ]]
}

stopped() {
	[[ $(<"/proc/$1/stat") == *") T "* ]]
}

running() {
	! stopped "$1"
}

@test "resize, Ctrl-C, Ctrl-Z and fg work" {
	open_terminal bash --norc
	enter 'cordon run -- python3 -IS screen.py'
	wait_for_program

	terminal resize-window -x 100
	wait_until logged 'SIGWINCH kernel 100'

	terminal send-keys C-z
	wait_until shows Stopped
	stopped "$launcher"
	stopped "$program"
	enter fg
	wait_until running "$program"

	terminal send-keys C-c
	wait_until logged 'SIGWINCH kernel 100' 'SIGINT kernel 100'
	kill -HUP "$launcher"
	wait_until process_gone "$launcher"

	# An editor suspends itself this way, and reads the terminal again afterwards.
	enter 'clear; cordon run -- sh -c "kill -TSTP 0; head -n 1 </dev/tty >typed"'
	wait_until shows Stopped
	enter 'fg; echo status $?'
	enter text
	wait_until shows 'status 0'
	[ "$(<typed)" = text ]
}

@test "a signal from the terminal arrives once" {
	open_terminal sh -c 'trap : INT; cordon run -- python3 -IS screen.py; exit'
	wait_for_program

	# Held back, a second SIGINT could not merge with the first. It would precede the SIGUSR1.
	kill -STOP "$launcher"
	terminal send-keys C-c
	wait_until logged 'SIGINT kernel 80'
	kill -CONT "$launcher"
	kill -USR1 "$launcher"
	wait_until logged 'SIGINT kernel 80' 'SIGUSR1 process 80'
}

@test "a hang-up reaches the command when the launcher leads the terminal's session" {
	open_terminal cordon run -- python3 -IS screen.py
	wait_for_program
	terminal kill-server
	wait_until logged SIGHUP
	wait_until process_gone "$launcher"
}

@test "Ctrl-C ends the calling script, also if the command has left the process group" {
	echo 'cordon run -- $1 sh -c "echo \$TMPDIR >ready; exec sleep 999"; touch went-on' >script
	open_terminal bash --norc
	for wrapper in env setsid; do
		enter "bash script $wrapper"
		wait_until test -s ready
		terminal send-keys C-c
		enter "echo $wrapper \$?"
		wait_until shows "$wrapper 130"
		[[ ! -e went-on && ! -e $(<ready) ]]
		rm ready
	done
}

@test "a session cannot leave the terminal sending signals" {
	cat >sigio.py <<-'END'
		import fcntl, os, signal, sys
		if sys.argv[1] == "set":
		    fcntl.fcntl(0, fcntl.F_SETSIG, signal.SIGURG)
		    fcntl.fcntl(0, fcntl.F_SETFL, fcntl.fcntl(0, fcntl.F_GETFL) | os.O_ASYNC)
		flags = fcntl.fcntl(0, fcntl.F_GETFL)
		owner = fcntl.fcntl(0, 16, bytes(8))[4:]  # F_GETOWN_EX
		print(bool(flags & os.O_ASYNC), bool(fcntl.fcntl(0, fcntl.F_GETSIG)), any(owner))
	END
	open_terminal sh -c 'for wrapper in "cordon run --" env; do
		$wrapper python3 -IS sigio.py set; python3 -IS sigio.py show; done >out 2>&1; touch finished'
	WAIT_TIMEOUT=90 wait_until test -e finished
	run -0 cat out
	[ "$output" = $'True True True\nFalse False False\nTrue True True\nTrue True True' ]
}
