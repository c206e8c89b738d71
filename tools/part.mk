include tools/common/part.mk
include tools/perfdata/part.mk
include tools/symbols/part.mk
include tools/profile/part.mk
include tools/view/part.mk
include tools/report/part.mk
include tools/annotate/part.mk
include tools/diff/part.mk

bin_PROGRAMS += opev
opev_SOURCES = tools/main.c tools/commands.h tools/specs.c tools/specs.h \
	tools/list.c tools/encode.c tools/decode.c tools/explain.c tools/check.c
opev_LDADD = libcount.la libperfdata.la libcommon.la

include tools/record/part.mk
include tools/count/part.mk
include tools/import/part.mk
include tools/oprofile/part.mk
include tools/run/part.mk
include tools/verify/part.mk
