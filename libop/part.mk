lib_LTLIBRARIES += libopev.la
include_HEADERS += libop/opev.h
pkgconfig_DATA = libop/opev.pc
EXTRA_DIST += libop/libopev.sym

libopev_la_LDFLAGS = -version-info 0:0:0 -Wl,--version-script=$(srcdir)/libop/libopev.sym
EXTRA_libopev_la_DEPENDENCIES = libop/libopev.sym
libopev_la_LIBADD = libsupport.la
libopev_la_SOURCES =

# Each folder uses only those above it.
include libop/base/part.mk
include libop/defs/part.mk
include libop/host/part.mk
include libop/resolve/part.mk
include libop/count/part.mk
include libop/inspect/part.mk
