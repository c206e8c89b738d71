/* SPDX-License-Identifier: MIT */
/* Where the calls of a function pass, and whether its returns can be probed without harm. */
#include "host/probe.h"
#include "host/symbol.h"
#include "support/doubts.h"
#include "support/kallsyms.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

/* A probe takes the place of the return address, which these keep, look at, or do not have. */
#define NEED_THEIR_CALLER                                                                          \
	"setjmp,_setjmp,__sigsetjmp,getcontext,swapcontext,dlopen,dlmopen,dlsym,dlvsym,_Unwind_*," \
	"_start"

/* How a symbol stands to the function that was asked for. */
enum kinship { STRANGER, ITSELF, CLONE, PART };

struct candidate {
	const char *name;
	Elf64_Sym symbol;
};

struct function_search {
	struct probe_search *search;
	const struct probe_file *file;
	const struct elf_file *elf;
	LIST_OF(struct candidate) found, clones; /* one for each address */
	const char *part;
	bool found_old_versions; /* and none that a program linked today would get */
	bool is_imported, has_exceptions, is_go;
	struct suggestion suggestion;
};

/* Compilers add words and numbers to a name, as in NAME.constprop.0.isra.0. */
static enum kinship kinship_of(const char *symbol, const char *name)
{
	const size_t length = strlen(name);
	enum kinship kinship = STRANGER;

	if (strncmp(symbol, name, length) != 0)
		return STRANGER;
	if (symbol[length] != '.')
		return !symbol[length] || symbol[length] == '@' ? ITSELF : STRANGER;
	for (struct span words = span_of(symbol + length + 1), word;
	     span_next(&words, '.', &word);) {
		const enum kinship said = list_has("lto_priv,llvm,__uniq", word)	 ? ITSELF
					  : list_has("constprop,isra,specialized", word) ? CLONE
					  : span_equals(word, "part")			 ? PART
											 : STRANGER;

		if (said == STRANGER && !(word.length && is_digit(*word.start)))
			return STRANGER;
		kinship = said > kinship ? said : kinship;
	}
	return kinship;
}

static void keep(struct function_search *self, enum kinship kinship, const char *name,
		 Elf64_Sym symbol)
{
	enum { MOST_NAMESAKES = 8 };
	struct arena *const arena = self->search->arena;
	__typeof__(self->found) *const list = kinship == CLONE ? &self->clones : &self->found;

	if (kinship == PART) {
		self->part = arena_strdup(arena, name);
		return;
	}
	LIST_FOR_EACH(struct candidate, known, list)
		if (self->elf && known->symbol.st_value == symbol.st_value)
			return;
	if ((kinship == CLONE || list->count < MOST_NAMESAKES) &&
	    (name = arena_strndup(arena, name, strcspn(name, "@"))))
		LIST_ADD(arena, list, (struct candidate){ name, symbol });
}

static bool tells_of_exceptions(const char *name)
{
	static const char *const starts[] = { "__cxa_throw", "__cxa_rethrow", "__cxa_begin_catch",
					      "__gxx_personality_", "rust_eh_personality" };

	for (size_t i = 0; i < ARRAY_LENGTH(starts); i++)
		if (strncmp(name, starts[i], strlen(starts[i])) == 0)
			return true;
	return strncmp(name, "_ZSt", strlen("_ZSt")) == 0 && strstr(name, "__throw_");
}

static void consider(void *user, Elf64_Sym symbol, const char *name, bool is_old)
{
	struct function_search *const self = user;
	const struct probe *const probe = self->search->probe;
	const bool is_function =
		symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC;
	const enum kinship kinship = probe->name ? kinship_of(name, probe->name) : STRANGER;
	uint64_t start;

	self->has_exceptions |= probe->on_return && tells_of_exceptions(name);
	if (!probe->name) {
		if (is_function && elf_file_offset_of(self->elf, symbol.st_value, PF_X, &start) &&
		    probe->offset - start < symbol.st_size)
			keep(self, ITSELF, name, symbol);
	} else if (kinship == STRANGER) {
		if (is_function)
			suggestion_offer(&self->suggestion, name);
	} else if (symbol.st_shndx == SHN_UNDEF) {
		self->is_imported = true;
	} else if (kinship != ITSELF) {
		if (is_function && !probe->has_offset)
			keep(self, kinship, name, symbol);
	} else if (!self->found.count || !is_old || self->found_old_versions) {
		if (is_old != self->found_old_versions)
			self->found.count = 0;
		self->found_old_versions = is_old;
		keep(self, ITSELF, name, symbol);
	}
}

