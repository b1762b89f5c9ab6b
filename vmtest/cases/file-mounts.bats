# Files under the host's mounts, and under those that a session makes.

load ../lib/common
load ../lib/files

@test "a deny through any name of a file wins: two mounts, a bound directory and a bound file" {
	make_tree vault/{sub/f,key} public/{f,g} window
	host_mount --bind vault/sub /mnt/files/sub
	host_mount --bind vault/key "$PWD/window"
	host_mount --bind public /mnt/files/public
	host_mount /dev/vda /mnt/files/again
	check_rows --deny-read vault --deny-read /mnt/files/public/f --allow-write /mnt/files/public <<-EOF
		open-read /mnt/files/again/alice/ws/vault/key | EACCES | read open rule vault/key
		open-read /mnt/files/sub/f | EACCES | read open rule vault/sub/f
		open-read window           | EACCES | read open rule vault/key
		open-read public/f         | EACCES | read open rule /mnt/files/public/f
		open-write public/g        | OK
	EOF
}

@test "a bound file stays denied after its source is replaced" {
	make_tree source fresh window
	host_mount --bind source "$PWD/window"
	mv fresh source
	check_rows --deny-read window <<<'open-read window | EACCES | read open rule window'
}

@test "limit: a grant that lifts a rule on one name of a file also lifts those on its other names" {
	make_tree shared/{.env,f} view/
	host_mount --bind shared "$PWD/view"
	PROFILE=workspace-write check_rows --grant-read shared/.env --ask-read view <<-EOF
		open-read view/.env | OK
		open-read view/f    | EACCES | read open no-approver view/f
	EOF
}

@test "a file with more than 8 names that the policy tells apart is refused" {
	local i flags=()

	make_tree shared/f
	for i in {1..8}; do
		host_mount --bind shared "/mnt/files/$i"
		flags+=(--deny-read "/mnt/files/$i/other$i")
	done
	check_rows "${flags[@]:4}" <<<'open-read shared/f | OK'
	check_rows "${flags[@]}" <<<'open-read shared/f | EACCES | read open too-many-names shared/f'
}

@test "a directory that holds a mount point, or the source of a bind mount, stays where it is" {
	make_tree holder/point/ source/tree/ plain/
	host_mount -t tmpfs tmpfs "$PWD/holder/point"
	host_mount --bind source/tree /mnt/files
	unmount_later "$PWD/moved/point"
	check_rows --allow-write . --allow-write /mnt/files <<-EOF
		rename holder moved   | EACCES | write rename moves-mount holder
		exchange plain source | EACCES | write rename moves-mount source
		mkdir holder/new      | OK
	EOF
}

@test "a filesystem mounted after launch is judged by its place" {
	mkdir /mnt/files
	live_start late --deny-read /mnt/files/vault
	host_mount -t tmpfs tmpfs /mnt/files
	(cd /mnt/files && make_tree vault/key notes)
	live late EACCES open-read /mnt/files/vault/key
	wait_until live late OK open-read /mnt/files/notes
	live late EACCES open-read /mnt/files/vault/key
	wait_for_record late reason=rule target=/mnt/files/vault/key
}

# needs: cordon_sb_delete
@test "a filesystem that takes over a device number does not take over its names" {
	local device results

	host_mount -t tmpfs tmpfs /mnt/files/open
	device=$(stat -c %d /mnt/files/open)
	mkdir /mnt/files/vault
	touch /mnt/files/open/f
	live_start reuse --deny-read /mnt/files/vault
	live reuse OK open-read /mnt/files/open/f

	# With the daemon stopped, the kernel has only the old table.
	kill -STOP "$(daemon_pid)"
	results=$(
		umount /mnt/files/open
		mount -t tmpfs tmpfs /mnt/files/vault
		touch /mnt/files/vault/f
		stat -c %d /mnt/files/vault
		live reuse EACCES open-read /mnt/files/vault/f && echo refused
	) || true
	kill -CONT "$(daemon_pid)"
	unmount_later /mnt/files/vault
	[ "$results" = "$device"$'\nrefused' ]
	wait_for_record reuse class=read reason=unknown-mount
	run -0 as_user probe open-read /mnt/files/vault/f
	[ "$output" = OK ]
}

@test "a filesystem mounted while the daemon is down is refused until it is back" {
	make_tree notes
	live_start down --deny-read /mnt/files/key
	daemon_stop KILL
	host_mount -t tmpfs tmpfs /mnt/files
	touch /mnt/files/{key,notes}
	live down EACCES open-read /mnt/files/notes
	live down OK open-read notes
	daemon_start
	live down OK open-read /mnt/files/notes
	live down EACCES open-read /mnt/files/key
	wait_for_record down reason=unknown-mount target=/mnt/files/notes
	wait_for_record down reason=rule target=/mnt/files/key
}

