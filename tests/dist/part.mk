check_PROGRAMS += tests/dist/threads
tests_dist_threads_LDADD = libopev.la
tests_dist_threads_LDFLAGS = -pthread

shipping_tests = tests/dist/abi.test tests/dist/completion.test tests/dist/names.test \
	tests/dist/structure.test tests/dist/threads.test tests/released/released.test
TESTS += $(shipping_tests)
EXTRA_DIST += $(shipping_tests) tests/dist/abi.baseline tests/dist/describe-abi \
	tests/dist/installed.test tests/released/0.1 tests/released/client.c tests/released/plugin.c

abi-baseline: libopev.la
	cd $(srcdir) && CC='$(CC)' tests/dist/describe-abi '$(abs_builddir)/.libs/libopev.so' \
		$(include_HEADERS) >'$(abs_builddir)/abi.baseline'
	mv abi.baseline $(srcdir)/tests/dist/abi.baseline
.PHONY: abi-baseline

installcheck-local:
	PATH='$(bindir)':$$PATH PKG_CONFIG_PATH='$(pkgconfigdir)' bash $(srcdir)/tests/dist/installed.test