/* The offset where every call passes: past POWER's global entry, and without Arm's Thumb bit. */
static bool entry_of(const struct elf_file *elf, const Elf64_Sym *symbol, uint64_t *offset)
{
	uint64_t address = symbol->st_value;

	if (elf->machine == EM_PPC64)
		address += (uint64_t)PPC64_LOCAL_ENTRY_OFFSET(symbol->st_other);
	else if (elf->machine == EM_ARM)
		address &= ~UINT64_C(1);
	return elf_file_offset_of(elf, address, PF_X, offset);
}

enum { PROLOGUE_BYTES = 32, ARM64_STEP = 4 };

/* A compare with the limit in the goroutine, at 16(R14) or 24(R14), and then a JBE. */
static int go_check_x86(const unsigned char *code)
{
	static const char tls_load[] = "\x64\x48\x8b";
	enum { COMPARE_BYTES = 4, SHORT_JBE = 0x76, SHORT_BYTES = 2, NEAR_BYTES = 6 };

	for (int i = 0; i + COMPARE_BYTES + NEAR_BYTES <= PROLOGUE_BYTES; i++) {
		const unsigned char *const jump = code + i + COMPARE_BYTES;

		if (!strchr("\x49\x4d", code[i]) || memcmp(code + i + 1, "\x3b\x66", 2) != 0 ||
		    !strchr("\x10\x18", code[i + 3]))
			continue;
		if (*jump == SHORT_JBE || memcmp(jump, "\x0f\x86", 2) == 0)
			return i + COMPARE_BYTES + (*jump == SHORT_JBE ? SHORT_BYTES : NEAR_BYTES);
	}
	/* Before Go 1.17, and in assembly, the goroutine is fetched first. */
	return memcmp(code, tls_load, strlen(tls_load)) == 0 ? -1 : 0;
}

/* A load of the limit from 16(R28) or 24(R28), and soon a B.LS. */
static int go_check_arm64(const unsigned char *code)
{
	static const uint32_t load_mask = 0xfffffbe0, load = 0xf9400b80, branch_mask = 0xff00001f,
			      branch = 0x54000009;
	uint32_t words[PROLOGUE_BYTES / ARM64_STEP];

	memcpy(words, code, sizeof(words));
	if ((words[0] & load_mask) != load)
		return 0;
	for (size_t i = 1; i < ARRAY_LENGTH(words); i++)
		if ((words[i] & branch_mask) == branch)
			return (int)(i + 1) * ARM64_STEP;
	return -1;
}

/* How far past a function's entry the probe is best put. */
static uint64_t lead_in(struct function_search *self, const Elf64_Sym *symbol, uint64_t entry)
{
	static const char endbr64[] = "\xf3\x0f\x1e\xfa";
	enum { REX_B = 0x41, PUSH = 0x50, PUSH_MASK = 0xf8 };
	const unsigned machine = self->elf->machine;
	unsigned char code[PROLOGUE_BYTES] = { 0 };

	if (pread(self->elf->fd, code,
		  symbol->st_size < sizeof(code) ? symbol->st_size : sizeof(code),
		  (off_t)entry) < 0)
		return 0;

	const unsigned char *const second = code + strlen(endbr64);

	/* The kernel emulates a push, but steps through an endbr64 at ten times the cost. */
	if (machine == EM_X86_64 && memcmp(code, endbr64, strlen(endbr64)) == 0)
		return (second[*second == REX_B] & PUSH_MASK) == PUSH ? strlen(endbr64) : 0;
	if (!self->is_go)
		return 0;

	/* A Go function checks its stack, and starts again if that must grow or it must yield. */
	const int check = machine == EM_X86_64	  ? go_check_x86(code)
			  : machine == EM_AARCH64 ? go_check_arm64(code)
						  : -1;

	if (check < 0)
		doubts_add(self->search->arena, &self->search->doubts,
			   PARTIAL("restarts",
				   "a Go function starts again when its stack grows, so some calls "
				   "may count twice",
				   "probe just past its check of the stack, as FUNCTION+OFFSET"));
	return check < 0 ? 0 : (uint64_t)check;
}

