// SPDX-License-Identifier: MIT
/*
 * What items do together, each thing in two forms. The driver under test gets the builtins and real
 * waits. The oracle is built with MODEL defined, and gets what the specification says of them, in
 * OpenCL C 1.2 with barriers alone. `words` is local memory with a uint for each item.
 */
#include "generator.h"

static const char models[] =
	"#ifdef MODEL\n"
	"#define SYNC barrier(CLK_LOCAL_MEM_FENCE)\n"
	"#define FOLD(name, identity, next) \\\n"
	"uint name(local uint *words, uint lid, uint x, uint first, uint end) { \\\n"
	"uint a = identity; SYNC; words[lid] = x; SYNC; \\\n"
	"for (uint i = first; i < end; i++) { uint b = words[i]; a = next; } SYNC; return a; }\n"
	"FOLD(sum_of, 0, a + b) FOLD(least_of, ~0u, b < a ? b : a) "
	"FOLD(greatest_of, 0, b > a ? b : a)\n"
	"uint value_of(local uint *words, uint lid, uint x, uint from) "
	"{ return sum_of(words, lid, x, from, from + 1); }\n"
	"#define LEADER (lid - lid % SUB_GROUP)\n"
	"#define get_sub_group_size() min((uint)(size - LEADER), (uint)SUB_GROUP)\n"
	"#define SUB_GROUP_END (LEADER + get_sub_group_size())\n"
	"#define work_group_reduce_add(x) sum_of(words, lid, x, 0, size)\n"
	"#define work_group_reduce_max(x) greatest_of(words, lid, x, 0, size)\n"
	"#define work_group_scan_exclusive_add(x) sum_of(words, lid, x, 0, lid)\n"
	"#define work_group_scan_inclusive_add(x) sum_of(words, lid, x, 0, lid + 1)\n"
	"#define work_group_scan_exclusive_max(x) greatest_of(words, lid, x, 0, lid)\n"
	"#define work_group_scan_inclusive_min(x) least_of(words, lid, x, 0, lid + 1)\n"
	"#define work_group_any(c) sum_of(words, lid, !!(c), 0, size)\n"
	"#define work_group_broadcast(v, x, y, z) value_of(words, lid, v, "
	"((z) * get_local_size(1) + (y)) * get_local_size(0) + (x))\n"
	"#define sub_group_reduce_add(x) sum_of(words, lid, x, LEADER, SUB_GROUP_END)\n"
	"#define sub_group_scan_inclusive_min(x) least_of(words, lid, x, LEADER, lid + 1)\n"
	"#define sub_group_all(c) least_of(words, lid, !!(c), LEADER, SUB_GROUP_END)\n"
	"#define sub_group_broadcast(x, lane) value_of(words, lid, x, LEADER + (lane))\n"
	"#define sub_group_shuffle sub_group_broadcast\n"
	"#define intel_reqd_sub_group_size(n)\n"
	"#endif\n";

/* A lock is four words: its own two, then what it guards. All but the last end as they began. */
static const char locks[] =
	"#define FENCE mem_fence(CLK_GLOBAL_MEM_FENCE)\n"
	"#ifdef MODEL\n"
	"#define LOCKED(name, take, give) "
	"void name(volatile global uint *p, uint x) { atomic_add(&p[3], x); }\n"
	"#else\n"
	"#define LOCKED(name, take, give) void name(volatile global uint *p, uint x) "
	"{ uint n = 0; take; FENCE; p[3] += x; FENCE; give; }\n"
	"#endif\n"
	"LOCKED(spin, while (atomic_xchg(p, 1)), atomic_xchg(p, 0))\n"
	"LOCKED(look_first, do n = *p; while (n || atomic_cmpxchg(p, n, 1) != n), atomic_dec(p))\n"
	/* The outer lock is whichever of two is free. */
	"LOCKED(either, while (atomic_xchg(&p[1 + n], 1)) n ^= 1; while (atomic_or(p, 1)), "
	"atomic_xchg(p, 0); atomic_xchg(&p[1 + n], 0))\n";

static const char hand_overs[] =
	"#ifdef MODEL\n"
	"#define from_neighbour(x, k) value_of(words, lid, (x) | 1, (lid + (k)) % size)\n"
	"#define from_all(x) sum_of(words, lid, (x) | 1, 0, size)\n"
	"#else\n"
	"void clear(local uint *words, uint lid) { barrier(CLK_LOCAL_MEM_FENCE); words[lid] = 0; "
	"barrier(CLK_LOCAL_MEM_FENCE); }\n"
	"uint await(volatile local uint *words, uint lid, uint x, uint first, uint end) {\n"
	"uint sum = 0, seen;\n"
	"atomic_xchg(&words[lid], x | 1);\n"
	"while (first < end) if ((seen = words[first])) { sum += seen; first++; }\n"
	"return sum;\n"
	"}\n"
	"#define from_neighbour(x, k) "
	"(clear(words, lid), await(words, lid, x, (lid + (k)) % size, (lid + (k)) % size + 1))\n"
	"#define from_all(x) (clear(words, lid), await(words, lid, x, 0, size))\n"
	"#endif\n";

void emit_cooperation(struct generator *gen)
{
	if (!(gen->features & COOPERATION))
		return;
	emit(gen, "#define SUB_GROUP %u\n%s", gen->sub_group_size, models);
	if (!(gen->features & WITH(waits)))
		return;
	/* Only sub-groups are sure to progress beside each other, not the items of one. */
	emit(gen, "#define MAY_LOCK %s\n%s%s",
	     gen->features & WITH(subgroups) ? "(lid % SUB_GROUP == 0)" : "true", locks,
	     hand_overs);
}
