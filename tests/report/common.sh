# shellcheck shell=bash
# What the tests of opev report share. Most write a profile with known contents: see make-profile.c.

# shellcheck source=tests/tap.sh
. "$SRCDIR/tests/tap.sh"

if [ "$WITH_ELFUTILS" != yes ]; then
	echo "1..0 # SKIP opev report is not built"
	exit
fi

PATH=$BUILDDIR/tests/report:$BUILDDIR/tests/count:$PATH
# perf keeps copies of binaries there, and opev report looks for them.
export HOME=$scratch

readonly LOAD=0x10000000 KERNEL=0xffffffff81000000
# Bits of sample_type, for an `event` line.
# shellcheck disable=SC2034 # read by the tests
readonly CHAINS=0x20

# Workloads and fixtures are built without the suite's sanitizers.
# shellcheck disable=SC2086 # CC may be several words
compile() { $CC "$@"; }

# make_binary FILE BUILD-ID|none [FLAG...]: a library with one function on each of lines 1 to 4.
make_binary() {
	local id=$2

	[ "$id" = none ] || id=0x$id
	printf '%s\n' 'int alpha(int n) { return n + 1; }' 'int beta(int n) { return n * 3; }' \
		'static int hidden(int n) { return n - 5; }' 'int top(int n) {' \
		'	return hidden(n) + beta(n);' '}' >code.c
	compile -g -O0 -shared -fPIC -Wl,--build-id="$id" -o "$1" code.c "${@:3}"
}

# map FILE BUILD-ID|- [BASE]: the line that maps its code, with address 0 at BASE.
map() {
	local offset address size

	read -r _ offset address _ size _ < <(readelf -lW "$1" | grep 'LOAD.* R E ')
	echo "map $((${3:-$LOAD} + address)) $size $offset $2 $(realpath "$1")"
}

# address_of FILE SYMBOL: as linked.
address_of() { nm "$1" | awk -v name="$2" '$3 == name { print "0x" $1 }'; }

# at FILE SYMBOL [BASE]: an address in that function, once mapped.
at() { echo $((${3:-$LOAD} + $(address_of "$1" "$2") + 4)); }

# make_kernel ROOT TEXT-ADDRESS: a machine whose kernel has the build id 01020304.
make_kernel() {
	local size='\4\0\0\0' type='\3\0\0\0'

	[ "$(printf '\1\0' | od -An -td2)" -eq 1 ] || size='\0\0\0\4' type='\0\0\0\3'
	mkdir -p "$1/proc" "$1/sys/kernel"
	printf '%x %s\n' $(($2)) 'T _text' $(($2 + 0x100)) 't fault' $(($2 + 0x200)) 'T clear' \
		$(($2 + 0x300)) 'D data' >"$1/proc/kallsyms"
	printf '%b' "$size$size${type}GNU\0" '\01\02\03\04' >"$1/sys/kernel/notes"
}

# kernel_map BUILD-ID|-
kernel_map() { echo "map $KERNEL 0x1000 $KERNEL $1 [kernel.kallsyms]_text"; }
in_kernel() { printf '0x%x' $((KERNEL + $1)); }

# rows FIELD...: those fields of each JSON line in $out, with a comma between lines.
rows() {
	local fields

	fields=$(printf '.%s,' "$@")
	# From 1.7 on, jq keeps a number as it was written, 50.0 say, until it calculates with it.
	jq -rs "map([${fields%,}] | map((numbers + 0) // . | tostring) | join(\" \")) | join(\", \")" <<<"$out"
}

# reports 'FIELD...' EXPECTED ARGUMENT...: compares the rows of opev report --json.
reports() {
	need_program jq
	run 0 opev report --json "${@:3}"
	# shellcheck disable=SC2086 # a list of fields
	equal "$(rows $1)" "$2"
}

need_sampling() {
	need_program jq
	may-count user || skip 'perf_event_open is not permitted'
}

need_perf() {
	need_sampling
	perf --version >/dev/null 2>&1 || skip 'perf is not installed'
}

perf_record() { perf record -q --no-buildid-cache --no-bpf-event -e cpu-clock:u "$@"; }
