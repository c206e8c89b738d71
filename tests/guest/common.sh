# shellcheck shell=bash
# A guest is booted once for each file: `scenario` queues a command, `boot` runs them all, and
# `result` then gives a test one command's outcome.

# shellcheck source=tests/tap.sh
. "$SRCDIR/tests/tap.sh"

queued=

# In an x86 guest, the simulator's parameters, which a scenario may change and must put back.
# shellcheck disable=SC2034 # read by the tests
simulator=/sys/module/pmu_sim/parameters

# scenario NAME COMMAND
scenario() {
	queued+="($2) >out 2>err; echo $1 status \$?; sed 's/^/$1 out /' out; sed 's/^/$1 err /' err"$'\n'
}

# boot OPTION... ARCHITECTURE
boot() {
	"$SRCDIR/scripts/guest" --add "$SRCDIR/tests/guest/loop.c" --add "$SRCDIR/tests/guest/calls.c" \
		"$@" "$queued" >"$scratch/guest" 2>&1
	queued=
}

# result NAME STATUS: expects that status, and sets $out and $err.
result() {
	out=$(sed -n "s/^$1 out //p" "$scratch/guest")
	err=$(sed -n "s/^$1 err //p" "$scratch/guest")
	grep -qx "$1 status $2" "$scratch/guest" || fail "$1 did not end with $2: $(<"$scratch/guest")"
}

# repeat N SPEC: a comma list.
repeat() { yes "$2" | head -n "$1" | paste -sd,; }
