# What a rule for a host name opens, and what it does not.
# vmtest: quick=oldest
load ../lib/common
load ../lib/confine
load ../lib/network
load ../lib/names

# needs: cordon_recvmsg4 cordon_getpeername4
@test "an IPv4 client gets its answer from the server that it asked" {
	rows <<-END
		OK OK dns $DNS good.test A
		OK OK dns-connect $DNS good.test A
		OK OK dns-tcp $DNS GOOD.test A
		OK OK dns-has 192.0.2.2
	END
	rows_inside ask4 --allow-connect good.test
	rows_outside
}

# needs: cordon_recvmsg6 cordon_getpeername6
@test "an IPv6 client gets its answer from the server that it asked" {
	rows <<-END
		OK OK dns $DNS6 six.test AAAA
		OK OK dns-connect $DNS6 six.test AAAA
		OK OK dns-tcp $DNS6 six.test AAAA
		OK OK dns ::ffff:$DNS six.test AAAA
		OK OK dns-connect ::ffff:$DNS six.test AAAA
		OK OK dns-tcp ::ffff:$DNS six.test AAAA
		OK OK dns-has 2001:db8::2
	END
	rows_inside ask6 --allow-connect six.test
	rows_outside
}

@test "a static client reaches an allowed name, on its ports, once it has resolved it" {
	converse neighbour --allow-connect good.test:7000
	say 'OK OK' dns "$DNS" good.test A dns-reach 7000
	rows <<-END
		OK EACCES tcp 192.0.2.2 7000
		OK EACCES tcp 2001:db8::2 7000
		OK OK dns $DNS other.test A
		OK EACCES dns-reach 7000
		OK OK dns $DNS good.test A
		OK OK dns-reach 7000
		OK OK tcp ::ffff:192.0.2.2 7000
		OK OK udp-ask 192.0.2.2 7000
		OK EACCES dns-reach 7001
		OK OK dns $DNS6 six.test AAAA
		OK OK dns-reach 7000
		OK EACCES dns-reach 7001
		OK EACCES udp 2001:db8::2 7000
		ENOENT OK dns $DNS6 absent.test AAAA
		ENOMSG OK dns-has 100::
		EDESTADDRREQ EACCES dns-reach 7000
		ECONNREFUSED OK dns-tcp 192.0.2.4 good.test A
	END
	rows_inside static --allow-connect good.test:7000 --allow-connect six.test:7000/tcp
	rows_outside
	accesses_are static <<-END
		connect 192.0.2.2:7000 default
		connect [2001:db8::2]:7000 default
		connect other.test:7000 default
		connect good.test:7001 default
		connect six.test:7001 default
		send six.test:7000/udp default
		connect absent.test:7000 default
	END
	has_record static target=good.test:7001 address=192.0.2.2:7001
	has_record static event=lookup target=other.test
	hang_up
}

@test "a wildcard covers any depth, and not the apex" {
	rows <<-END
		OK OK dns $DNS wild.test A
		OK EACCES dns-reach 7000
		OK OK dns $DNS a.wild.test A
		OK OK dns-reach 7000
		OK OK dns $DNS c.b.a.wild.test A
		OK OK dns-reach 7000
		OK OK dns $DNS no.wild.test A
		OK EACCES dns-reach 7000
		ENOENT OK dns $DNS notwild.test A
		EDESTADDRREQ EACCES dns-reach 7000
	END
	rows_inside wild --allow-connect '*.wild.test' --deny-connect no.wild.test
	upstream_saw a.wild.test c.b.a.wild.test
	rows_outside
	accesses_are wild <<-END
		connect wild.test:7000 default
		connect no.wild.test:7000 rule
		connect notwild.test:7000 default
	END
}

