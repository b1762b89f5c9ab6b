# Every way to send a packet to a server outside the session.
load ../lib/common
load ../lib/confine
load ../lib/network

# needs: cordon_connect4 cordon_sendmsg4
@test "no IPv4 route reaches a denied server" {
	rows <<-END
		OK EACCES tcp 192.0.2.2 7000
		OK EACCES tcp-fastopen 192.0.2.2 7000
		OK EACCES uring-tcp 192.0.2.2 7000
		OK EACCES udp 192.0.2.2 7000
		OK EACCES udp-connect 192.0.2.2 7000
		OK EACCES udp-unspec 192.0.2.2 7000
		OK EACCES udp-sendmmsg 192.0.2.2 7000
		OK EACCES uring-udp 192.0.2.2 7000
	END
	rows_inside ipv4
	heard 0
	rows_outside
	heard 9
	accesses_are ipv4 <<-END
		connect 192.0.2.2:7000 default
		connect 192.0.2.2:7000/udp default
		send 192.0.2.2:7000/udp default
	END
}

# needs: cordon_connect6 cordon_sendmsg6
@test "no IPv6 route reaches a denied server" {
	rows <<-END
		OK EACCES tcp 2001:db8::2 7000
		OK EACCES tcp-fastopen 2001:db8::2 7000
		OK EACCES uring-tcp 2001:db8::2 7000
		OK EACCES udp 2001:db8::2 7000
		OK EACCES udp-connect 2001:db8::2 7000
		EDESTADDRREQ EDESTADDRREQ udp-unspec 2001:db8::2 7000
		OK EACCES udp-sendmmsg 2001:db8::2 7000
		OK EACCES uring-udp 2001:db8::2 7000
	END
	rows_inside ipv6
	heard 0
	rows_outside
	heard 8
	accesses_are ipv6 <<-END
		connect [2001:db8::2]:7000 default
		connect [2001:db8::2]:7000/udp default
		send [2001:db8::2]:7000/udp default
	END
}

@test "mapped and unspecified addresses are judged as what they reach" {
	rows <<-END
		OK EACCES tcp ::ffff:192.0.2.2 7000
		OK EACCES udp ::ffff:192.0.2.2 7000
		OK OK fd-socket inet6 dgram 0
		OK EACCES fd-send 192.0.2.2 7000
		OK EACCES fd-connect 192.0.2.2 7000
		OK EACCES tcp 0.0.0.0 7100
		OK EACCES tcp :: 7100
		OK EACCES tcp ::ffff:0.0.0.0 7100
		OK EACCES udp 0.0.0.0 7100
		OK EACCES udp :: 7100
		OK OK fd-socket inet dgram 0
		OK OK fd-bind 192.0.2.1 0
		OK EACCES fd-send 0.0.0.0 7100
	END
	rows_inside forms --allow-connect 0.0.0.0/0 --allow-connect '[::]/0' \
		--deny-connect localhost --deny-connect 192.0.2.0/24
	heard 0
	rows_outside
	heard 9
	accesses_are forms <<-END
		connect 192.0.2.2:7000 rule
		connect 192.0.2.2:7000/udp rule
		send 192.0.2.2:7000/udp rule
		connect 127.0.0.1:7100 rule
		connect [::1]:7100 rule
		send 127.0.0.1:7100/udp rule
		send [::1]:7100/udp rule
		send 192.0.2.1:7100/udp rule
	END
}

@test "a rule opens its network, ports and protocol, and nothing beside them" {
	rows <<-END
		OK OK tcp 192.0.2.2 7000
		OK OK tcp-fastopen 192.0.2.2 7000
		OK OK uring-tcp ::ffff:192.0.2.2 7000
		ECONNREFUSED ECONNREFUSED tcp 192.0.2.2 6990
		ECONNREFUSED EACCES tcp 192.0.2.2 6989
		ECONNREFUSED EACCES tcp 192.0.2.2 7001
		ECONNREFUSED EACCES tcp 192.0.2.2 6995
		ECONNREFUSED EACCES tcp 192.0.2.1 7000
		OK EACCES udp 192.0.2.2 7000
		OK OK udp 2001:db8::2 7000
		OK OK uring-udp 2001:db8::2 7000
		OK EACCES udp-sendmmsg 2001:db8::2 7000 7001
		OK EACCES tcp 2001:db8::2 7000
	END
	rows_inside rules --allow-connect 192.0.2.2/31:6990-7000/tcp \
		--deny-connect 192.0.2.2:6995 --allow-connect '[2001:db8::]/64:7000/udp'
	heard 6
	rows_outside
	heard 14
	accesses_are rules <<-END
		connect 192.0.2.2:6989 default
		connect 192.0.2.2:7001 default
		connect 192.0.2.2:6995 rule
		connect 192.0.2.1:7000 default
		send 192.0.2.2:7000/udp default
		send [2001:db8::2]:7001/udp default
		connect [2001:db8::2]:7000 default
	END
}

