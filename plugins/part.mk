include_HEADERS += plugins/opev-plugin.h

plugindir = $(pkglibdir)/plugins
plugin_ldflags = -module -avoid-version -shared
plugin_LTLIBRARIES = plugins/perf.la

# libtool links a plugin again as it installs it, against the installed library.
install_pluginLTLIBRARIES = install-pluginLTLIBRARIES
$(install_pluginLTLIBRARIES): install-libLTLIBRARIES

noinst_LTLIBRARIES += plugins/libcommon.la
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
