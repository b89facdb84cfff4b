// SPDX-License-Identifier: MIT
/*
 * Statements. Besides the escapes of expressions:
 *
 *	$n		a number unique to this statement, for its counter i$n and its labels
 *	$b $d		a block; a block in which items may part ways
 *	$p		a place to assign, of the statement's type T
 *	$A $F		the array that this phase writes, and the fence that orders it
 *	$G $R $C	the nearest label ahead; a return statement; a function to call
 */
#include "generator.h"

enum statement_need {
	MAY_NEST = OUTSIDE_PHASE << 1,
	CAN_CALL = OUTSIDE_PHASE << 2,
	STARTS_PHASE = CONVERGENT | OUTSIDE_PHASE,
};

enum statement_effect {
	/* Its blocks are convergent only if its own expressions are uniform. */
	BRANCHES = 1 << 0,
	/* It branches on the item's id. */
	DIVERGES = 1 << 1,
	/* It leaves the scope, so in a convergent one all items must. */
	JUMPS = 1 << 2,
	COUNTS = 1 << 3,
	TAKES_BREAK = 1 << 4,
	TAKES_CONTINUE = 1 << 5,
	TAKES_GOTO = 1 << 6,
	/* A phase that writes any shared array, or one that holds uints. */
	PHASE = 1 << 7,
	UINT_PHASE = 1 << 8,
	/* In its blocks, each item may use its own element of the phase's array. */
	OWNS_ELEMENT = 1 << 9,
	ASSIGNS = 1 << 10,
	ASSIGNS_UNIFORM = 1 << 11,
	LOOP = BRANCHES | COUNTS | TAKES_BREAK | TAKES_CONTINUE,
};

