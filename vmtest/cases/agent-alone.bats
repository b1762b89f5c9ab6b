# Rules for the agent alone, and who the agent is. A copy of bash stands for a native agent.
# shellcheck disable=SC2016 # The inner shells expand them.
load ../lib/common
load ../lib/confine
load ../lib/ask

PROFILE=/home/alice/.config/cordon/agents/novel.yaml
# The shell's own attempt to read the login.
OWN='read -r line 2>&- <~/.novel/login; echo "${line:-refused}"'

# script PATH: writes a program of alice's.
script() {
	install -D -o alice -m 755 /dev/stdin "$1"
}

setup() {
	daemon_ensure
	case_setup
	as_user sh -ec 'mkdir -p ~/bin ~/.novel ~/.config/cordon/agents
		cp /bin/bash ~/bin/novel; (umask 077; echo login >~/.novel/login)'
	cat >$PROFILE <<-END
		read: {allow: [{match: ~/.novel/login, for: agent}]}
		write: {allow: [{match: ~/.novel/state, for: agent}]}
		connect:
		  allow: [{match: "localhost:7300", for: agent}]
		  quiet: [{match: "localhost:7301", for: agent}]
	END
	RUN=(as_user PATH="$HOME/bin:$PATH" OWN="$OWN" cordon run -q)
}

# needs: cordon_role_exec
@test "the agent has its login, its state and its API, and its commands have none of them" {
	local commands='probe open-read ~/.novel/login create ~/.novel/state tcp 127.0.0.1 7300 tcp 127.0.0.1 7301'

	serve heard tcp 127.0.0.1 7300
	serve heard-too tcp 127.0.0.1 7301
	run -0 "${RUN[@]}" --name alone -- novel -c "$OWN; ($OWN); echo >~/.novel/state && echo saved
		echo >/dev/tcp/127.0.0.1/7300 && echo connected; { : >/dev/tcp/127.0.0.1/7301; } 2>/dev/null
		$commands; exec $commands"
	results login login saved connected EACCES{,,,,,,,}
	same $'no-approver\nquiet' "$(records alone target=127.0.0.1:7301 reason | sort -u)"
	run -0 as_user sh -c "$commands"
	results OK OK OK OK

	run -3 as_user cordon why -p $PROFILE write ~/.novel/state
	[[ $output == *'the agent itself may'* ]]
	run -0 as_user cordon why -p $PROFILE --agent write ~/.novel/state
}

# needs: cordon_socket_listen
@test "a command has to ask for a port or a socket on which the agent listens" {
	local calls='tcp 127.0.0.1 7310 tcp ::1 7311 unix-stream @novel unix-stream server'

	mv $PROFILE ~/own.yaml
	cat >server.py <<-END
		import os, socket, subprocess
		ports = [socket.create_server(("", 7310), reuse_port=True),
		    socket.create_server(("::1", 7311), family=socket.AF_INET6),
		    *(socket.create_server(name, family=socket.AF_UNIX) for name in ("\0novel", "server"))]
		for port in ports:
		    socket.socket(port.family).connect(port.getsockname())
		subprocess.run("probe $calls; probe tcp-listen ::1 7312 tcp ::1 7312", shell=True)
		os.unlink("server")
	END
	run -0 "${RUN[@]}" -p ~/own.yaml --name server -- python3 server.py
	results EACCES{,,,} OK OK
	refusals_are server target reason <<-END
		127.0.0.1:7310 no-approver
		[::1]:7311 no-approver
		unix:@novel no-approver
		unix:~/ws/server no-approver
	END
	run -0 "${RUN[@]}" -p ~/own.yaml --allow-connect localhost:7310 -- python3 server.py
	results OK EACCES{,,} OK OK
	run -0 as_user python3 server.py
	results OK{,,,,,}
}

roles_are_at_most() {
	(($(map-count /sys/fs/bpf/cordon/maps-*/roles) <= $1))
}

# needs: cordon_sk_free_security
@test "an agent can listen more often than it has room for sockets at once, and leaves no entry" {
	local before

	before=$(map-count /sys/fs/bpf/cordon/maps-*/roles)
	mv $PROFILE ~/own.yaml
	run -0 "${RUN[@]}" -p ~/own.yaml -- python3 -Sc 'import _socket
for _ in range(2100): s = _socket.socket(_socket.AF_UNIX); s.bind(""); s.listen(); s.close()
# These cannot have one address, as those before may.
kept = [_socket.socket(_socket.AF_UNIX) for _ in range(50)]
for s in kept: s.bind(""); s.listen()'
	wait_until roles_are_at_most "$before"
}

