libopev_la_SOURCES += \
	libop/resolve/draft.c \
	libop/resolve/draft.h \
	libop/resolve/event.c \
	libop/resolve/fields.c \
	libop/resolve/finish.c \
	libop/resolve/libpfm.c \
	libop/resolve/list.c \
	libop/resolve/lookup.c \
	libop/resolve/masks.c \
	libop/resolve/modifiers.c \
	libop/resolve/native.c \
	libop/resolve/oprofile.c \
	libop/resolve/params.c \
	libop/resolve/plan.c \
	libop/resolve/plan.h \
	libop/resolve/print.c \
	libop/resolve/probe.c \
	libop/resolve/resolver.c \
	libop/resolve/resolver.h \
	libop/resolve/state.c \
	libop/resolve/unknown.c \
	libop/resolve/walk.h \
	libop/resolve/walk_event.c \
	libop/resolve/walk_set.c
