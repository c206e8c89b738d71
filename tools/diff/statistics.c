/* SPDX-License-Identifier: MIT */
#include "tools/diff/statistics.h"

#include <math.h>

void moments_add(struct moments *moments, double value)
{
	const double step = value - moments->mean;

	moments->mean += step / ++moments->count;
	moments->squares += step * (value - moments->mean);
}

double moments_error(const struct moments *moments)
{
	return sqrt(moments->squares / (moments->count - 1) / moments->count);
}

/* The beta distribution's share below the point with these odds, by its continued fraction. */
static double beta_share(double a, double b, double odds)
{
	enum { MOST_TERMS = 100000 };
	const double x = odds / (1 + odds);
	double fraction = 1, upper = 1, lower = 0, step = 0;

	/* It converges quickly only below the middle. */
	if (odds > 1.000001 * (a + 1) / (b + 1))
		return 1 - beta_share(b, a, 1 / odds);
	for (int i = 1; i < MOST_TERMS && fabs(step - 1) > 1e-13; i++) {
		const double m = floor(i / 2.0);
		const double term = x * (i % 2 ? -(a + m) * (a + b + m) : m * (b - m)) /
				    ((a + i - 1) * (a + i));

		lower = 1 / (1 + term * lower);
		upper = 1 + term / upper;
		step = upper * lower;
		fraction *= step;
	}
	return exp(lgamma(a + b) - lgamma(a) - lgamma(b) - a * log1p(1 / odds) - b * log1p(odds)) /
	       (a * fraction);
}

/* Its inverse, by halving. */
static double beta_odds(double a, double b, double share)
{
	double low = -80, high = 80;

	while (high - low > 1e-9) {
		const double middle = (low + high) / 2;

		*(beta_share(a, b, exp(middle)) < share ? &low : &high) = middle;
	}
	return exp(low);
}

double student_bound(double freedom, double risk)
{
	/* With more, it is the normal distribution to five digits. */
	const double kept = fmin(freedom, 1e6);

	return sqrt(kept / beta_odds(kept / 2, 0.5, risk));
}

/* Given their sum, either count is binomial, and this is Clopper and Pearson's interval. */
struct interval poisson_ratio(double numerator, double denominator, double risk)
{
	return (struct interval){
		numerator > 0 ? beta_odds(numerator, denominator + 1, risk / 2) : 0,
		denominator > 0 ? 1 / beta_odds(denominator, numerator + 1, risk / 2) : INFINITY,
	};
}