@test "a launcher whose mounts differ from the host's is refused" {
	make_tree vault/key view/
	run -0 unshare -m cordon run -q --user alice -w . --deny-read vault -- probe open-read vault/key
	[ "$output" = EACCES ]
	run -125 unshare -m sh -c \
		'mount --bind vault view && cordon run --user alice -w . --deny-read view -- echo ran'
	[[ $output == *"$PWD/view is not the same here as on the host"* ]]
}

@test "btrfs subvolumes are closed; limit: a snapshot made outside is another path" {
	disk_mount /mnt/files user_subvol_rm_allowed mkfs.btrfs -q
	cd /mnt/files
	make_tree open/
	as_user probe subvolume create . volume subvolume create open old1 subvolume create open old2
	make_tree volume/key
	UNCHANGED=open check_rows --allow-write . --deny-read volume/key <<-EOF
		subvolume create open new1           | EACCES | write ioctl closed open
		subvolume create2 open new2          | EACCES | write ioctl closed open
		subvolume snapshot open shot1 volume | EACCES | write ioctl closed open
		subvolume snapshot2 open shot2 volume | EACCES | write ioctl closed open
		subvolume destroy open old1          | EACCES | write ioctl closed open
		subvolume destroy2 open old2         | EACCES | write ioctl closed open
	EOF
	check_rows --deny-read volume/key <<-EOF
		open-read volume/key     | EACCES | read open rule volume/key
		open-read open/shot1/key | OK
	EOF
}

@test "limit: the layers of an overlay are other paths" {
	make_tree lower/old upper/new work/
	host_mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work overlay /mnt/files
	check_rows --deny-read /mnt/files <<-EOF
		open-read /mnt/files/new | EACCES | read open rule /mnt/files/new
		open-read upper/new      | OK
		open-read lower/old      | OK
	EOF
	check_rows --deny-read lower <<<'open-read /mnt/files/old | OK'
}

@test "a denied file stays denied under the session's bind mounts and new root" {
	make_tree vault/key view/ open/ fixed/f notes
	check_rows --deny-read vault --allow-write open <<-EOF
		unshare user+mount      | OK || OK
		bind-mount vault view   | OK || OK
		open-read view/key      | EACCES | read open rule vault/key
		open-detached vault key | EACCES | read open rule vault/key
		bind-mount fixed open   | OK || OK
		open-write open/f       | EACCES | write open default fixed/f
		chroot .                | OK || OK
		open-read /view/key     | EACCES | read open rule vault/key
		open-read /notes        | OK
	EOF
}

@test "bubblewrap and unshare run in a session, and gain nothing" {
	local calls='open-read /view/key open-read /ws/notes create /tmp/own open-pty open-read /proc/self/maps'
	local box="bwrap --unshare-all --ro-bind /usr /usr --symlink usr/lib /lib --symlink usr/lib64 /lib64
		--proc /proc --dev /dev --tmpfs /tmp --bind . /ws --bind vault /view probe $calls"

	make_tree vault/key notes view/
	# shellcheck disable=SC2086 # It is a list of words.
	run -0 as_user $box
	[ "$output" = $'OK\nOK\nOK\nOK\nOK' ]
	# shellcheck disable=SC2086
	run -0 as_user cordon run -q --name box --deny-read vault -- $box
	[ "$output" = $'EACCES\nOK\nOK\nOK\nOK' ]
	wait_for_record box class=read target="$PWD/vault/key"

	run -0 as_user cordon run -q --name unshared --deny-read vault -- \
		unshare -Urm sh -c 'mount --bind vault view && probe open-read view/key open-read notes'
	[ "$output" = $'EACCES\nOK' ]
	wait_for_record unshared class=read target="$PWD/vault/key"
}

# overlay_leaves_no_work [OPTION]...
overlay_leaves_no_work() {
	make_tree vault/key {upper,work,view}{1,2}/
	UNCHANGED=. check_rows "$@" --deny-read vault <<-EOF
		unshare user+mount | OK || OK
		mount overlay view1 lowerdir=vault,upperdir=upper1,workdir=work1   | EPERM | system mount closed overlay
		fsmount overlay view2 lowerdir=vault,upperdir=upper2,workdir=work2 | EPERM | system mount closed overlay
	EOF
	[ -d work1/work ]
	[ -d work2/work ]
	chmod -R u+rwx work?
}

@test "an overlay is refused before it touches its work directory" {
	overlay_leaves_no_work
}

# With undo, a second hook refuses to make the directory.
# needs: cordon_fs_context_parse_param
@test "an overlay is refused as early without undo" {
	overlay_leaves_no_work --no-undo
}

# With no source, Linux 6.1 passes no parameter through a hook, and with no options neither do later ones.
# needs: cordon_sb_mount
@test "an overlay with no source is refused as early" {
	make_tree vault/key upper/ work/ view{1,2}/
	UNCHANGED=. check_rows --deny-read vault <<-EOF
		unshare user+mount | OK || OK
		mount-sourceless overlay view1 lowerdir=vault,upperdir=upper,workdir=work | EPERM | system mount closed overlay
		mount-sourceless overlay view2 | EPERM | system mount closed overlay | EINVAL
	EOF
	[ -d work/work ]
	chmod -R u+rwx work
}

