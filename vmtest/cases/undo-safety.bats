#!/usr/bin/env bats
# Undo loses nothing itself, a session cannot reach the store, and nothing goes unkept in silence.
# shellcheck disable=SC2016 # The sessions' shells expand it.
# vmtest: quick=oldest sanitized

load ../lib/common
load ../lib/files
load ../lib/undo
load ../lib/ask

STORE=/home/alice/.local/state/cordon/undo

teardown() {
	end_spawned
	files_teardown
}

left_alone() {
	as_user cordon undo --yes --json "$@" | jq -r 'select(.action == "leave") | "\(.path) \(.reason)"'
}

# refused_as SESSION TEXT: its only refusals are those of undo, for this reason.
refused_as() {
	records_are "$1" event=access layer reason why <<<"undo no-approver the old file cannot be kept for undo, as $2"
}

@test "a file that someone else has changed, during the session or after it, is left alone" {
	make_tree during replaced between after recreated first untouched plain
	session_start work -q
	outside 'echo mine >first'
	session_do work 'for name in during replaced between after first plain; do echo session >$name; done'
	session_do work 'rm recreated; mkdir added; echo session >added/file'
	outside 'echo mine >>during; echo mine >new; mv new replaced; echo mine >between; echo mine >recreated
		echo mine >untouched; echo mine >added/mine'
	session_do work 'echo again >>between'
	session_finish work
	outside 'echo mine >>after'
	remember

	run -1 as_user cordon undo --yes
	[[ $output == *'leave    after: someone else has changed it'* && $output == *--force* ]]
	same 'added/mine after between during recreated replaced' "$(left_alone | cut -d ' ' -f 1 | xargs)"
	same 'mine mine data' "$(cat first untouched plain | xargs)"
	[[ ! -e added/file ]]

	as_user cordon undo --yes --force
	same data "$(cat during replaced between after recreated | sort -u)"
	[[ ! -e added ]]
	as_user cordon undo --yes --redo
	same 'added/mine after between during recreated replaced' "$(left_alone -n | cut -d ' ' -f 1 | xargs)"
	as_user cordon undo --yes --redo
	is_as_before
}

@test "another session counts as someone else, and so does a program that has the file open" {
	make_tree shared open
	spawn alice sh -c 'exec sleep 1000 >>open'
	wait_until has_open $! open
	session_start first -q
	session_do first 'echo first >shared; echo first >>open'
	in_session 'echo second >>shared' --name second
	session_finish first
	same $'open changed-by-others\nshared changed-by-others' "$(left_alone --session first)"
	as_user cordon undo --yes --session second
	same first "$(<shared)"
}

@test "undo follows no link that the session has left" {
	make_tree directory/file plain ../victim/file
	chown -R alice: ../victim
	remember
	in_session 'rm -r directory plain; ln -s ../victim directory; ln -s ../victim/file plain'
	outside 'echo precious >../victim/file'
	victim=$(tree_state ../victim)
	as_user cordon undo --yes directory/file
	undo_restores
	in_session 'echo changed >directory/file'
	outside 'rm -r directory; ln -s ../victim directory'
	run -1 as_user cordon undo --yes
	as_user cordon undo --yes --force
	same "$victim" "$(tree_state ../victim)"
	same data "$(<directory/file)"
}

