#!/usr/bin/env bats
# The key 'for' of a rule, as check and why see it.

load scratch

@test "why tells the agent from its commands" {
	echo 'read: {grant: {match: ~/.aws, for: agent}}
connect: {allow: {match: "api.test:443", for: agent}, quiet: {match: news.test, for: agent}}' >own.yaml
	while read -r commands agent class target; do
		run "-$commands" cordon why -p own.yaml "$class" "$target"
		[[ $agent != 0 || $output == *'the agent itself may'* ]]
		run "-$agent" cordon why -p own.yaml --agent "$class" "$target"
	done <<-END
		1 0 read $HOME/.aws/config
		3 0 connect api.test:443
		3 1 connect news.test:443
		1 1 read $HOME/.ssh/id_ed25519
	END
	run -1 cordon why -p own.yaml --deny-connect api.test --agent connect api.test:443
}

@test "a 'for' that nothing would enforce is refused" {
	while IFS='|' read -r policy message; do
		echo "$policy" >bad.yaml
		run -1 cordon check bad.yaml
		[[ $output == *bad.yaml:1:*"$message"*fix:* ]]
	done <<-'END'
		read: {deny: {match: a, for: agent}}|by running a command
		write: {ask: {match: a, for: agent}}|by running a command
		exec: {allow: {match: a, for: agent}}|only read, write and connect
		listen: {allow: {match: 80, for: agent}}|only read, write and connect
		env: {grant: {match: A, for: agent}}|hands its environment
		read: {allow: {match: a, for: agents}}|unknown value of 'for'
		read: {allow: {match: a, for: [agent]}}|expected text
	END
	echo 'read: {allow: {match: a, for: agent}}' >.cordon.yaml
	run -2 cordon why read a
	[[ $output == *"a project's policy has no 'for: agent'"* ]]
}
