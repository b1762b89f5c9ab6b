# scripts/setup on other distributions, whose package managers are played by scripts.
bats_require_minimum_version 1.5.0

SETUP=$BATS_TEST_DIRNAME/../../scripts/setup

# stand_in NAME SCRIPT
stand_in() {
	printf '#!/bin/sh\n%s\n' "$2" >"$BATS_TEST_TMPDIR/$1"
	chmod +x "$BATS_TEST_TMPDIR/$1"
}

setup() {
	PATH=$BATS_TEST_TMPDIR:$PATH
	stand_in sudo 'exec "$@"'
}

@test "each distribution gets its own names, and no library keeps Debian's" {
	run -0 "$SETUP" --list --for ubuntu build
	[[ $output == *linux-tools-generic* && $output == *libbpf-dev* && $output != *bpftool* ]]
	for distribution in fedora arch; do
		run -0 "$SETUP" --list --for $distribution test lint rpm
		[[ $output == *libbpf* ]]
		run -1 grep -E -- '-dev$|,|^=$' <<<"$output"
	done
}

@test "dnf and pacman are asked for what is missing, and a failure says what to do" {
	stand_in rpm 'echo gcc-15.1.1-1.fc42.x86_64; echo no package provides libbpf-devel; exit 1'
	stand_in dnf 'echo "dnf $*"'
	run -0 "$SETUP" --for fedora build
	[[ ${lines[-1]} == 'dnf install -y --setopt=install_weak_deps=False libbpf-devel' ]]

	# shellcheck disable=SC2016 # The stand-in expands these.
	stand_in pacman 'if [ "$1" = -T ]; then echo bpf; exit 127; fi; echo "pacman $*"; exit 1'
	run -1 "$SETUP" --for arch build
	[[ ${lines[1]} == 'pacman -S --needed --noconfirm bpf' && ${lines[2]} == *'NO_SETUP=1 to make: bpf' ]]

	stand_in pacman 'echo bpf; echo http-parser; exit 127'
	run -1 "$SETUP" --for arch build
	[[ $output == *'http-parser only in the AUR'* ]]
}

@test "an unknown distribution, and a purpose that needs Debian, are refused with the way out" {
	run -1 "$SETUP" --for gentoo build
	[[ $output == *NO_SETUP=1*libbpf-dev* ]]
	run -1 "$SETUP" --for fedora fleet
	[[ $output == *'needs Debian'*scripts/in-debian* ]]
	run -2 "$SETUP" --list
}
