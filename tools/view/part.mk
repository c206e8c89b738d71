# Without elfutils there are only the options and the output, which opev diff needs for counts.
noinst_LTLIBRARIES += libview.la
libview_la_SOURCES = tools/view/options.c tools/view/options.h
libview_la_LIBADD = libperfdata.la libcommon.la $(ZSTD_LIBS) -lm

if WITH_ELFUTILS
libview_la_SOURCES += \
	tools/view/cells.c \
	tools/view/checks.c \
	tools/view/describe.c \
	tools/view/flame.c tools/view/flame.h \
	tools/view/oprofile.c tools/view/oprofile.h \
	tools/view/paths.c \
	tools/view/rows.c tools/view/rows.h \
	tools/view/selection.c tools/view/selection.h
nodist_libview_la_SOURCES = flame-files.c
libview_la_LIBADD += libprofile.la
endif

flame_files = tools/view/flame.css tools/view/flame.js
EXTRA_DIST += $(flame_files)
CLEANFILES += flame-files.c

# Each becomes an array, less its lines of comment. C limits the length of a string.
flame-files.c: $(flame_files)
	$(AM_V_GEN)for kind in css js; do \
		echo "extern const char flame_$$kind[];"; \
		echo "const char flame_$$kind[] = {"; \
		sed '/^ *\/\*.*\*\/$$/d' $(srcdir)/tools/view/flame.$$kind | od -An -v -to1 | \
			sed "s/[0-7]\{3\}/'\\\\&',/g"; \
		echo '0 };'; \
	done >$@.tmp && mv $@.tmp $@
