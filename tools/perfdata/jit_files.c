/* SPDX-License-Identifier: MIT */
#include "tools/perfdata/jit_files.h"

#include "tools/common/strings.h"
#include "tools/perfdata/cursor.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_MAP_BYTES (256 << 20)
#define MAX_MAP_TEXT "256 MiB"

enum { DUMP_MAGIC = 0x4a695444, DUMP_HAS_OWN_CLOCK = 1 };
enum { DUMP_CODE_LOAD, DUMP_CODE_MOVE, DUMP_UNWINDING = 4 };

struct dump_header {
	uint32_t magic, version, size, machine, reserved, pid;
	uint64_t time, flags;
};

struct dump_record {
	uint32_t kind, size;
	uint64_t time;
};

/* A move has no name, only the number of the load that it moves. */
struct loaded_code {
	const char *name;
	struct span rules;
	uint64_t number;
};

struct jit_reader {
	const struct jit_file *file;
	FILE *stream;
	uint64_t size;
	jit_symbol_fn *visit;
	void *user;
	size_t count;
	struct pool names, loads;
	struct span rules; /* for the next load; kept in `names` */
};

bool jit_may_generate_in(const char *mapping_name)
{
	static const char *const prefixes[] = { "//anon",  "[heap]",	"[stack",	  "[anon",
						"/memfd:", "/dev/zero", "/anon_hugepage", "/SYSV" };

	for (size_t i = 0; i < ARRAY_LENGTH(prefixes); i++)
		if (strncmp(mapping_name, prefixes[i], strlen(prefixes[i])) == 0)
			return true;
	return false;
}

bool jit_is_dump(const char *mapping_name)
{
	return fnmatch("jit-[0-9]*.dump", text_base_name(mapping_name), 0) == 0;
}

/* False once there are too many. */
static bool pass_on(struct jit_reader *reader, const struct jit_symbol *symbol)
{
	if (reader->count++ == JIT_MAX_SYMBOLS) {
		cli_warning("%s has more than %d functions, and the rest are left out",
			    reader->file->path, JIT_MAX_SYMBOLS);
		return false;
	}
	if (symbol->size && symbol->start + symbol->size > symbol->start)
		reader->visit(reader->user, symbol);
	return true;
}

static bool take_hex(char **text, uint64_t *value)
{
	const struct span word = { *text, strcspn(*text, BLANKS) };

	*text += word.length + strspn(*text + word.length, BLANKS);
	return parse_number(word, 16, value);
}

/* "START SIZE NAME", without blanks at its ends. */
static bool parse_line(char *line, struct jit_symbol *symbol)
{
	if (!take_hex(&line, &symbol->start) || !take_hex(&line, &symbol->size))
		return false;
	line[strnlen(line, JIT_MAX_NAME_BYTES)] = '\0';
	symbol->name = line;
	return *line && symbol->start + symbol->size >= symbol->start;
}

static void read_map(struct jit_reader *reader)
{
	struct jit_symbol symbol = { 0 };
	size_t capacity = 0, number = 0, damaged = 0, first_damaged = 0;
	uint64_t total = 0;
	char *line = NULL;

	/* The program may still be writing. */
	for (ssize_t length;
	     total < reader->size && (length = getline(&line, &capacity, reader->stream)) > 0;) {
		const struct span whole = { line, (size_t)length };
		const struct span text = span_trim(number++ ? whole : skip_byte_order_mark(whole));
		char *const start = line + (text.start - line);

		total += (uint64_t)length;
		start[text.length] = '\0';
		if (!text.length)
			continue;
		if (!parse_line(start, &symbol))
			first_damaged = damaged++ ? first_damaged : number;
		else if (!pass_on(reader, &symbol))
			break;
	}
	free(line);
	if (damaged)
		cli_warning(
			"%s:%zu: this line is not 'START SIZE NAME', and is left out (%zu in all)",
			reader->file->path, first_damaged, damaged);
}

/* Gives a symbol with no size for a record that names no code. False if it is damaged. */
static bool parse_record(struct jit_reader *reader, uint32_t kind, struct cursor body,
			 struct jit_symbol *symbol)
{
	if (kind == DUMP_UNWINDING) {
		/* The sizes of all, of the index at its end, and of what is mapped. */
		const uint64_t size = cursor_u64(&body), index_size = cursor_u64(&body);

		cursor_u64(&body);

		const struct cursor table = cursor_take(&body, size - index_size);

		reader->rules = (struct span){
			table.left ? pool_intern(&reader->names, table.next, table.left) : NULL,
			table.left
		};
	}
	if (kind != DUMP_CODE_LOAD && kind != DUMP_CODE_MOVE)
		return true;
	/* The process, the thread, an address that few writers fill in; a move's old one. */
	cursor_take(&body, (kind == DUMP_CODE_LOAD ? 2 : 3) * sizeof(uint64_t));
	symbol->start = cursor_u64(&body);
	symbol->size = cursor_u64(&body);

