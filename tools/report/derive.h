/* SPDX-License-Identifier: MIT */
/* A formula's value for some of the samples, and how far it can be trusted. */
#ifndef OPEV_TOOLS_REPORT_DERIVE_H
#define OPEV_TOOLS_REPORT_DERIVE_H

#include "tools/report/cells.h"

struct derived {
	double value, error; /* the standard error; both are NAN if there is a reason */
	const char *reason;  /* why it is absent, or NULL */
	uint64_t samples;    /* of all operands */
};

/* From a tally for each operand. */
struct derived derive(const struct profile *profile, const struct formula *formula,
		      const struct tally *tallies);
struct derived derive_from_cells(const struct profile *profile, const struct formula *formula,
				 const struct cells *cells, bool by_total);

enum { DERIVED_TEXT_SIZE = 32 };

/* The value has as many decimals as its error warrants. An absent one is "-" and "". */
struct derived_text {
	char value[DERIVED_TEXT_SIZE], error[DERIVED_TEXT_SIZE];
};

struct derived_text derived_text(struct derived derived);

#endif
