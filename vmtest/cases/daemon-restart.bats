# cordond can die at any moment. Sessions stay confined, and the next one takes over.
# vmtest: quick=oldest
load ../lib/common
load ../lib/confine

PINS=/sys/fs/bpf/cordon

start_sentinel() {
	touch secret
	serve /home/alice/heard udp 127.0.0.1 7300
	spawn alice "${CONFINE[@]}" --name "$1" --deny-read secret -- sentinel secret 7300 stop >watch
	sentinel=$!
	wait_until has_lines watch 1
}

sentinel_saw_no_gap() {
	touch stop
	wait "$sentinel"
	cat watch
	[[ $(tail -n 1 watch) == 'leaks=0 false-denials=0 rounds='[1-9][0-9][0-9]* ]]
}

# launch SESSION OPERATION...: starts a probe in a session, and waits for its first result.
launch() {
	spawn alice "${CONFINE[@]}" --name "$1" -- probe "${@:2}" >out
	launcher=$!
	wait_until test -s out
}

nothing_is_left() {
	no_sessions && ! compgen -G '/sys/fs/cgroup/cordon/*/' && ! compgen -G '/run/cordon/sessions/*'
}

@test "kills of cordond under load, also as it starts, leave no moment unenforced" {
	local kills i pid loop

	kills=$(amount 8 50)
	start_sentinel kills
	# shellcheck disable=SC2016 # The inner shell expands it.
	spawn alice sh -c 'until [ -e stop ]; do "$@" 2>/dev/null; echo "exit $?"; done' - \
		"${CONFINE[@]}" --deny-read secret -- probe open-read secret >launches
	loop=$!
	daemon_stop KILL
	for ((i = 1; i < kills; i++)); do
		spawn root cordond 2>>"$DAEMON_LOG"
		pid=$!
		((i % 2)) || wait_until daemon_ready
		# This chooses the moment, and waits for nothing.
		sleep "0.$((RANDOM % 10))$((RANDOM % 10))"
		kill -KILL "$pid"
		wait "$pid" || (($? == 137))
	done
	daemon_start
	wait_until grep -q EACCES launches
	as_user cordon ps | grep -w kills
	sentinel_saw_no_gap
	wait "$loop"

	sort launches | uniq -c
	same $'EACCES\nexit 0\nexit 125' "$(sort -u launches)"
	wait_until nothing_is_left
	echo "# $kills kills, $(tail -n 1 watch), $(grep -c exit launches) launches" >&3
}

@test "the next cordond adopts a session, and records what it was refused meanwhile" {
	launch adopted stat . wait-file go mkdir ../meanwhile wait-file again mkdir ../after wait-file never
	daemon_stop KILL
	touch go
	wait_until has_lines out 3
	# A record has "occurred" once its refusal is more than a second old.
	wait_until eval "((SECONDS > $SECONDS + 1))"
	daemon_start

	as_user cordon log --json --session adopted | grep -F "$HOME/meanwhile" | grep -F '"occurred":"'
	touch again
	wait_for_record adopted target="$HOME/after" rule=default
	as_user cordon kill adopted
	wait "$launcher" || (($? == 137))
	same 'OK OK EACCES OK EACCES' "$(xargs <out)"
	has_record adopted event=session-end reason=killed
}

@test "records and lost counts add up to the refusals made while no cordond ran" {
	local words=(mkdir ../known wait-file go) i log

	for ((i = 0; i < 100; i++)); do
		words+=(mkdir ../known)
	done
	read -ra words <<<"${words[*]} $(seq -f 'mkdir ../%g' -s ' ' 1500)"
	launch counted "${words[@]}" wait-file end
	wait_for_record counted target="$HOME/known"
	daemon_stop KILL
	touch go
	wait_until has_lines out 1602
	daemon_start
	touch end
	wait "$launcher"

	log=$(as_user cordon log --json --session counted)
	same 1601 "$(grep -c EACCES out)"
	(($(total access <<<"$log") > 500 && $(total lost <<<"$log") > 500))
	same 1601 $(($(total access <<<"$log") + $(total lost <<<"$log")))
}

@test "a session whose launcher died meanwhile is ended and cleaned up" {
	local leftover tmp

	# shellcheck disable=SC2016 # The inner shell expands it.
	launch orphan shell 'sleep infinity & echo $! $TMPDIR; wait'
	read -r leftover tmp <out
	daemon_stop KILL
	kill -KILL "$launcher"
	wait "$launcher" || true
	[[ -d $tmp && -d /proc/$leftover ]]
	daemon_start
	wait_for_record orphan event=session-end reason=unknown
	process_gone "$leftover"
	wait_until test ! -e "$tmp"
	wait_until nothing_is_left
}

link_id() {
	bpftool link show pinned $PINS/links-*/cordon_file_open | sed -n '1s/:.*//p'
}

# Restarts the daemon around a command, and checks that it has attached one whole, new set.
replaced_after() {
	local before after id

	before=("$PINS"/links-*/*) id=$(link_id)
	daemon_stop
	"$@"
	daemon_start
	after=("$PINS"/links-*/*)
	same "${before[*]}" "${after[*]}"
	[[ $(link_id) -gt $id ]]
}

@test "missing pins and another build's programs are replaced with no gap" {
	local id

	start_sentinel replaced
	# Loading takes seconds, and has the only CPU to share.
	renice -n 10 -p $(($(<"/proc/$sentinel/task/$sentinel/children")))

	id=$(link_id)
	daemon_stop KILL
	daemon_start
	same "$id" "$(link_id)"

	replaced_after rm $PINS/links-*/cordon_task_setioprio
	if [[ ${CORDON_LONG:-} ]]; then
		# The name holds a hash of the build.
		replaced_after mv $PINS/links-* $PINS/links-00000000000000000000000000000000-1
		replaced_after rm $PINS/maps-*/socket_marks
	fi
	sentinel_saw_no_gap
	has_record replaced event=session-end reason=exited
}

@test "cordond refuses a second instance, and a user who is not root" {
	run -1 cordond
	[[ $output == *'another cordond is running'* ]]
	run -1 as_user cordond
	[[ $output == *'only root'* ]]
	as_user "${CONFINE[@]}" -- true
}