@test "under a default of allow, a name can be denied or asked about" {
	printf 'connect: {default: allow, deny: [other.test, "third.test:7001", db], ask: [six.test]}' \
		>open.yaml
	echo 'search two.test' >>/etc/resolv.conf
	rows <<-END
		OK OK dns $DNS other.test A
		OK EACCES dns-reach 7000
		OK OK dns $DNS six.test AAAA
		OK EACCES dns-reach 7000
		OK OK dns $DNS db.two.test A
		OK EACCES dns-reach 7000
		OK OK dns $DNS third.test A
		OK OK dns-reach 7000
		OK EACCES dns-reach 7001
		OK OK dns $DNS good.test A
		OK OK dns-reach 7000
	END
	rows_give "$ROW_INSIDE" cordon run --quiet --name open -p open.yaml --
	upstream_saw third.test good.test
	rows_outside
	accesses_are open <<-END
		connect other.test:7000 rule
		connect six.test:7000 no-approver
		connect db:7000 rule
		connect third.test:7001 rule
	END
}

@test "an allowed name opens no loopback, link-local, unspecified, own or denied address" {
	local name type port outside

	rows < <(
		while read -r name type port outside; do
			echo "OK OK dns $DNS $name.bad.test $type"
			echo "${outside:-OK} EACCES dns-reach $port"
		done <<-END
			loopback A 7100
			loopback AAAA 7100
			mapped-loopback AAAA 7100
			zero A 7100
			zero AAAA 7100
			own A 7100
			own AAAA 7100
			mapped-own AAAA 7100
			link A 7000
			link AAAA 7000 EINVAL
			mapped-link AAAA 7000
			denied A 7000
			denied AAAA 7000
		END
	)
	rows_inside bad --allow-connect '*.bad.test' --deny-connect 192.0.2.4
	heard 0
	rows_outside
	heard 12
	accesses_are bad <<-END
		connect 127.0.0.1:7100 default
		connect [::1]:7100 default
		connect 192.0.2.1:7100 default
		connect [2001:db8::1]:7100 default
		connect 169.254.7.2:7000 default
		connect [fe80::2]:7000 default
		connect denied.bad.test:7000 rule
	END
}

@test "upstream hears nothing of a refused name, by any transport or type" {
	local ask type words=()

	for ask in dns dns-connect dns-tcp; do
		for type in A AAAA TXT SRV MX NS PTR CNAME HTTPS ANY; do
			words+=("$ask" "$DNS" secret.other.test "$type" "$ask" "$DNS6" secret.good.test "$type")
		done
	done
	words+=(dns "$DNS" _secret-and-much-more._tcp.good.test SRV dns "$DNS" good.test A)
	run -0 as_user "${CONFINE[@]}" --name silent --allow-connect good.test -- probe "${words[@]}"
	same 'ENODATA ENOENT OK' "$(sort -u <<<"$output" | xargs)"
	upstream_saw good.test
	has_record silent event=lookup target=secret.other.test

	run -0 as_user probe "${words[@]}"
	upstream_saw {,secret.,_secret-and-much-more._tcp.}good.test secret.other.test
}

@test "a local resolver's socket hears nothing of a refused name" {
	local lookup=(getent ahostsv4 secret.other.test)

	mkdir /run/nscd
	spawn root python3 -ISc 'if True:
		import os, socket
		os.umask(0)
		server = socket.socket(socket.AF_UNIX)
		server.bind("/run/nscd/socket")
		server.listen()
		print("ready", flush=True)
		while True:
			with server.accept()[0] as client:
				print(client.recv(512), flush=True)' >nscd.log
	wait_until test -s nscd.log
	run -0 as_user cordon run --quiet --name nscd -- "${lookup[@]}"
	[[ $output == 240.* ]]
	run -1 grep secret nscd.log
	upstream_saw
	run -2 as_user "${lookup[@]}"
	grep secret.other.test nscd.log
	has_record nscd target=unix:/run/nscd/socket quiet=true
}

@test "a chain of aliases is followed, and an address outlasts its TTL and a change" {
	converse moving --allow-connect alias.test:7000
	say 'OK OK OK' dns "$DNS" alias.test A dns-has 192.0.2.3 dns-reach 7000
	say 'OK OK' dns "$DNS" 3.2.0.192.in-addr.arpa PTR dns-has alias
	say 'ENOENT EACCES' dns "$DNS" 4.2.0.192.in-addr.arpa PTR tcp 192.0.2.4 7000

	echo '192.0.2.4 moving.test' >"$ZONE/hosts"
	kill -HUP "$DNSMASQ"
	wait_until grep -q "read $ZONE/hosts" "$QUERIES"
	say 'OK OK OK OK' dns "$DNS" alias.test A dns-has 192.0.2.4 dns-reach 7000 tcp 192.0.2.3 7000
	say 'OK EACCES' dns "$DNS" moving.test A dns-reach 7000
	upstream_saw alias.test
	hang_up
}

