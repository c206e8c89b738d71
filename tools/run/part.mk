opev_SOURCES += \
	tools/run/launch.c \
	tools/run/launch.h \
	tools/run/plugins.c \
	tools/run/plugins.h \
	tools/run/run.c \
	tools/run/start.c \
	tools/run/start.h

dist_man_MANS += docs/man/opev-run.1
