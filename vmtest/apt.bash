# shellcheck shell=bash
# Fetches from Debian with sources and package lists of its own, so that neither root nor a Debian
# host is needed. The caller has die().

# debootstrap knows Debian's own mirror, on every distribution.
default_mirror() {
	sed -n 's/^DEF_MIRROR="\(.*\)"$/\1/p' "$(PATH=$PATH:/usr/sbin:/sbin command -v debootstrap)" 2>/dev/null
}

# list_sources deb|deb-src SUITE...
list_sources() {
	local keyring=/usr/share/keyrings/debian-archive-keyring.gpg mirror suite

	mirror=${CORDON_MIRROR:-$(default_mirror)} || true
	[[ $mirror ]] || die "no Debian mirror is known: run scripts/setup demo, or set CORDON_MIRROR to the URL of one"
	[[ -r $keyring ]] || die "$keyring is missing: run scripts/setup demo"
	for suite in "${@:2}"; do
		if [[ $suite != *-security ]]; then
			echo "$1 [signed-by=$keyring] $mirror $suite main"
		elif [[ ! ${CORDON_MIRROR:-} ]]; then # Few other mirrors have that archive.
			echo "$1 [signed-by=$keyring] $mirror-security $suite main"
		fi
	done
}

# own_apt get|cache ARG...: runs apt on the sources and lists in the current directory, for the
# processor in VMTEST_ARCH. Of the host's settings only those for proxies matter.
own_apt() {
	local arch=${VMTEST_ARCH:-amd64}

	LC_ALL=C "apt-$1" -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null \
		-o Dir::Etc::Preferences=/dev/null -o Dir::Etc::PreferencesParts="$PWD/lists/partial" \
		-o Dir::State::Lists="$PWD/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$PWD/apt" \
		-o APT::Architecture="$arch" -o APT::Architectures="$arch" -o APT::Default-Release= \
		-o Debug::NoLocking=true -o Acquire::Languages=none -o APT::Sandbox::User="$(id -un)" "${@:2}"
}

# own_apt_update deb|deb-src SUITE...
own_apt_update() {
	mkdir -p lists/partial apt/archives/partial
	list_sources "$@" >sources.list
	own_apt get update >&2
}
