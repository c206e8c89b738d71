opev_SOURCES += tools/import/import.c tools/import/options.c tools/import/options.h

# A program of its own, so that opev starts without loading jansson.
if WITH_JANSSON
pkglibexec_PROGRAMS += opev-import-json
opev_import_json_SOURCES = tools/import/json_main.c tools/import/arm.c \
	tools/import/definitions.c tools/import/definitions.h tools/import/events.c \
	tools/import/intel_metrics.c tools/import/likwid.c tools/import/likwid.h \
	tools/import/likwid_events.c tools/import/likwid_formula.c tools/import/perf_list.c \
	tools/import/lists.c tools/import/lists.h \
	tools/import/metrics.c tools/import/operands.c tools/import/operands.h \
	tools/import/options.c tools/import/row.c tools/import/row.h
opev_import_json_CFLAGS = $(AM_CFLAGS) $(JANSSON_CFLAGS)
opev_import_json_LDADD = libcommon.la $(JANSSON_LIBS)
endif

dist_man_MANS += docs/man/opev-import.1

import_tests = tests/import/libpfm.test tests/import/intel.test tests/import/kernel.test \
	tests/import/input.test tests/import/arm.test tests/import/metrics.test \
	tests/import/likwid.test tests/import/perf.test
TESTS += $(import_tests)
EXTRA_DIST += $(import_tests) tests/import/common.sh tests/cross/libpfm-codes.c tests/cross/run
