/* SPDX-License-Identifier: MIT */
/* A group's descriptors: opening, switching and reading them. */
#ifndef OPEV_COUNT_GROUP_H
#define OPEV_COUNT_GROUP_H

#include "count/meter.h"
#include "count/request.h"

/* In place of a group's threads or its CPUs. */
extern const struct ids any_site;

/* Puts a group with one member at the front of a list. */
struct group *group_new(struct opev_meter *meter, struct group **list, struct open_counter *leader);
/* The same for a counter that no plan has, on the meter's threads. */
struct group *group_of_attr(struct opev_meter *meter, struct group **list,
			    struct perf_event_attr attr, const struct ids *cpus);
/* Sets the bits by which a counter on tasks is inherited and started. */
void attr_follow_target(const struct opev_meter *meter, struct perf_event_attr *attr);

/* What opens one member at the site with that index. */
struct request group_request(const struct opev_meter *meter, const struct group *group,
			     size_t member, size_t site);

struct failure {
	int result; /* 0 if there was none */
	size_t member;
	struct request request;
};

/* Opens it at each site, stopped. After a failure, look into the cause and then close it. */
struct failure group_open(struct opev_meter *meter, struct group *group);
void group_close(struct group *group);

static inline size_t group_site_count(const struct group *group)
{
	return group->threads.count * group->cpus.count;
}

static inline bool group_is_on_tasks(const struct group *group)
{
	return group->threads.count == 0 || group->threads.items[0] != -1;
}

void group_switch(const struct group *group, bool on);

/* What a read at one site gives: how many words, and which of them is a member's count. */
size_t group_read_words(const struct group *group);
size_t group_count_word(const struct group *group, size_t member);
/* Puts such words into each member's history. */
void group_take_words(const struct group *group, size_t site, const uint64_t *words);

/* Reads it into each member's history. */
void group_read(const struct group *group);
/* After a read of a group that has been on CPUs for at least `ns`: faults those it has left. */
void group_check_cpus(const struct group *group, uint64_t ns);
/* The same for a cgroup, whose times say nothing of that: by a counter that has been checked. */
void group_check_by(const struct group *group, const struct open_counter *clock);
/* Says, until the next read, why no member has a value at the site with that index. */
void group_fault(const struct group *group, size_t site, const char *fault);

#endif
