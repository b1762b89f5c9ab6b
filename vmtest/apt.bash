# shellcheck shell=bash
# Fetches from Debian with package lists of its own, so that root is not needed. The caller has die().

# Prints the mirror from which this machine takes a suite that matches the pattern.
host_mirror() {
	# shellcheck disable=SC2016 # apt expands these.
	apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
		awk -v suite="^$1\$" '$1 ~ suite && !seen++ { print $2 }'
}

# list_sources deb|deb-src: prints apt's sources for Debian 12, and for the kernels of Debian 13.
list_sources() {
	local release='(bookworm|trixie|(old)*stable)' main security
	local keyring=/usr/share/keyrings/debian-archive-keyring.gpg

	main=${CORDON_MIRROR:-$(host_mirror "$release")}
	security=$(host_mirror "$release-security")
	[[ $main ]] || die "apt's sources name no Debian mirror: set CORDON_MIRROR to the URL of one"
	echo "$1 [arch=amd64 signed-by=$keyring] $main bookworm main"
	[[ $1 == deb ]] || return 0
	echo "$1 [arch=amd64 signed-by=$keyring] $main trixie main"
	echo "$1 [arch=amd64 signed-by=$keyring] $main trixie-backports main"
	[[ ! $security ]] || echo "$1 [arch=amd64 signed-by=$keyring] $security bookworm-security main"
}

# own_apt get|cache ARG...: runs apt on the sources and lists in the current directory.
own_apt() {
	LC_ALL=C "apt-$1" -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null \
		-o Dir::State::Lists="$PWD/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$PWD/apt" \
		-o Acquire::Languages=none -o APT::Sandbox::User="$(id -un)" "${@:2}"
}

# own_apt_update deb|deb-src
own_apt_update() {
	mkdir -p lists/partial apt
	list_sources "$1" >sources.list
	own_apt get update >&2
}
