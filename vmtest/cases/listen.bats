# Who can reach a server that a session starts.
load ../lib/common
load ../lib/confine
load ../lib/network

from_far() {
	nsenter -n -t "$FAR" probe "$@"
}

# serve_inside SESSION tcp|udp PORT OPTION...: a server on the wildcard, which logs to SESSION.log.
serve_inside() {
	spawn alice cordon run --quiet --name "$1" "${@:4}" -- probe serve "$2" :: "$3" "$1.log"
	wait_until test -e "$1.log"
}

# needs: cordon_ingress
@test "only this machine reaches a TCP port that is not listed" {
	local listeners=(probe tcp-listen 0.0.0.0 7301 tcp-listen :: 7302 tcp-listen-unbound port
		wait-file never) port

	spawn alice cordon run --quiet --name unlisted --allow-listen 7300 --allow-listen 7302/udp -- \
		"${listeners[@]}" >out
	wait_until has_lines out 3
	port=$(<port)
	run -0 probe tcp 127.0.0.1 7301 tcp 192.0.2.1 7301 tcp ::1 7302 tcp 2001:db8::1 7302 \
		tcp 192.0.2.1 "$port"
	results OK OK OK OK OK
	run -0 from_far tcp-briefly 192.0.2.1 7301 tcp-briefly 2001:db8::1 7302 \
		tcp-briefly 192.0.2.1 7302 tcp-briefly 192.0.2.1 "$port" tcp 192.0.2.1 7100
	results ETIMEDOUT ETIMEDOUT ETIMEDOUT ETIMEDOUT OK
	wait_for_record unlisted class=listen target=7301 address=192.0.2.2 reason=default
	has_record unlisted class=listen target=7302 'address=[2001:db8::2]'
	has_record unlisted class=listen target="$port"
}

@test "only this machine reaches a UDP port that is not listed" {
	serve_inside unlisted-udp udp 7303 --allow-listen 7303/tcp
	run -0 from_far udp 2001:db8::1 7303 udp 192.0.2.1 7303 udp-ask 192.0.2.1 7100
	results OK OK OK
	wait_for_record unlisted-udp class=listen target=7303/udp 'address=[2001:db8::2]'
	run -0 probe udp-ask 127.0.0.1 7303 udp-ask ::1 7303 udp-ask 192.0.2.1 7303 \
		udp-ask 2001:db8::1 7303
	results OK OK OK OK
	has_lines unlisted-udp.log 4
}

@test "another machine reaches listed ports, and gets answers" {
	serve_inside listed-tcp tcp 7304 --allow-listen 7304-7305
	serve_inside listed-udp udp 7305 --allow-listen 7305/udp
	run -0 from_far tcp-ask 192.0.2.1 7304 tcp-ask 2001:db8::1 7304 udp-ask 192.0.2.1 7305 \
		udp-ask 2001:db8::1 7305
	results OK OK OK OK
	accesses_are listed-tcp </dev/null
	accesses_are listed-udp </dev/null
}

@test "a client hears from an allowed destination with no port listed" {
	run -0 as_user cordon run --quiet --name client --allow-connect 192.0.2.2:7000 \
		--allow-connect '[2001:db8::2]:7000' -- probe udp-ask 192.0.2.2 7000 \
		udp-ask 2001:db8::2 7000 udp-ask ::ffff:192.0.2.2 7000 tcp-ask 192.0.2.2 7000 \
		tcp-ask 2001:db8::2 7000
	results OK OK OK OK OK
	accesses_are client </dev/null
}

@test "a client's UDP port is closed to all but allowed destinations" {
	spawn alice cordon run --quiet --name stranger --allow-connect 192.0.2.2:7000 -- probe \
		fd-socket inet dgram 0 fd-bind 0.0.0.0 7306 fd-send 192.0.2.2 7000 wait-file never >out
	wait_until has_lines out 3
	run -0 from_far udp 192.0.2.1 7306
	wait_for_record stranger class=listen target=7306/udp address=192.0.2.2
}

@test "a session cannot make a denied destination its own client" {
	spawn alice probe fd-socket inet dgram 0 fd-enable reuseaddr fd-bind 127.0.0.1 7308 \
		wait-file never >out
	wait_until has_lines out 3
	local forge='probe fd-socket inet6 dgram 0 fd-enable freebind fd-bind 2001:db8::2 7000
		fd-send ::1 7307 fd-socket inet dgram 0 fd-enable reuseaddr fd-bind 0.0.0.0 7308
		fd-send 127.0.0.1 7307'

	run -0 as_user cordon run --quiet --name forger -- probe fd-socket inet6 dgram 0 \
		fd-bind :: 7307 shell "${forge//$'\n'/}" fd-send 2001:db8::2 7000 fd-send 127.0.0.1 7308
	results OK OK OK OK OK OK OK OK OK OK OK EACCES EACCES
	accesses_are forger <<-END
		send [2001:db8::2]:7000/udp no-approver
		send 127.0.0.1:7308/udp no-approver
	END
	heard 0
}

@test "limit: a UDP server needs a connect rule to answer another session" {
	serve_inside answering udp 7309
	spawn alice cordon run --quiet --allow-connect localhost:7309 -- probe fd-socket inet dgram 0 \
		fd-bind 127.0.0.1 7310 fd-send 127.0.0.1 7309 wait-file never >out
	wait_for_record answering op=send target=127.0.0.1:7310/udp
}
