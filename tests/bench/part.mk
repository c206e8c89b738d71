bench_programs = tests/bench/library tests/bench/measure tests/bench/switcher tests/bench/workload
bench_programs += tests/bench/marks tests/bench/opens
EXTRA_PROGRAMS += $(bench_programs)
EXTRA_DIST += tests/bench/run tests/bench/error-rates tests/bench/phases.c
CLEANFILES += $(bench_programs)

tests_bench_library_SOURCES = tests/bench/library.c tests/bench/clock.h
tests_bench_library_LDADD = libopev.la -lpfm
tests_bench_library_LDFLAGS = -no-install
tests_bench_marks_LDADD = libopev.la
tests_bench_marks_LDFLAGS = -no-install -pthread
tests_bench_switcher_LDFLAGS = -pthread
tests_bench_workload_CFLAGS = $(AM_CFLAGS) -fno-omit-frame-pointer -fno-optimize-sibling-calls

bench-programs: $(bench_programs)

# One after the other, since each would make the library.
bench: all
	$(MAKE) $(AM_MAKEFLAGS) bench-programs
	MAKE='$(MAKE)' bindir='$(bindir)' libdir='$(libdir)' pkgdatadir='$(pkgdatadir)' \
		pkglibexecdir='$(pkglibexecdir)' $(srcdir)/tests/bench/run $(BENCH)
.PHONY: bench bench-programs
