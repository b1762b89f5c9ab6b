# shellcheck shell=bash
# Name servers for the second machine. Load common, confine and network first.
#
# That machine also has 192.0.2.3, 192.0.2.4 and link-local addresses, and serves TCP on port 7001
# too. dnsmasq answers at $DNS and $DNS6, logs to $QUERIES, and gives every record a TTL of 0.

DNS=192.0.2.2 DNS6=2001:db8::2
ZONE=/tmp/zone
QUERIES=$ZONE/queries

zone_write() {
	local long
	printf -v long '%0250d' 0

	echo '192.0.2.3 moving.test' >$ZONE/hosts
	cat >$ZONE/config <<-END
		addn-hosts=$ZONE/hosts
		local=/test/
		host-record=good.test,other.test,192.0.2.2
		host-record=six.test,2001:db8::2
		host-record=third.test,db.two.test,192.0.2.3
		address=/wild.test/192.0.2.2
		local=/wild.test/
		cname=alias.test,middle.test
		cname=middle.test,moving.test
		host-record=loopback.bad.test,127.0.0.1,::1
		host-record=link.bad.test,169.254.7.2,fe80::2
		host-record=own.bad.test,192.0.2.1,2001:db8::1
		host-record=denied.bad.test,192.0.2.4,::ffff:192.0.2.4
		host-record=mapped-loopback.bad.test,::ffff:127.0.0.1
		host-record=mapped-own.bad.test,::ffff:192.0.2.1
		host-record=mapped-link.bad.test,::ffff:169.254.7.2
		address=/zero.bad.test/#
		srv-host=_db._tcp.good.test,third.test,7000
		txt-record=good.test,greeting
		txt-record=other.test,greeting
		txt-record=large.test,$long,$long,$long,ending
	END
}

# dnsmasq_start LOG OPTION...: honours SERVE_IN, as serve does.
dnsmasq_start() {
	spawn root ${SERVE_IN:+nsenter -n -t "$SERVE_IN"} dnsmasq --keep-in-foreground --user=root \
		--group=root --pid-file= --no-resolv --no-hosts --bind-interfaces --log-queries \
		--log-facility="$1" "${@:2}"
	wait_until grep -qs started "$1"
}

names_start() {
	network_start
	ip address add 169.254.7.1/24 dev near
	nsenter -n -t "$FAR" ip -batch - <<-END
		address add 192.0.2.3/24 dev far
		address add 192.0.2.4/24 dev far
		address add 169.254.7.2/24 dev far
		address add fe80::2/64 dev far nodad
	END
	SERVE_IN=$FAR serve "$HEARD" tcp :: 7001
	mkdir $ZONE
	cp /etc/resolv.conf $ZONE
	cp /etc/hosts $ZONE/hosts.saved
	zone_write
	SERVE_IN=$FAR dnsmasq_start $QUERIES --conf-file=$ZONE/config --listen-address=$DNS,$DNS6
	export DNSMASQ=$!
}

setup_file() {
	names_start
}

teardown_file() {
	network_stop
	rm -r $ZONE
}

setup() {
	daemon_ensure
	case_setup
	: >"$HEARD"
	: >$QUERIES
	echo "nameserver $DNS" >/etc/resolv.conf
}

teardown() {
	end_spawned
	rm -rf /run/nscd
	cat $ZONE/resolv.conf >/etc/resolv.conf
	cmp -s $ZONE/hosts.saved /etc/hosts || cat $ZONE/hosts.saved >/etc/hosts
	case_teardown
}

# upstream_saw NAME...: dnsmasq was asked about these names in this case, and no others.
upstream_saw() {
	same "$(printf '%s\n' "$@" | sort -u)" \
		"$(sed -nE 's/.*: query\[[^]]*\] ([^ ]*) from .*/\1/p' $QUERIES | sort -u)"
}

# admitted_are N: the kernel holds this many addresses and placeholders, for all sessions.
admitted_are() {
	(($(map-count /sys/fs/bpf/cordon/maps-*/hosts) == $1))
}

# converse SESSION OPTION...: starts a session whose probe does what "say" tells it.
converse() {
	mkfifo said
	spawn alice "${CONFINE[@]}" --name "$@" -- sh -c 'exec probe --stdin <said' >answers
	exec {SAID}<>said
	ANSWERS=0
}

# say 'RESULT...' OPERATION...
say() {
	local expected answers IFS=' '

	read -ra expected <<<"$1"
	(IFS=$'\t' && echo "${*:2}" >&"$SAID")
	wait_until has_lines answers $((ANSWERS + ${#expected[@]}))
	mapfile -t -s "$ANSWERS" answers <answers
	ANSWERS=$((ANSWERS + ${#expected[@]}))
	same "$1" "${answers[*]}"
}

hang_up() {
	exec {SAID}>&-
}
