# Installing, replacing and removing. vmtest/fleet-builds makes what is in /opt/builds.
# It loads the programs three times, so it has a boot of its own, beside the other files'.
# vmtest: append=vmtest_boot=package
# shellcheck disable=SC2016 # The inner shells expand what is in single quotes.
load ../lib/common
load ../lib/confine

PINS=/sys/fs/bpf/cordon

setup() {
	case_setup
	echo hidden >secret
}

version() {
	dpkg-query --show --showformat '${db:Status-Status} ${Version}' cordon
}

# start_reader NAME: starts a session that keeps trying to copy the secret to "leaked". Sets READER.
start_reader() {
	rm -f pid
	spawn alice "${CONFINE[@]}" --name "$1" --deny-read secret -- sh -c \
		'echo $$ >pid; while :; do read -r line <secret && echo "$line"; done 2>/dev/null' >leaked
	wait_until test -s pid
	READER=$(<pid)
	wait_for_record "$1" target="$PWD/secret"
}

does_its_main_job() {
	[[ -z $(ls -A /opt/src) ]]
	as_user cordon doctor
	as_user sh -c 'mkdir ~/.ssh && echo key >~/.ssh/id_ed25519'
	run -0 as_user cordon run --quiet --name job -- \
		probe create-excl work open-read ../.ssh/id_ed25519 mkdir ../outside
	same 'OK EACCES EACCES' "${lines[*]}"
	wait_for_record job target="$HOME/.ssh/id_ed25519"
	same 'OK OK' "$(as_user probe open-read ../.ssh/id_ed25519 mkdir ../outside | xargs)"
}

kernel_is_clean() {
	[[ ! -e $PINS && ! -e /run/cordon && -z $(compgen -G '/sys/fs/cgroup/cordon*') ]] &&
		[[ $(bpftool prog show) != *cordon_* ]]
}

daemon_is_not() {
	[[ $(daemon_pid) != "$1" ]] && daemon_running
}

@test "installed from the package, Cordon does its main job with no checkout" {
	daemon_ensure
	same /usr/bin/cordon "$(command -v cordon)"
	does_its_main_job
	same 'enabled disabled' "$(systemctl is-enabled cordon-{bundle,metrics}.timer | xargs)"
	[[ -d /etc/cordon/keys ]]
}

@test "a restart, a reload, a crash and an upgrade of the service let nothing through" {
	local sentinel pid old

	daemon_ensure
	slow_sessions_down
	serve /home/alice/heard udp 127.0.0.1 7300
	spawn alice "${CONFINE[@]}" --name loop --deny-read secret -- sentinel secret 7300 stop >watch
	sentinel=$!
	mkfifo -m 666 go
	spawn alice "${CONFINE[@]}" -- sh -c 'cat "$0"; read -r _ <go; cat "$0"' \
		/proc/sys/kernel/ostype >sysctl 2>&1
	wait_until has_lines watch 1
	wait_until grep -qx Linux sysctl

	systemctl restart cordond
	systemctl daemon-reload
	pid=$(daemon_pid)
	systemctl kill --signal KILL cordond
	WAIT_TIMEOUT=60 wait_until daemon_is_not "$pid"

	old=$(echo $PINS/links-*) pid=$(daemon_pid)
	package_install /opt/builds/next.deb
	daemon_is_not "$pid"
	[[ ! -e $old && -e $(echo $PINS/links-*/cordon_next) ]]
	# The new build's program governs a session that the old build opened.
	echo >go
	wait_until grep -q 'Operation not permitted' sysctl

	as_user cordon ps | grep -w loop
	touch stop
	wait "$sentinel"
	echo "# $(tail -n 1 watch)" >&3
	[[ $(tail -n 1 watch) == 'leaks=0 false-denials=0 rounds='[1-9][0-9][0-9]* ]]
	has_record loop event=session-end reason=exited
	same OK "$(as_user probe open-read secret)"
}

@test "removal refuses while a session runs, unless told to end it, and leaves no pins" {
	local pid

	daemon_ensure
	slow_sessions_down
	touch /etc/cordon/mine
	start_reader running
	pid=$(daemon_pid)
	run -1 dpkg --remove cordon
	[[ $output == *"$(cordond --sessions)"*CORDON_END_SESSIONS=1* ]]
	same "$pid" "$(daemon_pid)"
	[[ $(version) == installed* ]]

	daemon_stop
	run -1 cordond --unload
	[[ $output == *--end-sessions* ]]
	run ! process_gone "$READER"

	CORDON_END_SESSIONS=1 dpkg --remove cordon
	process_gone "$READER"
	[[ ! -s leaked ]]
	wait_until kernel_is_clean
	grep -rq '"running"' /var/log/cordon

	dpkg --purge cordon
	[[ ! -e /var/log/cordon && ! -e /var/lib/cordon && -e /etc/cordon/mine ]]
	same '' "$(find /etc/systemd /lib/systemd/system -name 'cordon*')"
}

@test "installed by make install from a fresh clone, Cordon does its main job with the clone gone" {
	local manual

	package_purge
	cp -R /opt/builds/installed/usr/local /usr
	same /usr/local/bin/cordon "$(command -v cordon)"

	# The service takes over the sessions of a cordond that was started by hand.
	mkfifo messages
	spawn root sh -c 'exec cordond 2>messages'
	manual=$!
	grep -m 1 'cordond: ready' messages
	spawn alice "${CONFINE[@]}" --deny-read secret -- probe stat . wait-file go open-read secret >out
	wait_until test -s out
	kill "$manual"
	wait "$manual"
	systemctl enable --now cordond
	touch go
	wait_until has_lines out 3
	same 'OK OK EACCES' "$(xargs <out)"
	does_its_main_job

	systemctl disable --now cordond
	cordond --unload
	systemctl kill cordon-sessions
	wait_until kernel_is_clean
	(cd /opt/builds/installed && find usr -type f -printf '/%p\0') | xargs -0 rm
	systemctl daemon-reload
}
