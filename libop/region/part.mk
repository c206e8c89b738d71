libopev_la_SOURCES += \
	libop/region/channel.h \
	libop/region/collector.c \
	libop/region/marks.c \
	libop/region/replica.c libop/region/replica.h \
	libop/region/seat.c libop/region/seat.h
dist_man_MANS += docs/man/opev_region_begin.3
