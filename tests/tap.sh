# shellcheck shell=bash
# Sourced by command tests, which speak TAP. A test file defines functions, passes each to
# `check` with a sentence that says what it proves, and ends with `finish`.
#
#   $SRCDIR    the source tree      $BUILDDIR   the build tree (workloads are in tests/)
#   $PWD       an empty folder for each test, removed afterwards
#
# With $ONLY set, just the tests with that text in their sentence or their command are run.

set -u
: "${SRCDIR:?run this through make check}" "${BUILDDIR:?}"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
chmod a+rx "$scratch"

# The guests' kernels and roots outlive a test, though the folder that they are usually in does not.
export OPEV_BUILD_CACHE=${OPEV_BUILD_CACHE:-${XDG_CACHE_HOME:-${HOME:-$scratch}/.cache}/opev-build}

# The user's own definitions must not reach the tests.
unset OPEV_EVENTS OPEV_EVENTS_DIR OPEV_SYSROOT OPROFILE_EVENTS_DIR
export XDG_CONFIG_HOME=$scratch/config XDG_CACHE_HOME=$scratch/cache

# Test files run side by side. One that measures CPU time calls run_alone before its first check.
[ ! -d "$BUILDDIR" ] || { exec 9<"$BUILDDIR" && flock --shared 9; }
run_alone() { flock --exclusive 9; }

tests_run=0 tests_failed=0
readonly SKIPPED=77

# check DESCRIPTION COMMAND...: runs COMMAND in a subshell in which any failure ends the test.
check() {
	local description=$1 log=$scratch/log result
	shift
	[[ "$description $*" == *"${ONLY:-}"* ]] || return 0
	tests_run=$((tests_run + 1))
	mkdir "$scratch/$tests_run"
	(
		set -e
		cd "$scratch/$tests_run"
		exec 9<&-
		"$@"
	) >"$log" 2>&1
	result=$?
	case $result in
	0) echo "ok $tests_run - $description" ;;
	"$SKIPPED") echo "ok $tests_run - $description # SKIP $(tail -n 1 "$log")" ;;
	*)
		tests_failed=$((tests_failed + 1))
		echo "not ok $tests_run - $description"
		sed 's/^/# /' "$log"
		;;
	esac
}

finish() {
	if ((tests_run)); then echo "1..$tests_run"; else echo "1..0 # SKIP no test has '${ONLY:-}'"; fi
}

skip() {
	echo "$*"
	exit "$SKIPPED"
}

fail() {
	echo "$*"
	exit 1
}

need_program() { command -v "$1" >/dev/null || skip "$1 is not installed"; }

need_corpus() { [ -d "${OPEV_CORPUS:-}" ] || skip "OPEV_CORPUS is not set"; }

# run STATUS COMMAND...: expects that exit status, and keeps the output in $out and $err.
run() {
	local expected=$1 status=0
	shift
	"$@" >"$scratch/out" 2>"$scratch/err" || status=$?
	out=$(<"$scratch/out")
	err=$(<"$scratch/err")
	[ "$status" = "$expected" ] || fail "$*: status $status, not $expected"$'\n'"$out"$'\n'"$err"
}

# equal ACTUAL EXPECTED
equal() { [ "$1" = "$2" ] || fail "got '$1', not '$2'"; }

# contains TEXT PART, and lacks TEXT PART
contains() { [[ $1 == *"$2"* ]] || fail "'$2' is not in: $1"; }
lacks() { [[ $1 != *"$2"* ]] || fail "'$2' is in: $1"; }

# holds FILTER: a jq condition on the JSON lines in $out, as an array.
holds() {
	need_program jq
	jq -es "$1" <<<"$out" >/dev/null || fail "$1 does not hold for: $out"
}

# put FILE LINE...: writes a file, and the folders above it.
put() {
	mkdir -p "$(dirname "$1")"
	printf '%s\n' "${@:2}" >"$1"
}
