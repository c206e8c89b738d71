/* SPDX-License-Identifier: MIT */
/*
 * Preloaded, this acts the drivers of a core PMU (types 4 and 10) and an uncore one (type 20), with
 * four counters each. Their events count page faults. $DRIVER may hold these words:
 *
 *	watchdog  one counter of each core is taken, which the check of a group does not know
 *	guests    exclude_guest is demanded
 *	mute      no counter interrupts
 *	kinds     the events go on to hybrid.so, unchanged
 */
#include "support/attr.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HOOK __attribute__((visibility("default"), no_sanitize("address")))

enum { PID = 1, CPU, LEADER, ARGUMENTS = 6 };
enum { BIG = 4, SMALL = 10, UNCORE = 20, TYPE_SHIFT = 32, COUNTERS = 4, MOST_FDS = 1024 };
/* Slots and its metrics take no counter. A picky code takes no edge; a narrow one, only two
 * counters. */
enum {
	SLOTS = 0x400,
	METRIC = 0x8000,
	METRIC_MASK = 0xf8ff,
	PICKY = 0x77,
	NARROW = 0x50,
	EDGE = 1 << 18
};

static struct counter {
	uint64_t pmu, code, read_format; /* the PMU is 0 for another driver's descriptor */
	long pid, cpu;
	int leader;
	bool is_checked;
} counters[MOST_FDS];

static bool has_word(const char *word)
{
	const char *const words = getenv("DRIVER");

	return words && strstr(words, word);
}

static uint64_t pmu_of(const struct perf_event_attr *attr)
{
	if (attr_is_generic(attr))
		return attr->config >> TYPE_SHIFT ? attr->config >> TYPE_SHIFT : BIG;
	return attr->type == BIG || attr->type == SMALL || attr->type == UNCORE ? attr->type : 0;
}

static bool is_metric(uint64_t code)
{
	return (code & METRIC_MASK) == METRIC;
}

/* Whether these fit: the group of `one` or, with `all`, everything at its site. */
static bool fit(const struct counter *one, bool all, bool is_check)
{
	int used = !is_check && one->pmu != UNCORE && has_word("watchdog"), narrow = 0, slots = 0;

	for (const struct counter *other = counters; other < counters + MOST_FDS; other++) {
		if (other->pmu != one->pmu || other->pid != one->pid || other->cpu != one->cpu ||
		    (!all && other->leader != one->leader) || (is_check && !other->is_checked))
			continue;
		used += other->code != SLOTS && !is_metric(other->code);
		narrow += (other->code & 0xff) == NARROW;
		slots += other->code == SLOTS;
	}
	return used <= COUNTERS && narrow <= 2 && slots <= 1;
}

static int refusal(const struct perf_event_attr *attr, int leader)
{
	if (has_word("guests") && !attr->exclude_guest)
		return EOPNOTSUPP;
	if (attr->type == PERF_TYPE_HW_CACHE && pmu_of(attr) == SMALL)
		return ENOENT;
	if (is_metric(attr->config) &&
	    (leader < 0 || counters[leader].code != SLOTS || attr->sample_period))
		return EINVAL;
	if (attr->config1 > 0xff || attr->config == (PICKY | EDGE) || attr->config == PICKY + 1)
		return EINVAL;
	return attr->precise_ip && !attr->sample_period ? EINVAL : 0;
}

/* Like the real one, it takes six arguments however many were given. */
HOOK long syscall(long sysno, ...)
{
	long (*next)(long, ...);
	long rest[ARGUMENTS];
	va_list list;

	*(void **)&next = dlsym(RTLD_NEXT, "syscall");
	va_start(list, sysno);

	struct perf_event_attr *const attr = va_arg(list, void *);

	for (int i = PID; i < ARGUMENTS; i++)
		rest[i] = va_arg(list, long);
	va_end(list);
	if (sysno != SYS_perf_event_open || !pmu_of(attr))
		return next(sysno, attr, rest[1], rest[2], rest[3], rest[4], rest[5]);

	const int leader = (int)rest[LEADER], error = refusal(attr, leader);
	/* As on Arm, the check of a group leaves out what is disabled for good. */
	const struct counter counter = { pmu_of(attr),
					 attr->config,
					 attr->read_format,
					 (int)rest[PID],
					 (int)rest[CPU],
					 leader,
					 !attr->disabled || attr->enable_on_exec };

	if (error) {
		errno = error;
		return -1;
	}
	if (!has_word("kinds")) {
		attr->type = PERF_TYPE_SOFTWARE;
		attr->config = PERF_COUNT_SW_PAGE_FAULTS;
	}
	if (has_word("mute") && attr->sample_period) {
		attr->freq = 0;
		attr->sample_period = UINT32_MAX;
	}
	attr->precise_ip = 0;

	const long fd = next(sysno, attr, rest[1], rest[2], rest[3], rest[4], rest[5]);

	if (fd < 0 || fd >= MOST_FDS)
		return fd;
	counters[fd] = counter;
	counters[fd].leader = leader < 0 ? (int)fd : leader;
	if (counter.pmu == UNCORE || fit(&counters[fd], false, true))
		return fd;
	close((int)fd);
	errno = EINVAL;
	return -1;
}

HOOK int close(int fd)
{
	if (fd >= 0 && fd < MOST_FDS)
		counters[fd].pmu = 0;
	return (int)syscall(SYS_close, fd);
}

/* A group that is too large never runs, and groups that are too many run for half the time. */
HOOK ssize_t read(int fd, void *buf, size_t nbytes)
{
	enum { RUNNING = 2, COUNTS };
	const ssize_t length = syscall(SYS_read, fd, buf, nbytes);
	uint64_t *const words = buf;

	if (length < (ssize_t)(COUNTS * sizeof(*words)) || fd >= MOST_FDS || !counters[fd].pmu ||
	    fit(&counters[fd], true, false))
		return length;

	const bool is_group = counters[fd].read_format & PERF_FORMAT_GROUP;
	const bool runs = fit(&counters[fd], false, false);

	for (size_t i = 0; i < (size_t)length / sizeof(*words); i++)
		if (i == RUNNING || (is_group ? i >= COUNTS : i == 0))
			words[i] = runs ? words[i] / 2 : 0;
	return length;
}
