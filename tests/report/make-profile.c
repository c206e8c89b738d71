/* SPDX-License-Identifier: MIT */
/*
 * Writes a perf.data file with known contents to standard output. Each line of standard input is
 * one of these, and records get rising times unless `time` sets one:
 *
 *	event NAME|dummy|- [FIELDS]	a counter, with more sample_type bits; before all records
 *	code TYPE CONFIG [CONFIG1]	of the last counter
 *	formula NAME UNIT OPERAND-COUNT EVENT-INDEX... STEPS	over 2 seconds
 *	host NAME, command WORD...	features
 *	feature BIT [FILE]		one with no contents, or the file's
 *	machine NAME, clock WALL-NS	features; the second is the time of day at time 0
 *	monotonic			the last counter's times are CLOCK_MONOTONIC's
 *	user-only			the last counter leaves kernel mode out
 *	no-period			the last counter has none, like a state's or a member of :S
 *	bare				write only the records
 *	packed TYPE FILE SIZE		the file's bytes, in records of that type with SIZE in each
 *	dump COUNT IP SP BP [WORD...]	x86-64 samples with their stack, if FIELDS has 0x3000
 *	unfinished			as if the recorder was killed
 *	task PID TID, cpu N, time N, period N, use EVENT-INDEX		for the records that follow
 *	exec NAME, name NAME, fork PARENT
 *	map START LENGTH OFFSET BUILD-ID|- PATH
 *	ksymbol START LENGTH NAME
 *	sample COUNT ADDRESS [CALLER...]
 *	raw TYPE MISC WORD...		any record, from 64-bit words; a sample's start is added
 *	format BITS			the last counter's read_format
 *	lost COUNT, lost-in-all COUNT, running PERCENT, throttle, record TYPE
 *
 * Addresses with the top bit set are the kernel's.
 */
#include "tools/perfdata/format.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_EVENTS = 4096, FIRST_ID = 100 };

struct buffer {
	char bytes[UINT16_MAX];
	size_t size;
};

static struct perf_event_attr attrs[MAX_EVENTS];
static size_t event_count;
static struct buffer body, features[PERFDATA_FEATURE_BITS];
static struct perfdata_header header = { .magic = PERFDATA_MAGIC, .size = sizeof(header) };
static bool is_unfinished, is_bare;
static FILE *data;
static uint32_t pid = 1, tid = 1;
static uint64_t cpu, now = 1, period = 1, event;

static char *word(void)
{
	return strtok(NULL, " \t\n");
}

static const char *rest_of_line(void)
{
	const char *const rest = strtok(NULL, "\n");

	return rest ? rest : "";
}

static uint64_t number(void)
{
	const char *const text = word();

	return text ? strtoull(text, NULL, 0) : 0;
}

static void put(struct buffer *buffer, const void *bytes, size_t size)
{
	if (size > sizeof(buffer->bytes) - buffer->size)
		abort();
	memcpy(buffer->bytes + buffer->size, bytes, size);
	buffer->size += size;
}

static void put_u64(uint64_t value)
{
	put(&body, &value, sizeof(value));
}

static void put_pair(uint32_t first, uint32_t second)
{
	put(&body, (uint32_t[]){ first, second }, 2 * sizeof(uint32_t));
}

static void put_text(const char *text)
{
	put(&body, text, strlen(text));
	put(&body, &(uint64_t){ 0 }, sizeof(uint64_t) - strlen(text) % sizeof(uint64_t));
}

static void put_string(struct buffer *buffer, const char *text)
{
	const uint32_t size = (uint32_t)strlen(text) + 1;

	put(buffer, &size, sizeof(size));
	put(buffer, text, size);
}

static void emit(uint32_t type, uint16_t misc, uint64_t copies)
{
	if (type < PERFDATA_RECORD_FIRST && type != PERF_RECORD_SAMPLE) {
		put_pair(pid, tid);
		put_u64(now++);
		put_pair((uint32_t)cpu, 0);
		put_u64(FIRST_ID + event);
	}

	const struct perf_event_header start = { type, misc,
						 (uint16_t)(sizeof(start) + body.size) };

	while (copies--) {
		fwrite(&start, sizeof(start), 1, data);
		fwrite(body.bytes, body.size, 1, data);
	}
	body.size = 0;
}

