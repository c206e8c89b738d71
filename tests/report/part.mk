check_PROGRAMS += tests/report/make-jitdump tests/report/make-profile

report_tests = \
	tests/report/compressed.test \
	tests/report/doubts.test \
	tests/report/files.test \
	tests/report/flame.test \
	tests/report/formulas.test \
	tests/report/live.test \
	tests/report/names.test \
	tests/report/symbols.test \
	tests/report/unwind.test \
	tests/report/views.test
TESTS += $(report_tests)
EXTRA_DIST += $(report_tests) tests/report/common.sh tests/report/browser.js \
	tests/report/faulting.c \
	tests/report/folding.js tests/report/make-seeds tests/report/shares.c tests/report/sorter.c
