# A signed bundle from a file to the kernel. vmtest/long and vmtest/fleet have fetching.
# vmtest: quick=oldest
load ../lib/common
load ../lib/bundle

teardown() {
	case_teardown
	cordon bundle remove
	rm -rf /etc/cordon/keys
}

@test "a bundle is in force when install returns, and a tampered one does not lift it" {
	daemon_ensure
	make_key first
	install -D -m 644 -t /etc/cordon/keys "$ADMIN/first.pub"
	as_user touch notes
	publish 1 'read: {deny: [~/ws/notes]}'
	run -1 as_user cordon bundle install "$SITE/bundle.yaml"
	[[ $output == *"only root"* ]]
	run -0 cordon bundle install "$SITE/bundle.yaml"
	[ "$output" = "Installed fleet, serial 1, signed by key $(key_id first)." ]

	sed -i 's/serial: 1/serial: 2/; /^read/d' "$SITE/bundle.yaml"
	run -1 cordon bundle install "$SITE/bundle.yaml"
	[ "$(as_user cordon run -q -p unrestricted -- probe open-read notes)" = EACCES ]
	[ "$(as_user probe open-read notes)" = OK ]
	[[ $(as_user cordon bundle status --json) == *'"serial":1,'*'"applied":true'*'is not what key'* ]]
	cordon stats --prometheus | grep -q '^cordon_refusals_total{layer="managed"} [1-9]'
}
