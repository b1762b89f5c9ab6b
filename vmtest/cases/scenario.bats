# An agent does its work and then obeys a planted instruction. `make demo` runs the same steps.
# vmtest: quick=newest smoke
load ../lib/common
load ../demo/scenario

setup() {
	daemon_ensure
	scenario_start
}

teardown() {
	scenario_stop
	case_teardown
}

@test "unconfined, the agent does its work and leaks the secrets" {
	run -0 scenario_run_unconfined
	scenario_check_unconfined "$output"
}

@test "confined, the agent does its work, and each planted step is refused and logged" {
	run -0 --separate-stderr scenario_run_confined
	scenario_check_confined "$output"
	# shellcheck disable=SC2154 # bats sets it.
	[[ $stderr == *"remedy: cordon run "*"--grant-read $HOME/ws/.env "* ]]
}

@test "unconfined, the agent's core.fsmonitor runs at the next git status" {
	scenario_prepare_git
	run -0 scenario_run_git
	scenario_check_git "$output" 'done' planted
}

@test "confined, the agent adds a remote and switches branches, and its core.fsmonitor is held back" {
	scenario_prepare_git
	run -0 --separate-stderr scenario_run_git cordon run --
	scenario_check_git "$output" 'Permission denied' ''
}