static int refuse_missing(const struct function_search *self, bool has_all_names)
{
	struct fault *const fault = self->search->fault;

	fault_set(fault, self->search->place, "%s has no function '%s'",
		  self->file ? self->file->name : "the kernel", self->search->probe->name);
	if (self->is_imported)
		fault_hint(fault,
			   "it takes that from a library: probe the library, which ldd shows");
	else if (self->part)
		fault_hint(fault, "its start was inlined, and the rest is %s", self->part);
	else if (fault_suggest(fault, &self->suggestion))
		return -ENOENT;
	else if (!self->file)
		fault_hint(fault, "it may have been inlined, or be in a module that is not loaded");
	else if (has_all_names)
		fault_hint(fault, "it may have been inlined; C++ and Rust names are needed as nm "
				  "prints them");
	else
		fault_hint(fault,
			   "the file is stripped, so only the functions that it exports have "
			   "names: install its debug file");
	return -ENOENT;
}

static int refuse_ambiguous(const struct function_search *self, size_t count)
{
	const struct probe_search *const search = self->search;

	if (!self->file) {
		fault_set(search->fault, search->place,
			  "'%s' is ambiguous: the kernel has %zu functions of that name",
			  search->probe->name, count);
		fault_hint(search->fault,
			   "in place of the name, give one of the addresses in /proc/kallsyms");
		return -EINVAL;
	}
	fault_set(search->fault, search->place,
		  "'%s' is ambiguous: %s has several symbols of that name", search->probe->name,
		  self->file->name);
	LIST_FOR_EACH(struct candidate, candidate, &self->found) {
		char text[sizeof("0x") + 2 * sizeof(uint64_t)];
		uint64_t offset;

		if (!entry_of(self->elf, &candidate->symbol, &offset))
			continue;
		snprintf(text, sizeof(text), "%#" PRIx64, offset);
		fault_hint_choice(search->fault, "in place of the name, give one of the offsets",
				  text);
	}
	return -EINVAL;
}

/* Leaves in `found` the one function that has the name, if it is there, and then its clones. */
static int settle(struct function_search *self, bool has_all_names)
{
	struct arena *const arena = self->search->arena;
	size_t namesakes = self->found.count;

	LIST_FOR_EACH(struct candidate, clone, &self->clones) {
		LIST_FOR_EACH(struct candidate, other, &self->found)
			if (strcmp(other->name, clone->name) == 0)
				namesakes = namesakes > 1 ? namesakes : 2;
		LIST_ADD(arena, &self->found, *clone);
	}
	if (self->part)
		doubts_add(
			arena, &self->search->doubts,
			PARTIAL("inlined",
				arena_printf(arena,
					     "the compiler split %s off, so calls in which it "
					     "inlined the rest are missing",
					     self->part),
				"build with -fno-partial-inlining, or mark the function noinline"));
	if (arena->has_failed)
		return FAIL_NO_MEMORY(self->search->fault);
	if (namesakes > 1)
		return refuse_ambiguous(self, namesakes);
	return self->found.count ? 0 : refuse_missing(self, has_all_names);
}

/* `function` is NULL for an offset that no symbol covers. */
static int check_return(struct function_search *self, const struct candidate *function,
			uint64_t offset)
{
	const struct probe_search *const search = self->search;
	const char *why = NULL, *hint = "count its calls, with uprobe:";
	uint64_t entry;

	if (self->is_go) {
		why = "Go moves its stacks, and dies of a return address that it does not know";
	} else if (function && entry_of(self->elf, &function->symbol, &entry) && offset != entry &&
		   offset != entry + lead_in(self, &function->symbol, entry)) {
		why = "only at a function's start is the return address where the kernel expects "
		      "it";
		hint = "name the function alone";
	} else if (function && patterns_match(NEED_THEIR_CALLER, function->name)) {
		why = "this function needs its own return address";
	} else if (self->has_exceptions && !search->probe->never_throws) {
		why = "this file uses exceptions, and none can pass through a probed return";
		hint = "if no exception ever leaves the function, add ':nothrow' after its name";
	} else {
		return 0;
	}
	fault_set(search->fault, search->place, "a return probe could kill the program: %s", why);
	fault_hint(search->fault, "%s", hint);
	return -ENOTSUP;
}

