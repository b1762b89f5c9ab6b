# shellcheck shell=bash
# curl against nginx on a second machine, through the relay and in a session with no credential.
# shellcheck disable=SC2016 # Inner shells expand what is quoted.

SITE=/tmp/site

before_relay() {
	second_machine toward 198.51.100
	echo '198.51.100.2 site.test' >>/etc/hosts

	mkdir $SITE
	head -c 8M /dev/zero >$SITE/large
	echo small >$SITE/small
	openssl req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=site.test \
		-addext subjectAltName=DNS:site.test -keyout $SITE/key -out $SITE/certificate 2>/dev/null
	cat >$SITE/nginx.conf <<-END
		master_process off;
		pid $SITE/pid;
		events {}
		http {
			access_log off;
			$(printf "%s_temp_path $SITE/temp;\n" client_body proxy fastcgi uwsgi scgi)
			server {
				listen 443 ssl;
				ssl_protocols TLSv1.3;
				ssl_certificate $SITE/certificate;
				ssl_certificate_key $SITE/key;
				root $SITE;
				if (\$http_api_key != the-real-key) { return 401; }
			}
		}
	END
	nsenter -n -t "$FAR" nginx -e $SITE/errors -c $SITE/nginx.conf
	echo 'credentials: {SENT: {from: {env: SENT}, hosts: [site.test], allow: [GET /**]}}' >$SITE/policy.yaml
}

# fetches NAME OPTION...: one session makes six rounds, of which the first has started the relay.
fetches() {
	local name number

	user SENT=the-real-key SSL_CERT_FILE=$SITE/certificate cordon run -q "${@:2}" -- sh -ec '
		for round in 0 1 2 3 4 5; do
			curl -fsS -H "Api-Key: $SENT" -w "$round %{time_starttransfer} %{time_total}\n" \
				-o /dev/null https://site.test/small -o /dev/null https://site.test/small \
				-o /dev/null https://site.test/large
		done' >$SITE/times
	while read -r name number; do
		figure "$name.$1" "$number"
	done < <(awk 'BEGIN { split("connecting reusing bulk", names) }
		NR == 1 { printf "starting %d\n", $2 * 1e6 }
		$1 { name = names[(NR - 1) % 3 + 1]; time = name == "bulk" ? $3 : $2
			if (!(name in least) || time < least[name]) least[name] = time }
		END { for (name in least) printf "%s %d\n", name, least[name] * 1e6 }' $SITE/times)
}

measure_relay() {
	local relayed=(SENT=the-real-key cordon run -q -p "$SITE/policy.yaml" --)

	[[ $(user "${relayed[@]}" sh -c 'echo $SENT') == cordon* ]] || die "the session has the key"
	# The first connection after a boot has the kernel load tcp_diag.
	user SSL_CERT_FILE=$SITE/certificate "${relayed[@]}" curl -sS -o /dev/null https://site.test/
	fetches bare --allow-connect site.test
	fetches relayed -p $SITE/policy.yaml
	cost keyed.bare 20 env "${CORDON[@]}" /bin/true
	cost keyed.relayed 20 env "${relayed[@]}" /bin/true
}
