libopev_la_SOURCES += \
	libop/estimate/apply.c \
	libop/estimate/cpu_clock.c libop/estimate/cpu_clock.h \
	libop/estimate/energy.c libop/estimate/energy.h \
	libop/estimate/estimator.c libop/estimate/estimator.h \
	libop/estimate/mode_clock.c libop/estimate/mode_clock.h \
	libop/estimate/shares.c libop/estimate/shares.h \
	libop/estimate/split.c libop/estimate/split.h
