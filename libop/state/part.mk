libopev_la_SOURCES += \
	libop/state/census.c \
	libop/state/episodes.c libop/state/episodes.h \
	libop/state/floor.c \
	libop/state/records.c \
	libop/state/states.c libop/state/states.h \
	libop/state/watch.c libop/state/watch.h
