# Real clients, unchanged, under a rule for a host name.
# vmtest: quick=newest
load ../lib/common
load ../lib/confine
load ../lib/network
load ../lib/names

# An address before it is resolved, an unlisted name, the wrong port, and then what is allowed.
places() {
	PLACES=("192.0.2.2:$1" "other.test:$1" "good.test:$2" "good.test:$1")
}

# first_three_refused SESSION
first_three_refused() {
	printf '%s\n' "${PLACES[@]:0:3}" | refusals_are "$1" target
}

# tries SESSION RESULT CMD...: CMD prints "ok" for each place, or in the session RESULT for three.
tries() {
	run -0 as_user "${CONFINE[@]}" --name "$1" --allow-connect "${PLACES[3]}" -- "${@:3}" "${PLACES[@]}"
	results "$2" "$2" "$2" ok
	upstream_saw good.test
	first_three_refused "$1"
	run -0 as_user "${@:3}" "${PLACES[@]}"
	results ok ok ok ok
}

make_remote() {
	as_user sh -ec 'git init -q -b main ~/remote && cd ~/remote
		git -c user.name=A -c user.email=a@good.test commit -q --allow-empty -m first
		git update-server-info && git init -q ~/ws'
}

listens_far() {
	[[ $(probe tcp 192.0.2.2 "$1") == OK ]]
}

@test "curl" {
	places 7000 7001
	# shellcheck disable=SC2016 # The inner shell expands it.
	tries curl 7 sh -c 'for place; do curl -s $place || echo $?; done' -
	run -0 as_user "${CONFINE[@]}" --allow-connect six.test:7000 -- curl -sS six.test:7000
}

@test "Python" {
	places 7000 7001
	tries python EACCES python3 -ISc 'if True:
		import errno, socket, sys
		for place in sys.argv[1:]:
			host, port = place.encode().split(b":")
			try:
				socket.create_connection((host, int(port))).close()
				print("ok")
			except OSError as error:
				print(errno.errorcode[error.errno])'
}

@test "node's fetch" {
	places 7000 7001
	tries node EACCES node -e '(async () => {
		for (const place of process.argv.slice(1))
			console.log(await fetch("http://" + place).then(
				async response => (await response.text()).trim(), error => error.cause.code))
		process.exit()
	})()'
}

@test "git over HTTP" {
	places 7080 7081
	make_remote
	for port in 7080 7081; do
		spawn root nsenter -n -t "$FAR" busybox httpd -f -p $port -h "$HOME/remote"
		wait_until listens_far $port
	done
	# shellcheck disable=SC2016 # The inner shell expands it.
	tries git-http 128 sh -c \
		'for place; do git fetch -q http://$place/.git main 2>/dev/null && echo ok || echo $?; done' -
	same first "$(as_user git log --format=%s FETCH_HEAD)"
}

@test "git over ssh, with an allowed agent and unreadable keys" {
	local agent=$HOME/agent
	local session=(SSH_AUTH_SOCK="$agent" cordon run --quiet --allow-connect good.test:7022)
	# shellcheck disable=SC2016 # The inner shell expands it.
	local fetch=(sh -c 'for place; do
		git fetch -q ssh://$place/~/remote main 2>>errors && echo ok || echo $?; done' -)

	places 7022 7023
	make_remote
	# shellcheck disable=SC2016 # The inner shell expands it.
	as_user sh -ec 'mkdir ~/.ssh && cd ~/.ssh
		ssh-keygen -q -t ed25519 -N "" -f key
		ssh-keygen -q -t ed25519 -N "" -f ~/host
		echo "far $(cat ~/host.pub)" >known_hosts
		printf "%s\n" "HostKeyAlias far" "BatchMode yes" "KexAlgorithms curve25519-sha256" \
			"UpdateHostKeys no" >config'
	spawn root nsenter -n -t "$FAR" setpriv --reuid alice --regid alice --clear-groups \
		/usr/sbin/sshd -D -e -f /dev/null -p 7022 -p 7023 -h "$HOME/host" -o PidFile=none \
		-o AuthorizedKeysFile=.ssh/key.pub -o LogLevel=ERROR
	spawn alice ssh-agent -D -a "$agent" >/dev/null
	wait_until test -S "$agent"
	as_user SSH_AUTH_SOCK="$agent" ssh-add -q "$HOME/.ssh/key"
	wait_until listens_far 7023

	run -0 as_user "${session[@]}" --name git-ssh --allow-connect "unix:$agent" -- \
		"${fetch[@]}" "${PLACES[@]}"
	cat errors
	results 128 128 128 ok
	same 3 "$(grep -c 'connect to host .*: Permission denied' errors)"
	same first "$(as_user git log --format=%s FETCH_HEAD)"
	upstream_saw good.test
	first_three_refused git-ssh

	rows <<-END
		OK EACCES open-read $HOME/.ssh/key
		OK OK open-read $HOME/.ssh/config
		OK OK open-read $HOME/.ssh/known_hosts
		OK EACCES unix-stream $agent
	END
	rows_give "$ROW_INSIDE" "${session[@]}" --
	rows_outside
	run -0 as_user SSH_AUTH_SOCK="$agent" "${fetch[@]}" "${PLACES[@]:0:3}"
	results ok ok ok
}
