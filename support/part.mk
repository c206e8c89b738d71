# Linked statically into the library, the tools and the plugins.
noinst_LTLIBRARIES += libsupport.la
libsupport_la_SOURCES = \
	support/arena.c support/arena.h \
	support/attr.h \
	support/clock.c support/clock.h \
	support/doubts.c support/doubts.h \
	support/elf_file.c support/elf_file.h \
	support/file.c support/file.h \
	support/ids.c support/ids.h \
	support/kallsyms.c support/kallsyms.h \
	support/macros.h \
	support/sized.h \
	support/program.c support/program.h \
	support/swap.h \
	support/table.c support/table.h \
	support/tasks.c support/tasks.h \
	support/text.c support/text.h
