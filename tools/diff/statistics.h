/* SPDX-License-Identifier: MIT */
/* Confidence intervals. `risk` is the chance that one misses the truth, on either side. */
#ifndef OPEV_TOOLS_DIFF_STATISTICS_H
#define OPEV_TOOLS_DIFF_STATISTICS_H

/* What all the rows of a comparison share between them. */
#define FALSE_ALARMS 0.05

struct interval {
	double low, high;
};

/* A running mean, by Welford's method. Start with { 0 }. */
struct moments {
	double count, mean, squares;
};

void moments_add(struct moments *moments, double value);
/* The standard error of the mean, of two values or more. */
double moments_error(const struct moments *moments);

/* The standard errors on each side of Student's interval. `freedom` may be infinite. */
double student_bound(double freedom, double risk);

/* For the ratio of two Poisson means, from one count of each. It is exact, however few they are. */
struct interval poisson_ratio(double numerator, double denominator, double risk);

#endif
