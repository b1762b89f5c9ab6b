# shellcheck shell=bash disable=SC2034 # The scripts that load this file use the variables.
# The kernel series that Cordon is tested on, for the processor in VMTEST_ARCH: amd64 or arm64.

HOST_ARCH=amd64
[[ $HOSTTYPE != aarch64 ]] || HOST_ARCH=arm64
export VMTEST_ARCH=${VMTEST_ARCH:-$HOST_ARCH}

case $VMTEST_ARCH in
amd64)
	# "make test" runs the cases on these two.
	OLDEST_SERIES=6.1
	NEWEST_SERIES=7.2
	# "make test-long" runs every case on these, and the smoke test on the others.
	LONG_SERIES=("$OLDEST_SERIES" 6.12 6.18 "$NEWEST_SERIES")
	SMOKE_SERIES=(6.16 6.17 7.3)
	;;
arm64)
	# Linux 6.1 cannot attach an LSM program here. The suffix names Debian's build with 16 KiB pages.
	OLDEST_SERIES=6.12
	NEWEST_SERIES=6.12
	LONG_SERIES=(6.12)
	SMOKE_SERIES=(6.12-16k)
	;;
*)
	echo "vmtest: VMTEST_ARCH is '$VMTEST_ARCH', and must be amd64 or arm64" >&2
	exit 2
	;;
esac
