ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -include config.h -I$(top_srcdir) -I$(top_srcdir)/include -I$(top_srcdir)/libop \
	-DPKGDATADIR='"$(pkgdatadir)"' -DPKGSYSCONFDIR='"$(sysconfdir)/opev"' \
	-DPKGLIBDIR='"$(pkglibdir)"' -DPKGLIBEXECDIR='"$(pkglibexecdir)"'
# Without errno, a square root is one instruction, and a count need not load libm.
AM_CFLAGS = -std=c11 -fno-math-errno -fvisibility=hidden $(WARN_CFLAGS) $(POPT_CFLAGS)

# Each folder's part.mk adds to these.
bin_PROGRAMS =
pkglibexec_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
include_HEADERS = include/opev.h include/opev-collector.h include/opev-count.h \
	include/opev-plugin.h include/opev-region.h include/opev-sample.h \
	include/opev-spec.h
EXTRA_PROGRAMS =
check_PROGRAMS =
check_LTLIBRARIES =
TESTS =
EXTRA_DIST = LICENSE scripts .clang-format .clang-tidy
dist_man_MANS =
CLEANFILES =

include support/part.mk
include libop/part.mk
include events/part.mk
include tools/part.mk
include docs/part.mk
include plugins/part.mk
include tests/part.mk
include packaging/part.mk
