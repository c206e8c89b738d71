libopev_la_SOURCES += \
	libop/inspect/check.c \
	libop/inspect/cpu_types.c \
	libop/inspect/decode.c \
	libop/inspect/explain.c \
	libop/inspect/format.c \
	libop/inspect/libpfm_table.c \
	libop/inspect/lines.c \
	libop/inspect/list.c \
	libop/inspect/names.c libop/inspect/names.h \
	libop/inspect/obstacle.c
