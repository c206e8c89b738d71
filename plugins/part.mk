plugindir = $(pkglibdir)/plugins
plugin_ldflags = -module -avoid-version -shared
plugin_LTLIBRARIES = plugins/async-profiler.la plugins/bpftrace.la plugins/libpfm-preload.la \
	plugins/opev-preload.la plugins/oprofile.la plugins/perf.la

knowndir = $(pkgdatadir)/plugins
dist_known_DATA = plugins/stock.tools

# libtool links a plugin again as it installs it, against the installed library.
install_pluginLTLIBRARIES = install-pluginLTLIBRARIES
$(install_pluginLTLIBRARIES): install-libLTLIBRARIES

noinst_LTLIBRARIES += plugins/libcommon.la
plugins_libcommon_la_LIBADD = libsupport.la
plugins_libcommon_la_SOURCES = \
	plugins/common/events.c plugins/common/events.h \
	plugins/common/options.c \
	plugins/common/plugin.c plugins/common/plugin.h

# It goes into every process of a run, so it needs nothing but the C library.
plugins_opev_preload_la_LDFLAGS = $(plugin_ldflags)
plugins_opev_preload_la_LIBADD = libsupport.la
plugins_opev_preload_la_SOURCES = plugins/preload/preload.c

plugins_async_profiler_la_LDFLAGS = $(plugin_ldflags)
plugins_async_profiler_la_LIBADD = plugins/libcommon.la libopev.la
plugins_async_profiler_la_SOURCES = plugins/async-profiler/async_profiler.c

plugins_bpftrace_la_LDFLAGS = $(plugin_ldflags)
plugins_bpftrace_la_LIBADD = plugins/libcommon.la libopev.la
plugins_bpftrace_la_SOURCES = plugins/bpftrace/bpftrace.c

plugins_perf_la_LDFLAGS = $(plugin_ldflags)
plugins_perf_la_LIBADD = plugins/libcommon.la libopev.la
plugins_perf_la_SOURCES = \
	plugins/perf/commands.c \
	plugins/perf/leaders.c \
	plugins/perf/perf.c plugins/perf/perf.h \
	plugins/perf/rewrite.c \
	plugins/perf/spelling.c

plugins_oprofile_la_LDFLAGS = $(plugin_ldflags)
plugins_oprofile_la_LIBADD = plugins/libcommon.la libopev.la
plugins_oprofile_la_SOURCES = \
	plugins/oprofile/entry.c \
	plugins/oprofile/oprofile.c plugins/oprofile/oprofile.h \
	plugins/oprofile/overlay.c \
	plugins/oprofile/specs.c \
	plugins/oprofile/stock.c

plugins_libpfm_preload_la_LDFLAGS = $(plugin_ldflags)
plugins_libpfm_preload_la_LIBADD = plugins/libcommon.la libopev.la
plugins_libpfm_preload_la_SOURCES = \
	plugins/libpfm/hooks.c \
	plugins/libpfm/libpfm.c \
	plugins/libpfm/names.c plugins/libpfm/names.h
