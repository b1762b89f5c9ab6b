#!/usr/bin/env bats
# A call that meets an ask waits, and the same call then completes or fails.
# shellcheck disable=SC2016 # The session's shell expands what is in single quotes.

load ../lib/common
load ../lib/confine
load ../lib/ask

setup() {
	daemon_ensure
	case_setup
	fill
}

fill() {
	as_user sh -ec 'rm -rf ~/asked && mkdir -p ~/asked/empty ~/asked/hidden && cd ~/asked
		for name in secret file old doomed linked; do echo $name >$name; done
		cp /bin/true program && cp /bin/true library'
}

state() {
	find ~/asked -printf '%P %y %m %s %n %T@\n' | sort
}

serve_sockets() {
	serve heard unix-stream "$HOME/stream"
	serve heard unix-dgram "$HOME/datagram"
	serve heard unix-stream @abstract
	serve heard tcp 127.0.0.1 7200
	chmod 777 ~/stream ~/datagram
	ASK_SOCKETS=(--ask-connect "unix:$HOME" --ask-connect unix:@abstract --ask-connect localhost)
}

# every_call RESULT
every_call() {
	rows <<-END
		OK $1 open-read ../asked/secret
		OK $1 open-write ../asked/file
		OK $1 create-excl ../asked/new
		OK $1 tmpfile ../asked
		OK $1 mkdir ../asked/directory
		OK $1 mkfifo ../asked/fifo
		OK $1 symlink file ../asked/symlink
		OK $1 unlink ../asked/doomed
		OK $1 rmdir ../asked/empty
		OK $1 chmod ../asked/old 600
		OK $1 setxattr ../asked/linked
		OK $1 setflags ../asked/library
		OK $1 inotify ../asked/hidden
		OK $1 exec ../asked/program
		OK $1 mmap-exec ../asked/library
		OK $1 exec /usr/bin/true asked
		OK $1 unix-stream ../stream
		OK $1 unix-dgram ../datagram
		OK $1 unix-stream @abstract
		OK $1 tcp 127.0.0.1 7200
		OK $1 rename ../asked/old ../asked/renamed
		OK $1 link ../asked/linked ../asked/link
	END
}

@test "each kind of call is approved once, and takes effect" {
	serve_sockets
	every_call OK
	rows_outside
	expected=$(state | cut -d' ' -f1-5)
	fill
	answer_all approve once
	rows_inside once "${ASKS[@]}" "${ASK_SOCKETS[@]}" --ask-command 'true asked' --ask wait
	same "$expected" "$(state | cut -d' ' -f1-5)"
	wait_until has_lines heard 8
	# A rename and a link ask for both names.
	same '24 approved answer' "$(outcomes once | uniq -c | sed 's/^ *//')"
	accesses_are once </dev/null
}

# needs: cordon_wait_open cordon_wait_create cordon_wait_symlink cordon_wait_unlink cordon_wait_rmdir cordon_wait_rename cordon_wait_setattr cordon_wait_connect cordon_wait_exec
@test "each kind of call is denied, and has no effect" {
	serve_sockets
	before=$(state)
	every_call EACCES
	answer_all deny
	rows_inside no "${ASKS[@]}" "${ASK_SOCKETS[@]}" --ask-command 'true asked' --ask wait
	same "$before" "$(state)"
	has_lines heard 0
	wait_for_record no reason=denied op=connect target=127.0.0.1:7200

	# Under a default of ask, an exec is held only after the file is open.
	echo 'exec: {default: ask}' >default.yaml
	as_user cp /bin/true other
	run -0 as_user "${CONFINE[@]}" -p ./default.yaml --ask wait -- probe exec ./other
	[ "$output" = EACCES ]
	has_record no outcome=denied class=connect
}

@test "cat, mkdir, mv and git push wait, and then succeed or fail cleanly" {
	as_user sh -ec 'git init -q --bare remote.git && git init -q -b main . && echo x >moved &&
		git -c user.name=A -c user.email=a@example.org commit -q --allow-empty -m first'
	script='cat ~/asked/secret; mkdir ~/asked/made; mv moved ~/asked; git push -q remote.git main'

	for answer in deny approve; do
		spawn alice "${ASKING[@]}" --ask-command 'git push' --allow-exec . --name $answer -- \
			sh -c "$script" >out 2>errors
		launcher=$!
		for target in ~/asked/secret ~/asked/made ~/asked/moved 'git push -q remote.git main'; do
			await_request
			[[ $REQUESTS == *"\"target\":\"$target\""*'"held":true'* ]]
			[ ! -e "$target" ] || [ "$target" = ~/asked/secret ]
			as_user cordon $answer "$ID"
		done
		finish "$launcher" || [ $answer = deny ]
		[ $answer = approve ] && break
		[ ! -s out ]
		[ "$(grep -c 'Permission denied' errors)" = 4 ]
		[[ -e moved && ! -e ~/asked/made && ! -e remote.git/refs/heads/main ]]
	done
	same secret "$(cat out errors)"
	[[ ! -e moved && -e ~/asked/moved && -d ~/asked/made && -e remote.git/refs/heads/main ]]
}

