TEST_EXTENSIONS = .test
TEST_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh --comments
TEST_LOG_COMPILER = $(abs_top_builddir)/uninstalled bash
LOG_COMPILER = $(abs_top_builddir)/uninstalled
AM_TESTS_ENVIRONMENT = export SRCDIR='$(abs_top_srcdir)' BUILDDIR='$(abs_top_builddir)' \
	CC='$(CC)' CFLAGS='$(CFLAGS)' LDFLAGS='$(LDFLAGS)' \
	WITH_JANSSON=$(with_jansson) WITH_ELFUTILS=$(with_elfutils);

EXTRA_DIST += tests/tap.sh
