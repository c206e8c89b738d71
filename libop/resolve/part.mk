libopev_la_SOURCES += \
	libop/resolve/build.c \
	libop/resolve/context.c libop/resolve/context.h \
	libop/resolve/core.c \
	libop/resolve/counter.c \
	libop/resolve/fields.c \
	libop/resolve/finish.c \
	libop/resolve/group.c \
	libop/resolve/libpfm_event.c \
	libop/resolve/masks.c \
	libop/resolve/match.c \
	libop/resolve/modifiers.c \
	libop/resolve/native.c \
	libop/resolve/plan.c libop/resolve/plan.h \
	libop/resolve/pmu_spec.c \
	libop/resolve/resolve.c \
	libop/resolve/resolver.h \
	libop/resolve/spec.c libop/resolve/spec.h \
	libop/resolve/unknown.c
