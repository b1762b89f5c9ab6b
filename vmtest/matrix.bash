# shellcheck shell=bash disable=SC2034 # The scripts that load this file use the variables.
# The kernel series that Cordon is tested on.

# "make test" runs the cases on these two.
OLDEST_SERIES=6.1
NEWEST_SERIES=7.2
# "make test-long" runs every case on these, and the smoke test on the others.
LONG_SERIES=("$OLDEST_SERIES" 6.12 6.18 "$NEWEST_SERIES")
SMOKE_SERIES=(6.16 6.17 7.3)