# needs: cordon_inode_follow_link
@test "a link that a command could have made does not lead the agent to its login" {
	as_user sh -ec 'ln -s ~/.novel/login AGENTS.md; ln -s ~/.novel notes; ln -s .novel ~/dotfiles'
	set -- novel -c 'for file in AGENTS.md notes/login ~/ws/notes/../dotfiles/login ~/dotfiles/login; do
		read -r line 2>/dev/null <$file && echo $line || echo refused; done'
	run -0 "${RUN[@]}" -- "$@"
	results refused refused refused login
	run -0 as_user PATH="$HOME/bin" "$@"
	results login{,,,}
}

@test "with a policy and no profile, the agent is the program that is launched" {
	mv $PROFILE ~/own.yaml
	run -0 "${RUN[@]}" -p ~/own.yaml -- env A=b sh -c "$OWN"'; sh -c "$OWN"'
	results login refused
}

# needs: cordon_task_alloc
@test "the agent is found behind wrappers, and stays the agent when it runs itself again" {
	echo 'agent: {paths: "*/novel/cli.js"}' >>$PROFILE
	script ~/bin/wrapper <<-'END'
		#!/bin/sh -e
		export LD_BIND_NOW=$(echo 1)
		nice ~/bin/novel "$@"
	END
	script ~/lib/node_modules/novel/cli.js <<-'END'
		#!/usr/bin/env -S node --stack-size=900
		const {spawnSync} = require("child_process"), words = process.argv.slice(1), stdio = "inherit"
		const run = (file, args, env) => spawnSync(file, args, {stdio, env: {...process.env, ...env}})
		try { require("fs").readFileSync(process.env.HOME + "/.novel/login"); console.log("login") }
		catch { console.log("refused") }
		if (!process.env.AGAIN) {
			run(process.execPath, ["--max-old-space-size=99", ...words], {AGAIN: 1})
			run(process.execPath, ["-r", "fs", ...words], {AGAIN: 1})
			run(process.env.HOME + "/bin/novel", words.slice(1))
		}
	END
	as_user ln -s ../lib/node_modules/novel/cli.js ~/bin/linked

	run -0 "${RUN[@]}" -- timeout 99 env A=b sh -c 'true; novel -c "$OWN"; wrapper -c "$OWN"'
	results login login
	# So many rules with wildcards make the kernel's table fork.
	seq -f '{match: "~/*/dir%g/*.log"},' 70 | sed '1i write: {allow: [
		$a ]}' >~/many.yaml
	run -0 "${RUN[@]}" -p ~/many.yaml -- linked -c "$OWN"
	results login login refused login
	run -0 "${RUN[@]}" -p $PROFILE -- sh -c 'echo "$0" | xargs -d "\n" novel -c' "$OWN"
	results login

	install -D ~/bin/novel ~/nix/.novel-wrapped
	script ~/nix/novel <<<$'#!/bin/sh\nPYTHONPATH=/ exec ~/nix/.novel-wrapped -e "$@"'
	run -0 "${RUN[@]}" -- ~/nix/novel -c "$OWN || true"
	results login
	run -0 as_user cordon run -p $PROFILE --ask never -- sh -c "$OWN"
	[[ $output == refused*'no process became the agent'* ]]

	echo "$OWN"'; [ $# = 0 ] || [ "$AGAIN" ] || { export AGAIN=1
		novel $0 same; novel $0 other; NODE_OPTIONS=-r novel $0 same; LD_PRELOAD= novel $0 same
		sh -c "exec novel $0 same"; exec novel $0 same; }' >again
	run -0 "${RUN[@]}" -- novel again same
	results login login refused refused refused refused login
}

@test "what a project's command runs before the agent cannot become the agent" {
	script test.sh <<<$'#!/bin/sh\nnovel -c "$OWN"'
	printf 'all:\n\t@novel -c "$$OWN"\n' >Makefile
	run -0 "${RUN[@]}" -- sh -c './test.sh; sh test.sh; sh -e test.sh; make; novel -c "$OWN"'
	results refused refused refused refused login
}

