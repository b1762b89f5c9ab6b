# The audit log under a flood, on a full disk, after a crash and at its size limit.
# vmtest: quick=oldest
load ../lib/common
load ../lib/confine

LOGS=/var/log/cordon
LOG=$LOGS/1000.jsonl

setup_file() {
	daemon_ensure
	daemon_stop
	mount -t tmpfs -o size=20m,mode=700 tmpfs $LOGS
}

teardown_file() {
	daemon_stop
	umount $LOGS
}

refuse_in() {
	same EACCES "$(as_user "${CONFINE[@]}" --name "$1" -- probe mkdir "../$1")"
}

@test "a write that is retried without end gives few records with a true count" {
	local retries memory log launcher

	retries=$(amount 30000 1000000)
	refuse_in warm
	memory=$(resident_kib "$(daemon_pid)")
	spawn alice "${CONFINE[@]}" --name retry -- probe stat . repeat "$retries" create ../out >counts
	launcher=$!
	wait_until test -s counts
	refuse_in bystander
	has_record bystander target="$HOME/bystander" count=1
	wait "$launcher"

	same "EACCES=$retries" "$(tail -n 1 counts)"
	log=$(as_user cordon log --json --session retry)
	same "$retries" "$(total access <<<"$log")"
	(($(wc -l <<<"$log") <= 20))
	(($(resident_kib "$(daemon_pid)") < memory + 1024))
	echo "# $retries refusals in $(grep -c '"access"' <<<"$log") records" >&3
}

log_status() {
	cordon doctor --json | grep '"check":"log"' | grep -q "\"status\":\"$1\""
}

@test "on a full filesystem sessions run, and their records are written when there is room" {
	local i

	run -1 dd if=/dev/zero of=$LOGS/filler bs=1M
	[[ $output == *'No space left'* ]]
	# These use up the file's last page.
	for i in 1 2 3 4 5 6; do
		refuse_in "full$i"
	done
	run -1 grep full6 $LOG
	has_record full6 target="$HOME/full6"
	run -1 log_status ok

	rm $LOGS/filler
	wait_until log_status ok
	same 18 "$(grep -c '"name":"full[1-6]".*}$' $LOG)"
}

@test "cordond starts on a full filesystem" {
	daemon_stop KILL
	run -1 dd if=/dev/zero of=$LOGS/filler bs=1M
	daemon_start
	cd /home/bob
	same EACCES "$(as bob "${CONFINE[@]}" -w . -- probe mkdir /tmp/refused)"
	rm $LOGS/filler
	wait_until grep -q /tmp/refused $LOGS/1001.jsonl
}

@test "a torn last line is cut off, and seq goes on rising" {
	refuse_in before
	daemon_stop KILL
	printf '{"v":1,"time":"torn' >>$LOG
	daemon_start
	refuse_in after
	jq -Res 'rtrimstr("\n") | split("\n") | all(fromjson | .time | startswith("20"))' $LOG
	has_record before target="$HOME/before"
	grep -o '"seq":[0-9]*' $LOG | cut -d : -f 2 | sort -cnu
}

@test "the log rotates at 16 MiB, and is read across its files" {
	local last size limit=$((16 << 20))

	refuse_in old
	daemon_stop
	last=$(tail -n 1 $LOG) size=$(stat -c %s $LOG)
	yes "$last" | head -n $(((limit - size - 400) / (${#last} + 1))) >>$LOG
	daemon_start
	refuse_in new
	(($(stat -c %s $LOG.1) <= limit && $(stat -c %s $LOG) < 4096))
	grep -q '"session-start".*"name":"new"' $LOG.1
	same 3 "$(as_user cordon log --json --session new | wc -l)"
}
