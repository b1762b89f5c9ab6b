# Users and groups from a directory server, or from systemd-homed, have their names in a session.
# shellcheck disable=SC2016 # The session's shell expands what is in single quotes.
load ../lib/common
load ../lib/directory

SOCKET=/run/systemd/userdb/cordon
KEY=/etc/ssh/accounts

setup_file() {
	daemon_ensure
	directory_start
	ssh-keygen -q -t ed25519 -N '' -f $KEY
	mkdir -p /run/sshd
	spawn root /usr/sbin/sshd -D -f /dev/null -h $KEY -o "AuthorizedKeysFile=$KEY.pub" \
		-o ListenAddress=127.0.0.1:2222
}

teardown_file() {
	directory_stop
	rm $KEY{,.pub}
}

teardown() {
	cd /
	cp "$DIRECTORY/nsswitch.conf" /etc
	end_spawned
	systemctl stop sssd nscd
	rm -rf /home/dora /run/nslcd /etc/sssd/sssd.conf
	case_teardown
}

# workspace_enter USER
workspace_enter() {
	[[ -d /home/$1 ]] || install -d -o "$1" "/home/$1"
	as_account "$1" git init -q "/home/$1/ws"
	cd "/home/$1/ws" || return
	install -o "$1" -m 600 $KEY login
}

