# What a session has planted stays shut away when its launcher, cordond or the whole machine stops.
# shellcheck disable=SC2016 # The inner shells expand it.
# vmtest: quick=oldest sanitized
load ../lib/common
load ../lib/confine
load ../lib/vetting

# The hook stays open for writing, so that the launcher cannot have judged it.
plant() {
	user_sh 'echo "echo mine" >.envrc'
	start_session 'hook .envrc; hook .git/hooks/pre-commit; sleep 600 >>.git/hooks/pre-commit &'
}

trigger() {
	user_sh 'git commit -q --allow-empty -m again || :; . ./.envrc' &>/dev/null || true
}

is_taken_back() {
	[[ $(held_paths) == $'.envrc\n.git/hooks/pre-commit' && ! $(ls /var/lib/cordon/vetting) ]]
}

# The control is what was held back.
all_is_taken_back() {
	wait_until is_taken_back
	same mine "$(user_sh 'git commit -q --allow-empty -m again; . ./.envrc')"
	nothing_ran
	as_user cordon apply "$(as_user cordon apply --json | jq -rs '.[0].session')"
	trigger
	[[ -e $RAN ]]
}

@test "when the launcher is killed, cordond takes its changes back" {
	plant
	kill -KILL "$LAUNCHER"
	trigger
	all_is_taken_back
}

@test "when cordond is killed too, the files stay unreadable until the next one takes them back" {
	plant
	daemon_stop KILL
	kill -KILL "$LAUNCHER"
	trigger
	nothing_ran
	run ! as_user cat .envrc
	daemon_start
	all_is_taken_back
}

@test "when the kernel has lost every mark, as after a power cut, cordond takes them back at its start" {
	plant
	daemon_stop KILL
	kill -KILL "$LAUNCHER"
	echo 1 >/sys/fs/cgroup/cordon/cgroup.kill
	wait_until grep -qx 'populated 0' /sys/fs/cgroup/cordon/cgroup.events
	find /sys/fs/cgroup/cordon -depth -type d -delete
	rm -r /sys/fs/bpf/cordon /run/cordon
	wait_until as_user grep -q touch .envrc
	daemon_start
	all_is_taken_back
}

@test "with no cordond a watched file cannot be changed, and with the next one vetting goes on" {
	spawn alice cordon run -- "${USER_SH[@]}" 'hook .envrc; : >ready; probe wait-file down
		git config core.fsmonitor "$PLANT" || echo other >refused; probe wait-file up
		git config user.name Bob' >"$HOME/summary" 2>&1
	wait_until test -e ready
	daemon_stop KILL
	touch down
	wait_until test -e refused
	user_sh 'git status'
	daemon_start
	touch up
	wait_until grep -q remedy "$HOME/summary"
	same 'Bob .envrc' "$(as_user git config user.name) $(held_paths)"
	nothing_ran
}
