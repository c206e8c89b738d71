# What opev shares with the programs that it starts for `import json`, `report` and others.
noinst_LTLIBRARIES += libcli.la
libcli_la_SOURCES = tools/cli.c tools/cli.h tools/json.c tools/json.h tools/utf8.c tools/utf8.h \
	tools/external.c tools/external.h tools/status.h
libcli_la_LIBADD = libsupport.la libopev.la $(POPT_LIBS)

include tools/workload/part.mk
include tools/perfdata/part.mk
include tools/report/part.mk
include tools/annotate/part.mk
include tools/diff/part.mk

bin_PROGRAMS += opev
opev_SOURCES = tools/main.c tools/commands.h tools/specs.c tools/specs.h \
	tools/target.c tools/target.h \
	tools/list.c tools/ophelp.c tools/encode.c tools/decode.c tools/explain.c tools/check.c
opev_LDADD = libperfdata.la libworkload.la libcli.la

include tools/record/part.mk
include tools/count/part.mk
include tools/import/part.mk
include tools/run/part.mk
include tools/verify/part.mk
