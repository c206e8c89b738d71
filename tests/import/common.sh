# shellcheck shell=bash
# What the tests of opev import share.

# shellcheck source=tests/tap.sh
. "$SRCDIR/tests/tap.sh"

# list FILE ROW...: writes a JSON list. Each ROW is an object's members, with ' for ".
list() {
	local rows
	rows=$(printf '{%s},\n' "${@:2}" | tr "'" '"')
	put "$1" "[${rows%,}]"
}

# import ARGUMENT...: leaves the result in $out and $err, and in the file `imported`.
import() {
	[ "$WITH_JANSSON" = yes ] || skip "built without jansson"
	run 0 opev import json "$@"
	printf '%s\n' "$out" >imported
}

# refused STATUS MESSAGE ARGUMENT...
refused() {
	[ "$WITH_JANSSON" = yes ] || skip "built without jansson"
	run "$1" opev import json "${@:3}"
	contains "$err" "$2"
}

has_line() { grep -qxF -- "$1" imported || fail "no line '$1' in: $(<imported)"; }

# skipped NAME REASON: the file says why it lacks NAME.
skipped() {
	contains "$(grep -F -- "# $1 is skipped: " imported)" "$2"
	! grep -qF -- "name:$1 " imported || fail "$1 is defined"
}

# encodes CPU SPEC CONFIG [CONFIG1]: with the imported file, and with no message.
encodes() {
	run 0 opev encode --json --events-file imported --cpu-type "$1" "$2"
	equal "$err" ""
	holds "[.[0].counters[] | .config, .config1] == [\"$3\", \"${4:-0x0}\"]"
}

# pmu NAME TYPE FIELD=BITS...: describes a PMU under ./root.
pmu() {
	local folder=root/sys/bus/event_source/devices/$1 format
	put "$folder/type" "$2"
	for format in "${@:3}"; do
		put "$folder/format/${format%%=*}" "${format#*=}"
	done
}

# An Alder Lake under ./root.
hybrid_root() {
	put root/proc/cpuinfo 'processor : 0' 'vendor_id : GenuineIntel' 'cpu family : 6' \
		'model : 151' 'stepping : 2'
	pmu cpu_core 4 event=config:0-7
	pmu cpu_atom 10 event=config:0-7
	put root/sys/bus/event_source/devices/cpu_core/cpus 0-1
	put root/sys/bus/event_source/devices/cpu_atom/cpus 2-3
}
