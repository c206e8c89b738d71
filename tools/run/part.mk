opev_SOURCES += \
	tools/run/environment.c tools/run/environment.h \
	tools/run/known.c tools/run/known.h \
	tools/run/launch.c tools/run/launch.h \
	tools/run/plugins.c tools/run/plugins.h \
	tools/run/run.c \
	tools/run/shims.c tools/run/shims.h \
	tools/run/stand_ins.c tools/run/stand_ins.h \
	tools/run/start.c tools/run/start.h \
	tools/run/swaps.c tools/run/swaps.h

pkglibexec_PROGRAMS += opev-shim
opev_shim_SOURCES = tools/run/shim_main.c tools/run/shim_file.h
opev_shim_LDADD = libsupport.la

dist_man_MANS += docs/man/opev-run.1
