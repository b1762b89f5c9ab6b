# shellcheck shell=bash
# What each contender adds to the other calls that it judges.

# calls NAME [CONTENDER...] bench-calls HOST [SECRET]: in a new directory, as one that has grown is slower.
calls() {
	local results kind cost

	user mkdir "$PROJECT/lib/calls"
	results=$(cd "$PROJECT/lib/calls" && user "${@:2}" </proc/schedstat)
	rm -d "$PROJECT/lib/calls"
	while read -r kind cost; do figure "$kind.$1" "$cost"; done <<<"$results"
}

before_calls() {
	serve_bulk
	# No rule names the secret, so AppArmor records each refusal, as Cordon does.
	apparmor_parser --config-file=/dev/null --quiet --skip-cache --replace <<-END
		abi <kernel>,
		profile calls {
			/usr/** rmix,
			/etc/** r,
			/proc/schedstat r,
			$PROJECT/** rwl,
			network inet stream,
			signal,
		}
	END
	calls bare bench-calls "$BULK_ADDRESS"
	in_login calls login bench-calls "$BULK_ADDRESS"
	calls landlock bench landlock "$PROJECT" bench-calls "$BULK_ADDRESS" "$SECRET"
	calls apparmor bench apparmor calls bench-calls "$BULK_ADDRESS" "$SECRET"
}

measure_calls() {
	calls outside bench-calls "$BULK_ADDRESS"
	calls unkept cordon run -q --no-undo --allow-connect bulk.test:7000 -- bench-calls bulk.test
	calls cordon cordon run -q --allow-connect bulk.test:7000 -- bench-calls bulk.test "$SECRET"
}
