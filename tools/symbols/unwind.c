/* SPDX-License-Identifier: MIT */
#include "tools/symbols/unwind.h"

#include <dwarf.h>
#include <endian.h>
#include <stdlib.h>

/* A rule is a program of DWARF's operations and of these, which DWARF leaves free. */
enum {
	OP_END = 0x100, /* `reg` has the return address; `number` is 1 in a signal's frame */
	OP_SET_CFA,
	OP_SET,	    /* `reg` in the caller is the top of the stack */
	OP_RESTORE, /* or is stored at that address */
	OP_SAVED,   /* or at the CFA plus `number` */
	OP_OUTERMOST,
	OP_LOST,
	OP_FRAME_POINTER,
	OP_JUST_CALLED,
};

enum { MAX_OPERATIONS = 256, MAX_OPERANDS = 16 };

/* The first operation stands for the rule. */
struct unwind_rule {
	uint32_t atom, reg;
	uint64_t number;
};

const struct unwind_rule unwind_by_frame_pointer = { .atom = OP_FRAME_POINTER };
const struct unwind_rule unwind_just_called = { .atom = OP_JUST_CALLED };
const struct unwind_rule unwind_outermost = { .atom = OP_OUTERMOST };
const struct unwind_rule unwind_lost = { .atom = OP_LOST };

struct rule_draft {
	struct unwind_rule operations[MAX_OPERATIONS];
	size_t count; /* may be more than there is room for */
};

static void emit(struct rule_draft *draft, unsigned atom, uint64_t reg, uint64_t number)
{
	if (reg >= DWARF_REGISTERS)
		atom = OP_LOST;
	if (draft->count < MAX_OPERATIONS)
		draft->operations[draft->count] =
			(struct unwind_rule){ atom, (uint32_t)reg, number };
	draft->count++;
}

/* Leaves one form of each family of operations. */
static void emit_expression(struct rule_draft *draft, const Dwarf_Op *ops, size_t count)
{
	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
			emit(draft, DW_OP_bregx, op->atom - (unsigned)DW_OP_breg0, op->number);
		else if (op->atom == DW_OP_bregx)
			emit(draft, DW_OP_bregx, op->number, op->number2);
		else if (op->atom == DW_OP_regx)
			emit(draft, DW_OP_bregx, op->number, 0);
		else if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
			emit(draft, DW_OP_constu, 0, op->atom - (unsigned)DW_OP_lit0);
		else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
			emit(draft, DW_OP_constu, 0, op->number);
		else if (op->atom != DW_OP_stack_value && op->atom != DW_OP_nop)
			emit(draft, op->atom, 0, op->number);
	}
}

/*
 * Returns false if the register is undefined. Such a one is left as it is: libdw says so of some
 * that x86-64 preserves, and no later rule reads one that is really gone.
 */
static bool emit_register(struct rule_draft *draft, Dwarf_Frame *frame, unsigned reg)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, (int)reg, room, &ops, &count) != 0) {
		emit(draft, OP_LOST, 0, 0);
		return true;
	}
	if (count == 0)
		return ops == NULL;

	const unsigned last = ops[count - 1].atom;

	if (ops->atom == DW_OP_call_frame_cfa &&
	    (count == 1 || (count == 2 && last == DW_OP_plus_uconst))) {
		emit(draft, OP_SAVED, reg, count == 2 ? ops[1].number : 0);
	} else {
		emit_expression(draft, ops, count);
		emit(draft, last == DW_OP_stack_value || last == DW_OP_regx ? OP_SET : OP_RESTORE,
		     reg, 0);
	}
	return true;
}