# needs: cordon_egress
@test "datagrams to port 0 or with IP options are dropped, with no record" {
	rows <<-END
		OK OK fd-socket inet dgram 0
		OK OK fd-connect 192.0.2.2 0
		OK EPERM fd-send
		OK OK fd-connect
		OK OK fd-socket inet6 dgram 0
		OK OK fd-connect 2001:db8::2 0
		OK EPERM fd-send
		EINVAL EINVAL udp 192.0.2.2 0
		OK EPERM udp-options 192.0.2.2 7000
	END
	rows_inside dropped --allow-connect 192.0.2.2:7000
	heard 0
	rows_outside
	heard 1
	accesses_are dropped </dev/null
}

@test "IPv6 extension headers are dropped, even with the capability to set them" {
	local own=(unshare -Urn sh -c 'ip link set lo up && exec "$@"' -)

	rows <<-END
		OK OK udp-bind ::1 7200
		OK OK udp ::1 7200
		OK EPERM udp-extension ::1 7200
	END
	rows_inside extension -- "${own[@]}"
	rows_outside "${own[@]}"
}

# needs: cordon_socket_setsockopt
@test "source routes cannot be set on a socket" {
	rows <<-END
		OK EPERM setsockopt ip IP_OPTIONS
		OK EPERM setsockopt ipv6 IPV6_RTHDR
		OK EPERM setsockopt ipv6 IPV6_2292PKTOPTIONS
		OK OK setsockopt ip IP_TOS
		OK OK setsockopt ipv6 IPV6_V6ONLY
	END
	rows_inside routes
	rows_outside
	accesses_are routes <<-END
		socket-option socket option 4 at level 0 closed
		socket-option socket option 57 at level 41 closed
		socket-option socket option 6 at level 41 closed
	END
}

# In namespaces of its own, alice has the capabilities that raw and packet sockets need.
# needs: cordon_socket_create
@test "only socket families and protocols that can be judged are made" {
	local own=(unshare -Urn) udplite=OK

	! kernel_at_least 7.1 || udplite=EPROTONOSUPPORT
	rows <<-END
		OK OK socket inet stream tcp
		OK OK socket inet6 dgram udp
		OK OK socket unix seqpacket 0
		OK OK socket netlink raw 0
		OK EPROTONOSUPPORT socket inet stream mptcp
		OK EPROTONOSUPPORT socket inet6 stream mptcp
		OK EPROTONOSUPPORT socket inet stream sctp
		OK EPROTONOSUPPORT socket inet seqpacket 0
		$udplite EPROTONOSUPPORT socket inet dgram udplite
		OK EPROTONOSUPPORT socket inet raw udp
		OK EPROTONOSUPPORT socket inet6 raw udp
		OK EPROTONOSUPPORT socket netlink raw 15
		OK EAFNOSUPPORT socket packet raw 0
		OK EAFNOSUPPORT socket vsock stream 0
		OK EAFNOSUPPORT socket xdp raw 0
		OK EPROTONOSUPPORT socket inet dgram icmp
	END
	rows_inside kinds --allow-connect 0.0.0.0/0 -- "${own[@]}"
	rows_outside "${own[@]}" sh -c 'echo 0 0 >/proc/sys/net/ipv4/ping_group_range && exec "$@"' -
	printf 'socket socket family %s type %s protocol %s closed\n' 2 1 262 10 1 262 2 1 132 2 5 0 \
		2 2 136 2 3 17 10 3 17 16 3 15 17 3 0 40 1 0 44 3 0 2 2 1 | accesses_are kinds
}

# inherit SESSION 'OPERATIONS OUTSIDE' OPERATIONS INSIDE...: prints the results on one line.
inherit() {
	local outside

	read -ra outside <<<"$2"
	as_user probe "${outside[@]}" shell \
		"${CONFINE[*]} --name $1 --keep-fd 9 --allow-connect 192.0.2.1:7100 -- probe ${*:3}" | xargs
}

