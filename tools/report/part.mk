# A program of its own, so that opev starts without loading elfutils.
if WITH_ELFUTILS
pkglibexec_PROGRAMS += opev-report
opev_report_SOURCES = tools/report/main.c
opev_report_LDADD = libreport.la

noinst_LTLIBRARIES += libreport.la
libreport_la_SOURCES = \
	tools/report/address_map.c tools/report/address_map.h \
	tools/report/binary.c tools/report/binary.h \
	tools/report/cells.c tools/report/cells.h \
	tools/report/chains.c tools/report/chains.h \
	tools/report/collect.c tools/report/collect.h \
	tools/report/debug_files.c tools/report/debug_files.h \
	tools/report/demangle.c tools/report/demangle.h \
	tools/report/derive.c tools/report/derive.h \
	tools/report/describe.c tools/report/describe.h \
	tools/report/event_names.c tools/report/event_names.h \
	tools/report/flame.c tools/report/flame.h \
	tools/report/formula_checks.c tools/report/formula_checks.h \
	tools/report/formulas.c tools/report/formulas.h \
	tools/report/frames.c tools/report/frames.h \
	tools/report/history.c tools/report/history.h \
	tools/report/images.c tools/report/images.h \
	tools/report/inlines.c tools/report/inlines.h \
	tools/report/inputs.c tools/report/inputs.h \
	tools/report/jit_names.c tools/report/jit_names.h \
	tools/report/kallsyms.c tools/report/kallsyms.h \
	tools/report/kernel_cache.c tools/report/kernel_cache.h \
	tools/report/locate.c tools/report/locate.h \
	tools/report/losses.c tools/report/losses.h \
	tools/report/options.c tools/report/options.h \
	tools/report/paths.c tools/report/paths.h \
	tools/report/print.h \
	tools/report/print_flame.c \
	tools/report/print_folded.c \
	tools/report/print_json.c \
	tools/report/print_table.c \
	tools/report/profile.c tools/report/profile.h \
	tools/report/report.c tools/report/report.h \
	tools/report/rows.c tools/report/rows.h \
	tools/report/selection.c tools/report/selection.h \
	tools/report/symbol_table.c tools/report/symbol_table.h \
	tools/report/unwind.c tools/report/unwind.h \
	tools/report/symbols.c tools/report/symbols.h
libreport_la_CFLAGS = $(AM_CFLAGS) $(ELFUTILS_CFLAGS)
# The demangler is in the C++ runtime. Its full name finds it where there is no C++ compiler.
libreport_la_LIBADD = libperfdata.la libcommon.la $(ELFUTILS_LIBS) $(ZSTD_LIBS) \
	$(LIBIBERTY_LIBS) -l:libstdc++.so.6 -lm
endif

dist_man_MANS += docs/man/opev-report.1

include tests/report/part.mk
