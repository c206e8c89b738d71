# shellcheck shell=bash
# What the tests of opev count share.

# shellcheck source=tests/tap.sh
. "$SRCDIR/tests/tap.sh"

PATH=$BUILDDIR/tests/count:$PATH
devices=/sys/bus/event_source/devices
paranoid=$(cat /proc/sys/kernel/perf_event_paranoid 2>/dev/null || echo 3)

# What may be counted is asked of the kernel, not of opev.
need_counters() { may-count user || skip "perf_event_open is not permitted"; }
need_kernel_mode() { may-count kernel || skip "counting kernel mode is not permitted"; }
need_cpus() { may-count cpu || skip "counting whole CPUs is not permitted"; }

need_tracepoints() {
	need_kernel_mode
	[ -r /sys/kernel/tracing/events/raw_syscalls/sys_enter/id ] || skip "tracepoints cannot be read"
}

# Before the first check: starts the file again with a tracefs of its own, if none is mounted.
with_tracefs() {
	local mount='mount -t tracefs none /sys/kernel/tracing'

	[ ! -e /sys/kernel/tracing/events ] && unshare -m sh -c "$mount" 2>/dev/null || return 0
	rm -r "$scratch"
	exec unshare -m sh -c "$mount && exec bash \"\$0\"" "$0"
}

need_msr() {
	need_kernel_mode
	[ -e "$devices/msr/events/tsc" ] || skip "there is no msr PMU"
}

need_two_cpus() {
	need_program taskset
	{ taskset -c 0 true && taskset -c 1 true; } || skip "CPUs 0 and 1 are not both available"
}

need_ordinary_user() {
	if ! confine powerless may-count user || confine powerless may-count kernel; then
		skip "an ordinary user is not held to user mode (perf_event_paranoid is $paranoid)"
	fi
}

# fake_power CPUMASK [UNIT]: a sysroot in which RAPL's events are the time stamp counter. In a unit
# other than Joules, they are shared out as time is.
fake_power() {
	local pmu=root$devices/power event

	need_msr
	need_cpus
	put "$pmu/type" "$(<"$devices/msr/type")"
	put "$pmu/cpumask" "$1"
	put "$pmu/format/event" config:0-7
	for event in energy-cores energy-pkg; do
		put "$pmu/events/$event" event=0x00
		put "$pmu/events/$event.scale" 2.3283064365386962890625e-10
		put "$pmu/events/$event.unit" "${2:-Joules}"
	done
	put "root$devices/msr/type" "$(<"$devices/msr/type")"
	put "root$devices/msr/format/event" config:0-63
	put "root$devices/msr/events/tsc" event=0x00
	put "root$devices/software/type" 1
	put root/proc/cpuinfo "$(</proc/cpuinfo)"
	export OPEV_SYSROOT=$PWD/root
}

# eventually COMMAND...: waits for it to succeed.
eventually() {
	local tries

	for ((tries = 0; tries < 1200; tries++)); do
		"$@" && return
		sleep 0.05
	done
	fail "this never came true: $*"
}

is_gone() { ! grep -qs '^State:.[^Z]' "/proc/$1/status"; }

# value_of EVENT: from the JSON lines in $out.
value_of() { jq --arg event "$1" 'select(.event == $event).value' <<<"$out"; }

# start_count ARG...: opev count in the background, as $counter; end_count STATUS collects it.
start_count() {
	opev count "$@" >count.out 2>count.err &
	counter=$!
}

end_count() {
	local status=0

	wait "$counter" || status=$?
	out=$(<count.out)
	err=$(<count.err)
	[ "$status" = "$1" ] || fail "status $status, not $1: $err"
}

await_counting() { eventually grep -qs 'to stop' count.err; }

# mocking WORDS COMMAND...: runs it on the kernel that tests/mock-kernel.c acts for those words.
mocking() {
	MOCK=$1 LD_PRELOAD=$BUILDDIR/tests/.libs/mock-kernel.so \
		ASAN_OPTIONS="${ASAN_OPTIONS:-}:verify_asan_link_order=0" "${@:2}"
}