@test "the C library finds an allowed name in the second search domain, or by its bare host" {
	echo 'search one.test two.test' >>/etc/resolv.conf
	run -0 as_user "${CONFINE[@]}" --allow-connect db.two.test:7000 -- curl -sS db:7000
	upstream_saw db.two.test
	run -0 as_user "${CONFINE[@]}" --name bare --allow-connect db:7000 -- \
		curl -s db:7001 other:7000 db:7000
	same ok "$output"
	upstream_saw db.one.test db.two.test
	refusals_are bare target <<<$'db:7001\nother.one.test:7000'
	run -0 as_user "${CONFINE[@]}" --allow-connect db:7000 -- curl -sS db.two.test:7000
}

@test "names in /etc/hosts work, also when it is edited or replaced during a session" {
	wait_until admitted_are 0
	echo '192.0.2.2 listed.test # other' >>/etc/hosts
	converse hosts --allow-connect '*.test:7000'
	say 'OK EACCES EACCES' tcp 192.0.2.2 7000 tcp 192.0.2.2 7001 tcp 192.0.2.3 7000
	say 'OK OK' dns "$DNS" listed.test A dns-has 192.0.2.2

	printf '%s\n' '192.0.2.3 added.test' '192.0.2.1 own.test' '192.0.2.4 unlisted.example' >>/etc/hosts
	wait_until admitted_are 3
	say 'OK EACCES EACCES' tcp 192.0.2.3 7000 tcp 192.0.2.4 7000 tcp 192.0.2.1 7000
	sed -i '$a 2001:db8::2 replaced.test' /etc/hosts
	wait_until admitted_are 4
	say OK tcp 2001:db8::2 7000
	hang_up
	refusals_are hosts target <<-END
		listed.test:7001
		192.0.2.3:7000
		unlisted.example:7000
		192.0.2.1:7000
	END
	run -0 as_user "${CONFINE[@]}" --allow-connect added.test:7000 -- curl -sS added.test:7000
	upstream_saw
}

@test "allowed names have SRV and TXT records, and a large answer comes by TCP" {
	rows <<-END
		OK OK dns $DNS good.test TXT
		OK OK dns-has greeting
		OK OK dns $DNS _db._tcp.good.test SRV
		OK OK dns-has third
		OK EACCES tcp 192.0.2.3 7000
		OK ENODATA dns $DNS other.test TXT
		EMSGSIZE EMSGSIZE dns $DNS large.test TXT
		OK OK dns-tcp $DNS large.test TXT
		OK OK dns-has ending
		ENOENT ENOENT dns $DNS absent.test A
	END
	rows_inside records --allow-connect good.test --allow-connect large.test \
		--allow-connect absent.test
	upstream_saw good.test _db._tcp.good.test large.test absent.test
	rows_outside
}

@test "a changed resolv.conf is followed, also to a stub on loopback" {
	converse stub --allow-connect good.test:7000
	say 'OK OK' dns "$DNS" good.test A dns-has 192.0.2.2
	dnsmasq_start "$PWD/stub.log" --conf-file=/dev/null --listen-address=127.0.0.53 \
		--local=/test/ --host-record=good.test,other.test,192.0.2.3
	echo 'nameserver 127.0.0.53' >/etc/resolv.conf
	say 'OK OK OK' dns 127.0.0.53 good.test A dns-has 192.0.2.3 dns-reach 7000
	say 'OK EACCES' dns-tcp 127.0.0.53 other.test A dns-reach 7000
	run -0 as_user "${CONFINE[@]}" --allow-connect good.test:7000 -- curl -sS good.test:7000
	run -1 grep 'query.*other.test' stub.log
	hang_up
}

@test "limit: under a default of allow, a denied name's address is reachable" {
	echo 'connect: {default: allow, deny: [other.test]}' >open.yaml
	run -0 as_user cordon run --quiet -p open.yaml -- \
		probe dns "$DNS" other.test A dns-reach 7000 tcp 192.0.2.2 7000
	results OK EACCES OK
}
