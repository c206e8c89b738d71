libopev_la_SOURCES += \
	libop/formula/compile.c \
	libop/formula/evaluate.c \
	libop/formula/facts.c libop/formula/facts.h \
	libop/formula/formula.h \
	libop/formula/saved.c
