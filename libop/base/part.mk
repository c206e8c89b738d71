libopev_la_SOURCES += \
	libop/base/bits.c libop/base/bits.h \
	libop/base/bounds.h \
	libop/base/fault.c libop/base/fault.h \
	libop/base/memstream.h