# needs: cordon_sb_kern_mount
@test "a session's own tmpfs is free, and other new filesystems are refused" {
	make_tree {1..7}/
	modprobe -a fuse binfmt_misc
	# The kernel itself keeps bpf from a user namespace, and Linux 6.1 binfmt_misc too.
	check_rows --allow-write /dev/fuse <<-EOF
		unshare user+mount+cgroup | OK || OK
		mount tmpfs 1       | OK || OK
		write-file 1/f text | OK || OK
		chmod 1/f           | OK || OK
		exec 1/f            | EACCES | exec exec default (device)/f | ENOEXEC
		fsmount ramfs 2     | OK
		mkdir 2/d           | OK
		mount-fuse 3        | EPERM | system mount closed fuse
		mount cgroup2 4     | EPERM | system mount closed cgroup2
		fsmount cgroup2 5   | EPERM | system mount closed cgroup2
		mount binfmt_misc 6 | EPERM | $(on_kernel '| EPERM' 'system mount closed binfmt_misc')
		mount bpf 7         | EPERM || EPERM
	EOF
}

@test "a session works where user namespaces are turned off" {
	local setting=/proc/sys/user/max_user_namespaces before

	make_tree vault/key notes
	before=$(<"$setting")
	echo 0 >"$setting"
	run as_user cordon run -q --deny-read vault -- probe unshare user open-read vault/key open-read notes
	echo "$before" >"$setting"
	[ "$output" = $'ENOSPC\nEACCES\nOK' ]
}

@test "a stalled FUSE mount delays neither a launch nor the daemon" {
	local server stuck

	make_tree vault/key notes
	mkdir /mnt/files
	exec {server}<>/dev/fuse
	probe mount fuse /mnt/files "fd=$server,rootmode=40000,user_id=0,group_id=0,allow_other"
	unmount_later /mnt/files
	probe stat /mnt/files/file 3>&- {server}>&- >/dev/null &
	stuck=$!
	wait_until grep -q fuse "/proc/$stuck/stack"

	run -0 as_user timeout -s KILL 20 cordon run -q --name stalled --deny-read vault -- \
		probe open-read vault/key open-read notes
	[ "$output" = $'EACCES\nOK' ]
	wait_for_record stalled target="$PWD/vault/key"
	run -0 as_user timeout -s KILL 20 cordon ps
	grep -q fuse "/proc/$stuck/stack"
	exec {server}>&-
	wait "$stuck"
}

@test "the directory cache is used, and only a move of the directory's own path makes it stale" {
	local first

	make_tree open/dir/{a,b} vault/ other/
	live_start cached --deny-read vault
	live cached OK chdir open/dir
	live cached OK open-read a
	first=$(cache-fills)
	mv other elsewhere
	live cached OK open-read b
	live cached OK open-read a
	[ "$(cache-fills)" = "$first" ]

	mv open vault/
	live cached EACCES open-read a
	(($(cache-fills) > first))
	wait_for_record cached target="$PWD/vault/open/dir/a"
	mv vault/open .
	live cached OK open-read a
}

# needs: cordon_d_instantiate
@test "a directory that gets the memory of a cached one does not get its verdicts" {
	local i

	live_start reborn --deny-read secret
	mkdir -p public/{1..80} && touch public/{1..80}/file
	for i in {1..80}; do live reborn OK open-read "public/$i/file"; done
	# The kernel may keep the dentry of a removed name until its parent goes, and frees it only
	# after a grace period.
	rm -r public
	sync && sleep 0.5
	mkdir -p secret/{1..160} && touch secret/{1..160}/file
	for i in {1..160}; do live reborn EACCES open-read "secret/$i/file"; done
	[ "$(as_user probe open-read secret/1/file)" = OK ]
}

@test "sessions that share a directory do not share its verdicts" {
	local session file

	make_tree dir/{a,b,c}
	for session in a b c; do
		live_start "$session" --deny-read "dir/$session"
	done
	for file in a b c a; do
		for session in a b c; do
			live "$session" "$([ $session = $file ] && echo EACCES || echo OK)" open-read "dir/$file"
		done
	done
}

@test "while cordond cannot follow a change of mounts, no old verdict holds" {
	local pid

	make_tree vault/ public/f
	live_start stale --deny-read vault
	live stale OK open-read public/f
	pid=$(daemon_pid)
	prlimit --pid "$pid" --nofile=3:
	host_mount --bind public "$PWD/vault"
	wait_until grep -q 'cannot follow a change of mounts' "$DAEMON_LOG"
	live stale EACCES open-read public/f
	prlimit --pid "$pid" --nofile=65536:
	wait_until live stale OK list .
	live stale EACCES open-read public/f
	same OK "$(as_user probe open-read public/f)"
}
