# OProfile's own programs and layouts. What they all share is in tools/common/oprofile.c.
opev_SOURCES += tools/oprofile/ophelp.c tools/oprofile/small.c

# Scripts look for these in doc/oprofile*.
oprofile_schemas = tools/oprofile/ophelp.xsd
EXTRA_DIST += $(oprofile_schemas)
if OPROFILE_NAMES
schemadir = $(datadir)/doc/oprofile-opev
schema_DATA = $(oprofile_schemas)
endif
