/* SPDX-License-Identifier: MIT */
/* Tests of whether a difference is more than noise. */
#include "tools/diff/diff.h"

#include <limits.h>
#include <math.h>

static const double false_alarms = 0.05;

/* The two-sided bound of Student's t. The series is within 0.3% from where the table ends. */
static double student_bound(double freedom)
{
	static const double first[] = { 12.706, 4.303, 3.182 };
	/* Rounding down is on the safe side, once the rounding of divisions is undone. */
	const double whole = fmax(floor(freedom + 1e-9), 1);

	if (whole < INT_MAX && (size_t)whole <= ARRAY_LENGTH(first))
		return first[(size_t)whole - 1];
	return 1.96 + (2.372 + (2.823 + 2.556 / whole) / whole) / whole;
}

bool noise_is_exceeded(double difference, struct uncertainty left, struct uncertainty right)
{
	const double error = hypot(left.error, right.error);

	if (error == 0)
		return difference != 0;

	const double freedom = 1 / (pow(left.error / error, 4) / left.freedom +
				    pow(right.error / error, 4) / right.freedom);

	return fabs(difference) > student_bound(freedom) * error;
}

/* Bonferroni's correction, solved by halving. */
double noise_bound(size_t count)
{
	double low = 0, high = 10;

	while (high - low > 1e-6) {
		const double middle = (low + high) / 2;

		*(erfc(middle / M_SQRT2) * (double)count > false_alarms ? &low : &high) = middle;
	}
	return high;
}
