#!/usr/bin/env bats
# A kernel on which programs attach and never run.
# vmtest: append=lsm=landlock,yama quick=newest

load ../lib/common

@test "without the bpf LSM nothing starts, and the fix keeps the other LSMs" {
	active=$(</sys/kernel/security/lsm)
	[[ $active == *yama* && $active != *bpf* ]]

	run -1 timeout 120 cordond
	[[ $output == *"lsm=$active,integrity,bpf "* ]]

	run -125 as_user cordon run -- touch ran
	[[ $output == *"bpf is not among the active security modules"*"lsm=$active,integrity,bpf "* ]]
	[ ! -e ran ]
	run -1 compgen -G '/tmp/cordon-session.*'
	as_user touch ran

	run -1 as_user cordon doctor
	[[ $output == *"sudo cordon setup"*"lsm=$active,integrity,bpf "*"not ready" ]]
	run -1 as_user cordon doctor --json
	[[ $output == *'{"check":"lsm","status":"failed",'* ]]
}
