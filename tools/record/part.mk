opev_SOURCES += \
	tools/record/attrs.c \
	tools/record/builds.c \
	tools/record/destination.c tools/record/destination.h \
	tools/record/finish.c \
	tools/record/generated.c \
	tools/record/kernel.c \
	tools/record/options.c tools/record/options.h \
	tools/record/processes.c \
	tools/record/record.c \
	tools/record/recording.c tools/record/recording.h \
	tools/record/streams.c tools/record/streams.h \
	tools/record/summary.c \
	tools/record/tracing.c \
	tools/record/unwinding.c

dist_man_MANS += docs/man/opev-record.1
