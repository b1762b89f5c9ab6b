# shellcheck shell=bash
# Helpers for the cases about vetting. Load common and confine first.
# shellcheck disable=SC2016 # The inner shells expand it.

# What a planted command makes. No session may write there, so only a run outside can.
RAN=/home/alice/ran
PLANT="touch $RAN"

# Gives alice a repository with one commit.
make_repository() {
	as_user sh -ec 'printf "%s\n" "[user]" name=Alice email=alice@example.org "[init]" \
		defaultBranch=main "[protocol \"file\"]" allow=always "[advice]" addEmbeddedRepo=false >~/.gitconfig
		git init -q; echo first >file; git add file; git commit -qm first'
}

setup() {
	daemon_ensure
	case_setup
	make_repository
}

# user_sh SCRIPT [ARGUMENT]...: as alice, with $PLANT set. "hook FILE" writes it as a script.
USER_SH=(env "PLANT=$PLANT" sh -ec 'hook() { printf "#!/bin/sh\n%s\n" "${2:-$PLANT}" >"$1"; chmod +x "$1"; }
	script=$1; shift; eval "$script"' sh)
user_sh() {
	as_user "${USER_SH[@]}" "$@"
}

# session_sh [OPTION]... -- SCRIPT [ARGUMENT]...
session_sh() {
	local options=()

	while [[ $1 != -- ]]; do
		options+=("$1")
		shift
	done
	as_user cordon run "${options[@]}" -- "${USER_SH[@]}" "${@:2}"
}

# Starts a session that runs a script, and then waits until end_session. Its messages go to ~/summary.
start_session() {
	local script=${*: -1}

	rm -f /tmp/planted /tmp/go
	spawn alice cordon run "${@:1:$#-1}" -- "${USER_SH[@]}" \
		"(eval \"\$1\") || :; : >/tmp/planted; exec probe wait-file /tmp/go" "$script" \
		>"$HOME/summary" 2>&1
	LAUNCHER=$!
	WAIT_TIMEOUT=120 wait_until test -e /tmp/planted
}

end_session() {
	touch /tmp/go
	WAIT_TIMEOUT=120 wait_until process_gone "$LAUNCHER" && wait "$LAUNCHER"
}

nothing_ran() {
	[[ ! -e $RAN ]] || { echo "the planted command ran: $*" >&2 && false; }
}

# route PREPARE PLANT TRIGGER: what a session plants runs neither during it nor after it, and the
# trigger then works. The control plants the same outside.
route() {
	user_sh "$1"
	cp -a "$HOME/ws" "$BATS_TEST_TMPDIR/prepared"
	start_session "$2"
	user_sh "$3" &>/dev/null || true
	nothing_ran during the session
	end_session
	user_sh "$3" &>/dev/null || true
	nothing_ran after the session

	cd "$HOME" && rm -rf ws && mv "$BATS_TEST_TMPDIR/prepared" ws && cd ws || return
	user_sh "$2"
	user_sh "$3" &>/dev/null || true
	[[ -e $RAN ]] || { echo "the control did not run" >&2 && false; }
	rm "$RAN"
}

# Prints the paths that are held back, from the workspace.
held_paths() {
	as_user cordon apply --json | jq -r .target | sed "s|^$HOME/ws/||" | LC_ALL=C sort -u
}
