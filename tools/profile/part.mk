if WITH_ELFUTILS
noinst_LTLIBRARIES += libprofile.la
libprofile_la_SOURCES = \
	tools/profile/collect.c \
	tools/profile/doubts.c \
	tools/profile/events.c \
	tools/profile/frames.c \
	tools/profile/history.c \
	tools/profile/images.c \
	tools/profile/inputs.c \
	tools/profile/jit_names.c \
	tools/profile/profile.c tools/profile/profile.h \
	tools/profile/reader.c tools/profile/reader.h \
	tools/profile/resolve.c
libprofile_la_CFLAGS = $(AM_CFLAGS) $(ELFUTILS_CFLAGS)
libprofile_la_LIBADD = libsymbols.la
endif

if WITH_ELFUTILS
pkglibexec_PROGRAMS += opev-unwind
opev_unwind_SOURCES = tools/profile/unwind_main.c
opev_unwind_LDADD = libprofile.la libperfdata.la libcommon.la $(ZSTD_LIBS) -lm
endif
