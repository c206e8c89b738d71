# shellcheck shell=bash
# An Ice Lake whose drivers are acted by mock-kernel.c. Their events count page faults.

# shellcheck source=tests/record/common.sh
. "$SRCDIR/tests/record/common.sh"

# fake_pmu NAME TYPE FILE=TEXT...
fake_pmu() {
	local file

	for file in "type=$2" format/{event=config:0-7,umask=config:8-15,edge=config:18} \
		format/{cmask=config:24-31,extra=config1:0-63} "${@:3}"; do
		put "root$devices/$1/${file%%=*}" "${file#*=}"
	done
}

# fake_intel MODEL
fake_intel() {
	need_counters
	put "root$devices/software/type" 1
	put root/proc/cpuinfo 'processor : 0' 'vendor_id : GenuineIntel' 'cpu family : 6' "model : $1"
	put my.events
	export OPEV_SYSROOT=$PWD/root OPEV_EVENTS=$PWD/my.events
}

fake_core() {
	fake_intel 106
	fake_pmu cpu 4 events/slots=event=0,umask=4 events/topdown-retiring=event=0,umask=0x80 \
		events/topdown-fe-bound=event=0,umask=0x82
}

fake_kinds() {
	need_two_cpus
	fake_intel 151
	fake_pmu cpu_core 4 cpus=0
	fake_pmu cpu_atom 10 cpus=1
	put root/sys/devices/system/cpu/online 0-1
	DRIVER+=" kinds"
}

export DRIVER=

# driven STATUS ARG...: runs opev.
driven() { run "$1" mocking "drivers $DRIVER" opev "${@:2}"; }

# group_sizes: of the groups that -V or --dry-run listed in standard input.
group_sizes() {
	awk '/group on/ { n++ } /^ *counter / { size[n]++ } END { for (i = 1; i <= n; i++) print size[i] }' | xargs
}
