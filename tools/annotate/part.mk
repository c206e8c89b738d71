if WITH_ELFUTILS
pkglibexec_PROGRAMS += opev-annotate
opev_annotate_SOURCES = \
	tools/annotate/annotate.h \
	tools/annotate/assembly.c \
	tools/annotate/main.c \
	tools/annotate/margin.c \
	tools/annotate/opannotate.c \
	tools/annotate/source.c \
	tools/annotate/source_files.c
opev_annotate_LDADD = libview.la
endif

dist_man_MANS += docs/man/opev-annotate.1

TESTS += tests/annotate/annotate.test
EXTRA_DIST += tests/annotate/annotate.test
