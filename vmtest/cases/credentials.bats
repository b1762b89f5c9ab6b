# vmtest: quick=oldest
# Keys that a session can use and cannot read. tests/relay has the relay's HTTP and TLS in depth.
# shellcheck disable=SC2016 # The session's shell expands what is quoted.
load ../lib/common
load ../lib/confine
load ../lib/network
load ../lib/names
load ../lib/relay

setup_file() {
	web_prepare
	web_start
}

teardown_file() {
	web_stop
}

@test "the key reaches its host, and not another site on that address or a redirect's target" {
	credential 'hosts: [good.test], deny: [DELETE /**]'
	run -0 with_key sites --allow-connect other.test -- '
		get https://good.test/a?secret=1 -L https://good.test/away
		get -X DELETE https://good.test/b
		TOKEN=ghp_other get --cacert /tmp/web/authority.pem -w "%{http_version}\n" https://other.test/'
	results good.test other.test "cordon: the credential TOKEN denies 'DELETE /**' (/home/alice/p.yaml:1)" other.test 2
	served <<-END
		good.test GET /a?secret=1 Bearer KEY
		good.test GET /away Bearer KEY
		other.test GET /
		other.test GET / Bearer ghp_other
	END
	records_are sites event=relayed credential target <<<$'TOKEN GET good.test:443/a\nTOKEN GET good.test:443/away'
	records_are sites class=credential target rule <<<'DELETE good.test:443/b DELETE /**'
	run ! relay_pid
}

@test "nothing that a session can read has the key, and it cannot change whom it trusts" {
	as_user sh -c "mkdir -m 755 ~/keys && echo $KEY >~/keys/key && chmod 644 ~/keys/key"
	echo 'credentials: {TOKEN: {from: {file: ~/keys/key}, hosts: [good.test]}}' >~/p.yaml
	cat >search <<-'END'
		grep -rlsaF -D skip -f /dev/stdin /home "$TMPDIR" /run /var/log /dev/shm \
			/proc/[0-9]*/environ /proc/[0-9]*/cmdline /proc/[0-9]*/fd/[3-9]
		for process in $(cat pids); do probe open-read /proc/$process/mem; done
	END
	mkfifo -m 666 go
	echo "$KEY" | with_key search -- '
		get -i https://good.test/echo >answer
		cordon show --json >shown; cordon log --json >logged
		probe open-write "$SSL_CERT_FILE" unlink "$SSL_CERT_FILE"
		: <go; sh search; : <go' >/tmp/found 3>&- &
	wait_until test -s logged
	echo "$(relay_pid) $(ps -o ppid= -p "$(relay_pid)")" >pids
	: >go
	wait_until has_lines /tmp/found 4

	# Outside, root finds it by the same search, and even the user cannot trace the relay.
	run sh search <<<"$KEY"
	[[ $output == *"/home/alice/keys/key"*"/environ"*$'OK\nOK' ]]
	run -0 as_user probe open-read "/proc/$(relay_pid)/mem"
	results EACCES
	: >go
	wait $!
	same $'EACCES\nEACCES\nEACCES\nEACCES' "$(cat /tmp/found && rm /tmp/found)"
	grep -q '^X-Seen: Bearer ghp_cordon' answer
	grep -q '"from":"file ~/keys/key"' shown
	served <<<'good.test GET /echo Bearer KEY'
}

@test "no other user, session or process can use the relay, and once it is dead a record says so" {
	local port

	credential 'hosts: [good.test]'
	mkfifo -m 666 go
	with_key held -- 'echo $TOKEN >token; : <go; get https://good.test/own; : <go; get https://good.test/late' &>said 3>&- &
	wait_until test -s token
	run ! relay_pid
	port=$(ss -Hltn | sed -nE 's/.* 0[.]0[.]0[.]0%lo:([0-9]+) .*/\1/p')
	set -- curl -sk -H "Authorization: Bearer $(<token)" --connect-to "::127.67.1.187:$port" https://good.test/
	run ! as bob "$@"
	run ! as_user "${CONFINE[@]}" --allow-connect localhost -- "$@"
	wait_for_record held reason=fault 'why=a process outside the session tried to use its relay'
	: >go
	served <<<'good.test GET /own Bearer KEY'

	kill -KILL "$(relay_pid)"
	wait_for_record held reason=fault target=cordon-relay:0 'why=cordon-relay has stopped (Killed), so nothing passes it until the session is launched anew'
	: >go
	wait $! || true
	[[ $(<said) == $'good.test\ncurl: '* ]]
	has_record held reason=fault target=cordon-relay:443 credential=TOKEN
}

@test "a failed command brings no advice to grant a variable that has the key" {
	echo 'credentials: {TOKEN: {from: {env: FIRST_TOKEN}, hosts: [good.test]}}' >~/p.yaml
	run -1 as_user {FIRST,SECOND}_TOKEN="$KEY" OTHER_TOKEN=other cordon run -p ~/p.yaml -- false
	[[ $output == *'had no OTHER_TOKEN, as that looks'* ]]
}