@test "once passes one call, a session lasts, a directory covers its files, and a no holds" {
	spawn alice "${ASKING[@]}" --name scopes -- probe repeat 3 open-write ../asked/file \
		open-read ../asked/secret >out
	launcher=$!
	await_request
	[[ $REQUESTS == *'"arguments":["probe","repeat","3",'* ]]
	as_user cordon approve "$ID" --scope once
	await_request
	as_user cordon deny "$ID"
	await_request
	as_user cordon approve "$ID"
	finish "$launcher"
	same $'OK=3\nEACCES=3' "$(<out)"
	same $'approved answer\ndenied answer\napproved answer' "$(outcomes scopes)"

	answer_all approve directory
	run -0 as_user "${ASKING[@]}" --name directory -- probe create ../asked/a create ../asked/b \
		unlink ../asked/old
	same 'approved answer' "$(outcomes directory)"
}

@test "an approval passes no later call, no other operation and no further argument" {
	mkfifo -m 666 said
	spawn alice "${ASKING[@]}" --ask-command true --name narrow -- sh -c 'exec probe --stdin <said' >out
	launcher=$!
	exec {said}>said
	# step 'ANSWER...' OPERATION...
	step() {
		(IFS=$'\t' && echo "${*:2}" >&$said)
		await_request
		# shellcheck disable=SC2086 # Several words.
		as_user cordon $1 "$ID"
	}
	step 'approve --scope once' open-write ../asked/file
	step deny open-write ../asked/old
	step deny open-write ../asked/file

	step 'approve --scope once' uring-open-write ../asked/doomed
	step deny unlink ../asked/doomed

	step approve exec /usr/bin/true
	printf 'exec\t/usr/bin/true\n' >&$said
	step deny exec /usr/bin/true further
	step 'approve --scope once' execveat ../asked/program
	exec {said}>&-
	finish "$launcher"
	same 'OK EACCES EACCES EACCES EACCES OK OK EACCES OK' "$(xargs <out)"
}

@test "an approved socket that leads out is named as a lost guarantee" {
	serve heard unix-stream "$HOME/docker.sock"
	chmod 777 ~/docker.sock
	answer_all approve once
	run -0 as_user "${ASKING[@]}" --ask-connect "unix:$HOME" --name lost -- \
		sh -c 'probe unix-stream ../docker.sock; cordon show --json'
	[[ $output == OK*'"lost":['*docker.sock* ]]
	[[ $(as_user cordon log --json --session lost | jq -r 'select(.outcome).lost[]') == *docker.sock* ]]
}

@test "other threads run and signals are handled while a call waits, and none is sent" {
	cat >waiter.js <<-'END'
		const fs = require("fs")
		const timer = setInterval(() => fs.appendFileSync("ticks", "tick\n"), 50)
		process.on("SIGCONT", () => console.log("SIGCONT"))
		fs.readFile("../asked/secret", "utf8", (error, text) => {
			clearInterval(timer)
			console.log(error ? error.code : text.trim())
		})
	END
	ticks_exceed() {
		(($(wc -l <ticks) > $1))
	}
	: >ticks
	chmod 666 ticks
	spawn alice "${ASKING[@]}" --allow-exec "$(realpath "$(command -v node)")" -- node waiter.js >out
	launcher=$!
	WAIT_TIMEOUT=120 await_request
	wait_until ticks_exceed $(($(wc -l <ticks) + 5))
	frozen_are 1
	as_user cordon approve "$ID" --scope once
	finish "$launcher"
	same secret "$(<out)"

	spawn alice "${ASKING[@]}" --name signals -- python3 -ISc 'if True:
		import os, signal, sys
		os.set_blocking(1, False)
		signal.set_wakeup_fd(1)
		signal.signal(signal.SIGUSR1, lambda *_: None)
		open("../asked/secret")' >out
	launcher=$!
	await_request
	pid=$(jq .pid <<<"$REQUESTS")
	# The handler writes the signal's number, which is that of a newline.
	for count in 1 2; do
		kill -USR1 "$pid"
		wait_until has_lines out $count
		wait_until frozen_are 1
	done
	kill -STOP "$pid"
	wait_until grep -q '^State:.T' "/proc/$launcher/status"
	kill -CONT "$launcher" "$pid"
	wait_until frozen_are 1
	as_user cordon approve "$ID" --scope once
	finish "$launcher"
	same 'approved answer' "$(outcomes signals)"
}