# needs: cordon_socket_connect cordon_socket_sendmsg
@test "an inherited socket is judged when it is given a destination" {
	run -0 inherit kept-udp 'fd-socket inet dgram 0' fd-send 192.0.2.2 7000 \
		fd-unspec 192.0.2.2 7000 fd-connect 192.0.2.2 7000 fd-send 0.0.0.0 7100 fd-connect
	same 'OK EACCES EACCES EACCES EACCES OK OK' "$output"
	accesses_are kept-udp <<-END
		send 192.0.2.2:7000/udp default
		connect 192.0.2.2:7000/udp default
		send 127.0.0.1:7100/udp default
	END
	heard 0

	run -0 inherit kept-tcp 'fd-socket inet6 stream 0' fd-connect 2001:db8::2 7000 \
		fd-fastopen ::ffff:192.0.2.2 7000 fd-connect ::ffff:192.0.2.1 7100
	same 'OK EACCES EACCES OK OK' "$output"
	accesses_are kept-tcp <<-END
		connect [2001:db8::2]:7000 default
		send 192.0.2.2:7000 default
	END
	heard 1

	run -0 inherit kept-mptcp 'fd-socket inet stream mptcp' fd-connect 192.0.2.1 7100
	same 'OK EACCES OK' "$output"
	accesses_are kept-mptcp <<<'socket socket family 2 type 1 protocol 262 closed'
}

@test "limit: a socket that is connected when --keep-fd passes it stays so" {
	run -0 inherit kept 'fd-socket inet dgram 0 fd-connect 192.0.2.2 7000' fd-send
	same 'OK OK OK OK' "$output"
	heard 1
	as_user cordon log --json --session kept | grep -F '"lost":["--keep-fd 9: '
}

give_descriptors() {
	spawn alice probe \
		fd-socket inet dgram 0 fd-connect 192.0.2.2 7000 fd-give @take1 \
		fd-socket inet6 dgram 0 fd-connect 2001:db8::2 7000 fd-give @take2 \
		fd-socket inet stream mptcp fd-give @take3 \
		fd-socket inet dgram 0 fd-connect 192.0.2.1 7100 fd-give @take4 \
		fd-socket inet dgram 0 fd-give @take5 >/dev/null
}

# needs: cordon_file_receive_socket
@test "a received socket is judged by its peer or when it is used" {
	rows <<-END
		OK CTRUNC fd-take @take1
		OK CTRUNC fd-take @take2
		OK CTRUNC fd-take @take3
		OK OK fd-take @take4
		OK OK fd-send
		OK OK fd-take @take5
		OK EACCES fd-send 192.0.2.2 7000
	END
	give_descriptors
	rows_inside received --allow-connect 192.0.2.1:7100
	heard 1
	give_descriptors
	rows_outside
	heard 3
	accesses_are received <<-END
		receive 192.0.2.2:7000/udp default
		receive [2001:db8::2]:7000/udp default
		receive socket family 2 type 1 protocol 262 closed
		send 192.0.2.2:7000/udp default
	END
}

# These kernels pass no ring over a socket, which leaves pidfd_getfd().
# needs: cordon_file_receive
@test "a session cannot receive an io_uring" {
	# shellcheck disable=SC2016 # The inner shell expands it.
	local copy=(probe fd-ring shell 'probe pidfd-getfd $PPID 9')

	same 'OK OK EINVAL' "$(as_user probe unix-listen @ring fd-ring fd-give @ring | xargs)"
	same 'OK OK OK' "$(as_user "${copy[@]}" | xargs)"
	same 'OK EACCES OK' "$(as_user "${CONFINE[@]}" --name ring -- "${copy[@]}" | xargs)"
	accesses_are ring <<<'receive io_uring closed'
}

@test "the session reaches its own listeners, and an empty loopback port, with no record" {
	rows <<-END
		OK OK tcp-listen 127.0.0.1 7201
		OK OK tcp 127.0.0.1 7201
		OK OK tcp-fastopen 127.0.0.1 7201
		OK OK uring-tcp 127.0.0.1 7201
		OK OK tcp ::ffff:127.0.0.1 7201
		OK OK tcp 0.0.0.0 7201
		OK OK tcp-listen :: 7202
		OK OK tcp ::1 7202
		OK OK tcp 127.0.0.9 7202
		OK OK tcp 192.0.2.1 7202
		OK OK tcp 2001:db8::1 7202
		OK OK tcp-listen 192.0.2.1 7203
		OK OK tcp 192.0.2.1 7203
		OK OK udp-bind :: 7204
		OK OK udp 127.0.0.1 7204
		OK OK udp-connect ::1 7204
		OK OK udp 192.0.2.1 7204
		ECONNREFUSED ECONNREFUSED tcp 127.0.0.1 7205
		ECONNREFUSED ECONNREFUSED tcp ::1 7205
		ECONNREFUSED ECONNREFUSED tcp 127.0.0.2 7201
		OK ECONNREFUSED udp 127.0.0.1 7205
	END
	rows_inside own
	rows_outside
	accesses_are own </dev/null
}

