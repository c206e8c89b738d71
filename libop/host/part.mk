libopev_la_SOURCES += \
	libop/host/builtin.c libop/host/builtin.h \
	libop/host/identity.c libop/host/identity.h \
	libop/host/libpfm.c libop/host/libpfm.h \
	libop/host/sysfs.c libop/host/sysfs.h
