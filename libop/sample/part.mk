libopev_la_SOURCES += \
	libop/sample/sampler.c \
	libop/sample/stream.c libop/sample/stream.h
