# shellcheck shell=bash
# How "cordon check" grows with the rules.

measure_check() {
	local count

	for count in 1000 10000; do
		literal_rules $count none | own_file /home/user/rules.yaml
		cost check.$count 1 cordon check /home/user/rules.yaml 2>/dev/null
	done
}
