/* SPDX-License-Identifier: MIT */
#ifndef OPEV_TOOLS_REPORT_OPTIONS_H
#define OPEV_TOOLS_REPORT_OPTIONS_H

#include "tools/report/collect.h"
#include "tools/report/symbols.h"

enum view {
	VIEW_NONE, /* only a flame graph is wanted */
	VIEW_IMAGES,
	VIEW_SYMBOLS,
	VIEW_LINES,
	VIEW_ADDRESSES,
	VIEW_CALLS,
	VIEW_FOLDED,
};

enum sort_key { SORT_SAMPLE, SORT_IMAGE, SORT_APPLICATION, SORT_SYMBOL, SORT_LINE, SORT_ADDRESS };

/* NULL-terminated unless it is empty. */
struct words {
	const char **items;
	size_t count;
};

/* Its texts are kept in `strings`. */
struct options {
	struct pool strings;

	struct words inputs, sessions;
	const char *session_dir;
	struct collect_options collect;
	struct symbol_options symbols;

	struct words events, images, excluded_images, own_images;
	struct words included_symbols, excluded_symbols;
	bool excludes_dependent;

	enum view view;
	enum sort_key *sort_keys;
	size_t sort_key_count;
	double threshold;
	bool reverses, accumulates, has_global_percent, merges_applications;
	bool shows_addresses, shows_paths, hides_header, is_json;
	const char *output, *flame_graph;
};

/* Returns 0, or EXIT_USAGE once the reason is printed. Free the options in either case. */
int options_parse(struct options *options, int argc, const char **argv);
void options_free(struct options *options);

#endif
