# shellcheck shell=bash
# Helpers for the tests of list, encode, decode, explain and check, and made-up machines.
# shellcheck source=tests/tap.sh
. "$SRCDIR/tests/tap.sh"

# A machine with no PMUs, so that no result depends on the host's.
use_bare_machine() {
	export OPEV_SYSROOT=$scratch/bare
	mkdir "$OPEV_SYSROOT"
}

# encodes EXPECTED ARGUMENT...: the text after "config=" for the one counter of a spec.
encodes() {
	run 0 opev encode "${@:2}"
	equal "${out#* config=}" "$1"
}

# refuses REASON ARGUMENT...
refuses() {
	run 1 opev encode "${@:2}"
	equal "$out" ""
	contains "$err" "$1"
}

# pmu NAME TYPE FILE=TEXT...: adds a PMU to the machine in ./root, and selects that machine.
pmu() {
	local folder=root/sys/bus/event_source/devices/$1 file
	put "$folder/type" "$2"
	for file in "${@:3}"; do
		put "$folder/${file%%=*}" "${file#*=}"
	done
	export OPEV_SYSROOT=$PWD/root
}

cpuinfo() {
	put root/proc/cpuinfo "$@"
	export OPEV_SYSROOT=$PWD/root
}

# x86_cpu VENDOR FAMILY MODEL [STEPPING]
x86_cpu() {
	cpuinfo $'processor\t: 0' $'vendor_id\t: '"$1" $'cpu family\t: '"$2" $'model\t\t: '"$(($3))" \
		$'model name\t: made up' $'stepping\t: '"${4:-0}"
}

intel_pmu() {
	pmu "$@" format/event=config:0-7 format/umask=config:8-15 format/edge=config:18 \
		format/inv=config:23 format/cmask=config:24-31 format/offcore_rsp=config1:0-63
}

hybrid_machine() {
	x86_cpu GenuineIntel 6 0x97
	intel_pmu cpu_core 4 cpus=0-7
	intel_pmu cpu_atom 10 cpus=8-15
}

# power_cpu NAME PVR [DRIVER]
power_cpu() {
	cpuinfo $'processor\t: 0' $'cpu\t\t: '"$1 (architected), altivec supported" \
		$'revision\t: '"2.0 (pvr $2 0200)" '' $'model\t\t: IBM pSeries'
	pmu cpu 4 ${3:+"caps/pmu_name=$3"} format/event=config:0-49 format/pmc=config:16-19 \
		format/unit=config:12-15
}

# arm_core CPU MIDR
arm_core() { put "root/sys/devices/system/cpu/cpu$1/regs/identification/midr_el1" "$2"; }

need_x86_libpfm() {
	[ "$(uname -m)" = x86_64 ] || skip "only an x86 build of libpfm4 has the x86 tables"
}
