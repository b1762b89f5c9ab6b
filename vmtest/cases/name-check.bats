# The host that a connection names, in its TLS hello or its HTTP requests.
load ../lib/common
load ../lib/confine
load ../lib/network
load ../lib/names
load ../lib/ask

FLOWS=(python3 -IS /opt/vmtest/lib/flows.py)
SITES=/tmp/sites

setup_file() {
	names_start
	openssl req -x509 -newkey ed25519 -nodes -subj /CN=sites -keyout "$ZONE"/key -out "$ZONE"/cert 2>/dev/null
	spawn root nsenter -n -t "$FAR" "${FLOWS[@]}" serve "$ZONE"/cert "$ZONE"/key $SITES
	wait_until grep -qs ready $SITES
}

# Reads rows of a result in the session and a flow. Outside, every flow works and reaches the server.
flows_give() {
	local result flow flows=() expected=()

	while read -r result flow; do
		flows+=("$flow") expected+=("$result")
	done
	: >$SITES
	run -0 as_user "${CONFINE[@]}" --name "$@" -- "${FLOWS[@]}" "${flows[@]}"
	results "${expected[@]}"
	# The start of a name may leave in an earlier segment than its end.
	! grep -aE $'site .*(other|None)|other\\.test\r' $SITES || false
	run -0 as_user "${FLOWS[@]}" "${flows[@]}"
	results "${expected[@]/*/OK}"
	grep -aq 'other\.test' $SITES
}

# needs: cordon_egress cordon_socket_sendmsg
@test "another site on an allowed name's address is cut off, however the name is sent" {
	flows_give sites --allow-connect good.test --allow-connect six.test --allow-connect '*.wild.test' <<-END
		OK tls:good.test
		OK tls:A.Wild.Test
		EACCES tls:1.other.test
		EACCES tls:
		OK segments:good.test
		CUT segments:2.other.test
		OK segments6:six.test
		CUT segments6:3.other.test
		OK records:good.test
		EACCES records:4.other.test
		OK fast_open:good.test
		OK http:good.test:80
		EACCES http:5.other.test
		EACCES http:192.0.2.2
		EACCES http:good
		OK second:good.test
		CUT second:6.other.test
		OK again:good.test
		CUT again:7.other.test
		OK shared_body:good.test
		CUT shared_head:good.test
		CUT urgent:8.other.test
		CUT unended:9.other.test
		OK other:
		EPERM datagram:c000000001
		OK datagram:16fefd
	END
	accesses_are sites <<-END
		name 1.other.test:443 default
		name good.test:443 no-name
		name 2.other.test:443 default
		name 3.other.test:443 default
		name 4.other.test:443 default
		name 5.other.test:80 default
		name 192.0.2.2:80 default
		name good:80 default
		name 6.other.test:80 default
		name 7.other.test:80 default
		name good.test:80 no-name
		send good.test:443/udp quic
	END
}

@test "a rule for the address needs no name" {
	run -0 as_user "${CONFINE[@]}" --allow-connect good.test --allow-connect 192.0.2.2 -- \
		"${FLOWS[@]}" tls:other.test tls: shared_head:other.test datagram:c000000001
	results OK OK OK OK
}

# needs: cordon_socket_connect
@test "no name opens a connection on an inherited socket" {
	local calls="probe dns $DNS good.test A tcp 192.0.2.2 7000 fd-connect 192.0.2.2 7000"

	run -0 as_user probe fd-socket inet stream 0 \
		shell "${CONFINE[*]} --name kept --keep-fd 9 --allow-connect good.test:7000 -- $calls" shell "$calls"
	results OK OK OK EACCES OK OK OK OK OK
	accesses_are kept <<<'connect good.test:7000 closed'
}

@test "a name that a connection sends can be approved, and the summary has its remedy" {
	echo 'connect: {default: ask}' >ask.yaml
	answer_all approve once
	run -0 as_user "${ASKING[@]}" -p ./ask.yaml --name sent -- "${FLOWS[@]}" tls:good.test tls:other.test
	results OK OK
	same $'good.test:443\ngood.test:443\nother.test:443' "$(records sent event=request outcome=approved target)"

	run -7 as_user cordon run --ask never --allow-connect good.test -- sh -c \
		'curl -s -H "Host: other.test" good.test || exit 7'
	[[ $output == *'--grant-connect other.test:80/tcp'* ]]
}

@test "limit: a request inside TLS can name another site" {
	: >$SITES
	run -0 as_user "${CONFINE[@]}" --allow-connect good.test -- \
		curl -ksS -H 'Host: other.test' https://good.test
	grep -F 'Host: other.test' $SITES
}
