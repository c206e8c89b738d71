# shellcheck shell=bash
# Sourced after common.sh, to build for another architecture. Debian's packages for it are unpacked
# in the cache, since multiarch would upgrade the host's libc. The rest is kept in build-ARCH:
#
#   objects/   opev's build tree
#   root/      a root file system with opev installed, its libraries and busybox

: "${top:?source common.sh first}" "${cache:?}"

# The tables in events/generated, by the architecture whose libpfm4 has them.
# shellcheck disable=SC2034 # read by the scripts that source this file
declare -A libpfm_tables=(
	[ppc64el]="power7 power8 power9 power10"
	[arm64]="arm_a64fx arm_ac53 arm_ac57 arm_kunpeng arm_n1 arm_n2 arm_thunderx2 arm_v1 arm_v2
		arm_xgene"
	[armhf]="arm_1176 arm_ac7 arm_ac8 arm_ac9 arm_ac15 qcom_krait"
)

# What a sysroot holds. elfutils needs the three compression libraries.
sysroot_packages=(busybox-static libpfm4{,-dev} libpopt{0,-dev} lib{dw,elf}{1,-dev} zlib1g{,-dev}
	liblzma{5,-dev} libbz2-1.0)

# cross_prepare arm64|armhf|ppc64el: gets the compiler and the sysroot, and selects ARCH for the
# other functions. Other users of build-ARCH wait until cross_release, or until this one exits.
cross_prepare() {
	cross_arch=$1
	case $cross_arch in
	arm64) cross_triplet=aarch64-linux-gnu cross_qemu=qemu-aarch64-static ;;
	armhf) cross_triplet=arm-linux-gnueabihf cross_qemu=qemu-arm-static ;;
	ppc64el) cross_triplet=powerpc64le-linux-gnu cross_qemu=qemu-ppc64le-static ;;
	*) die "cannot build for $cross_arch" ;;
	esac
	cross_dir=$top/build-$cross_arch
	cross_root=$cross_dir/root
	cross_sysroot=$cache/sysroot-$cross_arch-$(cache_key <<<"$(</etc/os-release) ${sysroot_packages[*]}")
	cross_libdir=$cross_sysroot/usr/lib/$cross_triplet

	command -v apt-get >/dev/null || die "cross builds use Debian's packages, and need apt-get"
	# shellcheck disable=SC2154 # set in common.sh
	install_packages "${build_packages[@]}" "gcc-$cross_triplet" "libc6-dev-$cross_arch-cross" \
		"libstdc++6-$cross_arch-cross"
	mkdir -p "$cross_dir" "$cache"
	(
		flock 8
		[ -d "$cross_sysroot" ] || unpack_sysroot
	) 8>"$cross_sysroot.lock"
	exec 9<"$cross_dir"
	flock 9
	grep -qsF "$cross_sysroot" "$cross_dir/objects/Makefile" || rm -rf "$cross_dir/objects"
}

cross_release() { exec 9<&-; }

unpack_sysroot() {
	local work=$cross_sysroot.download package
	local apt=(apt-get -qq -o "APT::Architecture=$cross_arch" -o "APT::Architectures=$cross_arch"
		-o "Dir::State::Lists=$work/lists" -o Dir::State::status=/dev/null
		-o "Dir::Cache=$work/cache" -o "APT::Sandbox::User=$(id -un)")

	say "downloading libraries for $cross_arch"
	rm -rf "$work"
	mkdir -p "$work/lists/partial" "$work/cache"
	quietly "${apt[@]}" update || true # a third party's source may lack the architecture
	(cd "$work" && quietly "${apt[@]}" download "${sysroot_packages[@]}")
	for package in "$work"/*.deb; do
		dpkg -x "$package" "$work/unpacked"
	done
	# Some packages still use /lib.
	if [ -d "$work/unpacked/lib" ]; then
		cp -a --remove-destination "$work/unpacked/lib" "$work/unpacked/usr"
	fi
	mv "$work/unpacked" "$cross_sysroot"
	rm -rf "$work"
}

# cross_cc ARGUMENT...: the compiler, with the sysroot's headers and libraries.
cross_cc() {
	"$cross_triplet-gcc" -std=gnu11 -O2 -D_GNU_SOURCE -I"$top" -I"$cross_sysroot/usr/include" \
		-L"$cross_libdir" "$@"
}

# Builds what has changed, and makes $cross_root afresh.
cross_build() {
	local objects=$cross_dir/objects

	[ -f "$objects/Makefile" ] ||
		configure "$objects" --host="$cross_triplet" --prefix=/usr --sysconfdir=/etc \
			--without-jansson --with-elfutils --without-cunit \
			CC="$cross_triplet-gcc" CFLAGS=-O1 CPPFLAGS="-isystem $cross_sysroot/usr/include" \
			LDFLAGS="-L$cross_libdir -Wl,-rpath-link,$cross_libdir" \
			PKG_CONFIG_LIBDIR="$cross_libdir/pkgconfig" PKG_CONFIG_SYSROOT_DIR="$cross_sysroot"
	build "$objects"
	rm -rf "$cross_root"
	mkdir -p "$cross_root"/usr/{bin,lib}
	quietly make -s -C "$objects" install DESTDIR="$cross_root"

	ln -s usr/bin "$cross_root/bin"
	ln -s usr/lib "$cross_root/lib"
	ln -s usr/lib "$cross_root/lib64"
	cp -L "/usr/$cross_triplet"/lib/{ld*.so.*,lib{c,m,gcc_s,stdc++}.so.?} "$cross_libdir"/lib*.so.? \
		"$cross_libdir"/libbz2.so.1.0 "$cross_root/usr/lib"
	find "$cross_sysroot" -path '*/bin/busybox' -exec cp {} "$cross_root/usr/bin" \;
}

# cross_run PROGRAM ARGUMENT...: runs a static program, or one in $cross_root, under qemu-user.
cross_run() {
	install_packages qemu-user-static
	OPEV_DATA_DIR=$top "$cross_qemu" -L "$cross_root" "$@"
}
