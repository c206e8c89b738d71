sets_events = \
	events/sets/all.events \
	events/sets/arm-ampere.events \
	events/sets/arm-neoverse.events \
	events/sets/arm-nvidia.events \
	events/sets/arm.events \
	events/sets/common.events \
	events/sets/intel-e.events \
	events/sets/intel-p-cycles.events \
	events/sets/intel-p-slots.events \
	events/sets/intel-p.events \
	events/sets/intel.events \
	events/sets/power.events \
	events/sets/s390.events \
	events/sets/zen.events
