# perf.data, written and read. Nothing here needs elfutils, since opev itself links it.
noinst_LTLIBRARIES += libperfdata.la
libperfdata_la_SOURCES = \
	tools/perfdata/build_id.c tools/perfdata/build_id.h \
	tools/perfdata/cursor.h \
	tools/perfdata/format.h \
	tools/perfdata/jit_files.c tools/perfdata/jit_files.h \
	tools/perfdata/mapped_files.c \
	tools/perfdata/modules.c tools/perfdata/modules.h \
	tools/perfdata/perf_file.c tools/perfdata/perf_file.h \
	tools/perfdata/perf_output.c tools/perfdata/perf_output.h \
	tools/perfdata/records.c \
	tools/perfdata/registers.c tools/perfdata/registers.h \
	tools/perfdata/spool.c tools/perfdata/spool.h
# Only the reader calls zstd, so only the programs that read link it.
libperfdata_la_CFLAGS = $(AM_CFLAGS) $(ZSTD_CFLAGS)
