check_PROGRAMS += tests/count/bursts tests/count/churn tests/count/confine tests/count/faults \
	tests/count/marked tests/count/may-count tests/count/modes tests/count/probed tests/count/threads
tests_count_bursts_LDFLAGS = -pthread
tests_count_churn_LDFLAGS = -pthread
check_PROGRAMS += tests/count/episodes
tests_count_episodes_LDFLAGS = -pthread
check_PROGRAMS += tests/count/spells
tests_count_spells_CPPFLAGS = $(AM_CPPFLAGS)
tests_count_spells_SOURCES = tests/count/spells.c libop/estimate/energy.c libop/estimate/split.c
tests_count_spells_LDADD = libsupport.la libopev.la
tests_count_marked_LDADD = libopev.la
tests_count_marked_LDFLAGS = -pthread -no-install
tests_count_probed_LDADD = libopev.la
# A breakpoint needs an address that is known beforehand.
tests_count_probed_LDFLAGS = -pthread -no-install -Wc,-no-pie
tests_count_threads_LDFLAGS = -pthread
check_PROGRAMS += tests/count/known tests/count/movers
tests_count_known_LDADD = libopev.la
tests_count_known_LDFLAGS = $(tests_count_probed_LDFLAGS)

count_tests = \
	tests/count/attach.test \
	tests/count/calls.test \
	tests/count/cgroups.test \
	tests/count/counts.test \
	tests/count/doubts.test \
	tests/count/drivers.test \
	tests/count/energy.test \
	tests/count/estimates.test \
	tests/count/formats.test \
	tests/count/hybrid.test \
	tests/count/packing.test \
	tests/count/probes.test \
	tests/count/openmetrics.test \
	tests/count/refusals.test \
	tests/count/regions.test \
	tests/count/repeat.test \
	tests/count/seams.test \
	tests/count/states.test \
	tests/count/targets.test \
	tests/count/workload.test
TESTS += $(count_tests)
EXTRA_DIST += $(count_tests) tests/count/cgroup.sh tests/count/common.sh \
	tests/count/driver.sh tests/count/two-kinds

if WITH_CUNIT
check_PROGRAMS += tests/count/arithmetic tests/count/meter
TESTS += tests/count/arithmetic tests/count/meter
tests_count_meter_CPPFLAGS = $(AM_CPPFLAGS) $(CUNIT_CFLAGS)
tests_count_meter_LDADD = libopev.la $(CUNIT_LIBS)
tests_count_meter_LDFLAGS = -pthread
tests_count_arithmetic_CPPFLAGS = $(AM_CPPFLAGS) $(CUNIT_CFLAGS)
tests_count_arithmetic_SOURCES = tests/count/arithmetic.c \
	libop/count/group.c libop/count/own.c libop/count/readings.c libop/count/request.c libop/count/ring.c \
	libop/estimate/split.c
tests_count_arithmetic_LDADD = libsupport.la libopev.la $(CUNIT_LIBS)
endif
