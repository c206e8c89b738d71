# The command being measured, and the signals and descriptors that opev shares with it.
noinst_LTLIBRARIES += libworkload.la
libworkload_la_SOURCES = \
	tools/workload/cgroups.c tools/workload/cgroups.h \
	tools/workload/outlet.c tools/workload/outlet.h \
	tools/workload/output_name.c tools/workload/output_name.h \
	tools/workload/signals.c tools/workload/signals.h \
	tools/workload/standard_fds.c tools/workload/standard_fds.h \
	tools/workload/workload.c tools/workload/workload.h