static uint16_t mode_of(uint64_t address)
{
	return address >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
}

static struct buffer *feature(uint64_t bit)
{
	header.features[bit / 64] |= UINT64_C(1) << bit % 64;
	return &features[bit];
}

static void add_event(void)
{
	const char *const name = word();

	put_u64(PERFDATA_UPDATE_NAME);
	put_u64(FIRST_ID + event_count);
	put_text(strcmp(name, "-") == 0 ? "" : name);
	emit(PERFDATA_RECORD_EVENT_UPDATE, 0, 1);
	attrs[event_count++] = (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(struct perf_event_attr),
		.config = strcmp(name, "dummy") == 0 ? PERF_COUNT_SW_DUMMY : 0,
		.sample_period = 1,
		.sample_id_all = 1,
		.sample_regs_user = 0x1c0, /* BP, SP and IP */
		.sample_stack_user = 64,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD | number(),
	};
}

static void add_command(void)
{
	struct buffer *const list = feature(PERFDATA_FEATURE_CMDLINE);
	uint32_t count = 0;

	put(list, &count, sizeof(count));
	for (const char *text; (text = word()); count++)
		put_string(list, text);
	memcpy(list->bytes, &count, sizeof(count));
}

static void add_formula(void)
{
	struct buffer *const list = feature(PERFDATA_FEATURE_FORMULAS);
	const char *const name = word();
	uint32_t operands[MAX_EVENTS];
	char definition[100];

	if (!list->size)
		put(list, &(uint64_t){ 2000000000 }, sizeof(uint64_t));
	put_string(list, name);
	put_string(list, word());
	snprintf(definition, sizeof(definition), "%s's definition", name);
	put_string(list, definition);

	const uint32_t count = (uint32_t)number() % MAX_EVENTS;

	for (size_t i = 0; i < count; i++)
		operands[i] = (uint32_t)number();
	put_string(list, rest_of_line());
	put(list, &count, sizeof(count));
	put(list, operands, count * sizeof(*operands));
}

static void add_name(uint16_t misc)
{
	put_pair(pid, tid);
	put_text(rest_of_line());
	emit(PERF_RECORD_COMM, misc, 1);
}

static void add_fork(void)
{
	const uint32_t parent = (uint32_t)number();

	put_pair(pid, parent);
	put_pair(tid, parent);
	put_u64(now);
	emit(PERF_RECORD_FORK, 0, 1);
}

static void add_map(void)
{
	struct perfdata_mmap2 map = { .pid = pid, .tid = tid };

	map.start = number();
	map.length = number();
	map.offset = number();
	for (const char *digits = word(); digits[0] && digits[1]; digits += 2)
		map.build_id.bytes[map.build_id.size++] =
			(uint8_t)strtoul((char[]){ digits[0], digits[1], '\0' }, NULL, 16);
	put(&body, (const char *)&map + sizeof(map.header), sizeof(map) - sizeof(map.header));
	put_text(rest_of_line());
	emit(PERF_RECORD_MMAP2,
	     mode_of(map.start) | (map.build_id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0), 1);
}

static void add_kernel_symbol(void)
{
	put_u64(number());
	put_pair((uint32_t)number(), 0);
	put_text(word());
	emit(PERF_RECORD_KSYMBOL, 0, 1);
}

static void start_sample(uint64_t address)
{
	put_u64(FIRST_ID + event);
	put_u64(address);
	put_pair(pid, tid);
	put_u64(now++);
	put_pair((uint32_t)cpu, 0);
	put_u64(period);
}

static void add_dumps(void)
{
	const uint64_t copies = number(), ip = number(), sp = number(), bp = number();
	uint64_t words[64] = { 0 }, size = 0;

	for (const char *text; size < sizeof(words) && (text = word()); size += sizeof(*words))
		words[size / sizeof(*words)] = strtoull(text, NULL, 0);
	start_sample(ip);
	put(&body, (uint64_t[]){ PERF_SAMPLE_REGS_ABI_64, bp, sp, ip }, 4 * sizeof(uint64_t));
	/* As the kernel does, it leaves more room than it fills. */
	put_u64(size + sizeof(*words));
	put(&body, words, (size_t)size);
	put_u64(ip);
	put_u64(size);
	emit(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, copies);
}

static FILE *open_word(void)
{
	FILE *const file = fopen(word(), "r");

	if (!file)
		abort();
	return file;
}

