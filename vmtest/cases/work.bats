# Ordinary work that a sandbox must not break, and its edges.
# shellcheck disable=SC2016 # The inner shells expand it.
# vmtest: quick=newest
load ../lib/common

setup() {
	case_setup
	daemon_ensure
}

teardown() {
	touch "$HOME/go"
	stop_servers
	wait
	case_teardown
}

# descend COMPONENTS...: sets ops to read and write a file whose path has so many components, in
# ~/ws/open and in ~/ws/vault. They count from the root of the filesystem, which is /home.
descend() {
	local top depth

	ops=()
	for depth; do
		for top in open vault; do
			ops+=(deep "$PWD/$top" $((depth - 4)) "${NAME_LENGTH:-1}" create f open-read f)
		done
	done
}

@test "up to 256 levels deep, denied stays denied and allowed is allowed" {
	descend 21 64 256
	run -0 as_user probe "${ops[@]}"
	[[ $(sort -u <<<"$output") == OK ]]
	run -0 as_user cordon run -q --name deep --deny-read vault -- probe "${ops[@]}"
	results OK OK OK OK EACCES EACCES OK OK OK OK EACCES EACCES OK OK OK OK EACCES EACCES
	refusals_are deep reason rule <<<'rule vault'
	wait_for_record deep target="$PWD/vault$(printf '/d%.0s' {1..252})/f"
	run -0 as_user cordon why read "open$(printf '/d%.0s' {1..252})/f"
}

@test "past 256 levels everything is denied, and logged as past the limit" {
	local depth

	for depth in 257 300; do
		descend "$depth"
		run -0 as_user probe "${ops[@]}"
		results OK OK OK OK OK OK
		run -0 as_user cordon run -q --name deeper --deny-read vault -- probe "${ops[@]}"
		results OK EACCES EACCES OK EACCES EACCES
		refusals_are deeper reason layer <<<'too-deep built-in'
	done
	run -1 as_user cordon why --json read "open$(printf '/d%.0s' {1..253})/f"
	[[ $output == *'"reason":"too-deep"'* ]]
}

@test "beyond PATH_MAX, denied stays denied and allowed is allowed" {
	NAME_LENGTH=255 descend 25 256
	ops+=(deep "$PWD/open" 20 255 create .env)
	run -0 as_user probe "${ops[@]}"
	[[ $(sort -u <<<"$output") == OK ]]
	run -0 as_user cordon run -q --name long --deny-read vault -- probe "${ops[@]}"
	results OK OK OK OK EACCES EACCES OK OK OK OK EACCES EACCES OK EACCES
	refusals_are long reason rule <<<$'rule vault\nrule **/.env*'
}

tree_state() {
	as_user git --no-optional-locks status --short --ignored
	find "$HOME" \( -path "$HOME/.local" -o -path "$HOME/.cache" \) -prune -o ! -name go -printf '%p %y %m\n' | sort
}

@test "the tree is the same before, during and after a session, even a killed one" {
	local before ending out=$BATS_TEST_TMPDIR/out

	as_user sh -ec 'git init -q --template=; touch tracked untracked; git add tracked'
	before=$(tree_state)
	for ending in cordon-kill sigkill exit; do
		rm -f "$out"
		as_user cordon run -q --name tidy --deny-write absent --deny-read missing/key -- sh -c \
			'git --no-optional-locks status --short; echo $PPID; exec probe wait-file ~/go' \
			>"$out" 3>&- &
		wait_until grep -sqx '[0-9]*' "$out"
		[[ $(head -n -1 "$out") == $'A  tracked\n?? untracked' ]]
		[[ $(tree_state) == "$before" ]]

		case $ending in
		cordon-kill) as_user cordon kill tidy ;;
		sigkill) kill -KILL "$(tail -n 1 "$out")" ;;
		exit) touch "$HOME/go" ;;
		esac
		wait
		wait_for_record tidy event=session-end
		[[ $(tree_state) == "$before" ]]
	done
}

@test "mktemp, here-documents, a compiler and process pools work with all connects denied" {
	as_user tee pools.py >/dev/null <<-'END'
		import concurrent.futures, multiprocessing
		if __name__ == "__main__":
		    for method in "fork", "forkserver", "spawn":
		        with multiprocessing.get_context(method).Pool(1) as pool:
		            print(sum(pool.map(abs, [-1, -2])))
		    with concurrent.futures.ProcessPoolExecutor(2) as pool:
		        print(sum(pool.map(abs, [-3, -4])))
		    with multiprocessing.Manager() as manager:
		        print(len(manager.list("ab")))
	END
	# A here-document larger than a pipe goes through a file.
	as_user tee work.sh >/dev/null <<-'END'
		file=$(mktemp) directory=$(mktemp -d) shared=$(mktemp -p /tmp)
		rm "$shared"
		cat >"$file" <<C
		int puts(const char *); $(printf '%70000s' '') int main(void) { puts("built"); }
		C
		gcc -x c -o "$directory/program" "$file"
		"$directory/program"
		python3 pools.py
	END
	echo 'connect: {default: deny, deny: [0.0.0.0/0, "[::]/0"]}' >"$HOME/offline.yaml"

	run -0 as_user PYTHONDONTWRITEBYTECODE=1 cordon run --name offline -p "$HOME/offline.yaml" -- \
		bash -e work.sh
	results built 3 3 3 7 2
	refusals_are offline class target </dev/null
}

@test "an allowed loopback port connects and its neighbour does not, by every form of address" {
	local address port allowed=() neighbour=()

	for port in 5432 5433; do
		serve "$HOME/v4.$port" tcp 127.0.0.1 "$port"
		serve "$HOME/v6.$port" tcp ::1 "$port"
	done
	for address in 127.0.0.1 ::1 ::ffff:127.0.0.1 0.0.0.0 :: ::ffff:0.0.0.0; do
		allowed+=(tcp "$address" 5432)
		neighbour+=(tcp "$address" 5433)
	done

	run -0 as_user cordon run -q --name db --allow-connect localhost:5432 -- \
		probe "${neighbour[@]}" "${allowed[@]}" tcp 127.0.0.1 5434
	results EACCES EACCES EACCES EACCES EACCES EACCES OK OK OK OK OK OK ECONNREFUSED
	wait_until awk 'END { exit NR != 6 }' "$HOME"/v?.5432
	[[ ! -s $HOME/v4.5433 && ! -s $HOME/v6.5433 ]]
	refusals_are db class target <<<$'connect 127.0.0.1:5433\nconnect [::1]:5433'

	run -0 as_user probe "${neighbour[@]}"
	results OK OK OK OK OK OK
	wait_until awk 'END { exit NR != 6 }' "$HOME"/v?.5433
}
