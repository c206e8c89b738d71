libopev_la_SOURCES += \
	libop/region/channel.h \
	libop/region/collector.c \
	libop/region/marks.c \
	libop/region/layout.c libop/region/layout.h \
	libop/region/slot.c
dist_man_MANS += docs/man/opev_region_begin.3
