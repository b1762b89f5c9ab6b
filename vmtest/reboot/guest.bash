# shellcheck shell=bash
# Helpers for a job in the guest that reboots. A job runs as root, and ends at its first failure.
set -eEo pipefail
trap 'echo "job: failed: $BASH_COMMAND" >&2' ERR

# The guest's own options, as in vmtest/run, and a list of modules that lacks bpf.
FAST='console=ttyS0 loglevel=5 panic=-1 norandmaps mitigations=off cryptomgr.notests no_timer_check nowatchdog'
OWN_LSM=lsm=landlock,yama,integrity,apparmor
export FAST OWN_LSM

active() {
	cat /sys/kernel/security/lsm
}

# fails COMMAND...: it exits 1, and its output is in the file "out".
fails() {
	local status=0

	"$@" >out 2>&1 || status=$?
	cat out
	((status == 1))
}

# Installs Cordon as make install does, with a managed policy, and gives alice what that covers.
install_cordon() {
	cp -R usr/local /usr
	mkdir /etc/cordon
	printf '%s\n' 'require: [~/agent]' 'read: {deny: [~/vault]}' >/etc/cordon/managed.yaml
	# However fast the machine is, somebody tries to log in before cordond is ready.
	install -D -m 644 /dev/stdin /etc/systemd/system/cordond.service.d/late.conf <<-'END'
		[Service]
		ExecStartPre=sh -c 'until grep -qs "booting up" /run/job/attempts; do sleep 1; done'
	END
	ssh-keygen -q -t ed25519 -N '' -f /etc/ssh/login
	echo 'AuthorizedKeysFile /etc/ssh/login.pub' >/etc/ssh/sshd_config.d/login.conf
	runuser -u alice -- sh -c 'cd && mkdir ws vault && cp /usr/bin/true agent && echo key >vault/key'
}

# first_login COMMAND: tries to log in as alice until that works. Its output is in "out", and the
# messages of the failed attempts in "attempts".
first_login() {
	local status

	while ((SECONDS < 600)); do
		status=0
		ssh -n -i /etc/ssh/login -o StrictHostKeyChecking=no -o KexAlgorithms=curve25519-sha256 \
			alice@127.0.0.1 "exec 2>&1; $1" >out 2>>attempts || status=$?
		((status == 255)) || break
		sleep 1
	done
	cat out
	return $status
}

# The unconfined control: nothing keeps alice from her agent or her key.
login_is_free() {
	first_login './agent && cat vault/key'
	[[ $(<out) == key ]]
}

# The first attempt that gets in meets the managed policy.
login_is_managed() {
	first_login './agent; cd ws; cordon run -- sh -c "../agent && echo ran; cat ../vault/key"; cordon doctor'
	[[ $(<out) == *'./agent: Permission denied'*ran*'vault/key: Permission denied'*'machine is ready' ]]
	grep -q '"reason":"require"' /var/log/cordon/*.jsonl
}
