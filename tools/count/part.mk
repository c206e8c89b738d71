opev_SOURCES += \
	tools/count/count.c \
	tools/count/openmetrics.c tools/count/openmetrics.h \
	tools/count/options.c tools/count/options.h \
	tools/count/output.c tools/count/output.h \
	tools/count/packing.c tools/count/packing.h \
	tools/count/passes.c tools/count/passes.h \
	tools/count/regions.c tools/count/regions.h \
	tools/count/request.c tools/count/request.h \
	tools/count/results_file.c tools/count/results_file.h \
	tools/count/rows.c tools/count/rows.h \
	tools/count/runs.c tools/count/runs.h \
	tools/count/table.c tools/count/table.h \
	tools/count/thread_names.c tools/count/thread_names.h

dist_man_MANS += docs/man/opev-count.1