static const struct rule statements[] = {
	{ 40, 0, 0, "$p = $e;", ASSIGNS },
	{ 8, 0, CONVERGENT, "$p = $e;", ASSIGNS_UNIFORM },
	{ 20, 0, 0, "h = h * 31 + $x;" },
	{ 3, 0, 0, "*($c ? &h : &other) += $x;" },
	{ 2, WITH(vectors), 0, "quad.wy = (uint2)($x, $x);" },
	{ 2, WITH(vectors), 0, "quad[$x % 4] ^= $x;" },
	{ 2, WITH(vectors) | WITH(arrays), 0, "vstore2((uint2)($x, $x), $x % 3, table);" },
	{ 2, WITH(arrays), 0, "for (uint *q = table + $x % 6; q != table + 6; q++) *q += $x;" },
	{ 2, WITH(structs), 0, "r[$x % 2] = $c ? r[1] : record;" },
	{ 2, WITH(structs), 0, "records[gid] = r[$x % 2];" },
	{ 2, WITH(structs), 0, "r[0] = rotated(records[gid], $x);" },
	{ 3, WITH(generic), 0, "bump($c ? (uint *)&other : (uint *)&result[gid], $x);" },
	{ 8, WITH(calls), CAN_CALL | OUTSIDE_PHASE, "h ^= $C(ARGUMENTS, $x, &other);" },

	{ 14, 0, MAY_NEST, "if ($c) {\n$b}", BRANCHES },
	{ 10, 0, MAY_NEST, "if ($c) {\n$b} else {\n$b}", BRANCHES },
	{ 3, 0, MAY_NEST, "if ($c) {\n$b} else if ($c) {\n$b} else {\n$b}", BRANCHES },
	{ 5, WITH(switches), MAY_NEST,
	  "switch ($x % 7) {\ncase 0:\n$bbreak;\ncase 1:\n$bcase 2:\ncase 5:\n$bbreak;\n"
	  "default:\n$b}",
	  BRANCHES | TAKES_BREAK },
	{ 2, WITH(switches), MAY_NEST,
	  "switch ($x & 0x103) {\ncase 1:\n$bcase 0x100:\n$bbreak;\ncase 3:\nh += $k;\n}",
	  BRANCHES | TAKES_BREAK },

	{ 6, WITH(loops), MAY_NEST, "for (int i$n = 0; i$n < $k; i$n++) {\n$b}", LOOP },
	{ 6, WITH(loops), MAY_NEST, "for (uint i$n = 0, n$n = $x % 6; i$n < n$n; i$n++) {\n$b}",
	  LOOP },
	{ 3, WITH(loops), MAY_NEST, "for (int i$n = $x % 6; i$n >= 0; i$n -= 2) {\n$b}", LOOP },
	{ 2, WITH(loops), MAY_NEST, "for (uchar i$n = 1 + $x % 8; i$n < 40; i$n *= 2) {\n$b}",
	  LOOP },
	{ 3, WITH(loops), MAY_NEST, "for (size_t i$n = 0; i$n < 5 && $c; i$n++) {\n$b}", LOOP },
	{ 3, WITH(loops), MAY_NEST, "{\nint i$n = 0;\ndo {\n$b} while (++i$n < 5 && $c);\n}",
	  LOOP },
	{ 3, WITH(loops), MAY_NEST,
	  "{\nint i$n = 0;\nwhile (i$n++ < 5) {\n$bif ($c) break;\n$b}\nh += i$n;\n}", LOOP },
	{ 2, WITH(loops) | WITH(groups), MAY_NEST,
	  "for (int i$n = lid; i$n < size + $k; i$n += size) {\n$b}", LOOP | DIVERGES },

	{ 14, WITH(jumps), CAN_BREAK, "if ($c) break;", JUMPS },
	{ 10, WITH(jumps), CAN_CONTINUE, "if ($c) continue;", JUMPS },
	{ 5, WITH(jumps), CAN_BREAK, "if ($c) {\nother = $x;\nbreak;\n}", JUMPS },
	{ 3, WITH(jumps), CAN_RETURN, "if ($c && $c) {\n$R\n}", JUMPS },
	{ 16, WITH(gotos), CAN_GOTO, "if ($c) goto $G;", JUMPS },
	{ 6, WITH(gotos), MAY_NEST, "{\n$b$b}\nend$n:;", BRANCHES | TAKES_GOTO },
	{ 2, WITH(gotos), MAY_NEST,
	  "{\nint i$n = 0;\ntop$n:\n$bif (++i$n < 4 && $c) goto top$n;\n}", BRANCHES | COUNTS },
	/* A loop with two entries. */
	{ 2, WITH(gotos), MAY_NEST,
	  "{\nint i$n = 0;\nif ($c) goto middle$n;\ntop$n:\n$bmiddle$n:\n$b"
	  "if (++i$n < 4 && $c) goto top$n;\n}",
	  BRANCHES | COUNTS },

	{ 12, WITH(barriers), CONVERGENT, "barrier(CLK_LOCAL_MEM_FENCE);" },
	{ 6, WITH(barriers), STARTS_PHASE, "barrier($F);\n$A[lid] = $e;\n$bbarrier($F);",
	  PHASE | OWNS_ELEMENT },
	{ 4, WITH(barriers), STARTS_PHASE, "barrier($F);\n$A[size - 1 - lid] = $e;\nbarrier($F);",
	  PHASE },
	{ 3, WITH(barriers), STARTS_PHASE,
	  "barrier($F);\nif ($c) $A[(lid + $k) % size] ^= $e;\nbarrier($F);", PHASE },
	{ 3, WITH(barriers), STARTS_PHASE,
	  "barrier($F);\nif (lid == $k % size) {\n$d$A[0] = $e;\n}\nbarrier($F);", PHASE },
	{ 3, WITH(barriers), STARTS_PHASE,
	  "barrier($F);\nfor (int s = 1 << (31 - clz((int)size)); s > 0; s >>= 1) {\n"
	  "if (lid < s && lid + s < size) $A[lid] += $A[lid + s];\nbarrier($F);\n}",
	  UINT_PHASE },
	{ 3, WITH(barriers), STARTS_PHASE,
	  "for (int s = 1; s < size; s *= 2) {\nuint t = lid >= s ? $A[lid - s] : 0;\n"
	  "barrier($F);\n$A[lid] += t;\nbarrier($F);\n}",
	  UINT_PHASE },
	{ 2, WITH(barriers), STARTS_PHASE,
	  "barrier($F);\nfor (int s = $k; s > 0; s /= 2) {\nint t = lid ^ s;\n"
	  "if (t > lid && t < size && $A[lid] > $A[t]) {\n"
	  "uint first = $A[lid];\n$A[lid] = $A[t];\n$A[t] = first;\n}\nbarrier($F);\n}",
	  UINT_PHASE },
	{ 3, WITH(barriers) | WITH(atomics), STARTS_PHASE,
	  "barrier($F);\nif ($c) atomic_add(&$A[$x % size], $x);\n$datomic_inc(&$A[0]);\n"
	  "barrier($F);",
	  UINT_PHASE },
	{ 2, WITH(barriers) | WITH(atomics), STARTS_PHASE,
	  "barrier($F);\natomic_max(&$A[lid / $k], $x);\nbarrier($F);", UINT_PHASE },

	{ 2, WITH(collectives), CONVERGENT, "h += work_group_reduce_add($x);" },
	{ 2, WITH(collectives), CONVERGENT, "h ^= work_group_scan_exclusive_add($x);" },
	{ 2, WITH(collectives), CONVERGENT, "h += work_group_scan_inclusive_add($x);" },
	{ 1, WITH(collectives), CONVERGENT, "h ^= work_group_scan_exclusive_max($x);" },
	{ 1, WITH(collectives), CONVERGENT, "h += work_group_scan_inclusive_min($x);" },
	{ 1, WITH(collectives), CONVERGENT, "u = work_group_reduce_max($x);" },
	{ 1, WITH(collectives), CONVERGENT, "u += !work_group_any($c);" },
	{ 1, WITH(collectives), CONVERGENT,
	  "u ^= work_group_broadcast($x, $k % get_local_size(0), $k % get_local_size(1), "
	  "$k % get_local_size(2));" },
	{ 2, WITH(subgroups), CONVERGENT, "h += sub_group_reduce_add($x);" },
	{ 2, WITH(subgroups), CONVERGENT, "h ^= sub_group_scan_inclusive_min($x);" },
	{ 1, WITH(subgroups), CONVERGENT, "h += !sub_group_all($c);" },
	{ 1, WITH(subgroups), CONVERGENT, "h ^= sub_group_broadcast($x, 0);" },
	{ 2, WITH(subgroups), CONVERGENT,
	  "h += sub_group_shuffle($x, $x % get_sub_group_size());" },

	{ 2, WITH(waits), 0, "if (MAY_LOCK) spin(&totals[128 + $x % 3 * 4], $x);" },
	{ 2, WITH(waits), 0, "if (MAY_LOCK) look_first(&totals[128 + $x % 3 * 4], $x);" },
	{ 2, WITH(waits), 0, "if (MAY_LOCK) either(&totals[128 + $x % 3 * 4], $x);" },
	{ 3, WITH(waits) | WITH(groups), CONVERGENT, "h += from_neighbour($x, $k * $k);" },
	{ 2, WITH(waits) | WITH(groups), CONVERGENT, "h ^= from_all($x);" },

	/* Each row of totals sees only operations that commute with each other. */
	{ 2, WITH(atomics), 0, "atomic_add(&totals[$x % 16], $x);" },
	{ 1, WITH(atomics), 0, "atomic_dec(&totals[$k]);" },
	{ 1, WITH(atomics), 0, "atomic_xor(&totals[16 + $x % 16], $x);" },
	{ 1, WITH(atomics), 0, "atomic_max(&totals[32 + $x % 16], $x);" },
	{ 1, WITH(atomics), 0, "atomic_min((global int *)&totals[48 + $x % 16], (int)$x);" },
	{ 1, WITH(atomics), 0, "atomic_or(&totals[64 + $x % 16], 1u << $x);" },
	{ 1, WITH(atomics), 0, "atom_add((global ulong *)&totals[80] + $x % 8, $x);" },
	/* Which item draws which ticket varies, but the set of tickets drawn does not. */
	{ 2, WITH(atomics), 0, "atomic_inc(&totals[96 + atomic_inc(&totals[127]) % 31]);" },
	{ 1, WITH(atomics), 0,
	  "for (uint step = $x, seen = 0, old; "
	  "(old = atomic_cmpxchg(&totals[0], seen, seen + step)) != seen;) seen = old;" },
	{ 1, WITH(atomics), 0, "other = $x;\nh += atomic_xchg(&result[gid], other);" },
	{},
};

