libopev_la_SOURCES += \
	libop/sample/follower.c libop/sample/follower.h \
	libop/sample/matching.c libop/sample/matching.h \
	libop/sample/record_copy.c \
	libop/sample/sampler.c \
	libop/sample/stream.c libop/sample/stream.h
