libopev_la_SOURCES += \
	libop/spec/formula.c libop/spec/formula.h \
	libop/spec/spec.c libop/spec/spec.h \
	libop/spec/translate.c \
	libop/spec/tree.c
