# Upgrades that change the maps' layout. vmtest/fleet-builds makes what is in /opt/builds.
# The newest kernel refuses the programs of the last release.
# vmtest: quick=oldest append=vmtest_boot=upgrade
# shellcheck disable=SC2016 # The inner shells expand what is in single quotes.
load ../lib/common
load ../lib/confine
load ../lib/managed

PINS=/sys/fs/bpf/cordon

setup() {
	case_setup
	as_user touch secret
}

# Tries for a moment in which a session is not confined, or is refused what it may do, and for one in
# which a program that needs a session runs outside.
start_watching() {
	install /bin/echo /usr/local/bin/required
	manage <<<'require: [/usr/local/bin/required]'
	wait_until eval '! as_user required 2>/dev/null'
	slow_sessions_down
	serve /home/alice/heard udp 127.0.0.1 7300
	spawn alice "${CONFINE[@]}" --name loop --deny-read secret -- sentinel secret 7300 stop >watch
	SENTINEL=$!
	spawn alice sh -c 'until [ -e stop ]; do required ran 2>/dev/null || echo refused; done' >outside
	wait_until has_lines watch 1
	wait_until test -s outside
}

saw_no_gap() {
	touch stop
	wait "$SENTINEL"
	echo "# $(tail -n 1 watch), and $(wc -l <outside) launches outside" >&3
	[[ $(tail -n 1 watch) == 'leaks=0 false-denials=0 rounds='[1-9][0-9][0-9]* ]]
	same refused "$(sort -u outside)"
	has_record loop event=session-end reason=exited
	same ran "$(required ran)"
}

# This session will be refused while no daemon runs. The last release has other numbers for the
# managed layer and for a connection.
start_unheard() {
	vault
	manage <<<$'require: [/usr/local/bin/required]\nread: {deny: [~/vault]}'
	spawn alice "${CONFINE[@]}" --name unheard --deny-read secret -- probe stat . wait-file down \
		open-read secret open-read secret open-read secret open-read ~/vault/key \
		tcp 192.0.2.1 80 wait-file stop >tries
	wait_until test -s tries
}

refuse_unheard() {
	daemon_stop
	touch down
	wait_until has_lines tries 7
}

all_were_logged() {
	records_are unheard event=access quiet= op target layer rule count <<-END
		open $PWD/secret own secret 1
		open $PWD/secret own secret 2
		open $HOME/vault/key managed ~/vault 1
		connect 192.0.2.1:80 own default 1
	END
	run -1 has_record unheard event=lost
	run ! compgen -G "$PINS/*/backlog*"
}

# upgrade PACKAGE: nothing of the old programs is left.
upgrade() {
	local maps

	maps=$(echo $PINS/maps-*)
	package_install "$1"
	wait_until daemon_running
	[[ ! -e $maps && $(echo $PINS/*) == $PINS/links-+([^ ])\ $PINS/maps-+([0-9]) ]]
}

@test "the sessions of the last release go on, with their grants, modes and managed rules" {
	local named nested

	package_install /opt/builds/released.deb
	wait_until daemon_running
	as_user mkdir ~/{granted,expired}
	start_watching
	start_unheard
	spawn alice cordon run -q --name named --ask never -- sh -c 'probe stat . wait-file go \
		mkdir ~/granted/a mkdir ~/expired/a open-read ~/vault/key mkdir made; exit 7' >out
	named=$!
	spawn alice cordon run -q --name outer --deny-read secret -- cordon run -q -p read-only -- \
		probe stat . wait-file go open-read secret mkdir nested list . >inner
	nested=$!
	wait_until test -s out -a -s inner
	as_user cordon grant named write ~/granted
	as_user cordon grant named write ~/expired --for 5s

	refuse_unheard
	upgrade "$PACKAGE"
	all_were_logged
	same 5 "$(as_user cordon ps --json | wc -l)"
	wait_for_record named event=revoke reason=expired
	touch go
	wait "$nested"
	wait "$named" || same 7 $?
	same 'OK OK OK EACCES EACCES OK' "$(xargs <out)"
	same 'OK OK EACCES EACCES OK' "$(xargs <inner)"
	has_record named target="$HOME/vault/key" layer=managed
	saw_no_gap
	same 'OK OK OK' "$(as_user probe mkdir ~/expired/a open-read ~/vault/key open-read secret | xargs)"
}

@test "a version that cannot carry a session over does not start, and the old programs stay" {
	local launcher maps next=/var/tmp/next

	daemon_ensure
	spawn alice "${CONFINE[@]}" --name stays --deny-read secret -- probe stat . \
		wait-file go open-read secret mkdir made wait-file stop >out
	launcher=$!
	wait_until test -s out
	daemon_stop
	dpkg-deb --extract /opt/builds/abi.deb $next
	maps=$(echo $PINS/maps-*)

	# The running programs seem to keep their roles in a hash with another layout.
	mv "$maps"/{roles,aside}
	mv "$maps"/{hosts,roles}
	run -1 timeout 300 $next/usr/sbin/cordond 3>&-
	[[ $output == *"cannot use the running sessions' map 'roles'"*"install the earlier version again"* ]]
	mv "$maps"/{roles,hosts}
	mv "$maps"/{aside,roles}

	cp /bin/false $next/usr/libexec/cordon/cordon-worker
	run -1 timeout 300 $next/usr/sbin/cordond 3>&-
	[[ $output == *"cannot compile the policy of session"*"cannot carry the running sessions over"* ]]
	[[ $(echo $PINS/*) == $PINS/links-+([^ ])" $maps" ]]

	touch go
	wait_until has_lines out 4
	daemon_start
	touch stop
	wait "$launcher"
	same 'OK OK EACCES OK OK' "$(xargs <out)"
	has_record stays target="$PWD/secret"
	same OK "$(as_user probe open-read secret)"
}

@test "under another ABI the agent stays the agent, and undo and vetting go on" {
	local launcher

	daemon_ensure
	start_watching
	start_unheard
	as_user sh -c 'git init -q; echo old >kept; umask 077; echo login >~/.login'
	echo 'read: {allow: [{match: ~/.login, for: agent}]}' >~/own.yaml
	as_user mkfifo go
	spawn alice cordon run -q --name agent --ask never -p ~/own.yaml -- bash -c '
		echo own >.env; echo ready; read -r _ <go
		read -r line <~/.login; echo $line; probe open-read ~/.login open-read .env
		echo new >kept; git config core.fsmonitor planted; true' >out
	launcher=$!
	wait_until test -s out

	refuse_unheard
	upgrade /opt/builds/abi.deb
	all_were_logged
	echo >go
	wait "$launcher"
	same 'ready login EACCES OK' "$(xargs <out)"
	run -1 as_user git config core.fsmonitor
	as_user cordon undo --yes --session agent
	same old "$(<kept)"
	saw_no_gap
}

@test "going back to another ABI is refused while sessions run, unless told to end them" {
	local launcher

	spawn alice "${CONFINE[@]}" --name later -- probe stat . wait-file never >out
	launcher=$!
	wait_until test -s out
	run -1 package_install
	[[ $output == *'of a later one'*CORDON_END_SESSIONS=1* ]]
	as_user cordon ps | grep -w later

	CORDON_END_SESSIONS=1 upgrade "$PACKAGE"
	run ! wait "$launcher"
	has_record later event=session-end reason=killed
}