static const char *const shared_names[] = {
	[LOCAL_VARIABLE] = "tile",
	[LOCAL_ARGUMENT] = "pool",
	[GLOBAL_SLICE] = "slice",
};

/* Once items may part ways, none may jump to where the group expects to be together. */
static void diverge(struct scope *scope)
{
	if (scope->flags & CONVERGENT)
		scope->flags &= OUTSIDE_PHASE;
}

static void emit_block(struct generator *gen, struct request request, bool divergent)
{
	struct scope outer = gen->scope;

	if (divergent)
		diverge(&gen->scope);
	if (request.counts) {
		gen->scope.counter = request.number;
		add_place(gen, SCALAR(INT), request.uniform ? PLACE_UNIFORM : 0, "(int)i%u",
			  request.number);
	}
	gen->scope.depth--;
	/* After a label there must be a statement, even if all the others are dropped. */
	emit(gen, "h += %u;\n", ++gen->name_count);
	for (unsigned int count = 1 + below(gen, 3); count && gen->budget > 0; count--)
		emit_statement(gen);
	gen->scope = outer;
}

/* One of the functions so far that may be called here, or -1. */
static int pick_function(struct generator *gen)
{
	unsigned int first = below(gen, MAX_FUNCTIONS);

	for (unsigned int i = 0; i < gen->function_count; i++) {
		unsigned int function = (first + i) % gen->function_count;

		if (gen->scope.flags & CONVERGENT || !gen->function_has_barriers[function])
			return function;
	}
	return -1;
}