const struct unwind_rule *unwind_rule_of_frame(struct pool *rules, Dwarf_Frame *frame)
{
	/* Past these come vector registers, and a return address that has a number of its own. */
	enum { GENERAL_REGISTERS = 32 };
	struct rule_draft draft;
	bool is_signal;
	Dwarf_Op *ops;
	size_t count;
	const int link = dwarf_frame_info(frame, NULL, NULL, &is_signal);

	if (link < 0 || link >= DWARF_REGISTERS || dwarf_frame_cfa(frame, &ops, &count) != 0)
		return &unwind_lost;
	draft.count = 0;
	emit_expression(&draft, ops, count);
	emit(&draft, OP_SET_CFA, 0, 0);
	if (!emit_register(&draft, frame, (unsigned)link))
		return &unwind_outermost;
	for (unsigned reg = 0; reg < GENERAL_REGISTERS; reg++)
		if (reg != (unsigned)link)
			emit_register(&draft, frame, reg);
	emit(&draft, OP_END, (unsigned)link, is_signal);
	return draft.count > MAX_OPERATIONS ? &unwind_lost
					    : pool_intern(rules, draft.operations,
							  draft.count * sizeof(*draft.operations));
}

/* libdw takes such a table only from an ELF file. */
const struct unwind_rule *unwind_rule_of_table(struct pool *rules, const struct register_set *set,
					       struct span table, uint64_t table_address,
					       uint64_t address)
{
	struct wrapper {
		Elf64_Ehdr header;
		Elf64_Shdr sections[3];
		char names[16];
	};
	const struct wrapper start = {
		{ { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
		    BYTE_ORDER == BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT },
		  ET_DYN,
		  set->elf_machine,
		  EV_CURRENT,
		  .e_shoff = offsetof(struct wrapper, sections),
		  .e_ehsize = sizeof(Elf64_Ehdr),
		  .e_shentsize = sizeof(Elf64_Shdr),
		  .e_shnum = 3,
		  .e_shstrndx = 1 },
		{ [1] = { .sh_type = SHT_STRTAB,
			  .sh_offset = offsetof(struct wrapper, names),
			  .sh_size = sizeof(start.names) },
		  [2] = { 1, SHT_PROGBITS, .sh_addr = table_address, .sh_offset = sizeof(start),
			  .sh_size = table.length } },
		"\0.eh_frame",
	};
	char *const bytes = cli_must(malloc(sizeof(start) + table.length));
	const struct unwind_rule *rule = NULL;
	Dwarf_Frame *frame;

	memcpy(mempcpy(bytes, &start, sizeof(start)), table.start, table.length);
	elf_version(EV_CURRENT);

	Elf *const elf = elf_memory(bytes, sizeof(start) + table.length);
	Dwarf_CFI *const frames = elf ? dwarf_getcfi_elf(elf) : NULL;

	if (frames && dwarf_cfi_addrframe(frames, address, &frame) == 0) {
		rule = unwind_rule_of_frame(rules, frame);
		free(frame);
	}
	dwarf_cfi_end(frames);
	elf_end(elf);
	free(bytes);
	return rule;
}

bool unwind_start(struct unwinding *state, const struct register_set *set,
		  const struct perf_sample *sample)
{
	const uint64_t mask = sample->counter->attr.sample_regs_user;
	struct cursor registers = sample->registers;

	state->set = set;
	memset(state->is_known, 0, sizeof(state->is_known));
	for (uint64_t rest = mask; rest; rest &= rest - 1) {
		const unsigned sampled = (unsigned)__builtin_ctzll(rest);
		const unsigned reg = register_set_dwarf(set, sampled);
		const uint64_t value = cursor_u64(&registers);

		if (sampled == set->sampled_pc)
			state->pc = value;
		if (reg != NO_REGISTER) {
			state->values[reg] = value;
			state->is_known[reg] = true;
		}
	}
	if (!(mask >> set->sampled_pc & 1) || !state->is_known[set->stack_pointer])
		return false;
	state->is_interrupted = true;
	state->came_by_frame_pointer = false;
	state->first_frame =
		set->frame_pointer != NO_REGISTER && state->is_known[set->frame_pointer]
			? state->values[set->frame_pointer]
			: 0;
	state->stack = sample->stack;
	state->stack_address = state->values[set->stack_pointer];
	/* Each caller has its return address on the stack, but for the first. */
	state->steps_left = sample->stack.left / set->word_size + 2;
	return true;
}

