check_PROGRAMS += tests/plugins/load-locally tests/plugins/pfm-client tests/plugins/pfm-host
tests_plugins_pfm_client_LDADD = -lpfm
tests_plugins_pfm_host_LDADD = libopev.la -lpfm
tests_plugins_pfm_host_LDFLAGS = -pthread

plugin_tests = \
	tests/plugins/libpfm.test \
	tests/plugins/oprofile-stock.test \
	tests/plugins/oprofile.test \
	tests/plugins/perf-attr.test \
	tests/plugins/perf-options.test \
	tests/plugins/perf.test \
	tests/plugins/pfm-host.test \
	tests/plugins/run.test
TESTS += $(plugin_tests)

# The tests build these themselves.
EXTRA_DIST += $(plugin_tests) tests/plugins/common.sh tests/plugins/known-cpu.c \
	tests/plugins/mock-pmu.c tests/plugins/papi-client.c tests/plugins/probe.c
