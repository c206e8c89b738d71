/* SPDX-License-Identifier: MIT */
#include "tools/import/lists.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "support/file.h"

/* A list lies at most this far below its map, as in arm64/VENDOR/MODEL/sys/. */
enum { MAX_LEVELS = 3 };

struct input {
	FILE *stream;
	size_t length;
	int error;
	bool is_utf16;
};

static size_t read_more(void *buffer, size_t size, void *user)
{
	struct input *const input = user;
	const size_t length = fread(buffer, 1, size, input->stream);

	if (input->length == 0 && length >= 4) {
		/* jansson refuses a byte order mark. */
		if (memcmp(buffer, "\xef\xbb\xbf", 3) == 0)
			memset(buffer, ' ', 3);
		input->is_utf16 = memchr(buffer, '\0', 4);
	}
	input->length += length;
	if (ferror(input->stream))
		input->error = errno;
	else if (input->length > (size_t)MAX_FILE_MIB << 20)
		input->error = EFBIG;
	return input->error ? (size_t)-1 : length;
}

static void report_unread(const char *path, const struct input *input, const json_error_t *error)
{
	if (input->error == EFBIG)
		cli_error("%s: a list may have at most %d MiB", path, MAX_FILE_MIB);
	else if (input->error)
		cli_error("%s: %s", path, strerror(input->error));
	else if (error->line < 0)
		cli_error("%s: there is not enough memory to read it", path);
	else if (input->length == 0 && strcmp(path, "-") == 0)
		cli_error("standard input is empty; 'perf list --json' needs perf 6.2 or later");
	else if (input->is_utf16)
		cli_error("%s has NUL bytes: it is UTF-16 or not text; save it as UTF-8", path);
	else
		cli_print_diag(NULL, &(struct opev_diag){ .file = path,
							  .line = (unsigned)error->line,
							  .column = (unsigned)error->column,
							  .message = error->text,
							  .severity = OPEV_ERROR });
}

/* Intel wraps its rows in an object; the kernel's files and Intel's old ones are bare. */
static json_t *find_rows(json_t *top)
{
	json_t *const array = json_is_object(top) ? json_object_get(top, "Events") : top;
	json_t *rows = perf_list_rows(top);

	if (!rows)
		rows = json_is_array(array) ? json_incref(array) : intel_metric_rows(top);
	return rows ? rows : arm_rows(top);
}

/* Fails if the file cannot be read as JSON, and says why if `report` is set. */
static int read_rows(const char *path, bool report, json_t **rows)
{
	struct input input = { .stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "r") };
	json_error_t error = { 0 };
	json_t *top = NULL;

	if (input.stream)
		top = json_load_callback(read_more, &input, 0, &error);
	else
		input.error = errno;
	if (input.stream && input.stream != stdin)
		fclose(input.stream);

	const bool read = top && !input.error;

	*rows = read ? find_rows(top) : NULL;
	json_decref(top);
	if (!read && report)
		report_unread(path, &input, &error);
	return read ? 0 : -EINVAL;
}

/* The folder `levels` above the one that holds a file. */
static const char *folder_above(const char *path, int levels)
{
	const int length = (int)(basename(path) - path);

	return FORMAT("%.*s.%.*s", length, path, 3 * levels, "/../../..");
}

/* The last column of the first line in Intel's map that gives `name` to a hybrid CPU, or NULL. */
static const char *find_core_role(const char *folder, const char *name)
{
	FILE *const map = fopen(FORMAT("%s/mapfile.csv", folder), "r");
	const char *const wanted = FORMAT("/%s,", name), *role = NULL;
	char line[1024];

	while (map && !role && fgets(line, sizeof(line), map)) {
		if (!strstr(line, wanted))
			continue;

		const char *const column = strrchr(line, ',') + 1;

		if (isalpha((unsigned char)*column) && !strstr(line, ",core,"))
			role = FORMAT("%.*s", (int)strcspn(column, "_\r\n"), column);
	}
	if (map)
		fclose(map);
	return role;
}