static void statement_escape(struct generator *gen, char letter, struct request request)
{
	switch (letter) {
	case 'n':
		return emit(gen, "%u", request.number);
	case 'b':
	case 'd':
		return emit_block(gen, request, letter == 'd');
	case 'p':
		return expand(gen, request.target->text, request);
	case 'A':
		return emit(gen, "%s", shared_names[gen->scope.phase]);
	case 'F':
		return emit(gen, "CLK_%s_MEM_FENCE",
			    gen->scope.phase == GLOBAL_SLICE ? "GLOBAL" : "LOCAL");
	case 'G':
		return emit(gen, "end%u", gen->scope.label);
	case 'R':
		return emit(gen, gen->in_kernel ? "result[gid] += h;\nreturn;" : "return ~h;");
	case 'C':
		return emit(gen, "f%d", pick_function(gen));
	default:
		return expression_escape(gen, letter, request);
	}
}

static void enter_phase(struct generator *gen, unsigned int effects, struct request *request)
{
	struct scope *scope = &gen->scope;

	scope->phase = one_of(gen, LOCAL_ARGUMENT, LOCAL_ARGUMENT, GLOBAL_SLICE);
	if (effects & PHASE && chance(gen, 50))
		scope->phase = LOCAL_VARIABLE;
	/* A jump would miss the closing barrier. */
	scope->flags = CONVERGENT;
	request->type = scope->phase == LOCAL_VARIABLE ? gen->local_type : SCALAR(UINT);
	if (effects & OWNS_ELEMENT)
		add_place(gen, request->type, PLACE_WRITABLE, "%s[lid]",
			  shared_names[scope->phase]);
}

static void apply_effects(struct generator *gen, unsigned int effects, struct request *request)
{
	struct scope *scope = &gen->scope;
	bool convergent = scope->flags & CONVERGENT;

	if (effects & (BRANCHES | JUMPS)) {
		request->depth = 1 + below(gen, 2);
		request->uniform = !(effects & DIVERGES) && chance(gen, convergent ? 65 : 30);
		request->uniform |= convergent && effects & JUMPS;
		if (effects & BRANCHES && (!request->uniform || chance(gen, 15)))
			diverge(scope);
	}
	if (effects & (PHASE | UINT_PHASE))
		enter_phase(gen, effects, request);
	if (effects & (ASSIGNS | ASSIGNS_UNIFORM)) {
		request->uniform = effects & ASSIGNS_UNIFORM;
		request->target = request->uniform ?
					  pick_place(gen, PLACE_WRITABLE | PLACE_UNIFORM, 0) :
					  pick_place(gen, PLACE_WRITABLE, PLACE_UNIFORM);
		request->type = request->target->type;
	}
	if (effects & TAKES_GOTO)
		scope->label = request->number;
	scope->flags |= (effects & TAKES_BREAK ? CAN_BREAK : 0) |
			(effects & TAKES_CONTINUE ? CAN_CONTINUE : 0) |
			(effects & TAKES_GOTO ? CAN_GOTO : 0);
	request->counts = effects & COUNTS;
}

void emit_statement(struct generator *gen)
{
	struct scope outer = gen->scope;
	struct node node = begin_node(gen);
	struct request request = {
		.type = SCALAR(UINT),
		.depth = 1 + below(gen, 3),
		.number = ++gen->name_count,
	};
	unsigned int offered = outer.flags | (outer.depth > 0 ? MAY_NEST : 0) |
			       (pick_function(gen) >= 0 ? CAN_CALL : 0);
	const struct rule *rule = pick_rule(gen, statements, offered);

	gen->budget--;
	apply_effects(gen, rule->effects, &request);
	expand_with(gen, rule->text, request, statement_escape);
	emit(gen, "\n");
	end_node(gen, node);
	gen->scope = outer;
}
