if WITH_ELFUTILS
noinst_LTLIBRARIES += libsymbols.la
libsymbols_la_SOURCES = \
	tools/symbols/binary.c tools/symbols/binary.h \
	tools/symbols/debug_info.c \
	tools/symbols/demangle.c \
	tools/symbols/kernel.c \
	tools/symbols/kernel_table.c tools/symbols/kernel_table.h \
	tools/symbols/locate.c \
	tools/symbols/symbol_table.c \
	tools/symbols/symbols.h \
	tools/symbols/unwind.c tools/symbols/unwind.h
libsymbols_la_CFLAGS = $(AM_CFLAGS) $(ELFUTILS_CFLAGS)
# The demangler is in the C++ runtime. Its full name finds it where there is no C++ compiler.
libsymbols_la_LIBADD = $(ELFUTILS_LIBS) $(LIBIBERTY_LIBS) -l:libstdc++.so.6 -lpthread
endif
