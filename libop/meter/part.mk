libopev_la_SOURCES += \
	libop/meter/cgroups.c \
	libop/meter/counting.c \
	libop/meter/meter.c \
	libop/meter/pack.c
