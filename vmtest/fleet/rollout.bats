# A rollout with the real Ansible, nginx, minisign, rsyslog and node_exporter. Each case goes on from
# the one before.
load ../lib/common
load ../lib/bundle

EXAMPLES=/opt/scripts/examples
TLS=/etc/rsyslog.d/tls
METRICS=/var/lib/prometheus/node-exporter/cordon.prom
SUBSCRIPTION=('cordon_bundle_url="https://localhost:8443/bundle.yaml"'
	"cordon_bundle_ca_file=\"$TLS/ca.pem\"")
RULE='read: {deny: [{match: ~/payroll, why: personal data}]}'

start_nginx() {
	cat >/etc/nginx/conf.d/bundle.conf <<-END
		server {
			listen 127.0.0.1:8443 ssl;
			ssl_certificate $TLS/host.pem;
			ssl_certificate_key $TLS/host.key;
			root $SITE;
		}
	END
	systemctl start nginx
}

# The system's rsyslog is the sender, and a second one the receiver.
start_rsyslog() {
	sed s/logs.example.org/localhost/ $EXAMPLES/rsyslog-sender.conf >/etc/rsyslog.d/cordon.conf
	systemd-run --quiet --unit receiver rsyslogd -n -iNONE -f $EXAMPLES/rsyslog-receiver.conf
	systemctl restart rsyslog
}

setup_file() {
	package_purge
	make_key first second
	mkdir -p $TLS
	make_certificate $TLS/host
	cp $TLS/{host,ca}.pem
	publish 1
	start_nginx
	start_rsyslog
}

teardown_file() {
	systemctl stop nginx receiver syslog.socket rsyslog prometheus-node-exporter
	rm -rf /etc/rsyslog.d/cordon.conf /run/systemd/system/cordon-bundle.timer.d $METRICS
	package_purge
}

setup() {
	case_setup
	as_user touch ~/payroll
}

teardown() {
	case_teardown
	[[ ${BATS_TEST_COMPLETED:-} ]] ||
		journalctl --no-pager -n 30 -u cordon-bundle -u cordon-metrics -u rsyslog -u receiver
}

read_payroll() {
	as_user cordon run -q "$@" -- probe open-read ~/payroll
}

