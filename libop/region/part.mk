libopev_la_SOURCES += \
	libop/region/accounts.c \
	libop/region/channel.c libop/region/channel.h \
	libop/region/collector.c libop/region/collector.h \
	libop/region/doubts.c \
	libop/region/layout.c libop/region/layout.h \
	libop/region/marks.c
dist_man_MANS += docs/man/opev_region_begin.3
