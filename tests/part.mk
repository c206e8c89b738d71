TEST_EXTENSIONS = .test
TEST_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh --comments
TEST_LOG_COMPILER = $(abs_top_builddir)/uninstalled bash
LOG_COMPILER = $(abs_top_builddir)/uninstalled
AM_TESTS_ENVIRONMENT = export SRCDIR='$(abs_top_srcdir)' BUILDDIR='$(abs_top_builddir)' \
	CC='$(CC)' CFLAGS='$(CFLAGS)' LDFLAGS='$(LDFLAGS)' \
	PUBLIC_HEADERS='$(include_HEADERS)' WITH_JANSSON=$(with_jansson) WITH_ELFUTILS=$(with_elfutils) \
	WITH_ZSTD=$(with_zstd) WITH_LIBIBERTY=$(with_libiberty);

# The guests need root and QEMU, so only .ci/run runs their tests.
EXTRA_DIST += tests/tap.sh tests/guest

cli_tests = tests/unit/unit.test tests/cli/encode.test tests/cli/files.test \
	tests/cli/machines.test tests/cli/inspect.test tests/cli/oprofile.test \
	tests/cli/drivers.test tests/cli/formulas.test tests/cli/sets.test \
	tests/cli/shipped-sets.test tests/cli/tables.test tests/cli/finding.test
TESTS += $(cli_tests)
EXTRA_DIST += $(cli_tests) tests/cli/common.sh

check_LTLIBRARIES += tests/mock-kernel.la
tests_mock_kernel_la_LDFLAGS = -module -avoid-version -rpath $(abs_builddir)

if WITH_CUNIT
check_PROGRAMS += tests/unit/unit
tests_unit_unit_SOURCES = tests/unit/main.c tests/unit/unit.h tests/unit/api.c \
	tests/unit/formulas.c tests/unit/libpfm.c tests/unit/lists.c \
	tests/unit/round_trip.c tests/unit/spec.c \
	tests/unit/values.c
tests_unit_unit_CFLAGS = $(AM_CFLAGS) $(CUNIT_CFLAGS)
tests_unit_unit_LDADD = libopev.la $(CUNIT_LIBS) -lpfm
endif

include tests/bench/part.mk
include tests/dist/part.mk
include tests/fuzz/part.mk
include tests/count/part.mk
include tests/oprofile/part.mk
include tests/plugins/part.mk
include tests/record/part.mk