# received FILTER: whether the log server has such a record.
received() {
	cat /var/log/cordon-fleet/*.jsonl 2>/dev/null | jq -es "any($1)" >/dev/null
}

# Each look takes processor time from the two rsyslogs.
flood_has_arrived() {
	sleep 1
	grep -hs '"session-end"' /var/log/cordon-fleet/*.jsonl | grep -q '"flood"'
}

# The shipped timer with its schedule brought forward, which starts the shipped service.
timer_applies() {
	mkdir -p /run/systemd/system/cordon-bundle.timer.d
	printf '[Timer]\nOnActiveSec=1\nRandomizedDelaySec=1\n' \
		>/run/systemd/system/cordon-bundle.timer.d/soon.conf
	systemctl daemon-reload
	systemctl restart cordon-bundle.timer
	WAIT_TIMEOUT=90 wait_until bundle_status_is ".serial == $1 and .applied" 2>/dev/null
}

@test "the role installs the package, the key and the bundle, and then changes nothing" {
	run -0 play "${SUBSCRIPTION[@]}"
	bundle_status_is ".serial == 1 and .applied and .key == \"$(key_id first)\""
	systemctl is-enabled cordond cordon-bundle.timer cordon-metrics.timer
	[ "$(systemctl show --value -p RandomizedDelayUSec cordon-bundle.timer)" = 14min ]
	[ "$(read_payroll)" = OK ]

	run -0 play "${SUBSCRIPTION[@]}"
	[[ $output == *" changed=0 "* ]]
}

@test "the timer applies a monitored rule, and the log server sees what it would refuse" {
	publish 2 'monitor: true' "$RULE"
	timer_applies 2
	[ "$(read_payroll)" = OK ]
	wait_until received '.reason == "monitor" and .verdict == "allow" and .bundle_serial == 2'
}

@test "the timer enforces the rule, and the denial reaches the journal and the log server" {
	local record

	printf '%s\n' SYSLOG_IDENTIFIER=cordon-audit 'MESSAGE={"event":"forged"}' | as_user logger --journald
	publish 3 "$RULE"
	timer_applies 3
	[ "$(read_payroll --name denied)" = EACCES ]
	wait_until received '.name == "denied" and .event == "session-end"'

	record=$(as_user cordon log --json --session denied | grep -F /payroll\",)
	received ". == $record + {host: \"$(uname -n)\", bundle_name: \"fleet\", bundle_serial: 3}"
	received '.target == "/home/alice/payroll" and .verdict == "deny" and .layer == "managed"'
	run -1 received '.event == "forged"'
	[ "$(journalctl -o cat CORDON_VERDICT=deny CORDON_BUNDLE_SERIAL=3 CORDON_HOST="$(uname -n)" \
		CORDON_LAYER=managed CORDON_UID=1000 --output-fields CORDON_TARGET)" = ~/payroll ]
}

@test "promtool accepts the metrics and the alerts, and node_exporter serves them" {
	systemctl start cordon-metrics prometheus-node-exporter
	promtool check metrics <$METRICS
	promtool check rules $EXAMPLES/prometheus-alerts.yaml
	wait_until curl -sf -o scraped 'http://localhost:9100/metrics?collect[]=textfile' -g
	for line in 'cordon_up 1' 'cordon_bundle_serial 3' 'cordon_bundle_applied 1' \
		'cordon_refusals_total{layer="managed"} 1' 'cordon_monitored_total 1' \
		'cordon_journal_dropped_total 0' 'node_textfile_scrape_error 0'; do
		grep -qxF "$line" scraped
	done
	grep -qx 'cordon_monitored_total 0' <(as bob cordon stats --prometheus)
	systemctl stop prometheus-node-exporter
}

@test "records wait for a journald that hangs, and for a log server that is away" {
	local journald names=() result

	for ((i = 0; i < 300; i++)); do names+=(mkdir "/srv/$i"); done
	systemctl stop receiver
	journald=$(systemctl show --value -p MainPID systemd-journald)
	kill -STOP "$journald"
	result=$(as_user timeout 60 cordon run -q --name flood -- probe "${names[@]}" | sort -u) || true
	kill -CONT "$journald"
	[ "$result" ]
	systemd-run --quiet --unit receiver rsyslogd -n -iNONE -f $EXAMPLES/rsyslog-receiver.conf

	WAIT_TIMEOUT=120 wait_until flood_has_arrived
	as_user cordon log --json --session flood | jq .seq >logged
	(($(wc -l <logged) >= 300))
	journalctl -o cat CORDON_NAME=flood | jq .seq | cmp logged
	cat /var/log/cordon-fleet/*.jsonl | jq 'select(.name == "flood") | .seq' | sort -nu | cmp logged
}

@test "the role rotates the key, and the old one then signs nothing" {
	KEY=second publish 4 "$RULE"
	run -1 systemctl start cordon-bundle
	bundle_status_is '.serial == 3 and (.attempt.error | contains("unknown key"))'

	run -0 play "${SUBSCRIPTION[@]}" cordon_keys="[\"$ADMIN/second.pub\"]"
	[ "$(ls /etc/cordon/keys)" = second.pub ]
	bundle_status_is ".serial == 4 and .applied and .key == \"$(key_id second)\""
	publish 5
	run -1 systemctl start cordon-bundle
	[ "$(read_payroll)" = EACCES ]
}

@test "an expired bundle stays in force offline, when nothing but the disk is left" {
	local expiry=$((EPOCHSECONDS + 20))

	KEY=second EXPIRES=$(date -u +%FT%TZ -d @$expiry) publish 6 "$RULE"
	systemctl start cordon-bundle
	systemctl stop nginx
	run -1 systemctl start cordon-bundle

	# What a reboot takes away.
	daemon_stop
	rm -r /sys/fs/bpf/cordon /run/cordon
	systemctl start cordon-metrics
	grep -qx 'cordon_up 0' $METRICS
	wait_until bundle_status_is .expired 2>/dev/null
	daemon_start

	[ "$(read_payroll)" = EACCES ]
	[ "$(as_user probe open-read ~/payroll)" = OK ]
	bundle_status_is '.serial == 6 and .applied and (.attempt.error | contains("cannot fetch"))'
}

# Prints what loopback carried during a fetch: both directions, with every header.
fetch_bytes() {
	local counter=/sys/class/net/lo/statistics/tx_bytes before

	before=$(<$counter)
	cordon bundle install >/dev/null
	echo $(($(<$counter) - before))
}

@test "the sizes that docs/reference/fleet.md works from still hold" {
	local rules=() changed unchanged sizes

	for ((i = 0; i < 200; i++)); do
		rules+=("    - {match: ~/Documents/project-$i, why: the data of customer $i}")
	done
	KEY=second publish 7 read: '  deny:' "${rules[@]}"
	systemctl stop cordon-bundle.timer
	systemctl start nginx
	changed=$(fetch_bytes) unchanged=$(fetch_bytes)
	sizes=$(jq -sc 'group_by(.event) | map({(.[0].event): (map(tojson | length + 1) | add / length | round)}) | add' \
		/var/log/cordon-fleet/*)
	echo "# bytes: bundle $(wc -c <"$SITE/bundle.yaml"), signature $(wc -c <"$SITE/bundle.yaml.minisig")," \
		"fetch $changed, unchanged $unchanged, records $sizes, series $(cordon stats --prometheus | grep -vc '^#')" >&3
	((unchanged < 5000 && changed < 25000))
	jq -e '.access < 600' <<<"$sizes"
}

@test "without bundle.conf the service does nothing, and root can remove the bundle" {
	rm /etc/cordon/bundle.conf
	cordon bundle remove
	systemctl start cordon-bundle
	bundle_status_is '. == {present: false}'
	[ "$(read_payroll)" = OK ]
}
