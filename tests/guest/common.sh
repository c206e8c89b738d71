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
	"$SRCDIR/scripts/guest" --add="$SRCDIR"/tests/guest/{loop,calls,sweep}.c "$@" "$queued" \
		>"$scratch/guest" 2>&1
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

# says NAME STATUS TEXT...: each text is in that scenario's messages.
says() {
	local text

	result "$1" "$2"
	for text in "${@:3}"; do contains "$err" "$text"; done
}

# What a sweep may refuse on any machine: a variant that makes no sense, a name that needs a mask,
# a generic event that the driver lacks, and a set or a formula on a PMU that is not there.
sweep_causes="no 'edge' field|edge needs a native event|on a fixed counter|no mode is left"
sweep_causes+="|only in kernel mode|has no modes|missing unit mask|needs a mask|has no event for"
sweep_causes+="|its driver has no code for it|no member of @|this machine has no PMU"
# The sweep's work is too short or too busy for an estimate, and an emulated condition may never begin.
sweep_causes+="|too few samples|never idle enough|divides by zero"

queue_sweep() { scenario sweep "sweep _USER _KERNEL _EDGE_COUNT"; }

# swept LEAST [CAUSES]: so many counted, and the others have one of the usual causes, or of these.
swept() {
	result sweep 0
	(($(sed -n 's/^counted\t//p' <<<"$out") >= $1)) || fail "too few counted: $(tail -n 2 <<<"$out")"
	equal "$(grep -vE "^(counted|compared|warned)|$sweep_causes${2:+|$2}" <<<"$out")" ""
	# Only a generic event, or a formula on one, can lack a code in the driver.
	equal "$(grep 'its driver has no code' <<<"$out" | cut -f 2 | grep -vE -e '-|^branches|_PERCENT')" ""
}
