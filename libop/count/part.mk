libopev_la_SOURCES += \
	libop/count/value.c
