#!/usr/bin/env bats
# Loading the programs, and the proof that they enforce.
# vmtest: smoke

load ../lib/common

PROVEN=/run/cordon/proven
BTF=/sys/kernel/btf/vmlinux
VERIFIER_LIMIT=1000000

setup() {
	daemon_ensure
	case_setup
	LINKS=$(echo /sys/fs/bpf/cordon/links-*)
}

@test "no program takes more than a quarter of the verifier's limit" {
	verifier-counts "$LINKS"/* | sort -rn >counts
	echo "# cordond's first start took $(<"$DAEMON_FIRST_START") ms" >&3
	echo "# verified instructions: $(sed 's/^\(.*\) cordon_\(.*\)/\2=\1/' counts | xargs)" >&3
	(($(wc -l <counts) == ${LINKS##*-}))
	(($(tail -n 1 counts | cut -d' ' -f1) > 0))
	(($(head -n 1 counts | cut -d' ' -f1) <= VERIFIER_LIMIT / 4))
}

@test "the proof tries every check, leaves nothing, and is not repeated in full" {
	daemon_stop
	rm "$PROVEN"
	: >"$DAEMON_LOG"
	ip -o link >links
	daemon_start
	[[ $(<"$DAEMON_LOG") == "cordond: ready, with "+([0-9])" programs and 0 sessions" ]]
	[[ $(<"$PROVEN") == *" $LINKS" ]]
	[ ! -e /run/cordon/proof ]
	[ ! -e /sys/fs/cgroup/cordon/proof ]
	[ "/proc/$(daemon_pid)/ns/net" -ef /proc/1/ns/net ]
	ip -o link | diff links -
	[[ $(tail -n +2 /proc/sysvipc/shm) == '' ]]
	(($(map-count /sys/fs/bpf/cordon/maps-*/hosts) == 0))

	# Only the whole proof would miss this program.
	daemon_stop
	start_without cordon_ingress 120 &>out 3>&- &
	wait_until daemon_ready
	pkill -x cordond
	wait $!
}

@test "the proof passes where its files have other names and another owner" {
	daemon_stop
	rm "$PROVEN"
	: >"$DAEMON_LOG"
	mkdir -p /mnt/other/{run,local}
	mount --bind /run /mnt/other/run
	mount --bind /usr/local /mnt/other/local
	chown -R bob /usr/local/libexec/cordon
	run daemon_start
	chown -R root /usr/local/libexec/cordon
	umount /mnt/other/{run,local}
	[[ $(<"$DAEMON_LOG") == "cordond: ready, "*" sessions" && $(wc -l <"$DAEMON_LOG") == 1 ]]
}

@test "a check that cannot be tried is named, doctor warns, and the next start tries it again" {
	local limit=/proc/sys/user/max_net_namespaces before

	daemon_stop
	rm "$PROVEN"
	before=$(<"$limit")
	echo 0 >"$limit"
	run daemon_start
	echo "$before" >"$limit"
	grep -q 'cannot try to hear the network' "$DAEMON_LOG"
	run -0 as_user cordon doctor --json
	[[ $output == *'{"check":"enforcement","status":"warning",'* ]]

	daemon_stop
	daemon_start
	run -0 as_user cordon doctor --json
	[[ $output == *'{"check":"enforcement","status":"ok",'* ]]
	[ -s "$PROVEN" ]
}

# start_without PROGRAM SECONDS: runs cordond while another link stands in for the program's.
start_without() {
	# shellcheck disable=SC2016 # The inner shell expands it.
	without "$LINKS/$1" sh -c 'ln "${0%/*}/cordon_task_free" "$0"; timeout "$1" cordond; s=$?; rm "$0"; exit $s' \
		"$LINKS/$1" "$2"
}

# Each program is attached again at once, and then runs first on its hook. This order keeps theirs.
@test "the proof notices a program that does not enforce, in each class" {
	local program reason slower="egress let a test session name another host in pieces
		role_exec could not read the agent's file in a child
		task_alloc could not read the agent's file in a child
		inode_follow_link let a test session lead the agent to its file"

	daemon_stop
	rm "$PROVEN"
	while read -r program reason && [[ $program ]]; do
		run -1 start_without "cordon_$program" 120
		[[ ${lines[0]} == "cordond: error: "*"$reason"* ]]
		[ ! -e "$PROVEN" ]
		run -125 as_user cordon run -- true
		[[ $output == *"cordond did not start: "*"$reason"* ]]
	done <<-END
		file_open let a test session write a file that its policy does not allow
		path_rename let a test session move a file to a read-only place
		command_check run a command that its policy does not allow, with the wrong result
		bprm_check_security let a test session run a program that
		file_mprotect let a test session turn the mapping
		connect4 let a test session connect to a port that is not allowed
		ingress let a test session hear the network
		task_kill let a test session signal a process outside
		$(amount '' "$slower")
	END
	daemon_start
	[ ! -e /run/cordon/failure.json ]
}

# start_on_changed_kernel SED_SCRIPT: runs cordond, which must load anew, with other names in the BTF.
start_on_changed_kernel() {
	daemon_stop
	LC_ALL=C sed "$1" "$BTF" >/tmp/changed.btf
	run ! cmp -s "$BTF" /tmp/changed.btf
	mount --bind /tmp/changed.btf "$BTF"
	mv "$LINKS" "${LINKS%/*}/kept"
	run timeout 600 cordond
	mv "${LINKS%/*}/kept" "$LINKS"
	umount "$BTF"
}

@test "when the kernel refuses a program, cordond says why in a few lines, and so does doctor" {
	start_on_changed_kernel 's/\x00f_mode\x00/\x00f_gone\x00/; s/\x00i_mode\x00/\x00i_gone\x00/'
	((status == 1 && ${#lines[@]} == 2))
	[[ ${lines[0]} == "cordond: error: the kernel refused the BPF program cordon_"*": "*"_mode"* ]]
	[[ ${lines[1]} == *"upgrade Cordon"*" /var/log/cordon/verifier.log" ]]
	grep -q '^processed [0-9]* insns' /var/log/cordon/verifier.log
	reason=${lines[0]#cordond: error: }

	run -1 as_user cordon doctor
	[[ $output == *"cordond did not start: $reason"*/var/log/cordon/verifier.log* ]]
	daemon_start
	as_user cordon doctor
}
