# shellcheck shell=bash
# Sourced after common.sh, to build the x86 guest's kernel: Debian's source with simulated PMU
# registers. Two things are cached, each under a name that follows from what it was made of:
#
#   linux-KEY/    the source and its objects, so that a change of the simulator builds in seconds
#   vmlinux-KEY   the kernel

: "${top:?source common.sh first}" "${cache:?}"

x86_inputs=$top/scripts/x86-guest
x86_source=linux-source-6.12

# x86_kernel: sets $kernel and $kernel_tree, and builds them if they are not there.
x86_kernel() {
	local tree

	install_packages "$x86_source" gcc make bc bison flex libelf-dev xz-utils
	tree=$cache/linux-$({
		stat -c '%s %Y' "/usr/src/$x86_source.tar.xz"
		gcc -dumpfullversion
		grep -hv '^#' "$x86_inputs"/{kernel.config,hooks}
	} | cache_key)
	kernel=$cache/vmlinux-$({ echo "${tree##*/}" && cat "$x86_inputs"/*.[ch]; } | cache_key)
	# shellcheck disable=SC2034 # read by scripts/lint
	kernel_tree=$tree
	[ ! -f "$kernel" ] || return 0

	mkdir -p "$cache"
	(
		flock 8
		[ ! -f "$kernel" ] || exit 0
		[ -f "$tree/.config" ] || unpack_kernel "$tree"
		build_kernel "$tree"
	) 8>"$tree.lock"
}

# The kernel's makefiles must not see the flags of a `make check` that this runs under.
kernel_make() { quietly env -i PATH="$PATH" make -s -j"$(nproc)" -C "$@"; }

unpack_kernel() {
	local tree=$1 file edit

	say "building a kernel in $tree, which takes some minutes, once"
	rm -rf "$tree"
	mkdir "$tree"
	# What is left out is more than half of the source.
	tar -I 'xz -T0' -xf "/usr/src/$x86_source.tar.xz" -C "$tree" --strip-components=1 \
		--exclude='*/Documentation/devicetree' --exclude='*/arch/*/boot/dts' \
		--exclude='*/drivers/gpu/*.[ch]' --exclude='*/drivers/net/*/*.[ch]' \
		--exclude='*/tools/perf' --exclude='*/tools/testing'
	while read -r file edit; do
		sed -i.before "$edit" "$tree/$file"
		! cmp -s "$tree/$file"{,.before} || die "$file of this kernel has no place for: $edit"
	done < <(grep '^[^#]' "$x86_inputs/hooks")

	cat "$tree"/{kernel,arch/x86}/configs/tiny.config "$x86_inputs/kernel.config" >"$tree/wanted"
	kernel_make "$tree" KCONFIG_ALLCONFIG=wanted KCONFIG_CONFIG=.config.new allnoconfig
	if grep '^CONFIG' "$x86_inputs/kernel.config" | grep -vxFf "$tree/.config.new" >&2; then
		die "the kernel did not take these settings"
	fi
	mv "$tree/.config.new" "$tree/.config"
}

build_kernel() {
	local tree=$1 file

	for file in "$x86_inputs"/*.[ch]; do
		cmp -s "$file" "$tree/arch/x86/kernel/${file##*/}" || cp "$file" "$tree/arch/x86/kernel"
	done
	kernel_make "$tree" vmlinux
	cp "$tree/vmlinux" "$kernel.new"
	mv "$kernel.new" "$kernel"
}
