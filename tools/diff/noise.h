/* SPDX-License-Identifier: MIT */
/* Tests of whether a difference is more than noise. Noise alone passes one in 20. */
#ifndef OPEV_TOOLS_DIFF_NOISE_H
#define OPEV_TOOLS_DIFF_NOISE_H

#include <stdbool.h>
#include <stddef.h>

struct uncertainty {
	double error;	/* the standard error */
	double freedom; /* its degrees of freedom; INFINITY if it was not taken from repeats */
};

/* Welch's test. */
bool noise_is_exceeded(double difference, struct uncertainty left, struct uncertainty right);

/* How many standard errors each of `count` differences must exceed, for them to be one test. */
double noise_bound(size_t count);

#endif
