libopev_la_SOURCES += \
	libop/sample/stream.c libop/sample/stream.h
