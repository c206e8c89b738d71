/* SPDX-License-Identifier: MIT */
/*
 * Preloaded, this acts kernels and PMUs that the machine lacks. A hardware event counts page
 * faults. $MOCK holds any of these words:
 *
 *	drivers   a core PMU (types 4 and 10) and an uncore one (type 20), with four counters each
 *	watchdog  with those: one of each core's is taken, which the check of a group does not know
 *	guests    with those: exclude_guest is demanded
 *	mute      with those: no counter interrupts
 *	kinds     CPU 0 is a core of type 4 and CPU 1 of type 10; the kernel then gives the times
 *	          enabled and running that it would on a hybrid machine
 *	old       Linux 5.11, with no counts of lost samples or build ids; its PMU cannot sample
 *	late      a clock with a fixed period skips every other one
 *	log       a core PMU that takes anything, and appends it to the file $MOCK_PMU_LOG.
 *	          $MOCK_PMU_TYPE is the type of a second kind of core. With $MOCK_PMU_ELSEWHERE,
 *	          the first refuses as if the CPU were not its own
 */
#include "support/attr.h"

#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define HOOK __attribute__((visibility("default"), no_sanitize("address")))

enum { PID = 1, CPU, LEADER, FLAGS, ARGUMENTS = 6 };
enum { FORMAT_LOST = 1 << 4 };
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
	const char *const words = getenv("MOCK");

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

static int driver_refusal(const struct perf_event_attr *attr, int leader)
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

static bool is_logged(const struct perf_event_attr *attr)
{
	const char *const second = getenv("MOCK_PMU_TYPE");

	return has_word("log") &&
	       (attr->type == PERF_TYPE_RAW || attr->type == PERF_TYPE_HARDWARE ||
		(second && attr->type == strtoul(second, NULL, 10)));
}

static void log_attr(const struct perf_event_attr *attr)
{
	const char *const path = getenv("MOCK_PMU_LOG");
	FILE *const log = path ? fopen(path, "ae") : NULL;

	if (!log)
		return;
	fprintf(log, "%u 0x%llx exclude_user=%d exclude_kernel=%d\n", attr->type,
		(unsigned long long)attr->config, attr->exclude_user, attr->exclude_kernel);
	fclose(log);
}

/* The only CPU that the event works on, or -1. */
static int cpu_of_kind(const struct perf_event_attr *attr)
{
	const uint64_t type = attr_is_generic(attr) ? attr->config >> TYPE_SHIFT : attr->type;

	return !has_word("kinds") ? -1 : type == BIG ? 0 : type == SMALL ? 1 : -1;
}

static bool is_driven(const struct perf_event_attr *attr)
{
	return has_word("drivers") && pmu_of(attr);
}

static int refusal(const struct perf_event_attr *attr, int cpu, int leader)
{
	if (has_word("old") && (attr->build_id || (attr->read_format & FORMAT_LOST)))
		return EINVAL;
	if (has_word("old") && attr->inherit && (attr->sample_type & PERF_SAMPLE_READ))
		return EINVAL;
	if (has_word("old") && attr->type == PERF_TYPE_HARDWARE && attr->sample_period)
		return EOPNOTSUPP;
	if (is_driven(attr) && driver_refusal(attr, leader))
		return driver_refusal(attr, leader);
	if (attr->type == PERF_TYPE_RAW && getenv("MOCK_PMU_ELSEWHERE"))
		return ENOENT;
	return cpu >= 0 && cpu_of_kind(attr) >= 0 && cpu != cpu_of_kind(attr) ? ENOENT : 0;
}

static struct perf_event_attr stand_in_for(const struct perf_event_attr *asked)
{
	const size_t size = asked->size ? asked->size : PERF_ATTR_SIZE_VER0;
	struct perf_event_attr attr = { 0 };

	memcpy(&attr, asked, size < sizeof(attr) ? size : sizeof(attr));
	attr.size = sizeof(attr);
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_PAGE_FAULTS;
	attr.precise_ip = 0;
	if (has_word("mute") && attr.sample_period) {
		attr.freq = 0;
		attr.sample_period = UINT32_MAX;
	}
	return attr;
}

/* Returns whether its group still fits. */
static bool take_counter(int fd, const struct perf_event_attr *attr, const long *arguments)
{
	/* As on Arm, the check of a group leaves out what is disabled for good. */
	counters[fd] = (struct counter){ pmu_of(attr),
					 attr->config,
					 attr->read_format,
					 (int)arguments[PID],
					 (int)arguments[CPU],
					 (int)arguments[LEADER] < 0 ? fd : (int)arguments[LEADER],
					 !attr->disabled || attr->enable_on_exec };
	return counters[fd].pmu == UNCORE || fit(&counters[fd], false, true);
}

/* Like the real one, it takes six arguments however many were given. */
HOOK long syscall(long sysno, ...)
{
	long (*next)(long, ...);
	long rest[ARGUMENTS];
	va_list list;

	*(void **)&next = dlsym(RTLD_NEXT, "syscall");
	va_start(list, sysno);

	const struct perf_event_attr *const attr = va_arg(list, void *);

	for (int i = PID; i < ARGUMENTS; i++)
		rest[i] = va_arg(list, long);
	va_end(list);

	const bool opens = sysno == SYS_perf_event_open;
	const int error = opens ? refusal(attr, (int)rest[CPU], (int)rest[LEADER]) : 0;

	if (error) {
		errno = error;
		return -1;
	}
	if (opens && has_word("late") && attr_is_clock(attr) && !attr->freq) {
		struct perf_event_attr slower = *attr;

		slower.sample_period *= 2;
		return next(sysno, &slower, rest[1], rest[2], rest[3], rest[4], rest[5]);
	}
	if (!opens || !(is_driven(attr) || is_logged(attr) || cpu_of_kind(attr) >= 0))
		return next(sysno, attr, rest[1], rest[2], rest[3], rest[4], rest[5]);
	if (is_logged(attr))
		log_attr(attr);

	const struct perf_event_attr stand_in = stand_in_for(attr);
	const long fd = next(sysno, &stand_in, rest[PID],
			     cpu_of_kind(attr) < 0 ? rest[CPU] : cpu_of_kind(attr), rest[LEADER],
			     rest[FLAGS]);

	if (fd < 0 || fd >= MOST_FDS || !is_driven(attr) || take_counter((int)fd, attr, rest))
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
