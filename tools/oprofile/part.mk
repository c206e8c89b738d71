# OProfile's own programs and layouts. What they all share is in tools/common/oprofile.c.
opev_SOURCES += tools/oprofile/ophelp.c tools/oprofile/small.c

if WITH_ELFUTILS
opev_report_SOURCES += \
	tools/oprofile/oparchive.c \
	tools/oprofile/opgprof.c \
	tools/oprofile/opreport.c tools/oprofile/opreport.h \
	tools/oprofile/opreport_text.c \
	tools/oprofile/opreport_xml.c
endif

dist_man_MANS += docs/man/opev-oprofile.1

# Scripts look for these in doc/oprofile*.
oprofile_schemas = tools/oprofile/ophelp.xsd tools/oprofile/opreport.xsd
EXTRA_DIST += $(oprofile_schemas)
if OPROFILE_NAMES
schemadir = $(datadir)/doc/oprofile-opev
schema_DATA = $(oprofile_schemas)
endif
