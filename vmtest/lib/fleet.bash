# shellcheck shell=bash
# The package and its service. In the fleet guest common.bash loads this, and so controls cordond
# through systemd. The guest boots without Cordon, and daemon_start installs it if need be.

PACKAGE=/opt/cordon.deb

package_installed() {
	[[ -e /var/lib/dpkg/info/cordon.prerm ]]
}

# package_install [FILE]
package_install() {
	dpkg --install "${1:-$PACKAGE}" 3>&-
}

# Leaves the guest as it booted.
package_purge() {
	CORDON_END_SESSIONS=1 dpkg --purge cordon 3>&-
	rm -rf /etc/cordon
}

# A session's loops would take half of the only CPU from the loading of programs.
slow_sessions_down() {
	systemctl set-property --runtime cordon-sessions CPUWeight=10
}

daemon_pid() {
	systemctl show --value --property MainPID cordond
}

daemon_running() {
	systemctl is-active --quiet cordond
}

daemon_start() {
	package_installed || package_install "$PACKAGE" >/dev/null || return
	systemctl reset-failed cordond 2>/dev/null || true
	systemctl start cordond && return
	daemon_log >&2
	return 1
}

# daemon_stop [SIGNAL]. The stop that follows a signal keeps systemd from restarting it.
daemon_stop() {
	daemon_running || return 0
	[[ ! ${1:-} ]] || kill -s "$1" "$(daemon_pid)"
	systemctl stop cordond
}

daemon_log() {
	journalctl --no-pager --quiet --lines 40 --unit cordond --unit cordon-sessions \
		--identifier cordond --identifier systemd
}
