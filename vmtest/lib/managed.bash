# shellcheck shell=bash
# An administrator's files. Load common and confine first.

MANAGED=/etc/cordon/managed.yaml

# manage [FILE] <TEXT: replaces the managed policy, as configuration tools do.
manage() {
	local file=${1:-$MANAGED}

	mkdir -p "${file%/*}"
	cat >"$file.new"
	chmod 644 "$file.new"
	mv "$file.new" "$file"
}

nothing_is_managed() {
	[[ $(echo '{"v":1,"method":"status"}' | wire send /run/cordon/control.sock) == *'"managed":[]'* ]]
}

# Later cases, of any file, must meet none.
unmanage() {
	rm -f $MANAGED /var/lib/cordon/bundle.yaml
	daemon_ensure
	wait_until nothing_is_managed
}

# vault: gives alice ~/vault/key, which no shipped profile protects.
vault() {
	as_user sh -c 'mkdir ~/vault && echo key >~/vault/key'
}
