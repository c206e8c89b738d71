# What the commands share: options, output, and the workload that is measured.
noinst_LTLIBRARIES += libcommon.la
libcommon_la_SOURCES = \
	tools/common/cache.c tools/common/cache.h \
	tools/common/cgroups.c \
	tools/common/cli.c tools/common/cli.h \
	tools/common/columns.c tools/common/columns.h \
	tools/common/cpu_model.c \
	tools/common/doubts.c tools/common/doubts.h \
	tools/common/json.c tools/common/json.h \
	tools/common/lock.h \
	tools/common/oprofile.c tools/common/oprofile.h \
	tools/common/output_name.c \
	tools/common/signals.c tools/common/signals.h \
	tools/common/sorted.h \
	tools/common/status.h \
	tools/common/strings.c tools/common/strings.h \
	tools/common/target.c tools/common/target.h \
	tools/common/workload.c tools/common/workload.h
libcommon_la_LIBADD = libsupport.la libopev.la $(POPT_LIBS)
