include tools/session/part.mk

# All but the entry point, so that unit tests can link it.
noinst_LTLIBRARIES += libcount.la
libcount_la_SOURCES = \
	tools/count/cpu_times.c tools/count/cpu_times.h \
	tools/count/estimate.c tools/count/estimate.h \
	tools/count/group.c tools/count/group.h \
	tools/count/meters.c tools/count/meters.h \
	tools/count/options.c tools/count/options.h \
	tools/count/output.c tools/count/output.h \
	tools/count/readings.c tools/count/readings.h \
	tools/count/request.c tools/count/request.h \
	tools/count/results_file.c tools/count/results_file.h \
	tools/count/rows.c tools/count/rows.h \
	tools/count/sampler.c tools/count/sampler.h \
	tools/count/source.c tools/count/source.h \
	tools/count/split.c tools/count/split.h \
	tools/count/table.c tools/count/table.h \
	tools/count/witness.c tools/count/witness.h

opev_SOURCES += tools/count/count.c
opev_LDADD += libcount.la libsession.la

dist_man_MANS += docs/man/opev-count.1
