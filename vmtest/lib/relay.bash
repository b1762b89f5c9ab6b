# shellcheck shell=bash
# Web sites on the second machine, for credentials. Load common, confine, network and names first.
#
# One nginx serves them all on 192.0.2.2, with a certificate from an authority that the guest trusts.
# It logs "HOST METHOD PATH AUTHORIZATION X-API-KEY" to $SERVED. A file in $WEB/sites adds to it.

WEB=/tmp/web
SERVED=$WEB/served
KEY=ghp_0123456789realRealREALrealRealREAL99
SYSTEM_ROOTS=/etc/ssl/certs/ca-certificates.crt

# certify NAME SUBJECT OPTION...
certify() {
	openssl req -x509 -config /dev/null -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
		-subj "/CN=$2" -keyout "$WEB/$1.key" -out "$WEB/$1.pem" "${@:3}" 2>/dev/null
}

web_prepare() {
	names_start
	mkdir -p $WEB/sites /etc/ssl/certs
	certify authority Tests -addext basicConstraints=critical,CA:TRUE -addext keyUsage=keyCertSign
	certify site good.test -CA $WEB/authority.pem -CAkey $WEB/authority.key -addext \
		"subjectAltName=DNS:good.test,DNS:other.test,DNS:github.com,DNS:api.github.com,IP:192.0.2.2"
	cp $WEB/authority.pem $SYSTEM_ROOTS
	: >$SERVED
}

web_start() {
	cat >$WEB/nginx.conf <<-END
		daemon off;
		master_process off;
		pid $WEB/pid;
		events {}
		http {
			log_format seen escape=none '\$host \$request_method \$request_uri \$http_authorization \$http_x_api_key';
			access_log $SERVED seen;
			client_max_body_size 0;
			$(printf "%s_temp_path $WEB/temp;\n" client_body proxy fastcgi uwsgi scgi)
			ssl_protocols TLSv1.2 TLSv1.3;
			ssl_certificate $WEB/site.pem;
			ssl_certificate_key $WEB/site.key;
			server {
				listen 80 default_server;
				listen 443 ssl http2 default_server;
				location / { return 200 "\$host\n"; }
				location /away { return 302 https://other.test/; }
				location /echo { add_header X-Seen \$http_authorization always; return 401 "\$http_authorization\n"; }
			}
			include $WEB/sites/*;
		}
	END
	spawn root nsenter -n -t "$FAR" nginx -e $WEB/errors -c $WEB/nginx.conf
	wait_until test -s $WEB/pid
}

web_stop() {
	network_stop
	rm -r "$ZONE" $WEB $SYSTEM_ROOTS
}

# served <LINES: nginx has had exactly these requests since the last call. KEY stands for the key.
served() {
	local expected

	mapfile -t expected
	WAIT_TIMEOUT=10 wait_until has_lines $SERVED ${#expected[@]} || true
	same "$(printf '%s\n' "${expected[@]}")" "$(sed "s/$KEY/KEY/g; s/ *$//" $SERVED)"
	: >$SERVED
}

# credential TEXT: writes ~/p.yaml, with the credential TOKEN from the variable REAL.
credential() {
	echo "credentials: {TOKEN: {from: {env: REAL}, $1}}" | as_user tee ~/p.yaml >/dev/null
}

# with_key SESSION [OPTION]... -- SCRIPT: runs a script under ~/p.yaml. Its 'get' sends the stand-in.
# shellcheck disable=SC2016 # The session's shell expands it.
with_key() {
	as_user REAL=$KEY "${WITH[@]}" cordon run --quiet -p ~/p.yaml --name "${@:1:$#-1}" \
		sh -c 'get() { curl -sS -H "Authorization: Bearer $TOKEN" "$@"; }; '"${*: -1}"
}

relay_pid() {
	pgrep -x -u alice cordon-relay
}
