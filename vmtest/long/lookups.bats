# Aliases, reverse lookups, and name servers with a scope, as the C library sees them.
load ../lib/common
load ../lib/confine
load ../lib/network
load ../lib/names

# inside OPTION... -- COMMANDS: prints what the shell commands print in a session, as one line.
inside() {
	as_user "${CONFINE[@]}" "${@:1:$#-1}" sh -c "${*: -1}" | xargs
}

@test "a reply has its chain of aliases, and their names open nothing" {
	local chain='192.0.2.3 moving.test alias.test middle.test'

	same "$chain moving.test" "$(inside --name chain --allow-connect alias.test:7000 -- \
		"getent hosts alias.test; getent ahostsv4 alias.test | awk 'NR == 1 { print \$3 }'")"
	run -0 as_user "${CONFINE[@]}" --allow-connect alias.test:7000 -- probe \
		dns "$DNS" alias.test CNAME dns-has middle dns "$DNS" alias.test AAAA dns "$DNS" middle.test CNAME
	results OK OK ENODATA ENODATA
	same '200 000 000' "$(inside --name sent --allow-connect alias.test:7000 -- \
		"for host in alias.test moving.test; do
			curl -so /dev/null -w '%{http_code} ' -H Host:\$host alias.test:7000
		done; curl -so /dev/null -w '%{http_code}' moving.test:7000")"
	refusals_are sent op target <<<$'name moving.test:7000\nconnect moving.test:7000'
	# The resolver itself asks where a chain ends in no record, as it does for AAAA.
	upstream_saw alias.test moving.test
	run -1 grep -F 'query[A] moving.test' "$QUERIES"

	same "$chain" "$(as_user getent hosts alias.test | xargs)"
	same ok "$(as_user curl -s -H Host:moving.test alias.test:7000)"
}

@test "an address has the name that this session got it for, and upstream is not asked" {
	local reverse='getent hosts 192.0.2.3 2001:db8::2'

	echo 'search two.test' >>/etc/resolv.conf
	converse neighbour --allow-connect third.test
	say OK dns "$DNS" third.test A
	same '' "$(inside --allow-connect third.test -- "$reverse")"
	same '192.0.2.3 db.two.test 2001:db8::2 six.test' "$(inside --allow-connect db \
		--allow-connect six.test -- "getent ahosts db six.test >/dev/null; $reverse")"

	# The kernel holds no name for these addresses.
	echo 'connect: {default: allow}' >open.yaml
	same '192.0.2.3 third.test' "$(inside -p open.yaml -- "getent ahosts third.test >/dev/null; $reverse")"
	same '169.254.7.2 link.bad.test' "$(inside --allow-connect link.bad.test -- \
		'getent ahosts link.bad.test >/dev/null; getent hosts 169.254.7.2')"
	# shellcheck disable=SC2016 # The session's shell expands it.
	[[ $(inside -- 'getent hosts $(getent ahosts other.test | cut -d" " -f1 | sort -u)') == \
		100::*' other.test 240.'*' other.test' ]]

	daemon_stop KILL
	daemon_start
	say 'OK OK' dns "$DNS" 3.2.0.192.in-addr.arpa PTR dns-has third
	hang_up
	run -1 grep -F 'query[PTR]' "$QUERIES"
	as_user getent hosts 192.0.2.3
	grep -F 'query[PTR]' "$QUERIES"
}

@test "a name server with a scope answers, by UDP and by TCP, and hears of no refused name" {
	local fetch='curl -s scoped.test:7000 other.test:7000' long

	printf -v long '%0250d' 0
	ip address add fe80::1/64 dev near nodad
	SERVE_IN=$FAR dnsmasq_start "$PWD/scoped.log" --conf-file=/dev/null --listen-address=fe80::2 \
		--local=/test/ --host-record=scoped.test,other.test,192.0.2.2 \
		--txt-record="scoped.test,$long,$long,$long,$long,$long,$long,ending"
	echo 'nameserver fe80::2%near' >/etc/resolv.conf
	same ok "$(inside --allow-connect scoped.test:7000 -- "$fetch")"
	same ok "$(inside --allow-connect scoped.test:7000 -- "RES_OPTIONS=use-vc $fetch")"
	same 'OK OK' "$(inside --allow-connect scoped.test -- "probe dns-tcp $DNS scoped.test TXT dns-has ending")"

	# The servers keep their order, whatever their kind. Nothing listens at the first of these.
	printf 'nameserver %s\n' 192.0.2.3 'fe80::2%near' "$DNS6" >/etc/resolv.conf
	same ok "$(inside --allow-connect scoped.test:7000 -- "$fetch")"
	printf 'nameserver %s\n' "$DNS6" 'fe80::2%near' >/etc/resolv.conf
	same ok "$(inside --allow-connect good.test:7000 -- 'curl -s good.test:7000')"
	upstream_saw good.test
	run -1 grep 'query.*other.test' scoped.log

	echo 'nameserver fe80::2%near' >/etc/resolv.conf
	same 'ok ok' "$(as_user sh -c "$fetch" | xargs)"
	grep 'query.*other.test' scoped.log
}
