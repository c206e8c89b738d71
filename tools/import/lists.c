/* SPDX-License-Identifier: MIT */
#include "tools/import/lists.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/cli.h"
#include "tools/import/arm.h"
#include "tools/import/intel_metrics.h"
#include "tools/import/likwid.h"
#include "tools/import/row.h"

enum {
	MAX_FILE_MIB = 64,
	/* A list lies at most this far below its map, as in arm64/VENDOR/MODEL/sys/. */
	MAX_LEVELS = 3,
};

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
	json_t *const rows = json_is_array(array) ? json_incref(array) : intel_metric_rows(top);

	return rows ? rows : arm_rows(top);
}

/* Returns false if the file cannot be read as JSON, and says why if `report` is set. */
static bool read_rows(const char *path, bool report, json_t **rows)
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
	return read;
}

/* The folder `levels` above the one that holds a file. */
static char *folder_above(const char *path, int levels)
{
	const int length = (int)(basename(path) - path);

	return cli_format("%.*s.%.*s", length, path, 3 * levels, "/../../..");
}

/* The last column of the first line in Intel's map that gives `name` to a hybrid CPU, or NULL. */
static char *find_core_role(FILE *map, const char *name)
{
	char *const wanted = cli_format("/%s,", name);
	char line[1024], *role = NULL;

	while (!role && fgets(line, sizeof(line), map)) {
		if (!strstr(line, wanted))
			continue;

		const char *const column = strrchr(line, ',') + 1;

		if (isalpha((unsigned char)*column) && !strstr(line, ",core,"))
			role = cli_format("%.*s", (int)strcspn(column, "_\r\n"), column);
	}
	free(wanted);
	return role;
}

/* Intel's list for one kind of core does not say which; its map does. */
static char *find_core_pmu(const char *path)
{
	char *role = NULL;

	for (int level = 0; level <= MAX_LEVELS && !role; level++) {
		char *const folder = folder_above(path, level);
		char *const map_path = cli_format("%s/mapfile.csv", folder);
		FILE *const map = fopen(map_path, "r");

		if (map) {
			role = find_core_role(map, basename(path));
			fclose(map);
		}
		free(map_path);
		free(folder);
	}
	if (!role) {
		if (fnmatch("*_*_core.json", basename(path), 0) == 0) {
			cli_warning("%s is named like a list for one kind of core, but its events "
				    "will apply to all",
				    path);
			cli_hint("pass --pmu cpu_core or --pmu cpu_atom, or keep mapfile.csv "
				 "beside it");
		}
		return cli_format("%s", "");
	}

	char *const pmu = cli_format("cpu_%s", role);

	for (char *c = pmu; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	fprintf(stderr,
		"opev: note: %s is for %s; on a CPU with one kind of core, pass --pmu cpu\n",
		basename(path), pmu);
	free(role);
	return pmu;
}

static bool read_file(struct lists *lists, const char *path, const char *core_pmu)
{
	json_t *rows;

	if (lists->likwid_ctx ? !(rows = likwid_rows(lists->likwid_ctx, path))
			      : !read_rows(path, true, &rows))
		return false;
	lists->items = cli_must(reallocarray(lists->items, lists->count + 1, sizeof(struct list)));
	lists->items[lists->count++] = (struct list){
		.path = cli_format("%s", path),
		.rows = rows,
		.core_pmu = core_pmu ? cli_format("%s", core_pmu) : find_core_pmu(path),
	};
	return true;
}

/*
 * The paths of a folder's files with a suffix, in name order, as a JSON array; NULL with
 * errno set.
 */
static json_t *find_files(const char *folder, const char *suffix)
{
	struct dirent **entries;
	const int count = scandir(folder, &entries, NULL, alphasort);

	if (count < 0)
		return NULL;

	json_t *const paths = cli_must(json_array());
	char *const pattern = cli_format("*%s", suffix);

	for (int i = 0; i < count; i++) {
		char *const path = cli_format("%s/%s", folder, entries[i]->d_name);

		if (fnmatch(pattern, entries[i]->d_name, FNM_PERIOD | FNM_CASEFOLD) == 0)
			json_array_append_new(paths, cli_must(json_string_nocheck(path)));
		free(path);
		free(entries[i]);
	}
	free(entries);
	free(pattern);
	return paths;
}

bool lists_read(struct lists *lists, const char *path, const char *core_pmu)
{
	struct stat status;

	if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
		return read_file(lists, path, core_pmu);

	const char *const suffix = lists->likwid_ctx ? ".txt" : ".json";
	json_t *const paths = find_files(path, suffix);
	bool ok = json_array_size(paths) > 0;

	if (!paths) {
		cli_error("%s: %s", path, strerror(errno));
	} else if (!ok) {
		cli_error("%s has no %s files", path, suffix);
		cli_hint("name the folder of one CPU model: the folders inside it are not read");
	}
	for (size_t i = 0; ok && i < json_array_size(paths); i++)
		ok = read_file(lists, json_string_value(json_array_get(paths, i)), core_pmu);
	json_decref(paths);
	return ok;
}

static char *standard_key(const char *name)
{
	char *const key = cli_format("%s", name);

	for (char *c = key; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	return key;
}

/* Adds rows to an object, by name. The first of a name stays. */
static void index_rows(json_t *index, const json_t *rows)
{
	for (size_t i = 0; i < json_array_size(rows); i++) {
		json_t *const row = json_array_get(rows, i);
		char *const key = standard_key(
			row_text(row, row_has(row, "EventName") ? "EventName" : "MetricName"));

		if (*key && !row_has(row, "ArchStdEvent") && !json_object_get(index, key))
			json_object_set(index, key, row);
		free(key);
	}
}

/* Indexes the files beside a list and above it, up to the folder with the architecture's map. */
static json_t *read_common_files(const char *path)
{
	json_t *const index = cli_must(json_object());
	bool at_map = false;

	for (int level = 0; level <= MAX_LEVELS && !at_map; level++) {
		char *const folder = folder_above(path, level);
		char *const map_path = cli_format("%s/mapfile.csv", folder);
		json_t *const paths = find_files(folder, ".json");

		at_map = access(map_path, F_OK) == 0;
		for (size_t i = 0; i < json_array_size(paths); i++) {
			json_t *rows;

			/* Away from the map, a file that is not JSON may be anything. */
			read_rows(json_string_value(json_array_get(paths, i)), at_map, &rows);
			index_rows(index, rows);
			json_decref(rows);
		}
		json_decref(paths);
		free(map_path);
		free(folder);
	}
	return index;
}

/* `cache` keeps each folder's common files, which are read when a row first needs them. */
static json_t *find_standard(json_t *cache, const char *path, const char *key)
{
	char *const folder = folder_above(path, 0);

	if (!json_object_get(cache, folder))
		json_object_set_new_nocheck(cache, folder, read_common_files(path));

	json_t *const standard = json_object_get(json_object_get(cache, folder), key);

	free(folder);
	return standard;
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

			char *const key = standard_key(row_text(row, "ArchStdEvent"));
			json_t *standard = json_object_get(given, key);

			if (!standard)
				standard = find_standard(cache, list->path, key);
			if (standard) {
				json_object_update_missing(row, standard);
				json_object_del(row, "ArchStdEvent");
			}
			free(key);
		}
	}
	json_decref(cache);
	json_decref(given);
}

void lists_free(struct lists *lists)
{
	for (size_t i = 0; i < lists->count; i++) {
		free(lists->items[i].path);
		json_decref(lists->items[i].rows);
		free(lists->items[i].core_pmu);
	}
	free(lists->items);
}
