libopev_la_SOURCES += \
	libop/resolve/list.c libop/resolve/print.c libop/resolve/build.h \
	libop/resolve/cores.c libop/resolve/cores.h \
	libop/resolve/counter.c \
	libop/resolve/draft.c libop/resolve/draft.h \
	libop/resolve/driver.c libop/resolve/driver.h \
	libop/resolve/event.c libop/resolve/event.h \
	libop/resolve/fields.c libop/resolve/fields.h \
	libop/resolve/finish.c libop/resolve/finish.h \
	libop/resolve/libpfm_event.c libop/resolve/libpfm_event.h \
	libop/resolve/masks.c libop/resolve/masks.h \
	libop/resolve/match.c libop/resolve/match.h \
	libop/resolve/modifiers.c libop/resolve/modifiers.h \
	libop/resolve/native.c libop/resolve/native.h \
	libop/resolve/plan.c libop/resolve/plan.h \
	libop/resolve/probe.c libop/resolve/probe.h \
	libop/resolve/resolve.c libop/resolve/resolve.h \
	libop/resolve/resolver.c libop/resolve/resolver.h \
	libop/resolve/terms.c libop/resolve/terms.h \
	libop/resolve/unknown.c libop/resolve/unknown.h \
	libop/resolve/vendor.c libop/resolve/vendor.h \
	libop/resolve/words.c libop/resolve/words.h
