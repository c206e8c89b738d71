/* SPDX-License-Identifier: MIT */
#ifndef OPEV_SUPPORT_SQUARE_ROOT_H
#define OPEV_SUPPORT_SQUARE_ROOT_H

/* By Newton's method. A count needs nothing else from libm, which is slow to load. */
static inline double square_root(double square)
{
	if (square <= 0)
		return 0;
	for (double root = square < 1 ? 1 : square;;) {
		const double next = (root + square / root) / 2;

		if (!(next < root))
			return root;
		root = next;
	}
}

#endif