	const uint64_t number = cursor_u64(&body);
	struct loaded_code *const code = pool_intern(&reader->loads, &number, sizeof(number));

	if (kind == DUMP_CODE_LOAD) {
		code->name = pool_string(&reader->names, cursor_text(&body));
		code->rules = reader->rules;
		reader->rules = (struct span){ 0 };
	}
	symbol->rules = code->rules;
	symbol->name = code->name;
	if (!code->name || !*code->name)
		symbol->size = 0;
	return !body.failed;
}

/* Only a record's start is read: the code itself follows the name. */
static bool read_dump_record(struct jit_reader *reader, uint64_t *position,
			     struct jit_symbol *symbol)
{
	char bytes[5 * sizeof(uint64_t) + JIT_MAX_NAME_BYTES + 1] = "";
	struct dump_record record;

	if (fseeko(reader->stream, (off_t)*position, SEEK_SET) != 0 ||
	    fread(&record, sizeof(record), 1, reader->stream) != 1 ||
	    record.size < sizeof(record) || record.size > reader->size - *position)
		return false;

	const size_t size = record.size - sizeof(record);
	const bool is_whole = size < sizeof(bytes);
	const size_t wanted = is_whole ? size : sizeof(bytes) - 1;

	*symbol = (struct jit_symbol){ .time = record.time };
	if (fread(bytes, 1, wanted, reader->stream) != wanted ||
	    !parse_record(reader, record.kind, (struct cursor){ bytes, wanted + !is_whole, false },
			  symbol))
		return false;
	*position += record.size;
	return true;
}

static bool read_dump(struct jit_reader *reader)
{
	struct dump_header header;
	struct jit_symbol symbol;

	if (fread(&header, sizeof(header), 1, reader->stream) != 1 || header.magic != DUMP_MAGIC ||
	    header.size < sizeof(header))
		return false;
	for (uint64_t position = header.size; position < reader->size;) {
		if (!read_dump_record(reader, &position, &symbol)) {
			cli_warning("%s is cut short or damaged at byte %" PRIu64
				    ", and the rest is left out",
				    reader->file->path, position);
			break;
		}
		if (header.flags & DUMP_HAS_OWN_CLOCK)
			symbol.time = 0;
		if (symbol.start && !pass_on(reader, &symbol))
			break;
	}
	return true;
}

/* Anyone can put a file in /tmp, and it stays when its process number is used again. */
static const char *objection_to(const struct jit_file *file, const struct stat *status)
{
	if (!S_ISREG(status->st_mode))
		return "it is not a regular file";
	if (status->st_uid != geteuid() && status->st_uid != 0 && status->st_uid != file->owner)
		return "it is another user's";
	if (status->st_mtime < file->started)
		return "it is older than the process";
	if (file->is_dump && !status->st_size)
		return "it is empty, as when a process ends without writing out its buffers";
	if (!file->is_dump && status->st_size > MAX_MAP_BYTES)
		return "it is larger than " MAX_MAP_TEXT;
	return NULL;
}

/* Returns why it is not read, or NULL. */
static const char *read_file(struct jit_reader *reader)
{
	const struct jit_file *const file = reader->file;
	const int fd =
		openat(file->folder, file->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct stat status = { 0 };

	if (fd < 0)
		return strerror(errno);
	reader->stream = cli_must(fdopen(fd, "r"));
	fstat(fd, &status);
	reader->size = (uint64_t)status.st_size;

	/* It may have been replaced since the first look. */
	const char *objection = objection_to(file, &status);

	if (!objection && !file->is_dump)
		read_map(reader);
	else if (!objection && !read_dump(reader))
		objection = "it is not a jitdump in this machine's byte order";
	fclose(reader->stream);
	return objection;
}

enum jit_outcome jit_file_read(const struct jit_file *file, jit_symbol_fn *visit, void *user)
{
	struct jit_reader reader = { .file = file,
				     .visit = visit,
				     .user = user,
				     .loads = POOL_OF(struct loaded_code, number) };
	struct stat status;

	if (fstatat(file->folder, file->path, &status, AT_SYMLINK_NOFOLLOW) != 0)
		return JIT_ABSENT;

	const char *objection = objection_to(file, &status);

	if (!objection)
		objection = read_file(&reader);
	if (objection)
		cli_warning("%s is not used to name generated code: %s", file->path, objection);
	pool_free(&reader.names);
	pool_free(&reader.loads);
	return objection ? JIT_REFUSED : JIT_READ;
}
