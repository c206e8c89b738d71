libopev_la_SOURCES += \
	libop/defs/catalog.c libop/defs/catalog.h \
	libop/defs/cpu_map.c libop/defs/cpu_map.h \
	libop/defs/defs.c libop/defs/defs.h \
	libop/defs/line.c libop/defs/line.h \
	libop/defs/load.c libop/defs/load.h \
	libop/defs/parse_def.c \
	libop/defs/parse_mask.c \
	libop/defs/parse_pmu.c \
	libop/defs/sources.c