# work_is_as_outside USER: sets OUTSIDE to what the work prints, in a session as outside.
work_is_as_outside() {
	local profile

	cat >work <<-'END'
		set -e
		whoami
		id
		id "$USER"
		getent passwd "$USER" | cut -d: -f1,3-
		ls -l login theirs | awk '{ print $3, $4 }'
		git -c user.email=a@test commit -q --allow-empty -m empty
		git log -1 --format=%an
		ssh -F none -i login -o UserKnownHostsFile=/dev/null -o StrictHostKeyChecking=no \
			-o LogLevel=error -o KexAlgorithms=curve25519-sha256 -p 2222 alice@127.0.0.1 echo reached
	END
	OUTSIDE=$(as_account "$1" sh work)
	echo "$OUTSIDE"
	for profile in workspace-write strict; do
		# SSSD's own cache would answer in cordond's place.
		[[ ! -e /etc/sssd/sssd.conf ]] || rm -f /var/lib/sss/mc/*
		same "$OUTSIDE" "$(as_account "$1" cordon run --quiet --name "$1-$profile" -p $profile \
			--grant-read login --allow-connect 127.0.0.1:2222 -- sh work)"
		same '' "$(as_account "$1" cordon log --json --session "$1-$profile" |
			jq -c 'select(.op and .target and (.quiet | not))')"
	done
}

dora_works() {
	workspace_enter dora
	install -o ed -g sales /dev/null theirs
	work_is_as_outside dora
	[[ $OUTSIDE == 'dora'*'20010(builders)'*'ed sales'*'Dora Example'*reached ]]
}

# no_text_leaves SOCKET: that is where the C library would ask.
no_text_leaves() {
	local profile attempts='getent passwd secret1; getent group secret2; id secret3
		getent initgroups secret4; getent hosts secret5.test; getent passwd; getent group'

	for profile in workspace-write strict; do
		: >"$SEARCHES"
		run -0 as_account dora cordon run --quiet -p $profile -- sh -c "$attempts; probe unix-stream $1"
		[[ $output == *EACCES && $output != *'Ed Example'* && $output != *sales* ]]
		run -1 grep -a secret "$SEARCHES"
	done
	run -0 as_account dora sh -c "$attempts; probe unix-stream $1"
	[[ $output == *OK ]]
	grep -a 'uid=secret1' "$SEARCHES"
	grep -a 'cn=secret2' "$SEARCHES"
}

@test "a user from nslcd works in a session, and no text of the session's reaches the server" {
	nslcd_start
	dora_works
	no_text_leaves /run/nslcd/socket
	grep -a secret5.test "$SEARCHES"

	systemctl start nscd
	same 'dora EACCES' "$(as_account dora cordon run --quiet -- sh -c 'whoami; probe unix-stream /run/nscd/socket' | xargs)"
	same OK "$(as_account dora probe unix-stream /run/nscd/socket)"
}

@test "a user from SSSD works in a session, and no text of the session's reaches the server" {
	sssd_start
	dora_works
	no_text_leaves /var/lib/sss/pipes/nss
}

@test "a user from systemd-homed works in a session, and reaches neither homed nor the bus" {
	local sockets=(unix-stream /run/systemd/userdb/io.systemd.Home unix-stream /run/dbus/system_bus_socket)

	systemctl start systemd-homed
	NEWPASSWORD=secret homectl create hana --storage=directory --real-name='Hana Example' \
		--member-of=users --enforce-password-policy=no
	PASSWORD=secret homectl activate hana
	workspace_enter hana
	install -o hana -g hana /dev/null theirs
	work_is_as_outside hana
	[[ $OUTSIDE == 'hana'*'(users)'*'hana hana'*'Hana Example'*reached ]]
	run -0 as_account hana cordon run --quiet --ask never -- probe "${sockets[@]}"
	results EACCES EACCES
	run -0 as_account hana probe "${sockets[@]}"
	results OK OK

	cd /
	homectl deactivate hana
	homectl remove hana
	systemctl stop systemd-homed
}

@test "the socket serves sessions alone, also nested and adopted ones, and survives bad input" {
	nslcd_start
	workspace_enter dora
	same ECONNREFUSED "$(as_account dora probe unix-stream $SOCKET)"
	cat >client.py <<-'END'
		import socket, sys
		def connect():
		    client = socket.socket(socket.AF_UNIX)
		    client.connect(sys.argv[1])
		    return client
		def ask(message):
		    try:
		        client = connect()
		        client.sendall(message)
		        return client.recv(4096)
		    except ConnectionError:
		        return b""
		question = b'{"method":"io.systemd.UserDatabase.GetUserRecord","parameters":{"uid":%d}}\0'
		print([ask(bad) for bad in (b"\0", b"{\0", b"\xff\0", b"x" * 5000)] == [b""] * 4)
		for uid in range(30000, 30004):
		    connect().sendall(question % uid)
		print(b"Ed Example" in ask(question % 20002))
		idle = [connect() for _ in range(256)]
		print(ask(question % 20002) == b"")
	END
	run -0 as_account dora cordon run --quiet -- sh -c "python3 -IS client.py $SOCKET
		cordon run --quiet -- id -un ed"
	results True True True ed

	as_account dora mkfifo go
	as_account dora cordon run --quiet -- sh -c 'echo ready; read -r _ <go; whoami' >out 3>&- &
	wait_until test -s out
	systemctl restart cordond
	echo >go
	wait $!
	same $'ready\ndora' "$(<out)"
}

@test "a server that hangs holds up no other session, and no lookup outside waits for cordond" {
	local nslcd

	nslcd_start
	nslcd=$!
	workspace_enter dora
	as_account dora mkfifo go
	as_account dora cordon run --quiet -- sh -c 'echo ready; read -r _ <go; whoami' >out 3>&- &
	wait_until test -s out
	kill -STOP "$nslcd"
	echo >go
	wait_until pgrep -f 'cordon-worker look-up'
	nss_sources files systemd
	same alice "$(cd /home/alice/ws && as_user cordon run --quiet -- whoami)"
	kill -CONT "$nslcd"
	wait_until has_lines out 2

	kill -STOP "$(daemon_pid)"
	run timeout 20 getent passwd nobody-at-all
	kill -CONT "$(daemon_pid)"
	((status == 2))
}

@test "doctor warns if the C library would not ask cordond" {
	nslcd_start
	workspace_enter dora
	run -0 as_account dora cordon doctor
	[[ $output != *warning* ]]
	nss_sources files ldap
	run -1 as_account dora cordon run --quiet -- whoami
	run -0 as_account dora cordon doctor
	[[ $output == *"warning"*"accounts"*"from 'ldap' have no name"*"add 'systemd'"* ]]
}
