if WITH_JANSSON
pkglibexec_PROGRAMS += opev-diff
opev_diff_SOURCES = \
	tools/diff/change.c \
	tools/diff/count_file.c \
	tools/diff/counts.c tools/diff/counts.h \
	tools/diff/diff.h \
	tools/diff/gate.c \
	tools/diff/main.c \
	tools/diff/statistics.c tools/diff/statistics.h \
	tools/diff/turns.c
opev_diff_CFLAGS = $(AM_CFLAGS) $(JANSSON_CFLAGS)
opev_diff_LDADD = libcount.la libview.la $(JANSSON_LIBS)
if WITH_ELFUTILS
opev_diff_SOURCES += tools/diff/flame.c tools/diff/profiles.c tools/diff/profiles.h tools/diff/sides.c
opev_diff_CFLAGS += -DHAVE_ELFUTILS
endif
endif

dist_man_MANS += docs/man/opev-diff.1

diff_tests = tests/diff/counts.test tests/diff/profiles.test tests/diff/run.test
TESTS += $(diff_tests)
EXTRA_DIST += $(diff_tests)