@test "a call that cannot wait fails, and an approval lets its retry pass" {
	mkfifo -m 666 said
	spawn alice "${ASKING[@]}" --name ring -- sh -c 'exec probe --stdin <said' >out
	launcher=$!
	exec {said}>said
	printf 'uring-open-read\t../asked/secret\n' >&$said
	await_request
	[[ $REQUESTS == *'"held":false'* ]]
	as_user cordon approve "$ID" --scope once
	printf 'uring-open-read\t../asked/secret\n%.0s' 1 2 >&$said
	exec {said}>&-
	finish "$launcher"
	same $'EACCES\nOK\nEACCES' "$(<out)"
	has_record ring reason=cannot-wait target="$HOME/asked/secret"
}

@test "an approval does not pass a target that was swapped in" {
	as_user sh -c 'ln -s ../asked/file link'
	spawn alice "${ASKING[@]}" --name swap -- probe write-file link changed >out
	launcher=$!
	await_request
	[[ $REQUESTS == *asked/file* ]]
	as_user ln -sfn ../asked/old link
	as_user cordon approve "$ID" --scope once
	await_request
	[[ $REQUESTS == *asked/old* ]]
	as_user cordon deny "$ID"
	finish "$launcher"
	same EACCES "$(<out)"
	same $'file\nold' "$(cat ~/asked/{file,old})"

	# Nor does it give a file a name under which it needs no approval.
	answer_all approve once
	run -0 as_user "${ASKING[@]}" -- probe link ../asked/file mine rename ../asked/secret mine
	same $'EXDEV\nEXDEV' "$output"
}

# needs: cordon_task_free
@test "50 calls wait at once, and identical ones raise one request" {
	holds_are() {
		(($(map-count /sys/fs/bpf/cordon/maps-*/holds) == $1))
	}
	cat >many.py <<-'END'
		import os, sys, threading
		def call(number):
		    try:
		        os.close(os.open(sys.argv[2].format(number), os.O_WRONLY | os.O_CREAT))
		        os.write(1, b"OK\n")
		    except OSError as error:
		        os.write(1, b"%d\n" % error.errno)
		threading.stack_size(262144)
		for number in range(int(sys.argv[1])):
		    threading.Thread(target=call, args=[number]).start()
	END
	spawn alice "${ASKING[@]}" --name fifty -- python3 -IS many.py 50 '../asked/{}' >out
	launcher=$!
	wait_until requests_are 50
	frozen_are 50
	as_user cordon grant fifty write ~/asked
	finish "$launcher"
	same '50 OK' "$(uniq -c out | sed 's/^ *//')"
	same '50 approved grant' "$(outcomes fifty | uniq -c | sed 's/^ *//')"

	count=$(amount 100 1000)
	spawn alice "${ASKING[@]}" --ask-timeout 20m --name same -- python3 -IS many.py "$count" \
		../asked/file >out
	launcher=$!
	WAIT_TIMEOUT=600 wait_until frozen_are "$count"
	await_request
	[[ $REQUESTS == *"\"count\":$count"[,\}]* ]]
	as_user cordon approve "$ID" --scope once
	finish "$launcher"
	same "$count OK" "$(uniq -c out | sed 's/^ *//')"
	same 'approved answer' "$(outcomes same)"

	answer_all deny
	run -0 as_user "${ASKING[@]}" --name loop -- probe repeat 1000 open-write ../asked/file
	same EACCES=1000 "$output"
	same 'denied answer' "$(outcomes loop)"
	same 1000 "$(as_user cordon log --json --session loop | total access)"
	wait_until holds_are 0
}

@test "no program sees a restart's errno, however many signals it gets" {
	cat >storm.py <<-'END'
		import collections, os, signal, sys
		signal.signal(signal.SIGALRM, lambda *_: None)
		signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
		results = collections.Counter()
		for number in range(int(sys.argv[1])):
		    for call in os.mkdir, os.rmdir, lambda path: os.open(path, os.O_CREAT | os.O_EXCL):
		        try:
		            call(f"../asked/{number}")
		            results[0] += 1
		        except OSError as error:
		            results[error.errno] += 1
		signal.setitimer(signal.ITIMER_REAL, 0)
		print(dict(results))
	END
	count=$(amount 5 300)
	answer_all approve once
	run -0 as_user "${ASKING[@]}" --name storm -- python3 -IS storm.py "$count"
	same "{0: $((3 * count))}" "$output"
	same "$((3 * count)) approved answer" "$(outcomes storm | uniq -c | sed 's/^ *//')"
}