/* Intel's list for one kind of core does not say which; its map does. */
static const char *find_core_pmu(const char *path)
{
	const char *role = NULL;

	for (int level = 0; level <= MAX_LEVELS && !role; level++)
		role = find_core_role(folder_above(path, level), basename(path));

	const char *const pmu = role ? FORMAT("cpu_%s", lower_case(role)) : "";

	if (role) {
		fprintf(stderr,
			"opev: note: %s is for %s; on a CPU with one kind of core, pass --pmu "
			"cpu\n",
			basename(path), pmu);
	} else if (fnmatch("*_*_core.json", basename(path), 0) == 0) {
		cli_warning("%s is named like a list for one kind of core, but its events "
			    "will apply to all",
			    path);
		cli_hint("pass --pmu cpu_core or --pmu cpu_atom, or keep mapfile.csv beside it");
	}
	return pmu;
}

static int read_file(struct lists *lists, const char *path, const char *core_pmu)
{
	json_t *rows;
	const int result = lists->likwid_ctx ? likwid_rows(lists->likwid_ctx, path, &rows)
					     : read_rows(path, true, &rows);

	if (result == 0)
		LIST_ADD(&cli_arena, lists,
			 (struct list){ path, rows, core_pmu ? core_pmu : find_core_pmu(path) });
	return result;
}

int lists_read(struct lists *lists, const char *path, const char *core_pmu)
{
	struct stat status;

	if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
		return read_file(lists, path, core_pmu);

	const char *const pattern = lists->likwid_ctx ? "*.txt" : "*.json";
	const char *const *name = folder_list(&cli_arena, "%s", path);
	const size_t before = lists->count;
	int result = name ? 0 : -errno;

	if (result < 0)
		cli_error("%s: %s", path, strerror(-result));
	for (; result == 0 && name && *name; name++)
		if (patterns_match(pattern, *name))
			result = read_file(lists, FORMAT("%s/%s", path, *name), core_pmu);
	if (result < 0 || lists->count > before)
		return result;
	cli_error("%s has no %s files", path, pattern + 1);
	cli_hint("name the folder of one CPU model: the folders inside it are not read");
	return -ENOENT;
}

/* Adds rows to an object, by name. The first of a name stays. */
static void index_rows(json_t *index, const json_t *rows)
{
	for (size_t i = 0; i < json_array_size(rows); i++) {
		json_t *const row = json_array_get(rows, i);
		const char *const key = lower_case(
			row_text(row, row_has(row, "EventName") ? "EventName" : "MetricName"));

		if (*key && !row_has(row, "ArchStdEvent") && !json_object_get(index, key))
			json_object_set(index, key, row);
	}
}

/* Indexes the files beside a list and above it, up to the folder with the architecture's map. */
static json_t *read_common_files(const char *path)
{
	json_t *const index = cli_must(json_object());
	bool at_map = false;

	for (int level = 0; level <= MAX_LEVELS && !at_map; level++) {
		const char *const folder = folder_above(path, level);

		at_map = file_exists("%s/mapfile.csv", folder);
		for (const char **name = folder_list(&cli_arena, "%s", folder); name && *name;
		     name++) {
			json_t *rows = NULL;

			/* Away from the map, a file that is not JSON may be anything. */
			if (patterns_match("*.json", *name))
				read_rows(FORMAT("%s/%s", folder, *name), at_map, &rows);
			index_rows(index, rows);
			json_decref(rows);
		}
	}
	return index;
}

/* `cache` keeps each folder's common files, which are read when a row first needs them. */
static json_t *find_standard(json_t *cache, const char *path, const char *key)
{
	const char *const folder = folder_above(path, 0);

	if (!json_object_get(cache, folder))
		json_object_set_new_nocheck(cache, folder, read_common_files(path));
	return json_object_get(json_object_get(cache, folder), key);
}

void lists_add_standard_events(const struct lists *lists)
{
	json_t *const cache = cli_must(json_object()), *const given = cli_must(json_object());

	for (size_t i = 0; i < lists->count; i++)
		index_rows(given, lists->items[i].rows);
	for (const struct list *list = lists->items; list < lists->items + lists->count; list++) {
		for (size_t i = 0; i < json_array_size(list->rows); i++) {
			json_t *const row = json_array_get(list->rows, i);

			if (!row_has(row, "ArchStdEvent"))
				continue;

			const char *const key = lower_case(row_text(row, "ArchStdEvent"));
			json_t *standard = json_object_get(given, key);

			if (!standard)
				standard = find_standard(cache, list->path, key);
			if (standard) {
				json_object_update_missing(row, standard);
				json_object_del(row, "ArchStdEvent");
			}
		}
	}
	json_decref(cache);
	json_decref(given);
}

void lists_free(struct lists *lists)
{
	for (size_t i = 0; i < lists->count; i++)
		json_decref(lists->items[i].rows);
}
