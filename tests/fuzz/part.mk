# Built only by scripts/fuzz, which configures for libFuzzer.
EXTRA_PROGRAMS += tests/fuzz/event_file tests/fuzz/spec tests/fuzz/formula
EXTRA_DIST += tests/fuzz/seeds

fuzz_sources = tests/fuzz/fuzz.c tests/fuzz/fuzz.h
tests_fuzz_event_file_SOURCES = tests/fuzz/event_file.c $(fuzz_sources)
tests_fuzz_event_file_LDADD = libopev.la
tests_fuzz_event_file_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_spec_SOURCES = tests/fuzz/spec.c $(fuzz_sources)
tests_fuzz_spec_LDADD = libopev.la
tests_fuzz_spec_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_formula_SOURCES = tests/fuzz/formula.c $(fuzz_sources)
tests_fuzz_formula_LDADD = libopev.la
tests_fuzz_formula_LDFLAGS = -fsanitize=fuzzer

if WITH_ELFUTILS
EXTRA_PROGRAMS += tests/fuzz/jit_file tests/fuzz/unwind
tests_fuzz_jit_file_LDADD = libview.la
tests_fuzz_jit_file_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_unwind_LDADD = libview.la
tests_fuzz_unwind_LDFLAGS = -fsanitize=fuzzer
EXTRA_PROGRAMS += tests/fuzz/perf_data
tests_fuzz_perf_data_SOURCES = tests/fuzz/perf_data.c
tests_fuzz_perf_data_LDADD = libreport.la
tests_fuzz_perf_data_LDFLAGS = -fsanitize=fuzzer
endif
