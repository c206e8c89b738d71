libopev_la_SOURCES += \
	libop/inspect/check.c \
	libop/inspect/decode.c \
	libop/inspect/explain.c \
	libop/inspect/format.c \
	libop/inspect/list.c \
	libop/inspect/names.c libop/inspect/names.h
