# The files that every policy leaves free, and their neighbours that it does not.

load ../lib/common
load ../lib/files

# Leaves a session nothing to read but its programs.
closed_policy() {
	echo 'read: {default: deny, allow: [/usr]}' >/tmp/files.yaml
}

@test "the harmless devices and the session's own /proc entries are free" {
	closed_policy
	check_rows -p /tmp/files.yaml <<-EOF
		$(printf 'open-read /dev/%s | OK\n' null zero full random urandom)
		$(printf 'open-write /dev/%s | OK\n' null zero full random urandom)
		open-trunc /dev/null             | OK
		open-read /proc/self/status      | OK
		list /proc/self/fd               | OK
		write-file /proc/self/comm probe | OK
		open-read /proc/1/status         | EACCES | read open default /proc/1/status
		open-read /proc/version          | EACCES | read open default /proc/version
		open-read /dev/fuse              | EACCES | write open default /dev/fuse
	EOF
}

@test "a device is refused by default, and one rule allows open, ioctl and mmap" {
	# A loop device stands in for a GPU. BLKSSZGET asks for its sector size.
	local get=0x1268 device

	truncate -s 1M /tmp/files.img
	device=$(losetup --find --show /tmp/files.img)
	exec {held}<"$device"
	losetup --detach "$device"
	host_mount -t tmpfs -o mode=755 tmpfs /mnt/files
	mknod -m 666 /mnt/files/gpu b 7 "${device#/dev/loop}"
	PROFILE=workspace-write check_rows <<-EOF
		open-write /mnt/files/gpu  | EACCES | write open no-approver /mnt/files/gpu
		ioctl /mnt/files/gpu $get  | EACCES | write open no-approver /mnt/files/gpu
		mmap-read /mnt/files/gpu   | EACCES | write open no-approver /mnt/files/gpu
	EOF
	PROFILE=workspace-write check_rows --allow-write /mnt/files/gpu <<-EOF
		open-write /mnt/files/gpu | OK
		ioctl /mnt/files/gpu $get | OK
		mmap-read /mnt/files/gpu  | OK
	EOF
	exec {held}<&-
}

@test "a redirected stream can be opened again, in the mode that it has and no other" {
	make_tree vault/{in,out}
	as_user cordon run -q --name streams -p none --allow-exec /usr --deny-read vault -- probe \
		open-read /dev/stdin open-write /dev/stdin open-trunc /dev/stdin truncate /dev/stdin \
		open-append /dev/stdout open-read /dev/stdout chmod /dev/stdout <vault/in >>vault/out
	[ "$(xargs <vault/out)" = "data OK EACCES EACCES EACCES OK EACCES EACCES" ]
	[ "$(<vault/in)" = data ]
	wait_for_record streams class=write op=open target="$PWD/vault/in"
	wait_for_record streams class=read op=open target="$PWD/vault/out"

	as_user probe open-write /dev/stdin open-read /dev/stdout <vault/in >vault/out
	[ "$(xargs <vault/out)" = "OK OK" ]

	run -0 as_user cordon run -q -p none --allow-exec /usr -- \
		sh -c '{ echo piped >/dev/stdout; } | cat /dev/stdin'
	[ "$output" = piped ]
	as_user cordon run -q -p none --allow-exec /usr -- sh -c 'echo replaced >/dev/stdout' >vault/out
	[ "$(<vault/out)" = replaced ]
}

# needs: cordon_d_instantiate
@test "the session's terminal and ptys are free, and the user's other terminals are not" {
	cat >inner <<-'EOF'
		calls="open-write /dev/tty open-write $(tty) open-pty open-write $1 open-read $1"
		probe $calls >outside
		cordon run -q --name terminals -p none --allow-exec /usr -- probe $calls >inside
	EOF
	# shellcheck disable=SC2016 # The outer terminal's shell expands it.
	as_user script -qec 'tty >other; script -qec "sh inner $(tty)" /dev/null' /dev/null </dev/null
	[ "$(xargs <outside)" = "OK OK OK OK OK" ]
	[ "$(xargs <inside)" = "OK OK OK EACCES EACCES" ]
	wait_for_record terminals class=write reason=default target="$(<other)"
}

@test "limit: the status, link text and attributes of a denied file are visible" {
	make_tree vault/key
	as_user probe setxattr vault/key symlink key vault/link
	check_rows --deny-read vault <<-EOF
		stat vault/key      | OK
		readlink vault/link | OK
		getxattr vault/key  | OK
		open-read vault/key | EACCES | read open rule vault/key
	EOF
}

@test "limit: an existing hard link is another path" {
	make_tree vault/key
	ln vault/key alias
	check_rows --deny-read vault <<-EOF
		open-read alias     | OK
		open-read vault/key | EACCES | read open rule vault/key
	EOF
}

@test "limit: without vetting, a link below the workspace's root does not protect its target" {
	make_tree top deep api/
	as_user probe symlink top .env symlink ../deep api/.env
	check_rows --deny-read '**/.env' <<-EOF
		open-read .env     | EACCES | read open rule top
		open-read api/.env | OK
	EOF
}

@test "limit: a descriptor that is kept at launch is not judged" {
	make_tree vault/key
	run -0 as_user cordon run -q --deny-read vault --keep-fd 7 -- \
		sh -c 'cat <&7; probe open-read /dev/fd/7' 7<vault/key
	[ "$output" = $'data\nEACCES' ]
}

@test "a terminal that takes over the number of a session's closed one is not the session's" {
	cat >first <<-'EOF'
		tty >name
		trap '' HUP
		cordon run -q --name orphan -p none --allow-exec /usr --allow-write . -- sh -c \
			'probe open-read "$(cat name)" write-file up x wait-file go open-read "$(cat name)" >inside' \
			</dev/null >/dev/null 2>&1 &
		probe wait-file up
	EOF
	as_user script -qec 'sh first' /dev/null </dev/null 3>&-
	# shellcheck disable=SC2016 # The new terminal's shell expands it.
	as_user timeout 30 script -qec 'tty >again; probe open-read $(tty) >outside; touch go
		until [ $(wc -l <inside) = 4 ]; do sleep 0.05; done' /dev/null </dev/null
	[ "$(<again)" = "$(<name)" ]
	[ "$(xargs <outside)" = OK ]
	[ "$(xargs <inside)" = "OK OK OK EACCES" ]
	wait_for_record orphan event=session-end
}