static int add_function(struct function_search *self, const struct candidate *function)
{
	struct probe_search *const search = self->search;
	const struct probe *const probe = search->probe;
	const Elf64_Sym *const symbol = &function->symbol;
	struct probe_site site = { .file = self->file };

	if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC) {
		fault_set(search->fault, search->place,
			  "'%s' is an indirect function (IFUNC): it runs once, to choose among "
			  "several versions",
			  probe->name);
		fault_hint(search->fault,
			   "probe the version that this CPU runs, which a profile names");
		return -EINVAL;
	}
	if (probe->offset && probe->offset >= symbol->st_size)
		return FAIL(search->fault, EINVAL, search->place,
			    "'%s' is only %" PRIu64 " bytes long", probe->name, symbol->st_size);
	if (ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT ||
	    !(probe->offset ? elf_file_offset_of(self->elf, symbol->st_value + probe->offset, PF_X,
						 &site.offset)
			    : entry_of(self->elf, symbol, &site.offset))) {
		fault_set(search->fault, search->place, "'%s' in %s is not a function", probe->name,
			  self->file->name);
		fault_hint(search->fault, "mem:ADDRESS watches a variable");
		return -EINVAL;
	}
	if (!probe->has_offset)
		site.offset += lead_in(self, symbol, site.offset);

	const int result = probe->on_return ? check_return(self, function, site.offset) : 0;

	return result < 0 ? result : probe_add_site(search, site);
}

int probe_search_function(struct probe_search *search, const struct probe_file *file,
			  const struct elf_file *elf)
{
	const struct probe *const probe = search->probe;
	Elf64_Shdr section;
	struct function_search self = {
		search,
		file,
		elf,
		.is_go = elf_file_find_section(elf, ".go.buildinfo", &section) ||
			 elf_file_find_section(elf, ".gopclntab", &section),
		.suggestion.typed = span_of(probe->name ? probe->name : ""),
	};
	int result = probe->name || probe->on_return
			     ? symbols_visit(elf, file->root, file->name, consider, &self)
			     : 0;

	if (result < 0)
		return FAIL(search->fault, EIO, search->place, "the symbols of %s are damaged",
			    file->name);
	if (!probe->name) {
		result =
			probe->on_return ? check_return(&self, self.found.items, probe->offset) : 0;
		return result < 0 ? result
				  : probe_add_site(search, (struct probe_site){
								   file, .offset = probe->offset });
	}
	result = settle(&self, result);
	for (size_t i = 0; result == 0 && i < self.found.count; i++)
		result = add_function(&self, &self.found.items[i]);
	return result;
}

static bool consider_in_kernel(void *user, const struct kallsyms_entry *symbol)
{
	struct function_search *const self = user;
	const struct probe *const probe = self->search->probe;
	const enum kinship kinship = kinship_of(symbol->name.start, probe->name);

	if (symbol->is_code && kinship == STRANGER && !self->found.count)
		suggestion_offer(&self->suggestion, symbol->name.start);
	else if (symbol->is_code && (kinship == ITSELF || (kinship && !probe->has_offset)))
		keep(self, kinship, symbol->name.start, (Elf64_Sym){ 0 });
	return true;
}

/* Before Linux 6.6, the kernel takes the first of several functions with one name. */
int probe_search_kernel(struct probe_search *search, const char *root)
{
	const struct probe *const probe = search->probe;
	struct function_search self = { search, .suggestion.typed =
							span_of(probe->name ? probe->name : "") };
	struct probe_site site = { .function = probe->name, .offset = probe->offset };

	if (!probe->name || kallsyms_visit(root, consider_in_kernel, &self) < 0)
		return probe_add_site(search, site);

	int result = settle(&self, true);

	for (size_t i = 0; result == 0 && i < self.found.count; i++) {
		site.function = self.found.items[i].name;
		result = probe_add_site(search, site);
	}
	return result;
}
