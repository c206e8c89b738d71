check_PROGRAMS += tests/dist/threads
tests_dist_threads_LDADD = libopev.la
tests_dist_threads_LDFLAGS = -pthread

shipping_tests = tests/dist/api.test tests/dist/completion.test tests/dist/names.test \
	tests/dist/structure.test tests/dist/threads.test tests/released/released.test
TESTS += $(shipping_tests)
EXTRA_DIST += $(shipping_tests) tests/dist/installed.test tests/released/0.1 tests/released/0.2

installcheck-local:
	PATH='$(bindir)':$$PATH PKG_CONFIG_PATH='$(pkgconfigdir)' bash $(srcdir)/tests/dist/installed.test
