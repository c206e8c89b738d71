# shellcheck shell=bash
# What the tests of opev run share.

# shellcheck source=tests/cli/common.sh
. "$SRCDIR/tests/cli/common.sh"

PATH=$BUILDDIR/tests/count:$BUILDDIR/tests/plugins:$PATH
unset OPROFILE_EVENTS_DIR
# A preload comes before the sanitizer's own library.
export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}verify_asan_link_order=0

need_kernel_mode() { may-count kernel || skip "counting kernel mode is not permitted"; }

# define LINE...: an event file for the rest of the test.
define() {
	put test.events "$@"
	export OPEV_EVENTS=$PWD/test.events
}

define_faults() {
	define 'name:KERNEL_FAULTS base:page-faults mode:kernel' \
		'name:USER_FAULTS base:page-faults mode:user' "$@"
}

skylake() {
	need_x86_libpfm
	x86_cpu GenuineIntel 6 0x55 4
	intel_pmu cpu 4 format/any=config:21 format/ldlat=config1:0-15 format/frontend=config1:0-23
}

# On a host with several kinds of core, a made-up CPU's raw code is another CPU's, and is not opened.
need_plain_host() {
	local kinds=(/sys/bus/event_source/devices/*/cpus)

	((${#kinds[@]} < 2)) || skip "this machine has several kinds of core"
}

one_kind_of_core() {
	x86_cpu GenuineIntel 6 0x55 4
	intel_pmu cpu 4
}

own_tmp() {
	mkdir tmp
	export TMPDIR=$PWD/tmp
}

# compile ARG...: as the build does. compile_plain leaves the sanitizers out.
compile() {
	local compiler
	read -ra compiler <<<"$CC $CFLAGS -D_GNU_SOURCE $LDFLAGS"
	"${compiler[@]}" "$@"
}

compile_plain() { CFLAGS='' LDFLAGS='' compile "$@"; }

# mocked COMMAND...: runs it on a pretended core PMU, which writes what is opened to ./opened.
mocked() {
	[ -e mock.so ] ||
		compile_plain -shared -fPIC -I"$SRCDIR" -o mock.so "$SRCDIR/tests/mock-kernel.c" -ldl
	MOCK=log MOCK_PMU_LOG=$PWD/opened LD_PRELOAD=$PWD/mock.so${LD_PRELOAD:+:$LD_PRELOAD} "$@"
}

# A sanitized preload needs a sanitized program.
need_plain_build() { [[ $CFLAGS != *-fsanitize* ]] || skip "the preload is built with sanitizers"; }

# between VALUE LOW HIGH
between() { (($1 >= $2 && $1 <= $3)) || fail "$1 is not between $2 and $3"; }

# adapts EXPECTED ARG...: the adapted command, unquoted and with one blank between arguments.
adapts() {
	local words
	run 0 opev run --dry-run "${@:2}"
	eval "words=($out)"
	[[ ${words[0]} != OPROFILE_EVENTS_DIR=* ]] || overlay=${words[0]#*=} words=("${words[@]:1}")
	: "${overlay:=}"
	equal "${words[*]}" "$1"
}

# keeps ARG...: the command is not changed.
keeps() { adapts "$*" "$@"; }

# declines REASON ARG...
declines() {
	run 1 opev run --dry-run "${@:2}"
	equal "$out" ""
	contains "$err" "$1"
}
