#!/usr/bin/env bats
# Several processes change a tree at random, and undo has to bring back all of it.
# vmtest: cpus=2 append=preempt=full quick=oldest

load ../lib/common
load ../lib/files
load ../lib/undo

fill_workspace() {
	as_user mkdir -p {a,b,c}/{a,b}
	as_user scramble run 1000 1 250
	chmod -R u+rwX .
}

# scramble_and_undo FILESYSTEM FIRST_SEED
scramble_and_undo() {
	local seed after

	enter_filesystem "$1"
	for ((seed = $2; seed < $2 + $(amount 2 25); seed++)); do
		echo "$1, seed $seed"
		remember
		as_user cordon run -q -- scramble run "$seed" 3 "$(amount 120 300)"
		after=$(scramble print)
		undo_restores
		as_user cordon undo --yes --redo
		same "$after" "$(scramble print)"
		undo_restores
	done
}

@test "random changes on ext4 beside the store, and on another ext4" {
	scramble_and_undo home 100
	scramble_and_undo ext4 200
}

@test "random changes on xfs" {
	scramble_and_undo xfs 300
}

@test "random changes on btrfs" {
	scramble_and_undo btrfs 400
}

@test "random changes on tmpfs" {
	scramble_and_undo tmpfs 500
}

@test "random changes on an overlay" {
	scramble_and_undo overlay 600
}

@test "each checkpoint of random changes can be reached, in any order" {
	local round states=()

	enter_filesystem home
	session_start work -q
	for round in 0 1 2 3; do
		states+=("$(scramble print)")
		session_do work "scramble run $((700 + round)) 3 60"
		((round == 3)) || as_user cordon checkpoint work
	done
	session_finish work
	for round in 2 3 0 1; do
		echo "checkpoint $round"
		as_user cordon undo --yes --to $round
		same "${states[round]}" "$(scramble print)"
	done
}

@test "what was kept survives a kill of the launcher or of the daemon at a random moment" {
	local round launcher

	enter_filesystem home
	RANDOM=8
	for ((round = 0; round < $(amount 4 30); round++)); do
		echo "round $round"
		remember
		session_start "work$round" -q
		launcher=$(launcher_of "work$round")
		session_do "work$round" "echo x >first; scramble run $((800 + round)) 3 100000 &"
		sleep "0.$((RANDOM % 10))$((RANDOM % 10))"
		((round % 2 == 0)) || daemon_stop KILL
		kill -KILL "$launcher"
		daemon_ensure
		wait_until no_saver
		undo_restores
	done
}

@test "an undo that is killed at a random moment completes when it is run again" {
	local round journal size

	enter_filesystem home
	RANDOM=9
	for ((round = 0; round < $(amount 4 30); round++)); do
		echo "round $round"
		remember
		rm -rf ~/.local/state/cordon/undo
		as_user cordon run -q -- scramble run $((900 + round)) 3 200
		wait_until no_saver
		journal=$(echo ~/.local/state/cordon/undo/*/journal)
		size=$(stat -c %s "$journal")
		spawn alice cordon undo --yes
		WAIT_STEP=0.001 wait_until has_grown "$journal" "$size"
		sleep "0.0$((RANDOM % 10))$((RANDOM % 10))"
		kill -KILL $! || true
		wait $! || true
		as_user cordon undo --yes
		is_as_before
	done
}

has_grown() {
	(($(stat -c %s "$1") > $2))
}
