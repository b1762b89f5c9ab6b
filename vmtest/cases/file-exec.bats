# Running programs and mapping code, and where that control ends.

load ../lib/common
load ../lib/files

LOADER=/lib64/ld-linux-x86-64.so.2
[[ $HOSTTYPE != aarch64 ]] || LOADER=/lib/ld-linux-aarch64.so.1

programs() {
	local path

	make_tree "$@"
	for path; do
		install -o alice /usr/bin/true "$path"
	done
}

# needs: cordon_bprm_check_security cordon_mmap_file cordon_file_mprotect
@test "what the session can write is neither run nor mapped under a default of deny" {
	programs data/program fixed/library
	check_rows --allow-write data <<-EOF
		exec data/program          | EACCES | exec exec default data/program
		mmap-exec data/program     | EACCES | exec map default data/program
		mprotect-exec data/program | EACCES | exec map default data/program
		mmap-read data/program     | OK
		mmap-exec fixed/library    | OK
		exec-memfd /usr/bin/true   | EACCES | exec exec default memfd:probe
		mmap-memfd                 | OK
		mmap-exec /dev/zero        | OK
	EOF
}

@test "a denied program is refused through /proc, the loader and a new hard link" {
	programs tools/banned
	check_rows --allow-write . --allow-exec . --deny-exec tools/banned <<-EOF
		exec /proc/self/root$PWD/tools/banned | EACCES | exec exec rule tools/banned
		link tools/banned alias   | EXDEV | write link gains-access alias
		rename tools/banned moved | EXDEV | write rename gains-access moved
	EOF
	run -0 as_user "$LOADER" ./alias
	run -0 as_user cordon run -q --deny-exec moved -- "$LOADER" ./alias
	run -127 as_user cordon run -q --name loader --deny-exec alias -- "$LOADER" ./alias
	wait_for_record loader class=exec op=map reason=rule target="$PWD/alias"
}

@test "a denied ELF interpreter stops the programs that need it" {
	check_rows --deny-exec "$LOADER" <<-EOF
		exec /usr/bin/true | EACCES | exec exec rule $(realpath "$LOADER")
	EOF
}

@test "a deny holds through merged /usr and an alternatives link, and after an upgrade" {
	programs tool-1
	ln -s "$PWD/tool-1" /etc/alternatives/files-tool
	ln -s /etc/alternatives/files-tool tool
	live_start upgrade --allow-exec . --deny-exec /bin/false --deny-exec tool
	rm /etc/alternatives/files-tool
	live upgrade EACCES exec /usr/bin/false
	live upgrade EACCES exec /bin/false
	live upgrade EACCES exec tool-1

	programs tool-1.new
	live upgrade OK exec tool-1.new
	mv tool-1.new tool-1
	live upgrade EACCES exec tool-1
	run -0 as_user probe exec tool-1 exec /bin/false
	[ "$output" = $'OK\nOK' ]
	wait_for_record upgrade class=exec reason=rule target=/usr/bin/false
	wait_for_record upgrade class=exec reason=rule target="$PWD/tool-1"
}

@test "limit: a denied program that is readable runs as a copy, in memory or under sh, and check warns" {
	programs banned hidden
	echo 'echo ran' >script
	run -0 as_user cordon run -q --deny-exec banned --deny-exec script --deny-read hidden -- sh -c \
		'sh script; cp banned copy; probe exec banned exec copy exec-memfd banned exec-memfd hidden'
	[ "$output" = $'ran\nEACCES\nOK\nOK\nEACCES' ]

	echo 'exec: {deny: [banned]}' >policy.yaml
	run -1 as_user cordon check --strict policy.yaml
	[[ $output == *warning*copy* ]]
}
