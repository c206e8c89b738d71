oprofile_tests = tests/oprofile/events.test tests/oprofile/measure.test tests/oprofile/reports.test
TESTS += $(oprofile_tests)
EXTRA_DIST += $(oprofile_tests) tests/oprofile/common.sh
