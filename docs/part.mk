dist_man_MANS += docs/man/opev.1 docs/man/opev-events.5 docs/man/libopev.3

# Installed in the same shape, so that the links between the pages hold.
nobase_dist_doc_DATA = README.md NEWS examples/demo.events \
	docs/adding-a-cpu.md \
	docs/adding-an-event.md \
	docs/architecture.md \
	docs/checked.md \
	docs/doubts.md \
	docs/estimates.md \
	docs/from-oprofile.md \
	docs/from-perf.md \
	docs/guests.md \
	docs/library.md \
	docs/packaging.md \
	docs/performance.md \
	docs/plugins.md \
	docs/probes.md \
	docs/profiling.md \
	docs/regions.md \
	docs/regressions.md \
	docs/services.md \
	docs/sets.md \
	docs/states.md \
	docs/why-is-it-slow.md

TESTS += tests/docs/examples.test
EXTRA_DIST += tests/docs/examples.test
