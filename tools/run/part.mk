opev_SOURCES += \
	tools/run/environment.c \
	tools/run/known.c \
	tools/run/launch.c \
	tools/run/plugins.c \
	tools/run/run.c tools/run/run.h \
	tools/run/shims.c \
	tools/run/stand_ins.c

pkglibexec_PROGRAMS += opev-shim
opev_shim_SOURCES = tools/run/shim_main.c tools/run/shim_file.h
opev_shim_LDADD = libsupport.la

dist_man_MANS += docs/man/opev-run.1
