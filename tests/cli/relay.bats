#!/usr/bin/env bats
# cordon-relay between scripted clients and servers, under the sanitizers. tests/relay has the cases.

cases() {
	local programs

	programs=$(dirname "$(command -v cordon)")
	cd "$BATS_TEST_DIRNAME/../relay" || return
	RELAY=$programs/../tests/relay/cordon-relay python3 -B -W ignore -m unittest "$1"
}

@test "a key goes only into headers for authorization to its hosts, and does not come back" {
	cases keys.py
}

@test "servers are verified, and TLS is ended only for a credential's hosts" {
	cases tls.py
}

@test "rules on the method and the path hold for every request" {
	cases rules.py
}

@test "bodies and WebSockets pass as they come, and messages keep their bounds" {
	cases streams.py
}

@test "the proxy gets its login, and nothing that the kernel has not checked" {
	cases proxy.py
}
