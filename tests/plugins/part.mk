check_PROGRAMS += tests/plugins/load-locally tests/plugins/pfm-client tests/plugins/pfm-host \
	tests/plugins/opener tests/plugins/pfm-counter
tests_plugins_pfm_client_LDADD = -lpfm
tests_plugins_opener_SOURCES = tests/plugins/opener.c tests/plugins/faults.h
tests_plugins_opener_LDFLAGS = -pthread
tests_plugins_pfm_counter_LDADD = -lpfm
tests_plugins_pfm_host_LDADD = libopev.la -lpfm
tests_plugins_pfm_host_LDFLAGS = -pthread

plugin_tests = \
	tests/plugins/async-profiler.test \
	tests/plugins/bpftrace.test \
	tests/plugins/libpfm.test \
	tests/plugins/oprofile-stock.test \
	tests/plugins/oprofile.test \
	tests/plugins/perf-attr.test \
	tests/plugins/perf-options.test \
	tests/plugins/perf.test \
	tests/plugins/pfm-host.test \
	tests/plugins/run.test \
	tests/plugins/scripts.test \
	tests/plugins/sets.test \
	tests/plugins/stand-ins.test
TESTS += $(plugin_tests)

# scripts/check-profilers runs this one, as it needs large packages.
EXTRA_DIST += tests/plugins/profilers.test

# The tests build these themselves.
EXTRA_DIST += $(plugin_tests) tests/plugins/common.sh \
	tests/plugins/papi-client.c tests/plugins/probe.c
