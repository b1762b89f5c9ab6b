# shellcheck shell=bash
# Helpers for calls that wait for an answer. Load common and confine first.

# Like CONFINE, but writing or running anything in ~/asked is an ask, as is reading ~/asked/secret
# or ~/asked/hidden.
ASKS=(--ask-read /home/alice/asked/secret --ask-read /home/alice/asked/hidden
	--ask-write /home/alice/asked --ask-exec /home/alice/asked)
# shellcheck disable=SC2034 # For the cases.
ASKING=("${CONFINE[@]}" "${ASKS[@]}" --ask wait)

# answer_all approve|deny [SCOPE]: answers each of alice's requests until the case ends, or $! does.
# shellcheck disable=SC2016 # The inner shells expand it.
answer_all() {
	local pipes=$HOME/pipes.$RANDOM

	mkfifo -m 666 "$pipes".{in,out}
	spawn alice sh -c 'exec sed -unE "$1" <"$0.out" >"$0.in"' "$pipes" \
		's/^\{"event":"request",("id":"[0-9]+").*/{\1,"answer":"'"$1"'","scope":"'"${2:-once}"'"}/p'
	spawn alice sh -c 'exec cordon watch --json >"$0.out" <"$0.in"' "$pipes"
}

requests_are() {
	REQUESTS=$(as_user cordon requests --json) || return
	(($(grep -c . <<<"$REQUESTS") == $1))
}

# await_request: waits until there is exactly one, and sets ID, and REQUESTS to its JSON.
await_request() {
	wait_until requests_are 1
	ID=${REQUESTS#*\"id\":\"} ID=${ID%%\"*}
}

# outcomes SESSION: "OUTCOME REASON" for each request that was raised, in order.
outcomes() {
	as_user cordon log --json --session "$1" | jq -rs 'map(select(.event == "request")) |
		group_by(.request | tonumber)[] |
		if length == 2 and (.[0].outcome | not) then "\(.[1].outcome) \(.[1].reason)"
		else "\(length) records" end'
}

frozen_are() {
	(($(find /sys/fs/cgroup/cordon* -path '*/held/cgroup.threads' -exec cat {} + | wc -l) == $1))
}

# finish PID: as wait, but it gives up.
finish() {
	WAIT_TIMEOUT=$(amount 60 600) wait_until process_gone "$1" && wait "$1"
}
