lib_LTLIBRARIES += libopev.la
include_HEADERS += libop/opev.h
pkgconfig_DATA = libop/opev.pc
EXTRA_DIST += libop/libopev.sym

libopev_la_LDFLAGS = -version-info 0:0:0 -Wl,--version-script=$(srcdir)/libop/libopev.sym
EXTRA_libopev_la_DEPENDENCIES = libop/libopev.sym
libopev_la_SOURCES = \
	libop/base/arena.c \
	libop/base/arena.h \
	libop/base/bits.c \
	libop/base/bits.h \
	libop/base/bounds.h \
	libop/base/fault.c \
	libop/base/fault.h \
	libop/base/file.c \
	libop/base/file.h \
	libop/base/table.c \
	libop/base/table.h \
	libop/base/text.c \
	libop/base/text.h \
	libop/defs/cpu_map.c \
	libop/defs/cpu_map.h \
	libop/defs/defs.c \
	libop/defs/defs.h \
	libop/defs/formula.c \
	libop/defs/formula.h \
	libop/defs/line.c \
	libop/defs/line.h \
	libop/defs/load.c \
	libop/defs/load.h \
	libop/defs/parse.h \
	libop/defs/parse_def.c \
	libop/defs/parse_mask.c \
	libop/defs/parse_pmu.c \
	libop/defs/sources.c \
	libop/host/builtin.c \
	libop/host/builtin.h \
	libop/host/identity.c \
	libop/host/identity.h \
	libop/host/libpfm.c \
	libop/host/libpfm.h \
	libop/host/sysfs.c \
	libop/host/sysfs.h \
	libop/inspect/check.c \
	libop/inspect/cpu_types.c \
	libop/inspect/decode.c \
	libop/inspect/explain.c \
	libop/inspect/format.c \
	libop/inspect/libpfm_table.c \
	libop/inspect/list.c \
	libop/inspect/names.c \
	libop/inspect/names.h \
	libop/resolve/build.c \
	libop/resolve/context.c \
	libop/resolve/context.h \
	libop/resolve/core.c \
	libop/resolve/counter.c \
	libop/resolve/fields.c \
	libop/resolve/finish.c \
	libop/resolve/group.c \
	libop/resolve/libpfm_event.c \
	libop/resolve/masks.c \
	libop/resolve/match.c \
	libop/resolve/modifiers.c \
	libop/resolve/native.c \
	libop/resolve/plan.c \
	libop/resolve/plan.h \
	libop/resolve/pmu_spec.c \
	libop/resolve/resolve.c \
	libop/resolve/resolver.h \
	libop/resolve/spec.c \
	libop/resolve/spec.h \
	libop/resolve/unknown.c \
	libop/resolve/value.c
