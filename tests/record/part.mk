check_PROGRAMS += tests/record/sites
tests_record_sites_SOURCES = tests/record/sites.c tests/record/site.h
tests_record_sites_CFLAGS = $(AM_CFLAGS) -O0 -fno-omit-frame-pointer
tests_record_sites_LDFLAGS = -pthread

check_LTLIBRARIES += tests/record/library.la
tests_record_library_la_LDFLAGS = -module -avoid-version -rpath $(abs_builddir)

record_tests = \
	tests/record/doubts.test \
	tests/record/events.test \
	tests/record/files.test \
	tests/record/names.test \
	tests/record/gaps.test \
	tests/record/services.test \
	tests/record/states.test \
	tests/record/targets.test
TESTS += $(record_tests)
EXTRA_DIST += $(record_tests) tests/record/common.sh tests/record/filter.c \
	tests/record/generator.c
