libopev_la_SOURCES += \
	libop/count/arrange.c \
	libop/count/events.c libop/count/events.h \
	libop/count/exec_guard.c libop/count/exec_guard.h \
	libop/count/group.c \
	libop/count/groups.c libop/count/groups.h \
	libop/count/meter.h \
	libop/count/open.c \
	libop/count/own.c libop/count/own.h \
	libop/count/probes.c libop/count/probes.h \
	libop/count/readings.c \
	libop/count/refusal.c \
	libop/count/request.c \
	libop/count/results.c \
	libop/count/ring.c libop/count/ring.h \
	libop/count/scope.c \
	libop/count/term.c \
	libop/count/tracefs.c libop/count/tracefs.h
