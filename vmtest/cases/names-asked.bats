#!/usr/bin/env bats
# A connection to a name or an address that is an ask.
# vmtest: sanitized

load ../lib/common
load ../lib/confine
load ../lib/network
load ../lib/names
load ../lib/ask
load ../lib/screen

ask_for_the_network() {
	echo 'connect: {default: ask}' >ask.yaml
	ASKING+=(-p ./ask.yaml)
}

@test "curl waits for an unlisted name, of which nothing leaves before the approval" {
	ask_for_the_network
	for answer in deny approve; do
		spawn alice "${ASKING[@]}" --name $answer -- \
			curl -sS -o /dev/null -w '%{http_code}' http://good.test:7000/ >out 2>errors
		launcher=$!
		await_request
		[[ $REQUESTS == *'"target":"good.test:7000"'*'"held":true'* ]]
		# Longer than any resolver would wait.
		[ $answer = deny ] || sleep "$(amount 1 30)"
		upstream_saw
		heard 0
		as_user cordon $answer "$ID"
		finish "$launcher" || [ $answer = deny ]
	done
	same 200 "$(cat out errors)"
	upstream_saw good.test
	heard 1
	same 'denied answer' "$(outcomes deny)"
	same 'approved answer' "$(outcomes approve)"
}

@test "hosts in a row take two keys, which approve no address and nothing for another process" {
	local count

	count=$(amount 3 40)
	ask_for_the_network
	cat >install.py <<-END
		import os, socket
		for number in range($count):
		    socket.create_connection((f"host{number}.wild.test", 7000))
		socket.socket().connect_ex(("192.0.2.3", 7000))
		os.system("curl -s other.test:7000")
	END
	screen_open vterm
	screen_enter 'cordon run -q --name row -p ./ask.yaml -- python3 -S install.py; echo status $?'
	screen_await 'Your answer:'
	! screen_has '[r]' || false
	screen_answer s
	screen_await '[r] this and the next hosts'
	screen_answer r
	for target in 192.0.2.3 other.test; do
		WAIT_TIMEOUT=200 screen_await "Target     $target"
		! screen_has '[r]' || false
		screen_answer n
	done
	screen_await 'status 0'
	screen_close
	same "$count approved answer 2 denied answer" "$(outcomes row | uniq -c | xargs)"
}

@test "an approved name reaches only what an allowed one would" {
	ask_for_the_network
	answer_all approve once
	rows <<-END
		OK OK dns $DNS good.test A
		OK OK dns-reach 7000
		OK OK dns $DNS six.test AAAA
		OK OK dns-reach 7000
		OK OK dns $DNS own.bad.test A
		OK EHOSTUNREACH dns-reach 7100
		OK OK dns $DNS denied.bad.test A
		OK EACCES dns-reach 7000
		OK OK tcp 192.0.2.3 7000
		OK OK udp-ask 192.0.2.2 7000
		OK OK tcp-fastopen 192.0.2.3 7001
		ECONNREFUSED ECONNREFUSED tcp 127.0.0.1 7999
		OK OK tcp-listen :: 7998
		OK OK tcp 127.0.0.1 7998
		OK OK tcp 192.0.2.1 7998
	END
	rows_inside once -p ./ask.yaml --deny-connect 192.0.2.4 --ask wait
	same '7 approved answer' "$(outcomes once | uniq -c | sed 's/^ *//')"
	accesses_are once <<<'connect denied.bad.test:7000 rule'
	rows_outside
}

@test "a grant makes a placeholder that the client has kept lead to the name" {
	converse kept
	say 'OK EACCES' dns "$DNS" good.test A dns-reach 7000
	as_user cordon grant kept connect good.test:7000
	wait_until grep -q good.test "$QUERIES"
	reaches() {
		say OK dns-reach 7000 2>/dev/null
	}
	wait_until reaches
	say EACCES dns-reach 7001
	as_user cordon revoke kept connect good.test:7000
	say EACCES dns-reach 7000
	hang_up
}
