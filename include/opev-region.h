/* SPDX-License-Identifier: MIT */
/*
 * Marks parts of a program, for `opev count --regions` to count. Without that, the calls do
 * nothing. They never fail, print or change errno; what goes wrong is reported by opev.
 *
 * A region belongs to the thread that begins it. Regions may nest, overlap and repeat, and a name
 * is one region in all threads and processes. A forked child starts with none open.
 */
#ifndef OPEV_REGION_H
#define OPEV_REGION_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/**
 * Starts a call of a region on this thread.
 * @param name Any text of 1 to 255 bytes. It is copied.
 */
void opev_region_begin(const char *name);

/**
 * Ends this thread's latest call of a region.
 * @param name The same text as at the begin.
 */
void opev_region_end(const char *name);

/**
 * The same two as Fortran calls them, with no module: call opev_region_begin('solve')
 * @param name Text that need not end in a NUL. Blanks at its end are dropped.
 * @param length Its bytes.
 */
void opev_region_begin_(const char *name, size_t length);
void opev_region_end_(const char *name, size_t length);

/** Not 0 if opev is collecting. It is set before the program starts, and is only to be read. */
extern int opev_region_is_wanted;

#pragma GCC visibility pop

#ifndef __cplusplus
/* Without opev, these spare even the call. Each evaluates its argument once. */
#define opev_region_begin(name) (opev_region_is_wanted ? opev_region_begin(name) : (void)(name))
#define opev_region_end(name) (opev_region_is_wanted ? opev_region_end(name) : (void)(name))
#else
}

namespace opev
{
/** A region that lasts to the end of the scope, however that is left. `name` must last as long. */
class region
{
      public:
	explicit region(const char *name) : name_(name)
	{
		opev_region_begin(name_);
	}
	~region()
	{
		opev_region_end(name_);
	}
	region(const region &) = delete;
	region &operator=(const region &) = delete;

      private:
	const char *name_;
};
} // namespace opev
#endif

#endif