static bool load(const struct unwinding *state, uint64_t address, uint64_t *value)
{
	struct cursor stack = state->stack;

	cursor_take(&stack, address - state->stack_address);
	*value =
		state->set->word_size == sizeof(uint64_t) ? cursor_u64(&stack) : cursor_u32(&stack);
	return !stack.failed;
}

/* A rule reads the callee's registers, so the caller's are put aside until it ends. */
struct evaluation {
	uint64_t cfa, operands[MAX_OPERANDS];
	size_t depth, change_count;
	struct {
		uint32_t reg;
		bool is_known;
		uint64_t value;
	} changes[DWARF_REGISTERS];
};

static void change(struct evaluation *run, uint32_t reg, bool is_known, uint64_t value)
{
	run->changes[run->change_count].reg = reg;
	run->changes[run->change_count].is_known = is_known;
	run->changes[run->change_count++].value = value;
}

static void restore(const struct unwinding *state, struct evaluation *run, uint32_t reg,
		    uint64_t address)
{
	/* The most that any ABI lets a function use below the stack pointer. */
	enum { RED_ZONE = 512 };
	uint64_t value;
	const bool is_known = load(state, address, &value);

	/* Compilers do not note each pop of an epilogue. The register has its old value again. */
	if (is_known || state->stack_address - address - 1 >= RED_ZONE)
		change(run, reg, is_known, value);
}

static bool combine(unsigned atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_or:
		*left |= right;
		return true;
	case DW_OP_shl:
		*left = right < 64 ? *left << right : 0;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return false;
	}
}

static enum unwind_result push(struct evaluation *run, uint64_t value)
{
	if (run->depth == MAX_OPERANDS)
		return UNWIND_LOST;
	run->operands[run->depth++] = value;
	return UNWIND_CALLER;
}

/* Those that take their operand off the stack. */
static enum unwind_result apply(const struct unwinding *state, struct evaluation *run,
				const struct unwind_rule *op, uint64_t operand)
{
	switch (op->atom) {
	case OP_SET_CFA:
		run->cfa = operand;
		/* Unless the rule goes on to say otherwise. */
		change(run, state->set->stack_pointer, true, operand);
		break;
	case OP_SET:
		change(run, op->reg, true, operand);
		break;
	case OP_RESTORE:
		restore(state, run, op->reg, operand);
		break;
	case DW_OP_drop:
		return UNWIND_CALLER;
	case DW_OP_plus_uconst:
		return push(run, operand + op->number);
	case DW_OP_deref:
		return load(state, operand, &operand) ? push(run, operand) : UNWIND_PAST_COPY;
	default:
		return run->depth && combine(op->atom, &run->operands[run->depth - 1], operand)
			       ? UNWIND_CALLER
			       : UNWIND_LOST;
	}
	run->depth = 0;
	return UNWIND_CALLER;
}

static enum unwind_result execute(const struct unwinding *state, struct evaluation *run,
				  const struct unwind_rule *op)
{
	switch (op->atom) {
	case OP_SAVED:
		restore(state, run, op->reg, run->cfa + op->number);
		return UNWIND_CALLER;
	case DW_OP_bregx:
		return state->is_known[op->reg] ? push(run, state->values[op->reg] + op->number)
						: UNWIND_LOST;
	case DW_OP_call_frame_cfa:
		return push(run, run->cfa);
	case DW_OP_constu:
		return push(run, op->number);
	case OP_OUTERMOST:
		return UNWIND_OUTERMOST;
	case OP_LOST:
		return UNWIND_LOST;
	default:
		return run->depth ? apply(state, run, op, run->operands[--run->depth])
				  : UNWIND_LOST;
	}
}

