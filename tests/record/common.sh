# shellcheck shell=bash
# What the tests of opev record share. Stock perf is the judge of what a profile holds.

# shellcheck source=tests/count/common.sh
. "$SRCDIR/tests/count/common.sh"

PATH=$BUILDDIR/tests/record:$PATH
library=$BUILDDIR/tests/record/.libs/library.so
# shellcheck disable=SC2034 # for the tests
readonly FAULTS=page-faults:1:0:0:1 FAULTS_NAME=page-faults:0:0:1
# perf must not see the user's settings or cache, nor ask a server for symbols.
export HOME=$scratch LC_ALL=C
unset DEBUGINFOD_URLS

need_perf() {
	need_counters
	perf version >/dev/null 2>&1 || skip "perf is not installed"
}

need_report() { [ "$WITH_ELFUTILS" = yes ] || skip "opev report is not built"; }

need_mounts() { unshare -m mount -t tmpfs none . 2>/dev/null || skip "mounting is not permitted"; }

# record ARG...: into the file `data`. A ring holds 13,000 samples, so a test with fewer loses none.
record() { run 0 opev record -o data "$@"; }

# list_samples FIELDS [OPTION...]: leaves a line for each sample of `data` in the file `samples`.
list_samples() {
	perf script -i data -F "$@" >samples 2>perf.err || fail "perf script: $(<perf.err)"
}

# how_many PATTERN: of the samples listed.
how_many() { grep -cE -- "$1" samples || true; }

# between NUMBER LEAST MOST
between() { ((${1:--1} >= $2 && $1 <= $3)) || fail "'$1' is not from $2 to $3"; }

# has_faults FUNCTION N: a function's own code and stack may take a few more.
has_faults() { between "$(how_many "(^| )$1( |\$)")" "$2" $(($2 + 3)); }

# samples_said: the total in opev's last message.
samples_said() { sed -n 's/^opev: wrote \([0-9]*\) sample.*/\1/p' <<<"$err"; }

build_id_of() {
	readelf -n "$1" | sed -n 's/.*Build ID: //p' | grep . || echo "none in $1"
}

need_build_ids() {
	need_program readelf
	readelf -n "$library" | grep -q 'Build ID' || skip "the linker adds no build ids"
}

# in_background COMMAND...: as $!; it is killed if the test ends first.
in_background() {
	"$@" &
	background+=($!)
	trap 'kill -KILL "${background[@]}" 2>/dev/null || true' EXIT
}

# start_record ARG...: in the background, as $recorder; end_record STATUS collects it.
start_record() {
	in_background opev record "$@" 2>record.err
	recorder=$!
}

end_record() {
	local status=0

	wait "$recorder" || status=$?
	err=$(<record.err)
	[ "$status" = "$1" ] || fail "status $status, not $1: $err"
}

await_recording() { eventually grep -qs 'to stop' record.err; }
await_pause() { eventually test -e "$1"; }
