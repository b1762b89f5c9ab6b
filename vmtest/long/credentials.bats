# Credentials and a company proxy, with real clients against nginx, git http-backend and Squid.
# shellcheck disable=SC2016 # The session's shell expands what is quoted.
load ../lib/common
load ../lib/confine
load ../lib/network
load ../lib/names
load ../lib/relay
load ../lib/ask

PASSWORD='p@ss w0rd of the proxy'
PROXY=http://me:p%40ss%20w0rd%20of%20the%20proxy@third.test:3128
PROXIED=$WEB/squid/access

far() {
	spawn root nsenter -n -t "$FAR" "$@"
}

forge_start() {
	git init -q --bare -b main "$WEB"/git/example/app.git
	git -C "$WEB"/git/example/app.git config http.receivepack true
	far fcgiwrap -s unix:"$WEB"/cgi
	far python3 -IS /opt/vmtest/lib/mock-forge.py 8000 "$WEB"/pulls &>"$WEB"/forge
	cat >"$WEB"/sites/forge <<-END
		server {
			listen 443 ssl;
			server_name github.com;
			add_header WWW-Authenticate 'Basic realm="GitHub"' always;
			if (\$http_authorization != "Basic $(printf x-access-token:%s "$KEY" | base64 -w 0)") { return 401; }
			location / {
				fastcgi_pass unix:$WEB/cgi;
				fastcgi_param SCRIPT_FILENAME $(git --exec-path)/git-http-backend;
				fastcgi_param GIT_PROJECT_ROOT $WEB/git;
				fastcgi_param GIT_HTTP_EXPORT_ALL 1;
				fastcgi_param PATH_INFO \$uri;
				fastcgi_param REQUEST_METHOD \$request_method;
				fastcgi_param QUERY_STRING \$query_string;
				fastcgi_param CONTENT_TYPE \$content_type;
				fastcgi_param CONTENT_LENGTH \$content_length;
			}
		}
		server {
			listen 443 ssl;
			server_name api.github.com;
			if (\$http_authorization != "token $KEY") { return 401; }
			location / { proxy_pass http://127.0.0.1:8000; }
		}
	END
	wait_until grep -qs ready "$WEB"/forge
}

squid_start() {
	install -d -o nobody "$WEB"/squid
	echo "me:$(openssl passwd -apr1 "$PASSWORD")" >"$WEB"/logins
	cat >"$WEB"/squid.conf <<-END
		http_port 192.0.2.3:3128
		auth_param basic program /usr/lib/squid/basic_ncsa_auth $WEB/logins
		acl users proxy_auth REQUIRED
		http_access allow users
		dns_nameservers $DNS
		cache deny all
		cache_effective_user nobody
		cache_log $WEB/squid/log
		logformat seen %rm %ru %un
		access_log stdio:$PROXIED seen
		pid_filename none
		pinger_enable off
		max_filedescriptors 1024
		visible_hostname proxy
	END
	far squid -N -f "$WEB"/squid.conf
	WAIT_TIMEOUT=120 wait_until grep -qs 'Accepting HTTP' "$WEB"/squid/log
}

setup_file() {
	web_prepare
	echo '192.0.2.2 github.com api.github.com' >>"$ZONE/hosts"
	kill -HUP "$DNSMASQ"
	nsenter -n -t "$FAR" ip link set lo up
	forge_start
	web_start
	squid_start
}

teardown_file() {
	web_stop
}

# proxied <LINES: Squid has had these requests since the last call, in any order.
proxied() {
	local expected

	mapfile -t expected
	WAIT_TIMEOUT=10 wait_until has_lines "$PROXIED" ${#expected[@]} || true
	same "$(printf '%s\n' "${expected[@]}" | sort)" "$(sort "$PROXIED")"
	: >"$PROXIED"
}

@test "curl, Node, Python, pip, Go and Cargo trust the relay with no set-up, and keep the system's roots" {
	cat >get.js <<-'END'
		fetch(process.argv[2], {headers: {'x-api-key': process.env.TOKEN}}).then(r => r.text()).then(t => console.log(t.trim()))
	END
	cat >get.py <<-'END'
		import os, sys, urllib.request
		from pip._vendor import requests
		login = {"Authorization": "Bearer " + os.environ["TOKEN"]}
		print(urllib.request.urlopen(urllib.request.Request(sys.argv[1], headers=login)).read().decode(), end="")
		print(requests.get(sys.argv[1], headers=login).text, end="")
	END
	credential 'hosts: [good.test]'
	run -0 with_key clients --allow-connect other.test -- '
		get https://good.test/curl
		node get.js https://good.test/node
		/usr/bin/python3 get.py https://good.test/python
		TOKEN=none /usr/bin/python3 get.py https://other.test/python
		curl -sS https://other.test/curl'
	results good.test good.test good.test good.test other.test other.test other.test
	served <<-END
		good.test GET /curl Bearer KEY
		good.test GET /node  KEY
		good.test GET /python Bearer KEY
		good.test GET /python Bearer KEY
		other.test GET /python Bearer none
		other.test GET /python Bearer none
		other.test GET /curl
	END

	# Neither understands the answer, which shows that it got one.
	run with_key tools -- '
		echo "machine good.test login $TOKEN password x" >netrc
		NETRC=$PWD/netrc GOPROXY=https://good.test GOFLAGS=-mod=mod /usr/bin/go mod download a.test/a@v1.0.0
		/usr/bin/cargo init -q --vcs none --name a && echo "b = { version = \"1\", registry = \"own\" }" >>Cargo.toml
		RUSTC=/usr/bin/rustc RUSTC_BOOTSTRAP=1 CARGO_REGISTRIES_OWN_INDEX=sparse+https://good.test/ /usr/bin/cargo -Z sparse-registry fetch'
	grep -q "^good.test GET /a.test/a/@v/v1.0.0.info Basic $(printf %s:x "$KEY" | base64 -w 0)" "$SERVED"
	grep -qE '^good.test GET /(config.json|1/b)' "$SERVED"
	: >"$SERVED"
}

@test "with the profile github, git pushes and gh opens a pull request, and neither has the token" {
	as_user sh -e <<-END
		mkdir -p ~/.config/gh
		printf 'github.com:\n  user: example\n  oauth_token: $KEY\n' >~/.config/gh/hosts.yml
		git config --global user.name Alice
		git config --global user.email alice@example.org
		git config --global credential.helper store
		git init -q -b main && git commit -q --allow-empty -m First
		git remote add origin git@github.com:example/app.git
		head -c 3000000 /dev/urandom >large
	END
	run -0 as_user cordon run -p github --name forge -- sh -ec '
		git push -q origin main
		git switch -qc topic && git add large && git commit -qm Large && git push -qu origin topic
		git ls-remote ssh://git@github.com/example/app.git | grep -q topic
		git clone -q -b topic https://github.com/example/app.git "$TMPDIR/copy" && cmp large "$TMPDIR/copy/large"
		gh pr create --title Large --body Yes
		gh auth token
		! GH_TOKEN= GH_CONFIG_DIR=~/.config/gh gh auth token 2>/dev/null'
	[[ $output == *$'https://github.com/example/app/pull/1\nghp_cordon'* && $output != *$KEY* ]]
	same 'topic Large' "$(<"$WEB"/pulls)"
	same "$(as_user git rev-parse topic)" "$(git -C "$WEB"/git/example/app.git rev-parse topic)"
	has_record forge credential=GH_TOKEN 'target=POST github.com:443/example/app.git/git-receive-pack'
	refusals_are forge op target <<<'open ~/.config/gh/hosts.yml'
	[ ! -e ~/.git-credentials ]

	echo '{extends: [github], credentials: {GH_TOKEN: {allow: ["GET /**", "POST /*/*/git-upload-pack"]}}}' >~/p.yaml
	run ! as_user cordon run -p ~/p.yaml -- sh -c 'git fetch -q && echo fetched && git push -q origin topic:main'
	[[ $output == fetched*403*"add 'POST /example/app.git/git-receive-pack' to 'allow' of the credential GH_TOKEN"* ]]
	: >"$SERVED"
}

@test "a request that a rule asks for waits for its answer" {
	credential 'hosts: [good.test], ask: [POST /**]'
	with_key asked --ask wait -- 'get -d 1 https://good.test/yes; get -d 1 https://good.test/no' >said 3>&- &
	await_request
	[[ $REQUESTS == *'"target":"POST good.test:443/yes"'* && ! -s $SERVED ]]
	as_user cordon approve "$ID"
	served <<<'good.test POST /yes Bearer KEY'
	await_request
	as_user cordon deny "$ID"
	wait $!
	same $'good.test\ncordon: the credential TOKEN asks for \'POST /**\', and it was not approved (denied)' "$(<said)"
	[ ! -s "$SERVED" ]
}

@test "a nested session inherits the stand-in and the relay, and can add or change no credential" {
	credential 'hosts: [good.test]'
	sed 's/TOKEN/OTHER/' ~/p.yaml >~/other.yaml
	sed 's/hosts/deny: [GET \/**], hosts/' ~/p.yaml >~/stricter.yaml
	echo 'curl -sS -H "Authorization: Bearer $TOKEN" https://good.test/$1' >get.sh
	run with_key outer -- '
		cordon run -q -p ~/p.yaml -- sh get.sh declared
		cordon run -q -p strict -p ~/p.yaml -- sh get.sh strict
		cordon run -q --allow-connect good.test -- sh get.sh inherited
		cordon run -q --allow-connect good.test --deny-env TOKEN -- sh get.sh withheld
		cordon run -q -- sh get.sh unopened
		cordon run -p ~/other.yaml -- true
		cordon run -p ~/stricter.yaml -- true'
	[[ $output == *"has no credential OTHER"*"defines the credential TOKEN otherwise"* ]]
	served <<-END
		good.test GET /declared Bearer KEY
		good.test GET /strict Bearer KEY
		good.test GET /inherited Bearer KEY
		good.test GET /withheld Bearer
	END
}

@test "a host by address and one on loopback get the key, but no server in a session does" {
	local listen='import socket; s = socket.create_server(("127.0.0.1", 7200)); open("up", "w"); print(s.accept()[0].recv(999))'

	credential 'hosts: [192.0.2.2, "localhost:7200"]'
	spawn alice python3 -ISc "$listen" >outside
	wait_until rm up 2>/dev/null
	run with_key outside -- 'get https://192.0.2.2/; get http://127.0.0.1:7200/'
	served <<<'192.0.2.2 GET / Bearer KEY'
	wait $!
	grep -q "Bearer $KEY" outside

	spawn alice "${CONFINE[@]}" -- python3 -ISc "$listen" >inside
	wait_until rm up 2>/dev/null
	run -0 with_key inside -- 'get http://localhost:7200/'
	[[ $output == "cordon: a process in a session listens there"* ]]
	wait $!
	same "b''" "$(<inside)"
}

@test "a server that the user does not trust gets no key, and the summary says why" {
	credential 'hosts: [good.test]'
	mv "$SYSTEM_ROOTS" ~/roots.pem
	cat "$WEB"/authority.key >>~/roots.pem
	run as_user REAL="$KEY" cordon run -p ~/p.yaml -- sh -c 'curl -so /dev/null -H "Api-Key: $TOKEN" https://good.test/'
	WITH=(NODE_EXTRA_CA_CERTS="$HOME/roots.pem")
	with_key own -- 'get https://good.test/own; cat "$TMPDIR"/.cordon-roots/*' >said
	cp ~/roots.pem planted.pem
	WITH=(NODE_EXTRA_CA_CERTS="$PWD/planted.pem")
	with_key planted -- 'get https://good.test/planted'
	cp "$WEB"/authority.pem "$SYSTEM_ROOTS"
	[[ $output == *"GET good.test:443/"*"the certificate of good.test is not trusted"* ]]
	served <<<'good.test GET /own Bearer KEY'
	[[ $(grep -c 'BEGIN CERTIFICATE' said) == 4 && $(<said) != *PRIVATE* ]]
}

@test "another site is passed on only to an address that its session may reach" {
	local forced='curl -sS -o /dev/null --connect-to ::good.test: http://third.test/'

	credential 'hosts: [good.test:80]'
	run -0 with_key open --allow-connect third.test -- "$forced"
	served <<<'third.test GET /'
	run ! with_key around --allow-connect third.test -- \
		"cordon run -q --name closed -p ~/p.yaml --allow-connect third.test --deny-connect 192.0.2.3 -- $forced"
	has_record closed reason=fault target=third.test:80
	for name in loopback link own; do
		run ! with_key $name --allow-connect '*.bad.test' -- "${forced/third/$name.bad}"
		has_record $name reason=fault target=$name.bad.test:80
	done
	[ ! -s "$SERVED" ]
}

@test "the relay takes on the proxy and the roots that a managed file sets" {
	credential 'hosts: [good.test]'
	mv "$SYSTEM_ROOTS" /etc/company.pem
	mkdir -p /etc/cordon
	echo "env: {set: {SSL_CERT_FILE: /etc/company.pem, CURL_CA_BUNDLE: /etc/company.pem, https_proxy: '$PROXY'}}" >/etc/cordon/managed.yaml
	wait_until as_user cordon run -q -- printenv https_proxy
	run with_key managed -- 'get https://good.test/managed; echo ${https_proxy%:*}'
	mv /etc/company.pem "$SYSTEM_ROOTS"
	rm /etc/cordon/managed.yaml
	wait_until as_user cordon run -q -- sh -c '! printenv https_proxy'
	results good.test http://127.0.0.1
	served <<<'good.test GET /managed Bearer KEY'
	proxied <<<'CONNECT good.test:443 me'
}

@test "a launch says nothing of variables that it has replaced, and stops where it cannot relay" {
	credential 'hosts: [good.test]'
	run -1 as_user REAL="$KEY" TOKEN="$KEY" HTTPS_PROXY=$PROXY OTHER_TOKEN=a HEADER="Bearer $KEY" \
		cordon run -p ~/p.yaml -- sh -c 'test "$HEADER" = "Bearer $TOKEN" && echo "${REAL-unset}" && false'
	[[ $output == $'unset\ncordon: the session had no OTHER_TOKEN, as that'* ]]
	run -125 unshare -n become alice HOME="$HOME" PATH="$PATH" REAL="$KEY" cordon run -p ~/p.yaml -- true
	[[ $output == *"cannot be relayed in this network namespace"* ]]
}

@test "a session cannot choose the address by which the relay tells who has connected" {
	credential 'hosts: [good.test]'
	WITH=(ALL_PROXY="$PROXY" NO_PROXY=.test)
	run with_key forging --allow-connect localhost -- '
		get https://good.test/honest
		for who in 65 67; do get --connect-to "::127.$who.1.187:${ALL_PROXY##*:}" https://good.test/forged; done'
	[[ $output == good.test*curl:*curl:* ]]
	served <<<'good.test GET /honest Bearer KEY'
}

@test "the relay serves while cordond is down and after it, and undo works beside it" {
	credential 'hosts: [192.0.2.2]'
	echo old | as_user tee file
	mkfifo -m 666 ~/go
	with_key lasting -- 'echo new >file; for step in down back; do : <~/go; get https://192.0.2.2/$step; done' 3>&- &
	wait_until grep -q new file
	daemon_stop
	: >~/go
	served <<<'192.0.2.2 GET /down Bearer KEY'
	daemon_start
	as_user cordon show lasting | grep -q '^credential  *TOKEN, from env REAL, to 192.0.2.2:443$'
	: >~/go
	wait $!
	served <<<'192.0.2.2 GET /back Bearer KEY'
	has_record lasting event=relayed 'target=GET 192.0.2.2:443/back'
	as_user cordon undo --yes
	same old "$(<file)"
}

@test "through Squid, a session reaches only allowed names, and never has the proxy's password" {
	local through=(https_proxy="$PROXY" http_proxy="$PROXY" npm_config_proxy="$PROXY")

	run -0 as_user "${through[@]}" curl -sS https://other.test/ http://other.test/
	proxied <<<$'CONNECT other.test:443 me\nGET http://other.test/ me'
	: >"$SERVED"

	run as_user "${through[@]}" cordon run -q --name proxy --allow-connect good.test -- sh -c '
		curl -sS https://good.test/tunnel http://good.test/plain
		for url in https://other.test/ http://other.test/; do curl -s $url || echo refused; done
		curl -sk --connect-to other.test:443:good.test:443 https://other.test/ || echo refused
		curl -s -U me:wrong -o /dev/null -w "%{http_connect}\n" https://good.test/
		env | grep -i proxy= | sed "s/:[0-9]*$//" | sort'
	results good.test good.test refused refused refused 407 {http,https,npm_config}_proxy=http://127.0.0.1
	served <<<$'good.test GET /tunnel\ngood.test GET /plain'
	has_record proxy target=other.test:443
	has_record proxy target=other.test:80
	proxied <<-END
		CONNECT good.test:443 me
		CONNECT good.test:443 me
		CONNECT good.test:443 me
		GET http://good.test/plain me
	END
}

@test "a rule for the proxy's own address opens no other host" {
	local address=${PROXY##*@}

	run -0 as_user HTTPS_PROXY="$PROXY" cordon run -q --allow-connect "$address" --allow-connect good.test -- \
		sh -c 'for name in good other; do curl -sx "$0" https://$name.test/ || echo refused; done' "$PROXY"
	results good.test refused
	# Squid sees a connection that was cut before its first byte.
	proxied <<<$'CONNECT good.test:443 me\n- error:transaction-end-before-headers -'
	served <<<'good.test GET /'
}

@test "an agent's key goes with its own requests, and not with those of a command or a nested agent" {
	as_user sh -c 'mkdir -p ~/bin ~/.config/cordon/agents; cp /usr/bin/curl ~/bin/novel'
	echo '{agent: {keys: {variable: NOVEL_KEY}}, connect: {allow: "good.test:443"}}' >~/.config/cordon/agents/novel.yaml
	echo 'read: {allow: {match: /nowhere, for: agent}}' >~/posing.yaml
	cat >steps <<-'END'
		set -- -sS -H "Authorization: Bearer $NOVEL_KEY"
		curl "$@" https://good.test/command
		cordon run -q -p ~/posing.yaml --allow-connect good.test -- curl "$@" https://good.test/nested
	END
	run -0 as_user NOVEL_KEY="$KEY" cordon run -q -p ~/.config/cordon/agents/novel.yaml -- sh -c \
		'sh steps; ~/bin/novel -sS -H "Authorization: Bearer $NOVEL_KEY" https://good.test/agent'
	wait_until has_lines "$SERVED" 3
	same $'/command ghp_cordon\n/nested ghp_cordon\n/agent KEY' \
		"$(sed "s/$KEY/KEY/; s/cordon[0-9a-f]*/cordon/" "$SERVED" | cut -d ' ' -f 3,5)"
	: >"$SERVED"
}

@test "a credential's host goes on through Squid, unless NO_PROXY names it" {
	credential 'hosts: [good.test]'
	WITH=(HTTPS_PROXY="$PROXY")
	run -0 with_key through -- 'get https://good.test/by-proxy; get --noproxy "*" https://good.test/by-itself'
	served <<<$'good.test GET /by-proxy Bearer KEY\ngood.test GET /by-itself Bearer KEY'
	proxied <<<$'CONNECT good.test:443 me\nCONNECT good.test:443 me'

	WITH+=(NO_PROXY=.test)
	run -0 with_key around -- 'get https://good.test/direct; NO_PROXY= get https://good.test/ignored'
	served <<<$'good.test GET /direct Bearer KEY\ngood.test GET /ignored Bearer KEY'
	[ ! -s "$PROXIED" ]
}

@test "a target behind the proxy can be asked for" {
	as_user HTTPS_PROXY=$PROXY cordon run -q --ask wait -- curl -sS https://other.test/asked >said 3>&- &
	await_request
	[[ $REQUESTS == *'"target":"other.test:443'* ]]
	as_user cordon approve "$ID"
	wait $!
	served <<<'other.test GET /asked'
	proxied <<<'CONNECT other.test:443 me'
}
