libopev_la_SOURCES += \
	libop/host/builtin.c \
	libop/host/context.c libop/host/context.h \
	libop/host/core.c \
	libop/host/libpfm.c libop/host/libpfm.h \
	libop/host/pmu.c libop/host/pmu.h \
	libop/host/probe.h \
	libop/host/probe_file.c \
	libop/host/probe_function.c \
	libop/host/probe_marker.c \
	libop/host/symbol.c libop/host/symbol.h \
	libop/host/sysfs.c libop/host/sysfs.h
