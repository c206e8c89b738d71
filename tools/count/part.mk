opev_SOURCES += tools/count/count.c

# opev diff --run counts with it too.
noinst_LTLIBRARIES += libcount.la
libcount_la_LIBADD = -lpthread
libcount_la_SOURCES = \
	tools/count/counting.c tools/count/counting.h \
	tools/count/event_list.c \
	tools/count/input.c tools/count/input.h \
	tools/count/options.c tools/count/options.h \
	tools/count/output.c tools/count/output.h \
	tools/count/print_fields.c \
	tools/count/print_intervals.c \
	tools/count/print_ocount.c \
	tools/count/print_openmetrics.c \
	tools/count/print_table.c \
	tools/count/rows.c tools/count/rows.h \
	tools/count/run.c \
	tools/count/store.c

dist_man_MANS += docs/man/opev-count.1
