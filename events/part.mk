include events/generated/part.mk
include events/oprofile/part.mk
include events/sets/part.mk

nobase_dist_pkgdata_DATA = \
	$(generated_events) \
	$(oprofile_events) \
	$(sets_events) \
	events/arm/v7/events \
	events/arm64/apple/events \
	events/arm64/pmuv3/events \
	events/common/events \
	events/common/stalls.events \
	events/cpu-map \
	events/likwid-names \
	events/ppc64/architected/events \
	events/ppc64/common/edge.events \
	events/ppc64/common/events \
	events/ppc64/isa207/events \
	events/ppc64/power10/events \
	events/ppc64/power7/events \
	events/ppc64/power8/events \
	events/ppc64/power9/events \
	events/riscv/sbi/events \
	events/s390/cpum-cf/events \
	events/x86/amd/events \
	events/x86/common/events \
	events/x86/intel-core/events \
	events/x86/intel-core/l1d.events \
	events/x86/intel/architectural.events \
	events/x86/intel/events \
	events/x86/intel/server-uncore.events \
	events/x86/intel/small-cores.events \
	events/x86/netburst/events \
	events/x86/zen/architectural.events \
	events/x86/zen/events

EXTRA_DIST += events/corrections

# Where other packages and the administrator add their files.
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(pkgdatadir)/events.d' '$(DESTDIR)$(sysconfdir)/opev/events.d'

# The same tables from a packager's lists, with their descriptions, replace the shipped ones.
if WITH_EVENT_LISTS
all-local: described-tables/stamp

described-tables/stamp: opev-import-json$(EXEEXT) $(srcdir)/scripts/make-tables
	$(AM_V_GEN)rm -rf described-tables && $(builddir)/uninstalled $(srcdir)/scripts/make-tables \
		./opev-import-json$(EXEEXT) '$(event_lists)' described-tables && touch $@

install-data-hook: described-tables/stamp
	cd described-tables && for table in */*.events; do \
		$(INSTALL_DATA) "$$table" '$(DESTDIR)$(pkgdatadir)/events/generated/'"$$table" || exit; \
	done

clean-local:
	rm -rf described-tables
endif