@test "no session reads or changes the store, by itself or through diff and undo" {
	make_tree file
	in_session 'rm file'
	journal=$(echo $STORE/*/journal)
	for profile in workspace-write unrestricted; do
		run -0 as_user cordon run -q -p $profile --allow-write ~ -- probe open-read "$journal" \
			open-write "$journal" unlink "$journal" list $STORE rename ~/.local ~/moved
		results EACCES EACCES EACCES EACCES EXDEV
	done
	id=$(basename "${journal%/*}")
	for command in diff 'undo --yes'; do
		run -1 in_session "cordon $command --session $id"
		[[ $output == *'inside a session'* ]]
		run -1 in_session "env -u CORDON_SESSION cordon $command --session $id"
		[[ $output != *data* && ! -e file ]]
	done
	same 'OK alice 600' "$(as_user probe open-read "$journal") $(stat -c '%U %a' "$journal")"
	run -1 in_session 'cordon checkpoint $CORDON_SESSION'
}

@test "past a limit the call is an ask that says so, and an approval is noted as not kept" {
	outside 'for name in a b c d; do head -c 1100000 /dev/urandom >$name; done'
	echo 'undo: {max_file: 1M}' >../policy.yaml
	remember
	run -0 --separate-stderr as_user cordon run --name refused -p ~/policy.yaml -- \
		probe unlink a open-trunc a uring-unlink a rename b a rename b moved
	results EACCES EACCES EACCES EACCES OK
	# shellcheck disable=SC2154 # bats sets it.
	[[ $stderr == *'larger than undo.max_file'*--no-undo* ]]
	refused_as refused 'it is larger than undo.max_file'
	undo_restores

	spawn alice cordon run -q --ask wait -p ~/policy.yaml -- sh -c 'echo x >a; echo y >>a; rm b c; echo x >d'
	launcher=$!
	await_request
	same "undo $PWD/a once,session" "$(jq -r '"\(.layer) \(.target) \(.scopes | join(","))"' <<<"$REQUESTS")"
	as_user cordon approve "$ID" --scope once
	wait_until test ! "$(stat -c %s a)" -gt 9
	await_request
	[[ $REQUESTS == *"$PWD/b"* ]]
	as_user cordon approve "$ID" --scope session
	finish $launcher
	same $'a not-kept\nb not-kept\nc not-kept\nd not-kept' "$(left_alone)"
	as_user cordon diff | grep -x '# b: removed, and not kept'

	echo 'undo: {max_session: 2M}' >../policy.yaml
	outside 'for name in a b; do head -c 1100000 /dev/urandom >$name; done'
	run -0 as_user cordon run -q --name full -p ~/policy.yaml -- probe unlink a unlink b
	results OK EACCES
	refused_as full 'the session has reached undo.max_session'
}

@test "what was kept survives a power cut that loses what was not on the disk" {
	disk_mount /mnt/files/disk commit=600 mkfs.ext4 -qF
	install -d -o alice -g alice /mnt/files/disk/{ws,store}
	outside "mkdir -p $STORE"
	host_mount --bind /mnt/files/disk/store $STORE
	cd /mnt/files/disk/ws
	make_tree written removed directory/file
	outside 'for name in large-written large-removed; do head -c 400K /dev/urandom >$name; done'
	remember
	sync
	session_start work -q
	session_do work 'echo new | tee written large-written; rm -r removed large-removed directory; sync written large-written .; sleep 3'
	saver=$(pgrep -x -r RSD cordon-saver)
	kill -STOP "$saver"
	echo control >../unsynced
	# EXT4_IOC_SHUTDOWN drops all that the disk does not have yet.
	python3 -Sc 'import fcntl, os; fcntl.ioctl(os.open("..", os.O_RDONLY), 0x8004587d, b"\2\0\0\0")'
	kill -KILL "$saver"
	session_finish work
	cd /
	wait_until umount $STORE
	wait_until umount /mnt/files/disk
	mount -o loop /tmp/files.img /mnt/files/disk
	mount --bind /mnt/files/disk/store $STORE
	cd /mnt/files/disk/ws
	[[ ! -e ../unsynced && ! -e removed && $(<written) == new ]]
	undo_restores --session work
}

@test "with a full disk, no store or no saver, old files are refused and new ones are not" {
	make_tree small other
	outside 'head -c 200000 /dev/urandom >large; mkdir -p ~/.local/state/cordon/undo'
	remember
	host_mount -t tmpfs -o size=128k,uid=alice tmpfs $STORE
	run -0 as_user cordon run -q --name full -- probe unlink large unlink small create new
	results EACCES OK OK
	refused_as full 'the disk is full'
	undo_restores

	mount -o remount,ro $STORE
	run -0 as_user cordon run -q --name absent -- probe unlink small create new write-file new x unlink new
	results EACCES OK OK OK
	# shellcheck disable=SC2088 # The record has a tilde.
	refused_as absent '~/.local/state/cordon cannot be written'
	umount $STORE

	remember
	session_start gone
	session_do gone 'rm small'
	pkill -KILL -x cordon-saver
	run -1 session_do gone 'rm other'
	refused_as gone 'cordon-saver has gone or does not respond'
	run -1 as_user cordon undo --yes
	[[ $output == *'is running'* ]]
	session_finish gone
	grep 'undo does not know of all' "$SCRATCH/gone.err"
	undo_restores
}

@test "files are kept while the daemon is away or the launcher is stopped, and undo then refuses" {
	make_tree one two
	remember
	session_start work -q
	launcher=$(launcher_of work)
	daemon_stop KILL
	session_do work 'rm one'
	changes_are <<<'removed one'
	run -1 as_user cordon undo --yes
	[[ $output == *'is running, and cannot be frozen'* ]]
	daemon_start
	kill -STOP "$launcher"
	session_do work 'rm two'
	kill -CONT "$launcher"
	undo_restores
}

@test "a session is thawed when its undo is killed" {
	make_tree file
	session_start work -q
	session_do work 'rm file'
	saver=$(pgrep -x -r S cordon-saver)
	kill -STOP "$saver"
	spawn alice cordon undo --yes
	wait_until grep -qs 'frozen 1' /sys/fs/cgroup/cordon/*/cgroup.events
	kill -KILL $!
	kill -CONT "$saver"
	session_do work 'echo new >file'
	as_user cordon undo --yes
	same data "$(<file)"
}

@test "a checkpoint brings back no watched file that was yet to be vetted, and vetting is no other's change" {
	outside 'git init -q'
	remember
	in_session 'git config user.name One; git config user.name Two; echo x >.git/hooks/pre-commit'
	undo_restores
	session_start work -q
	session_do work 'exec 5>.envrc; echo evil >&5'
	as_user cordon checkpoint work
	session_do work 'exec 5>&-; rm -f .envrc'
	session_finish work
	same '.envrc unvetted' "$(left_alone --to 1)"
	[[ ! -e .envrc ]]
}

@test "old sessions are pruned by age and by total size, and never one that runs" {
	outside 'for name in 1 2 3 4; do head -c 700000 /dev/urandom >$name; done'
	echo 'undo: {max_total: 2M, max_age: 7d}' >../policy.yaml
	session_start running -q
	session_do running 'rm 1'
	in_session ': >aged' --name aged
	in_session 'rm 2' --name oldest
	touch -d '8 days ago' "$(grep -l aged $STORE/*/journal)" "$(grep -l running $STORE/*/journal)"
	in_session 'rm 3' --name newer -p ~/policy.yaml
	for name in aged oldest; do
		run -1 as_user cordon diff --session $name
	done
	changes_are --session newer <<<'removed 3'
	changes_are --session running <<<'removed 1'
}

@test "a slow saver only delays the rename of a watched file" {
	outside 'git init -q'
	session_start work -q
	session_do work 'git config user.name Old; cp .git/config .git/config.lock; sed -i s/Old/New/ .git/config.lock'
	as_user cordon checkpoint work
	saver=$(pgrep -x -r RS cordon-saver)
	kill -STOP "$saver"
	(sleep 3 && kill -CONT "$saver") 3>&- &
	session_do work 'mv .git/config.lock .git/config'
	session_finish work
	same New "$(outside 'git config user.name')"
}
