# A program of its own, so that opev starts without loading elfutils.
if WITH_ELFUTILS
pkglibexec_PROGRAMS += opev-report
opev_report_SOURCES = tools/report/main.c
opev_report_LDADD = libreport.la

noinst_LTLIBRARIES += libreport.la
libreport_la_SOURCES = \
	tools/report/print_json.c \
	tools/report/print_stacks.c \
	tools/report/print_table.c \
	tools/report/print_timeline.c \
	tools/report/report.c tools/report/report.h
libreport_la_LIBADD = libview.la
endif

dist_man_MANS += docs/man/opev-report.1

include tests/report/part.mk