@test "a command that starts the agent anew has to ask, and with other code in it cannot" {
	local anew='novel -c "$OWN; $OWN; probe open-read ~/.novel/login"'

	spawn alice "${RUN[@]:1}" --name anew --ask wait -- novel -c "sh -c '$anew; $anew'" >out
	launcher=$!
	await_request
	[[ $REQUESTS == *'"layer":"agent"'* ]]
	as_user cordon approve "$ID"
	# Its command meets the ordinary ask for a private file.
	# shellcheck disable=SC2034 # eval reads it.
	for layer in own agent; do
		wait_until eval 'requests_are 1 && [[ $REQUESTS == *"\"layer\":\"$layer\""* ]]'
		await_request
		as_user cordon deny "$ID"
	done
	finish "$launcher"
	same $'login\nlogin\nEACCES\nrefused\nrefused\nEACCES' "$(cat out)"

	cat >commands <<-'END'
		for variable in NODE_OPTIONS BUN_OPTIONS LD_PRELOAD; do env $variable= novel -c "$OWN"; done
		(exec -a rg novel -c "$OWN")
		unshare -cm novel -c "$OWN"
		cp ~/bin/novel . && ./novel -c "$OWN"
		echo "$OWN" >novel; sh novel; sh /./$PWD/novel; sh ~/linked/novel
	END
	as_user ln -s ws ~/linked
	run -0 "${RUN[@]}" --name code -- novel -c 'bash commands; true'
	results refused{,,,,,,,,}
	same own "$(records code class=read layer | sort -u)"
	run -0 as_user PATH="$HOME/bin:$PATH" OWN="$OWN" bash commands
	results login{,,,,,,,,}
}

# needs: cordon_ptrace_access_check cordon_task_kill cordon_task_setrlimit cordon_path_mknod
@test "no command traces the agent, reads its memory or descriptors, or makes it dump them" {
	local reach='trap : USR1; exec 7<~/.novel/login; probe ptrace $$ process-vm-read $$ pidfd-getfd $$ 7 \
		open-read /proc/$$/mem open-read /proc/$$/environ open-read /proc/$$/fd/7 prlimit $$ \
		kill $$ USR1 pidfd-kill $$ USR1 kill $$ QUIT kill $$ WINCH 7<&-; true'

	echo 0 >/proc/sys/kernel/yama/ptrace_scope
	run -0 "${RUN[@]}" -- novel -c "$reach"
	results EPERM EPERM EPERM EACCES EACCES EACCES EPERM EPERM EPERM EPERM OK
	run -0 as_user ~/bin/novel -c "$reach"
	results OK{,,,,,,,,,,}

	echo core >/proc/sys/kernel/core_pattern
	run -139 "${RUN[@]}" -- novel -c 'ulimit -c unlimited; kill -SEGV $$'
	[ ! -e core ]
	run -0 "${RUN[@]}" -- novel -c 'ulimit -c unlimited; sh -c "kill -SEGV \$\$"; true'
	[ -s core ]
}

# needs: cordon_role_exec
@test "a command that would inherit the agent's login or connection is killed" {
	local leave='cat <~/.novel/login; echo $?; probe stat . 5>/dev/tcp/127.0.0.1/7300; echo $?
		echo plain >plain; cat <plain; sh -c "echo log" >~/.novel/state; echo $?'

	serve heard tcp 127.0.0.1 7300
	run -0 "${RUN[@]}" --name left -- novel -c "exec 2>&-; $leave"
	results 137 137 plain 0
	refusals_are left op target <<-END
		inherit $HOME/.novel/login
		inherit descriptor 5
	END
	run -0 as_user bash -c "$leave"
	results login 0 OK 0 plain 0
}

@test "--learn records what commands need of the agent's own, and not what the agent uses" {
	serve heard tcp 127.0.0.1 7300
	run -0 "${RUN[@]}" --learn --name learning -- novel -c 'echo >~/.novel/state; probe tcp 127.0.0.1 7300; true'
	same 127.0.0.1:7300 "$(records learning reason=learn target)"
}

@test "the agent keeps its rights through a grant and a restart of the daemon" {
	mkfifo -m 666 go
	spawn alice "${RUN[@]:1}" --name kept -- novel -c "read -r <go; $OWN"'; sh -c "$OWN"; echo >~/more' >out
	launcher=$!
	wait_until as_user cordon show kept &>/dev/null
	daemon_stop
	daemon_start
	as_user cordon grant kept write ~/more
	echo >go
	finish "$launcher"
	same $'login\nrefused' "$(cat out)"
}
