include_HEADERS += plugins/opev-plugin.h

plugindir = $(pkglibdir)/plugins
plugin_ldflags = -module -avoid-version -shared
plugin_LTLIBRARIES = plugins/libpfm-preload.la plugins/oprofile.la plugins/perf.la

# libtool links a plugin again as it installs it, against the installed library.
install_pluginLTLIBRARIES = install-pluginLTLIBRARIES
$(install_pluginLTLIBRARIES): install-libLTLIBRARIES

noinst_LTLIBRARIES += plugins/libcommon.la
plugins_libcommon_la_LIBADD = libsupport.la
plugins_libcommon_la_SOURCES = \
	plugins/common/events.c \
	plugins/common/events.h \
	plugins/common/messages.c \
	plugins/common/messages.h \
	plugins/common/options.c \
	plugins/common/options.h

plugins_perf_la_LDFLAGS = $(plugin_ldflags)
plugins_perf_la_LIBADD = plugins/libcommon.la libopev.la
plugins_perf_la_SOURCES = \
	plugins/perf/commands.c \
	plugins/perf/commands.h \
	plugins/perf/perf.c \
	plugins/perf/rewrite.c \
	plugins/perf/rewrite.h \
	plugins/perf/spelling.c \
	plugins/perf/spelling.h

plugins_oprofile_la_LDFLAGS = $(plugin_ldflags)
plugins_oprofile_la_LIBADD = plugins/libcommon.la libopev.la
plugins_oprofile_la_SOURCES = \
	plugins/oprofile/entry.c \
	plugins/oprofile/entry.h \
	plugins/oprofile/oprofile.c \
	plugins/oprofile/overlay.c \
	plugins/oprofile/overlay.h \
	plugins/oprofile/specs.c \
	plugins/oprofile/specs.h \
	plugins/oprofile/stock.c \
	plugins/oprofile/stock.h

plugins_libpfm_preload_la_LDFLAGS = $(plugin_ldflags)
plugins_libpfm_preload_la_LIBADD = plugins/libcommon.la libopev.la
plugins_libpfm_preload_la_SOURCES = \
	plugins/libpfm/hooks.c \
	plugins/libpfm/libpfm.c \
	plugins/libpfm/names.c \
	plugins/libpfm/names.h
