lib_LTLIBRARIES += libopev.la
pkgconfig_DATA = libop/opev.pc
EXTRA_DIST += libop/libopev.sym

# nodelete: each new load would use up one of the few namespaces, for libpfm4.
libopev_la_LDFLAGS = -version-info 2:0:2 -Wl,--version-script=$(srcdir)/libop/libopev.sym \
	-Wl,-z,nodelete
EXTRA_libopev_la_DEPENDENCIES = libop/libopev.sym
libopev_la_LIBADD = libsupport.la
libopev_la_SOURCES = libop/opev-private.h libop/opev-private-meter.h

# Each folder uses only those above it.
include libop/base/part.mk
include libop/spec/part.mk
include libop/defs/part.mk
include libop/host/part.mk
include libop/formula/part.mk
include libop/resolve/part.mk
include libop/count/part.mk
include libop/state/part.mk
include libop/sample/part.mk
include libop/estimate/part.mk
include libop/region/part.mk
include libop/meter/part.mk
include libop/inspect/part.mk

# An archive takes no notice of hidden visibility. So its members become one, whose inner names
# can be local.
install-exec-local: install-libLTLIBRARIES
	archive='$(DESTDIR)$(libdir)/libopev.a'; test $(enable_static) = no || { \
		$(LD) -r --force-group-allocation --whole-archive "$$archive" -o libopev-all.o && \
		$(OBJCOPY) --wildcard --keep-global-symbol='opev_*' --remove-section='.gnu.lto_*' \
			libopev-all.o && \
		rm "$$archive" && $(AR) crs "$$archive" libopev-all.o && chmod 644 "$$archive"; }
CLEANFILES += libopev-all.o
