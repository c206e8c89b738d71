# What count, record and report have in common.
noinst_LTLIBRARIES += libsession.la
libsession_la_SOURCES = \
	tools/session/counter.c tools/session/counter.h \
	tools/session/cpus.c tools/session/cpus.h \
	tools/session/exec_watch.c tools/session/exec_watch.h \
	tools/session/ids.c tools/session/ids.h \
	tools/session/kernel_file.c tools/session/kernel_file.h \
	tools/session/ring.c tools/session/ring.h \
	tools/session/tasks.c tools/session/tasks.h
libsession_la_LIBADD = libworkload.la