static void add_packed(void)
{
	static char piece[sizeof(body.bytes) / 2];
	const uint32_t type = (uint32_t)number();
	FILE *const file = open_word();
	const size_t most = (size_t)number() % sizeof(piece);

	for (size_t size; (size = fread(piece, 1, most, file));) {
		if (type == PERFDATA_RECORD_COMPRESSED2)
			put_u64(size);
		put(&body, piece, size);
		if (type == PERFDATA_RECORD_COMPRESSED2)
			put(&body, &(uint64_t){ 0 }, -size % sizeof(uint64_t));
		emit(type, 0, 1);
	}
	fclose(file);
}

static void add_feature(void)
{
	struct buffer *const contents = feature(number());
	const char *const path = word();
	FILE *const file = path ? fopen(path, "r") : NULL;

	if (file) {
		contents->size = fread(contents->bytes, 1, sizeof(contents->bytes), file);
		fclose(file);
	}
}

static void add_samples(void)
{
	const uint64_t copies = number(), first = number();
	uint16_t mode = 0;

	start_sample(first);
	if (attrs[event].sample_type & PERF_SAMPLE_CALLCHAIN) {
		const size_t start = body.size;

		put_u64(0);
		for (uint64_t address = first; address; address = number()) {
			if (mode != mode_of(address))
				put_u64(address >> 63 ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
			mode = mode_of(address);
			put_u64(address);
		}

		const uint64_t depth = (body.size - start) / sizeof(uint64_t) - 1;

		memcpy(body.bytes + start, &depth, sizeof(depth));
	}
	emit(PERF_RECORD_SAMPLE, mode_of(first), copies);
}

static void add_raw(void)
{
	const uint32_t type = (uint32_t)number();
	const uint16_t misc = (uint16_t)number();

	if (type == PERF_RECORD_SAMPLE)
		start_sample(number());
	for (const char *text; (text = word());)
		put_u64(strtoull(text, NULL, 0));
	emit(type, misc, 1);
}

static bool add_record(const char *verb)
{
	if (strcmp(verb, "exec") == 0) {
		add_name(PERF_RECORD_MISC_COMM_EXEC);
	} else if (strcmp(verb, "name") == 0) {
		add_name(0);
	} else if (strcmp(verb, "fork") == 0) {
		add_fork();
	} else if (strcmp(verb, "map") == 0) {
		add_map();
	} else if (strcmp(verb, "ksymbol") == 0) {
		add_kernel_symbol();
	} else if (strcmp(verb, "sample") == 0) {
		add_samples();
	} else if (strcmp(verb, "dump") == 0) {
		add_dumps();
	} else if (strcmp(verb, "packed") == 0) {
		add_packed();
	} else if (strcmp(verb, "lost") == 0) {
		put_u64(FIRST_ID + event);
		put_u64(number());
		emit(PERF_RECORD_LOST, 0, 1);
	} else if (strcmp(verb, "lost-in-all") == 0) {
		now = 0;
		put_u64(number());
		emit(PERF_RECORD_LOST_SAMPLES, 0, 1);
	} else if (strcmp(verb, "running") == 0) {
		put_pair(UINT32_MAX, UINT32_MAX);
		put(&body, (uint64_t[]){ 0, 100, number(), FIRST_ID + event },
		    4 * sizeof(uint64_t));
		emit(PERF_RECORD_READ, 0, 1);
	} else if (strcmp(verb, "throttle") == 0) {
		put(&body, (uint64_t[]){ now, FIRST_ID + event, 0 }, 3 * sizeof(uint64_t));
		emit(PERF_RECORD_THROTTLE, 0, 1);
	} else if (strcmp(verb, "raw") == 0) {
		add_raw();
	} else if (strcmp(verb, "record") == 0) {
		emit((uint32_t)number(), 0, 1);
	} else {
		return false;
	}
	return true;
}

static bool obey(const char *verb)
{
	if (strcmp(verb, "event") == 0) {
		add_event();
	} else if (strcmp(verb, "code") == 0) {
		attrs[event_count - 1].type = (uint32_t)number();
		attrs[event_count - 1].config = number();
		attrs[event_count - 1].config1 = number();
	} else if (strcmp(verb, "host") == 0) {
		put_string(feature(PERFDATA_FEATURE_HOSTNAME), word());
	} else if (strcmp(verb, "command") == 0) {
		add_command();
	} else if (strcmp(verb, "formula") == 0) {
		add_formula();
	} else if (strcmp(verb, "feature") == 0) {
		add_feature();
	} else if (strcmp(verb, "machine") == 0) {
		put_string(feature(PERFDATA_FEATURE_ARCH), word());
	} else if (strcmp(verb, "clock") == 0) {
		put(feature(PERFDATA_FEATURE_CLOCK_DATA),
		    &(struct perfdata_clock_data){ 1, CLOCK_MONOTONIC, number(), 0 },
		    sizeof(struct perfdata_clock_data));
	} else if (strcmp(verb, "monotonic") == 0) {
		attrs[event_count - 1].use_clockid = 1;
		attrs[event_count - 1].clockid = CLOCK_MONOTONIC;
	} else if (strcmp(verb, "user-only") == 0) {
		attrs[event_count - 1].exclude_kernel = 1;
	} else if (strcmp(verb, "no-period") == 0) {
		attrs[event_count - 1].sample_period = 0;
	} else if (strcmp(verb, "format") == 0) {
		attrs[event_count - 1].read_format = number();
	} else if (strcmp(verb, "bare") == 0) {
		is_bare = true;
	} else if (strcmp(verb, "unfinished") == 0) {
		is_unfinished = true;
	} else if (strcmp(verb, "task") == 0) {
		pid = (uint32_t)number();
		tid = (uint32_t)number();
	} else if (strcmp(verb, "cpu") == 0) {
		cpu = number();
	} else if (strcmp(verb, "time") == 0) {
		now = number();
	} else if (strcmp(verb, "period") == 0) {
		period = number();
	} else if (strcmp(verb, "use") == 0) {
		event = number();
	} else {
		return add_record(verb);
	}
	return true;
}

static bool has_feature(size_t bit)
{
	return header.features[bit / 64] >> bit % 64 & 1;
}

static void write_features(uint64_t position)
{
	for (size_t bit = 0; bit < PERFDATA_FEATURE_BITS; bit++)
		position += has_feature(bit) ? sizeof(struct perfdata_section) : 0;
	for (size_t bit = 0; bit < PERFDATA_FEATURE_BITS; bit++) {
		const struct perfdata_section section = { position, features[bit].size };

		fwrite(&section, sizeof(section), has_feature(bit), stdout);
		position += section.size;
	}
	for (size_t bit = 0; bit < PERFDATA_FEATURE_BITS; bit++)
		fwrite(features[bit].bytes, 1, features[bit].size, stdout);
}

static void write_file(const char *records, size_t size)
{
	header.attr_size = sizeof(*attrs) + sizeof(struct perfdata_section);
	header.attrs.offset = sizeof(header) + event_count * sizeof(uint64_t);
	header.attrs.size = event_count * header.attr_size;
	header.data.offset = header.attrs.offset + header.attrs.size;
	header.data.size = is_unfinished ? 0 : size;
	fwrite(&header, sizeof(header), 1, stdout);
	for (size_t i = 0; i < event_count; i++)
		fwrite(&(uint64_t){ FIRST_ID + i }, sizeof(uint64_t), 1, stdout);
	for (size_t i = 0; i < event_count; i++) {
		const struct perfdata_section ids = { sizeof(header) + i * sizeof(uint64_t),
						      sizeof(uint64_t) };

		fwrite(&attrs[i], sizeof(*attrs), 1, stdout);
		fwrite(&ids, sizeof(ids), 1, stdout);
	}
	fwrite(records, 1, size, stdout);
	if (!is_unfinished)
		write_features(header.data.offset + size);
}

int main(void)
{
	static char line[UINT16_MAX];
	static char *records;
	static size_t size;

	data = open_memstream(&records, &size);
	while (data && fgets(line, sizeof(line), stdin)) {
		const char *const verb = strtok(line, " \t\n");

		if (verb && !obey(verb)) {
			fprintf(stderr, "make-profile: what is '%s'?\n", verb);
			return EXIT_FAILURE;
		}
	}
	if (!data || fclose(data) != 0)
		return EXIT_FAILURE;
	if (is_bare)
		fwrite(records, 1, size, stdout);
	else
		write_file(records, size);
	return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
