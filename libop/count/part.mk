libopev_la_SOURCES += \
	libop/count/arrange.c libop/count/arrange.h \
	libop/count/cgroups.c \
	libop/count/cpu_times.c libop/count/cpu_times.h \
	libop/count/cpus.c libop/count/cpus.h \
	libop/count/estimate.c libop/count/estimate.h \
	libop/count/event.c libop/count/event.h \
	libop/count/exec_guard.c libop/count/exec_guard.h \
	libop/count/group.c libop/count/group.h \
	libop/count/meter.c libop/count/meter.h \
	libop/count/open.c libop/count/open.h \
	libop/count/pack.c \
	libop/count/readings.c libop/count/readings.h \
	libop/count/refusal.c libop/count/refusal.h \
	libop/count/request.c libop/count/request.h \
	libop/count/results.c libop/count/results.h \
	libop/count/ring.c libop/count/ring.h \
	libop/count/run.c \
	libop/count/sampler.c libop/count/sampler.h \
	libop/count/scaling.c libop/count/scaling.h \
	libop/count/shares.c libop/count/shares.h \
	libop/count/split.c libop/count/split.h \
	libop/count/stream.c libop/count/stream.h \
	libop/count/term.c libop/count/term.h \
	libop/count/traced.c libop/count/traced.h \
	libop/count/trial.c libop/count/trial.h