@test "a listener of its own opens no other address and no other machine" {
	serve "$HEARD" tcp 127.0.0.1 7210
	rows <<-END
		OK OK tcp-listen 127.0.0.2 7210
		OK EACCES tcp 127.0.0.1 7210
		OK OK tcp-listen :: 7000
		OK EACCES tcp 192.0.2.2 7000
		OK EACCES tcp 2001:db8::2 7000
		OK OK fd-socket inet dgram 0
		OK OK fd-enable freebind
		OK OK fd-bind 192.0.2.2 7000
		OK EACCES udp 192.0.2.2 7000
		OK OK fd-socket inet6 dgram 0
		OK OK fd-bind :: 7000
		OK EACCES udp 2001:db8::2 7000
	END
	rows_inside decoy
	heard 0
	rows_outside
	heard 5
	accesses_are decoy <<-END
		connect 127.0.0.1:7210 default
		connect 192.0.2.2:7000 default
		connect [2001:db8::2]:7000 default
		send 192.0.2.2:7000/udp default
		send [2001:db8::2]:7000/udp default
	END
}

@test "a port shared with an outsider, or another session's listener, is not its own" {
	spawn alice probe fd-socket inet stream 0 fd-enable reuseport fd-listen 127.0.0.1 7220 \
		wait-file never >tcp
	spawn alice "${CONFINE[@]}" -- probe tcp-listen 127.0.0.1 7222 \
		fd-socket inet dgram 0 fd-enable reuseaddr fd-bind 127.0.0.1 7220 wait-file never >udp
	wait_until has_lines tcp 3
	wait_until has_lines udp 4
	rows <<-END
		OK OK fd-socket inet stream 0
		OK OK fd-enable reuseport
		OK OK fd-listen 127.0.0.1 7220
		OK EACCES tcp 127.0.0.1 7220
		OK OK fd-socket inet stream 0
		OK OK fd-enable reuseport
		OK OK fd-listen 127.0.0.1 7221
		OK OK tcp 127.0.0.1 7221
		OK OK fd-socket inet dgram 0
		OK OK fd-enable reuseaddr
		OK OK fd-bind 127.0.0.1 7220
		OK EACCES udp 127.0.0.1 7220
		OK EACCES tcp 127.0.0.1 7222
	END
	rows_inside shared
	rows_outside
	accesses_are shared <<-END
		connect 127.0.0.1:7220 default
		send 127.0.0.1:7220/udp default
		connect 127.0.0.1:7222 default
	END
}

@test "limit: a UDP socket connected to its own listener reaches whoever has that port next" {
	spawn alice "${CONFINE[@]}" -- probe fd-socket inet dgram 0 \
		shell 'probe udp-bind 127.0.0.1 7230 fd-connect 127.0.0.1 7230' wait-file go fd-send >out
	wait_until has_lines out 4
	serve "$HEARD" udp 127.0.0.1 7230
	touch go
	heard 1
}

@test "a socket bound to a broadcast address does not turn 0.0.0.0 into a way to loopback" {
	serve "$HEARD" tcp 127.0.0.1 7240
	rows <<-END
		OK OK tcp-listen 127.255.255.255 7240
		OK OK fd-socket inet stream 0
		OK OK fd-bind 127.255.255.255 0
		OK ENETUNREACH fd-connect 0.0.0.0 7240
	END
	rows_inside broadcast
	heard 0
	rows_outside
	heard 1
}

@test "a UDP listener with SO_REUSEADDR is its own, unless an outsider has the port" {
	spawn alice probe fd-socket inet dgram 0 fd-enable reuseaddr fd-bind 0.0.0.0 7250 \
		wait-file never >outsider
	wait_until has_lines outsider 3
	cat >reuse.py <<-END
		from socket import *
		for port in 7251, 7250:
		    own = socket(AF_INET, SOCK_DGRAM)
		    own.setsockopt(SOL_SOCKET, SO_REUSEADDR, 1)
		    own.bind(("127.0.0.1", port))
		    print(socket(AF_INET, SOCK_DGRAM).connect_ex(("127.0.0.1", port)))
		    own.setsockopt(SOL_SOCKET, SO_REUSEADDR, 0)
		    print(socket(AF_INET, SOCK_DGRAM).connect_ex(("127.0.0.1", port)))
	END
	same '0 0 13 13' "$(as_user "${CONFINE[@]}" --name reuse -- python3 -IS reuse.py | xargs)"
	same '0 0 0 0' "$(as_user python3 -IS reuse.py | xargs)"
	accesses_are reuse <<<'connect 127.0.0.1:7250/udp default'
}
