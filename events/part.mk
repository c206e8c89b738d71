nobase_dist_pkgdata_DATA = \
	events/arm/v7/events \
	events/arm64/pmuv3/events \
	events/common/events \
	events/common/stalls.events \
	events/cpu-map \
	events/generated/arm_1176.events \
	events/generated/arm_a64fx.events \
	events/generated/arm_ac15.events \
	events/generated/arm_ac53.events \
	events/generated/arm_ac57.events \
	events/generated/arm_ac7.events \
	events/generated/arm_ac8.events \
	events/generated/arm_ac9.events \
	events/generated/arm_kunpeng.events \
	events/generated/arm_n1.events \
	events/generated/arm_n2.events \
	events/generated/arm_thunderx2.events \
	events/generated/arm_v1.events \
	events/generated/arm_v2.events \
	events/generated/arm_xgene.events \
	events/generated/power10.events \
	events/generated/power7.events \
	events/generated/power8.events \
	events/generated/power9.events \
	events/generated/qcom_krait.events \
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
	events/x86/netburst/events \
	events/x86/zen/architectural.events \
	events/x86/zen/events

# Where other packages and the administrator add their files.
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(pkgdatadir)/events.d' '$(DESTDIR)$(sysconfdir)/opev/events.d'
