# shellcheck shell=bash
# Sourced after common.sh, to fill the x86 guest's root with the host's own programs.

: "${top:?source common.sh first}" "${cache:?}"

# copy_libraries ROOT FILE...: what those of the files that are programs or libraries need.
copy_libraries() {
	local root=$1 library

	for library in $(ldd "${@:2}" 2>/dev/null | grep -oP '^\s.*?\K/\S+(?= \(0x)' | sort -u); do
		[[ $library == */libopev.so* ]] || cp -L "$library" "$root/usr/lib"
	done
}

# copy_program ROOT NAME
copy_program() {
	local path

	path=$(type -P "$2") || die "there is no program '$2' on this machine"
	cp -L "$path" "$1/usr/bin"
	copy_libraries "$1" "$path"
}

# x86_root ROOT: installs opev from the tree that was built for this machine, with busybox. Sets
# $x86_flags to what a program needs to use that libopev.
x86_root() {
	local root=$1 objects=${BUILDDIR:-$top/build} programs name library
	local -A dir

	# shellcheck disable=SC2154 # set in common.sh
	install_packages "${build_packages[@]}" "${optional_packages[@]}" busybox-static
	[ -f "$objects/Makefile" ] || objects=$top/build-x86
	mkdir -p "$objects" "$root"/usr/{bin,lib}
	# Not on the folder, which the tests hold a lock on.
	(
		flock 8
		[ -f "$objects/Makefile" ] || configure "$objects"
		build "$objects"
		quietly make -s -C "$objects" install-exec install-data DESTDIR="$root"
	) 8>"$objects/guest.lock"
	# shellcheck disable=SC2016 # make expands it
	while read -r name; do
		dir[${name%%=*}]=${name#*=}
	done < <(make -s --no-print-directory -C "$objects" \
		--eval 'guest-dirs: ; @printf "%s\n" bin=$(bindir) lib=$(libdir) include=$(includedir)' guest-dirs)

	ln -s usr/bin "$root/bin"
	ln -s usr/lib "$root/lib"
	ln -s usr/lib "$root/lib64"
	mapfile -t programs < <(find "$root" -type f -perm -u+x ! -name '*.la')
	copy_libraries "$root" "${programs[@]}"
	copy_program "$root" busybox
	# These are loaded on demand, so ldd does not show them.
	for name in libpfm.so.4 libstdc++.so.6 libm.so.6 libgcc_s.so.1; do
		library=$(gcc -print-file-name="$name")
		[ ! -f "$library" ] || cp -L "$library" "$root/usr/lib"
	done
	if [ "${dir[lib]}" != /usr/lib ]; then
		for library in "$root${dir[lib]}"/libopev.so*; do
			ln -s "${library#"$root"}" "$root/usr/lib"
		done
	fi
	echo "PATH=\$PATH:${dir[bin]}" >"$root/environment"
	# shellcheck disable=SC2034 # read by scripts/guest
	x86_flags=(-I"$root${dir[include]}" -L"$root${dir[lib]}")
}
