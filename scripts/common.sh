# shellcheck shell=bash
# Sourced by the other scripts: messages, installing packages, and building.

set -euo pipefail

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# What is slow to make and does not depend on opev's source is shared by all checkouts.
# shellcheck disable=SC2034 # read by the scripts that source this file
cache=${OPEV_BUILD_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/opev-build}

# Debian's names for what a minimal build needs.
# shellcheck disable=SC2034 # read by the scripts that source this file
build_packages=(gcc libc6-dev make autoconf automake libtool pkgconf libpfm4-dev libpopt-dev)
# What the optional parts need.
# shellcheck disable=SC2034
optional_packages=(libjansson-dev libdw-dev libelf-dev libiberty-dev libzstd-dev libcunit1-dev)
# A test that lacks one of these is skipped. libdebuginfod's own package changes its name.
# shellcheck disable=SC2034
test_packages=(bash-completion g++ gfortran golang-go jq libdebuginfod-dev libpapi-dev
	libxml2-utils linux-perf openmpi-bin papi-tools procps strace systemtap-sdt-dev util-linux zstd)
# What building the Debian packages needs besides.
# shellcheck disable=SC2034
deb_packages=(bash-completion build-essential debhelper jq)

say() { echo "${0##*/}: $*" >&2; }

die() {
	say "$@"
	exit 1
}

# Names a cached thing after the description of its inputs on standard input.
cache_key() { sha256sum | cut -c 1-12; }

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
	local output
	output=$("$@" 2>&1) && return
	printf '%s\n' "$output" >&2
	say "failed: $*"
	return 1
}

# install_packages PACKAGE...: installs those that are missing, and fails if it cannot. Where
# there is no apt, it can only list them.
install_packages() {
	local package missing=() as_root=()

	if ! command -v apt-get >/dev/null; then
		say "if what follows fails, install your system's equivalents of: $*"
		return
	fi
	for package; do
		[[ $(dpkg-query -Wf '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
			missing+=("$package")
	done
	((${#missing[@]})) || return 0

	say "installing ${missing[*]}"
	((EUID == 0)) || as_root=(sudo)
	local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
		apt-get -qq -o DPkg::Lock::Timeout=300)
	# One broken source fails the update, though the others may have all that is needed.
	quietly "${apt[@]}" update || true
	quietly "${apt[@]}" install -y --no-install-recommends "${missing[@]}" && return
	say "ask root to run: apt-get install ${missing[*]}"
	return 1
}

# configure DIR [ARGUMENT...]: configures a build tree. Afterwards make keeps it up to date.
configure() {
	local dir=$1
	shift
	say "configuring ${dir#"$top"/}"
	mkdir -p "$dir" || die "building needs a source tree that you can write to"
	(
		# Builds for other machines may start at the same time.
		flock 8 && cd "$top" || exit
		[[ -f Makefile.in && -x configure ]] || quietly autoreconf -fi
	) 8<"$top/scripts" || return
	(cd "$dir" && quietly "$top/configure" "$@")
}

# build DIR [MAKE-ARGUMENT...]
build() { quietly make -s -j"$(nproc)" -C "$@"; }

# run_steps FUNCTION...: a failure ends its step, and the other steps still run.
run_steps() {
	local step start status failed=()

	for step; do
		start=$SECONDS
		printf '\n==== %s\n' "$step"
		set +e
		(
			set -e
			"$step"
		)
		status=$?
		set -e
		((status == 0)) || failed+=("$step")
		echo "==== $step: status $status after $((SECONDS - start)) s"
	done
	((${#failed[@]} == 0)) || die "failed: ${failed[*]}"
	say "passed in $SECONDS s: $*"
}

# choose_steps NAME...: narrows the array `steps` to those named, if any are.
choose_steps() {
	local name

	for name; do
		[[ " ${steps[*]} " == *" $name "* ]] || die "there is no step '$name', only: ${steps[*]}"
	done
	(($# == 0)) || steps=("$@")
}
