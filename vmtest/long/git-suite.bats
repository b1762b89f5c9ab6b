# Scripts of git's own test suite, in a session. Each makes its repositories in the workspace, where
# they are vetted. git-suite.differences explains each test that fails there.
# vmtest: append=git_tests=1
load ../lib/common
load ../lib/confine

SUITE=/var/tmp/git-suite
DIFFERENCES=$BATS_TEST_DIRNAME/git-suite.differences
SCRIPTS=(t1090 t1302 t1307 t1401 t1505 t2007 t2020 t2027 t2060 t2401 t2402 t2403 t2404 t2405 t3402
	t3405 t3407 t3429 t3501 t3506 t3904 t4151 t5404 t5523 t5525 t5605 t5609 t6040 t6501 t7402 t7411 t7607)
# These write hooks or made-up keys in place, or lead git to a directory whose name does not end in
# ".git". In the workspace that is taken back after a second, so what fails there depends on timing.
PLANTING=(t0002 t1303 t5403 t7409 t7503)

setup_file() {
	mkdir -p /mnt/git_tests $SUITE
	mount -t 9p -o ro,trans=virtio,version=9p2000.L,msize=512000 git_tests /mnt/git_tests
	tar -xf /mnt/git_tests/git-tests.tar -C $SUITE
	chown -R alice: $SUITE
	# The tests discard changes all the time, which the default profile asks about.
	echo 'command: {grant: [git reset --hard, git -C super reset --hard, git clean -f, git push -f,
		git push --force, rm -rf .git]}' | tr '\t' ' ' >$SUITE/policy.yaml
}

# failures SCRIPT ROOT [WRAPPER...]: prints the numbers of the tests that fail. A shell expands ROOT.
failures() {
	local log=$BATS_TEST_TMPDIR/$1.log

	as_user GIT_TEST_INSTALLED=/usr/bin "${@:3}" \
		sh -c "cd $SUITE/t && exec sh $1-*.sh --no-chain-lint --root=$2" &>"$log" || true
	grep -qE '^1\.\.[1-9]' "$log" || { cat "$log" >&2 && echo unfinished; }
	awk '/^not ok/ && !/# TODO/ { printf "%s%s", separator, $3; separator = "," }' "$log"
}

@test "in the workspace, only the tests that are explained differ from outside" {
	local script found

	for script in "${SCRIPTS[@]}"; do
		found=$(failures "$script" "$PWD" cordon run -p $SUITE/policy.yaml --)
		[[ ! $found ]] || echo "$script $found"
		grep -aE '^(not ok|  )' "$BATS_TEST_TMPDIR/$script.log" >&2 || true
		case_setup
	done >"$BATS_TEST_TMPDIR/found"
	echo "# $(cat "$BATS_TEST_TMPDIR"/*.log | grep -ac '^ok') tests of git's pass" >&3
	same "$(awk '/^t/ { print $1, $2 }' "$DIFFERENCES")" "$(<"$BATS_TEST_TMPDIR/found")"
}

@test "those scripts, and the ones that plant hooks, pass outside, and in a session's TMPDIR" {
	local script scripts

	mapfile -t scripts < <(grep -o '^t[0-9]*' "$DIFFERENCES")
	for script in "${scripts[@]}" "${PLANTING[@]}"; do
		same "$script" "$script$(failures "$script" "$PWD")"
		# shellcheck disable=SC2016 # The session's shell expands it.
		same "$script" "$script$(failures "$script" '$TMPDIR' cordon run -p $SUITE/policy.yaml --)"
	done
}
