# shellcheck shell=bash disable=SC2154 # run sets $out
# Sourced after tap.sh: puts links with OProfile's names on the PATH. The layouts that the tests
# expect are those of OProfile 1.5.

: "${scratch:?}"
mkdir "$scratch/bin"
# libtool's wrapper would hide the name, so the links go to the programs themselves.
programs=$BUILDDIR/.libs
[ -x "$programs/opev" ] || programs=$BUILDDIR
for name in ocount operf opreport opannotate ophelp oparchive opgprof opimport op-check-perfevents; do
	ln -s "$programs/opev" "$scratch/bin/$name"
done
export PATH=$scratch/bin:$PATH OPEV_EXEC_DIR=$programs
export LD_LIBRARY_PATH=$BUILDDIR/.libs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

# lines LINE...: $out is exactly these.
lines() { diff <(printf '%s\n' "$@") - <<<"$out"; }

# valid SCHEMA: $out follows it.
valid() {
	need_program xmllint
	xmllint --noout --schema "$SRCDIR/tools/oprofile/$1.xsd" - <<<"$out"
}

# xpath EXPRESSION EXPECTED
xpath() { equal "$(xmllint --xpath "$1" - <<<"$out")" "$2"; }
