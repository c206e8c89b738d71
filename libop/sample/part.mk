libopev_la_SOURCES += \
	libop/sample/follower.c libop/sample/follower.h \
	libop/sample/pairing.c libop/sample/pairing.h \
	libop/sample/record_copy.c \
	libop/sample/sampler.c \
	libop/sample/stream.c libop/sample/stream.h
