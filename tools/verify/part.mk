opev_SOURCES += \
	tools/verify/checks.c tools/verify/checks.h \
	tools/verify/verify.c \
	tools/verify/work.c

dist_man_MANS += docs/man/opev-verify.1

TESTS += tests/cli/verify.test
EXTRA_DIST += tests/cli/verify.test
