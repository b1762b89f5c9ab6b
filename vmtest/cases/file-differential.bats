# Seeded random policies: the kernel's answers against those of the reference in tests/support.

load ../lib/common
load ../lib/files

@test "at least 5,000 real system calls agree with the reference" {
	local seeds=24 seed counts allowed=0 refused=0 forks=(-p /tmp/files.forks.yaml)

	[[ ! ${CORDON_LONG:-} ]] || seeds=100
	as_user differential prepare
	as_user differential control
	# These match nothing, and make every other table one with forks.
	printf '%s\n' 'read:' ' deny:' '  - "**/unused'{1..100}'"' >"${forks[1]}"
	for ((seed = 1; seed <= seeds; seed++)); do
		differential policy "$seed" >/tmp/files.yaml
		counts=$(as_user cordon run -q -p none -p /tmp/files.yaml "${forks[@]:0:seed % 2 * 2}" --allow-read /usr \
			--allow-exec /usr -- differential check "$seed") || {
			echo "seed $seed:"
			cat /tmp/files.yaml
			return 1
		}
		allowed=$((allowed + ${counts% *})) refused=$((refused + ${counts#* }))
	done
	echo "# $allowed calls allowed and $refused refused, under $seeds policies" >&3
	((allowed + refused >= 5000 && allowed >= 1000 && refused >= 1000))
}
