/* SPDX-License-Identifier: MIT */
#include "count/tracefs.h"

#include "support/clock.h"
#include "support/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define GROUP_PREFIX "opev_"
#define GROUP_FORMAT GROUP_PREFIX "%016" PRIx64
#define EVENT_FORMAT GROUP_FORMAT "/p%u"

enum {
	GROUP_DIGITS = 16,
	COMMAND_BYTES = 1024,
	/* The most calls of a kernel function that may await their return. The default is a few. */
	MOST_PENDING_RETURNS = 4096,
};

/* The kernel takes a command from one write. */
PRINTF_LIKE(2) static int command(int fd, const char *format, ...)
{
	char text[COMMAND_BYTES];
	va_list args;

	va_start(args, format);

	const int length = vsnprintf(text, sizeof(text), format, args);

	va_end(args);
	if (length < 0 || length >= COMMAND_BYTES)
		return -ENAMETOOLONG;
	return write(fd, text, (size_t)length) < 0 ? -errno : 0;
}

static bool lock_byte(int fd, uint64_t byte, short type)
{
	struct flock lock = { .l_type = type, .l_start = (off_t)byte, .l_len = 1 };

	return fcntl(fd, F_OFD_SETLK, &lock) == 0;
}

/* A line starts as "p:GROUP/EVENT ". */
static void sweep(const struct tracefs_group *group)
{
	struct arena arena = { 0 };
	const char *const text = file_read_text(&arena, "%s/../dynamic_events", group->events);
	const size_t prefix = strlen(GROUP_PREFIX);
	struct span line, event, kind;
	uint64_t byte;

	for (struct span lines = span_of(text ? text : ""); span_next(&lines, '\n', &line);)
		if (span_next(&line, ' ', &event) && span_next(&event, ':', &kind) &&
		    event.length > prefix + GROUP_DIGITS &&
		    strncmp(event.start, GROUP_PREFIX, prefix) == 0 &&
		    event.start[prefix + GROUP_DIGITS] == '/' &&
		    parse_number((struct span){ event.start + prefix, GROUP_DIGITS }, 16, &byte) &&
		    lock_byte(group->fd, byte, F_WRLCK)) {
			command(group->fd, "-:%.*s\n", SPAN_ARGS(event));
			lock_byte(group->fd, byte, F_UNLCK);
		}
	arena_release(&arena);
}

int tracefs_group_open(struct tracefs_group *group, struct arena *arena)
{
	const char *const events = tracefs_folder(arena, "");
	const char *const path =
		events ? arena_printf(arena, "%s/../dynamic_events", events) : NULL;
	const char *const manual = path ? file_read_text(arena, "%s/../README", events) : NULL;

	/* Before Linux 5.4, a second site would take the place of the first. */
	if (!manual || !strstr(manual, "Create/append"))
		return -ENOTSUP;
	/* Truncating it would remove everybody's probes. */
	group->fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (group->fd < 0)
		return -errno;
	fstat(group->fd, &group->file);
	group->events = events;
	sweep(group);
	for (group->byte = monotonic_ns(); !lock_byte(group->fd, group->byte, F_WRLCK);
	     group->byte++)
		if (errno != EAGAIN) {
			tracefs_group_close(group);
			return -ENOLCK;
		}
	return 0;
}

void tracefs_group_close(struct tracefs_group *group)
{
	struct stat now;

	if (group->events && fstat(group->fd, &now) == 0 && now.st_dev == group->file.st_dev &&
	    now.st_ino == group->file.st_ino) {
		for (unsigned i = 0; i < group->count; i++)
			command(group->fd, "-:" EVENT_FORMAT "\n", group->byte, i);
		close(group->fd);
	}
	group->events = NULL;
}

/* A path could hold a blank, or a whole command. A descriptor's cannot. */
static int add_user_site(int commands, const char *head, const struct probe_site *site)
{
	const int fd = open(site->file->path, O_PATH | O_CLOEXEC);

	if (fd < 0)
		return site->file->is_mapped ? 0 : -errno;

	const int result = command(commands, "%s /proc/self/fd/%d:0x%" PRIx64 "(0x%" PRIx64 ")\n",
				   head, fd, site->offset, site->semaphore);

	close(fd);
	/* Through an overlay, one file may look like two. */
	return result == -EEXIST ? 0 : result;
}

static int add_kernel_site(int commands, const char *head, const struct probe_site *site)
{
	if (!site->function)
		return command(commands, "%s 0x%" PRIx64 "\n", head, site->offset);
	return strpbrk(site->function, BLANKS "#/") ? -EINVAL
						    : command(commands, "%s %s+%" PRIu64 "\n", head,
							      site->function, site->offset);
}

int tracefs_group_add(struct tracefs_group *group, const struct probe_search *found, uint64_t *id)
{
	const struct probe *const probe = found->probe;
	const unsigned number = group->count++;
	char head[COMMAND_BYTES];
	int result = 0;

	snprintf(head, sizeof(head), "%c%.0d:" EVENT_FORMAT, probe->on_return ? 'r' : 'p',
		 probe->on_return && probe->kind == PROBE_KERNEL ? MOST_PENDING_RETURNS : 0,
		 group->byte, number);
	LIST_FOR_EACH(struct probe_site, site, &found->sites)
		if (result == 0)
			result = (site->file ? add_user_site : add_kernel_site)(group->fd, head,
										site);
	if (result < 0)
		return result;

	const char *const text = file_read_value(found->arena, "%s/" EVENT_FORMAT "/id",
						 group->events, group->byte, number);

	return text && parse_number(span_of(text), 10, id) ? 0 : -ENOENT;
}
