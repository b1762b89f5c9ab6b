#!/usr/bin/env bats
# cordon-relay between scripted clients and servers, under the sanitizers. tests/relay has the cases.

cases() {
	local programs

	programs=$(dirname "$(command -v cordon)")
	RELAY=$programs/../tests/relay/cordon-relay python3 -B "$BATS_TEST_DIRNAME/../relay/cases.py" "$1"
}

@test "a key goes only into headers for authorization to its hosts, and does not come back" {
	cases Keys
}

@test "servers are verified, and TLS is ended only for a credential's hosts" {
	cases Tls
}

@test "rules on the method and the path hold for every request" {
	cases Rules
}

@test "bodies and WebSockets pass as they come, and messages keep their bounds" {
	cases Streams
}

@test "the proxy gets its login, and nothing that the kernel has not checked" {
	cases Proxy
}