static enum unwind_result follow_frame_pointer(struct unwinding *state)
{
	/* Further up than a thread's stack goes, it is some other kind of value. */
	enum { LARGEST_FRAME = 1 << 20 };
	const struct register_set *const set = state->set;

	if (set->frame_pointer == NO_REGISTER || !state->is_known[set->frame_pointer])
		return UNWIND_LOST;

	const uint64_t frame = state->values[set->frame_pointer];

	/* That is how a chain of them ends. */
	if (!frame && state->came_by_frame_pointer)
		return UNWIND_OUTERMOST;
	state->came_by_frame_pointer = true;
	state->last_frame = frame;
	if (frame - state->values[set->stack_pointer] > LARGEST_FRAME || frame % set->word_size)
		return UNWIND_LOST;
	if (!load(state, frame, &state->values[set->frame_pointer]) ||
	    !load(state, frame + set->word_size, &state->pc))
		return UNWIND_PAST_COPY;
	state->values[set->stack_pointer] = frame + UINT64_C(2) * set->word_size;
	state->pc &= set->code_bits;
	state->is_interrupted = false;
	return state->pc ? UNWIND_CALLER : UNWIND_LOST;
}

static enum unwind_result return_at_once(struct unwinding *state)
{
	const struct register_set *const set = state->set;

	if (!state->is_interrupted || (set->link && !state->is_known[set->link]))
		return UNWIND_LOST;
	if (set->link)
		state->pc = state->values[set->link] & set->code_bits;
	else if (load(state, state->values[set->stack_pointer], &state->pc))
		state->values[set->stack_pointer] += set->word_size;
	else
		return UNWIND_PAST_COPY;
	state->is_interrupted = false;
	return UNWIND_CALLER;
}

bool unwind_keeps_frame_pointer(const struct register_set *set, const struct unwind_rule *rule)
{
	return rule->atom == OP_FRAME_POINTER ||
	       (rule->atom == DW_OP_bregx && rule->reg == set->frame_pointer &&
		rule->number == UINT64_C(2) * set->word_size && rule[1].atom == OP_SET_CFA);
}

size_t unwind_place_in_chain(const struct unwinding *state)
{
	uint64_t frame = state->first_frame, caller;
	size_t place = 1;

	/* As the kernel went, which may have started from something that is no frame pointer. */
	for (; frame != state->last_frame; frame = caller, place++)
		if (!load(state, frame, &caller) || caller <= frame)
			return 0;
	return frame ? place : 0;
}

enum unwind_result unwind_step(struct unwinding *state, const struct unwind_rule *rule)
{
	struct evaluation run;

	if (state->steps_left-- == 0)
		return UNWIND_LOST;
	if (rule->atom == OP_FRAME_POINTER)
		return follow_frame_pointer(state);
	state->came_by_frame_pointer = false;
	state->last_frame =
		unwind_keeps_frame_pointer(state->set, rule) && state->is_known[rule->reg]
			? state->values[rule->reg]
			: 0;
	if (rule->atom == OP_JUST_CALLED)
		return return_at_once(state);
	run.cfa = run.depth = run.change_count = 0;
	for (; rule->atom != OP_END; rule++) {
		const enum unwind_result result = execute(state, &run, rule);

		if (result != UNWIND_CALLER)
			return result;
	}

	const uint64_t callee_stack = state->values[state->set->stack_pointer], callee = state->pc;

	for (size_t i = 0; i < run.change_count; i++) {
		state->values[run.changes[i].reg] = run.changes[i].value;
		state->is_known[run.changes[i].reg] = run.changes[i].is_known;
	}
	if (!state->is_known[rule->reg])
		return UNWIND_PAST_COPY;
	state->pc = state->values[rule->reg] & state->set->code_bits;
	state->is_interrupted = rule->number;
	if (state->pc == callee && state->values[state->set->stack_pointer] == callee_stack)
		return UNWIND_LOST;
	return state->pc ? UNWIND_CALLER : UNWIND_OUTERMOST;
}
