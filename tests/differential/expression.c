// SPDX-License-Identifier: MIT
/*
 * Expressions. For a request of type T the escapes are:
 *
 *	$T $U $S $E	the name of T, of its unsigned and signed forms, and of its element
 *	$W		the unsigned type in which arithmetic on a scalar T cannot overflow
 *	$N $B		T's width, and the input buffer of its element size
 *	$e $u $s	an expression of T, of its unsigned form, and of its element
 *	$y $v		an expression of any type, converted to T; a vector of four of T's element
 *	$x $f $c	a uint expression, a float expression, a condition
 *	$i		an index into an input
 *	$K $k $m	a literal of T; one from 1 to 7; the nearest loop's counter, or a literal
 */
#include <err.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "generator.h"

enum expression_need {
	IS_SCALAR = 1 << 0,
	IS_VECTOR = 1 << 1,
	IS_INTEGER = 1 << 2,
	IS_FLOAT = 1 << 3,
	IS_PAIR = 1 << 4,
	IS_QUAD = 1 << 5,
	MAY_VARY = 1 << 6,
	MAY_NEST = 1 << 7,
	SCALAR_INTEGER = IS_SCALAR | IS_INTEGER,
	VECTOR_INTEGER = IS_VECTOR | IS_INTEGER,
};

static const struct rule operators[] = {
	{ 10, 0, SCALAR_INTEGER, "($W)$e + $e" },
	{ 5, 0, SCALAR_INTEGER, "($W)$e - $e" },
	{ 5, 0, SCALAR_INTEGER, "($W)$e * $e" },
	{ 3, 0, SCALAR_INTEGER, "($W)$e * $k + $K" },
	{ 2, 0, SCALAR_INTEGER, "($W)$e << $k" },
	{ 2, 0, SCALAR_INTEGER, "($W)$e << $x" },
	{ 2, 0, SCALAR_INTEGER, "$e >> $x" },
	{ 2, 0, SCALAR_INTEGER, "(short)$e * (char)$e + (short)$e" },
	/* Narrow arithmetic between wide values, which may be done in words. */
	{ 1, 0, SCALAR_INTEGER, "(uchar)((uchar)$x * (uchar)$x - (uchar)$x)" },
	{ 1, 0, SCALAR_INTEGER, "max((char)$x, (char)$x) >> $k" },
	{ 1, 0, SCALAR_INTEGER, "min((ushort)$x, (ushort)(uchar)$x)" },
	{ 1, 0, SCALAR_INTEGER, "(short)$x < (short)$x ? (char)$x : (char)(uchar)($x << $k)" },
	{ 1, WITH(builtins), SCALAR_INTEGER, "sub_sat((uchar)$x, (uchar)$x)" },
	{ 1, WITH(floats), SCALAR_INTEGER, "(int)(min((short)$x, (short)$x) * 0.5f)" },
	{ 2, 0, SCALAR_INTEGER, "DIVIDE($e, $e)" },
	{ 2, 0, SCALAR_INTEGER, "REMAINDER($e, $e)" },
	{ 3, 0, SCALAR_INTEGER, "$c" },
	{ 2, WITH(floats), SCALAR_INTEGER, "(int)fmin(fmax($f, -1e6f), 1e6f)" },
	{ 2, WITH(floats), SCALAR_INTEGER, "float_bits($f)" },
	{ 2, WITH(vectors), SCALAR_INTEGER, "$v[$x % 4]" },
	{ 1, WITH(vectors), SCALAR_INTEGER, "as_uint(convert_uchar4($v))" },
	{ 8, 0, VECTOR_INTEGER, "as_$T($u + $u)" },
	{ 4, 0, VECTOR_INTEGER, "as_$T($u - $u)" },
	{ 4, 0, VECTOR_INTEGER, "as_$T($u * $u)" },
	{ 2, 0, VECTOR_INTEGER, "as_$T($u << $u)" },
	{ 3, 0, VECTOR_INTEGER, "as_$T($e < $e)" },
	{ 5, 0, IS_INTEGER, "$e ^ $e" },
	{ 3, 0, IS_INTEGER, "$e & $e" },
	{ 2, 0, IS_INTEGER, "$e | $e" },
	{ 1, 0, IS_INTEGER, "~$e" },
	{ 3, 0, IS_INTEGER, "$e >> ($T)$k" },
	{ 2, 0, IS_INTEGER, "$e / ($T)$k" },
	{ 2, 0, IS_INTEGER, "$e % ($T)$k" },
	{ 1, 0, IS_INTEGER, "$e / (($e & ($T)63) | ($T)1)" },
	{ 2, 0, IS_INTEGER, "min($e, $e)" },
	{ 2, 0, IS_INTEGER, "max($e, $e)" },
	{ 1, WITH(builtins), IS_INTEGER, "clamp($e, ($T)$k, ($T)99)" },
	{ 1, WITH(builtins), IS_INTEGER, "as_$T(abs(($T)($e | ($T)1)))" },
	{ 1, WITH(builtins), IS_INTEGER, "as_$T(abs_diff($u, $u))" },
	{ 1, WITH(builtins), IS_INTEGER, "mul_hi($e, $e)" },
	{ 1, WITH(builtins), IS_INTEGER, "rotate($e, $e)" },
	{ 1, WITH(builtins), IS_INTEGER, "popcount($e)" },
	{ 1, WITH(builtins), IS_INTEGER, "clz($e)" },
	{ 1, WITH(builtins), IS_INTEGER, "add_sat($e, $e)" },
	{ 1, WITH(builtins), IS_INTEGER, "sub_sat($e, $e)" },
	{ 1, WITH(builtins), IS_INTEGER, "hadd($e, $e)" },
	{ 1, WITH(builtins), IS_INTEGER, "rhadd($e, $e)" },
	{ 1, WITH(builtins), IS_INTEGER, "bitselect($e, $e, $e)" },
	{ 1, WITH(builtins), IS_INTEGER, "convert_$T_sat($u)" },
	{ 2, WITH(builtins), 0, "select($e, $e, $u)" },
	/* Only operations that round exactly. Adding zero hides which zero fmin and fmax chose. */
	{ 10, 0, IS_FLOAT, "$e + $e" },
	{ 6, 0, IS_FLOAT, "$e - $e" },
	{ 8, 0, IS_FLOAT, "$e * $e" },
	{ 2, 0, IS_FLOAT, "-$e" },
	{ 2, WITH(builtins), IS_FLOAT, "fma($e, $e, $e)" },
	{ 2, WITH(builtins), IS_FLOAT, "fabs($e)" },
	{ 1, WITH(builtins), IS_FLOAT, "floor($e)" },
	{ 1, WITH(builtins), IS_FLOAT, "rint($e)" },
	{ 2, WITH(builtins), IS_FLOAT, "fmin($e, $e) + ($T)0" },
	{ 2, WITH(builtins), IS_FLOAT, "fmax($e, $e) + ($T)0" },
	{ 6, 0, 0, "$c ? $e : $e" },
	{ 8, 0, 0, "$y" },
	{ 3, 0, IS_VECTOR, "$e < $e ? $e : $e" },
	{ 2, 0, IS_VECTOR, "$s" },
	{ 4, 0, IS_PAIR, "($T)($s, $s)" },
	{ 3, 0, IS_PAIR, "$v.odd" },
	{ 4, 0, IS_QUAD, "($T)($s, $v.zx, $s)" },
	{ 3, 0, IS_QUAD, "$e.wxzz" },
	{ 2, WITH(builtins), IS_QUAD, "shuffle2($e, $e, $u)" },
	{ 16, 0, IS_SCALAR, "$B[$i]" },
	{ 1, 0, IS_SCALAR, "($c ? $B : $B + 8)[$i / 2]" },
	{ 1, 0, IS_SCALAR | MAY_VARY, "($B + 2000)[$k - (int)gid]" },
	{ 1, 0, IS_SCALAR | MAY_VARY, "($B + 2000)[(char)(gid + 100 + $k)]" },
	/* Guarded loads: an item that fails the test has an address in unmapped memory. */
	{ 1, 0, IS_SCALAR | MAY_VARY, "LOAD_IF_INSIDE($B, (uint)gid - $k)" },
	{ 1, 0, IS_SCALAR | MAY_VARY, "LOAD_IF_INSIDE($B, (int)gid - $k * $k)" },
	{ 1, 0, IS_SCALAR | MAY_VARY, "LOAD_IF_INSIDE($B, N - $k * $k + gid)" },
	{ 1, 0, IS_SCALAR | MAY_VARY, "LOAD_IF_INSIDE($B, N - 40 + gid * $k)" },
	{ 1, 0, IS_SCALAR | MAY_VARY, "LOAD_IF_INSIDE($B, $k * $k - (int)gid)" },
	{ 2, 0, IS_SCALAR, "LOAD_IF_INSIDE($B, $x)" },
	{ 4, 0, IS_VECTOR | MAY_VARY, "convert_$T(vload$N(gid, $B))" },
	{ 4, 0, IS_VECTOR, "convert_$T(vload$N(0, $B + $i / 2))" },
	{ 4, 0, IS_VECTOR, "((global const $T *)$B)[$i / 16]" },
	{},
};

static const struct rule conditions[] = {
	{ 6, 0, 0, "$x & 1" },
	{ 3, 0, 0, "$x % 5 < 3" },
	{ 3, 0, 0, "$m == $k" },
	{ 4, 0, 0, "$e < $e" },
	{ 2, 0, 0, "$e >= $e" },
	{ 1, 0, 0, "$e != $K" },
	{ 3, 0, MAY_VARY, "gid < total / 2 + $k" },
	{ 2, 0, MAY_VARY, "gid % $k == 0" },
	{ 1, 0, MAY_VARY, "gid != $k" },
	{ 2, 0, MAY_VARY, "x > 0 && x < width - 1" },
	{ 1, 0, MAY_VARY, "y < $k" },
	{ 2, WITH(groups), MAY_VARY, "lid == 0" },
	{ 3, WITH(groups), MAY_VARY, "lid < $k * $k" },
	{ 1, WITH(groups), MAY_VARY, "lid >= $m" },
	{ 1, WITH(groups), MAY_VARY, "get_local_id(0) <= $m" },
	{ 1, WITH(groups), MAY_VARY, "lid == size - 1" },
	{ 2, WITH(groups), 0, "group % 2" },
	{ 3, 0, MAY_NEST, "$c && $c" },
	{ 3, 0, MAY_NEST, "$c || $c" },
	{ 1, 0, MAY_NEST, "!$c" },
	{ 1, WITH(vectors), MAY_NEST, "any($v < $v)" },
	{ 1, WITH(vectors), MAY_NEST, "all($v != $v)" },
	{},
};

/* Each is below N, given that gid < N / 16 and a counter is below N / 4. */
static const struct rule indices[] = {
	{ 8, 0, MAY_VARY, "gid" },
	{ 4, 0, MAY_VARY, "gid + $m" },
	{ 4, 0, MAY_VARY, "gid * $k + $m" },
	{ 2, 0, MAY_VARY, "($m & 7) * total + gid" },
	{ 2, 0, MAY_VARY, "total - 1 - gid" },
	{ 1, 0, MAY_VARY, "N - 1 - gid * $k" },
	{ 2, 0, MAY_VARY, "x * height + y" },
	{ 2, 0, MAY_VARY, "y * width + $m" },
	{ 2, 0, MAY_VARY, "clamp((int)gid + $k - 4, 0, (int)total - 1)" },
	{ 2, 0, MAY_VARY, "y * width + min((int)x + $k, (int)width - 1)" },
	{ 2, 0, MAY_VARY, "max((int)gid - $k, 0)" },
	{ 1, 0, MAY_VARY, "min((uint)gid - $k, N - 1u)" },
	{ 1, 0, MAY_VARY, "gid / $k" },
	{ 1, 0, MAY_VARY, "((int)gid + $m) / 2 + y" },
	{ 1, 0, MAY_VARY, "((ulong)gid + $m) / (width + 1)" },
	{ 1, 0, MAY_VARY, "gid ^ $k" },
	{ 1, 0, MAY_VARY, "gid | $k" },
	{ 1, 0, MAY_VARY, "(gid + $k) % total" },
	{ 1, 0, MAY_VARY, "$c ? gid : gid + $k" },
	/* These wrap between neighbouring items. a1 is small and negative. */
	{ 2, 0, MAY_VARY, "(uchar)(gid + 240 + $k)" },
	{ 1, 0, MAY_VARY, "(ushort)(gid + a1) / 4" },
	{ 1, 0, MAY_VARY, "(short)(gid + 32760) / 8 + 4096" },
	{ 2, 0, MAY_VARY, "((uint)gid + a1) & (N - 1)" },
	{ 2, 0, MAY_VARY, "(ulong)((uint)gid + a1) % 1021" },
	{ 1, 0, MAY_VARY, "((uint)gid + a1) + (uint)-a1" },
	{ 2, 0, MAY_VARY, "(long)(int)((uint)gid + INT_MAX + a1) % 1021 + 1021" },
	{ 3, WITH(groups), MAY_VARY, "lid + $m" },
	{ 2, WITH(groups), MAY_VARY, "get_group_id(0) * get_local_size(0) + get_local_id(0)" },
	{ 1, WITH(groups), 0, "group" },
	{ 3, 0, 0, "$m" },
	{ 1, 0, 0, "N - $k" },
	{ 6, 0, 0, "$x % N" },
	{},
};

static bool is_float(struct type type)
{
	return type.element >= FLOAT;
}

static unsigned int element_bits(struct type type)
{
	return types[type.element].bits;
}

static struct type integer_form(struct type type, bool is_signed)
{
	type.element = 2 * __builtin_ctz(element_bits(type) / 8) + !is_signed;
	return type;
}

const char *type_name(struct type type)
{
	static char names[DOUBLE + 1][17][12];
	char *name = names[type.element][type.width];

	if (type.width == 1)
		return types[type.element].name;
	snprintf(name, sizeof(names[0][0]), "%s%u", types[type.element].name, type.width);
	return name;
}

struct type random_type(struct generator *gen)
{
	struct type type = SCALAR(chance(gen, 45) ? one_of(gen, INT, UINT) : below(gen, ULONG + 1));

	if (gen->features & WITH(floats) && chance(gen, 25))
		type.element = one_of(gen, FLOAT, FLOAT, DOUBLE);
	if (gen->features & WITH(vectors) && chance(gen, 25))
		type.width = one_of(gen, 2, 2, 2, 3, 3, 4, 4, 4, 4, 4, 8, 16);
	return type;
}

struct place *add_place(struct generator *gen, struct type type, unsigned int flags,
			const char *format, ...)
{
	struct place *place = &gen->places[gen->scope.place_count++];
	va_list arguments;

	*place = (struct place){ .type = type, .flags = flags };
	va_start(arguments, format);
	vsnprintf(place->text, sizeof(place->text), format, arguments);
	va_end(arguments);
	return place;
}

/* A place that has all the flags @with and none of @without. Each function has one of each kind. */
const struct place *pick_place(struct generator *gen, unsigned int with, unsigned int without)
{
	for (;;) {
		const struct place *place = &gen->places[below(gen, gen->scope.place_count)];

		if (!(with & ~place->flags) && !(without & place->flags) &&
		    (!place->array || place->array != gen->scope.phase))
			return place;
	}
}

static unsigned int offers(struct request request)
{
	unsigned int width = request.type.width;

	return (width == 1 ? IS_SCALAR : IS_VECTOR) | (width == 2 ? IS_PAIR : 0) |
	       (width == 4 ? IS_QUAD : 0) | (is_float(request.type) ? IS_FLOAT : IS_INTEGER) |
	       (request.uniform ? 0 : MAY_VARY) | (request.depth > 0 ? MAY_NEST : 0);
}

static struct request retyped(struct request request, struct type type)
{
	request.type = type;
	return request;
}

static void emit_literal(struct generator *gen, struct type type)
{
	unsigned int bits = element_bits(type);
	uint64_t value = next_random(&gen->random);
	const uint64_t values[] = {
		value % 4, value % 64, value, -(value % 4), (1ull << (bits - 1)) - value % 2,
	};

	emit(gen, "(%s)", type_name(type));
	value = values[below(gen, COUNT_OF(values))];
	if (is_float(type))
		emit(gen, "%.3ff", (int8_t)value / 8.0);
	else if (value < 64)
		emit(gen, "%" PRIu64, value);
	else
		emit(gen, "(%s)%#" PRIx64, types[type.element].name,
		     value & UINT64_MAX >> (64 - bits));
}

/* Emit @text, which has type @from, as the requested type. */
static void emit_converted(struct generator *gen, const char *text, struct type from,
			   struct request request)
{
	struct type to = request.type, step = from.width == to.width ? to : SCALAR(to.element);
	bool saturate = is_float(from) && !is_float(to);

	if (step.width != to.width)
		emit(gen, "(%s)", type_name(to));
	if (from.element != to.element && (saturate || step.width > 1))
		emit(gen, "convert_%s%s", type_name(step), saturate ? "_sat" : "");
	else if (from.element != to.element)
		emit(gen, "(%s)", type_name(step));
	emit(gen, "(");
	expand(gen, text, retyped(request, from));
	if (from.width != step.width)
		emit(gen, ".s%x", below(gen, from.width));
	emit(gen, ")");
}

static void emit_leaf(struct generator *gen, struct request request)
{
	const struct place *place;

	/* An index is an expression too: this ends the chain. */
	if (request.depth < -2 || chance(gen, 12)) {
		emit_literal(gen, request.type);
		return;
	}
	if (request.uniform)
		place = pick_place(gen, PLACE_UNIFORM, 0);
	else
		place = pick_place(gen, chance(gen, 40) ? PLACE_PRIVATE : 0, 0);
	emit_converted(gen, place->text, place->type, request);
}

/* Parentheses and a cast make each expression an operand of exactly the requested type. */
static void emit_expression(struct generator *gen, struct request request)
{
	struct node node = begin_node(gen);

	request.uniform |= chance(gen, 8);
	emit(gen, "(");
	if (request.depth-- <= 0 || chance(gen, 20)) {
		emit_leaf(gen, request);
	} else {
		emit(gen, "(%s)(", type_name(request.type));
		expand(gen, pick_rule(gen, operators, offers(request))->text, request);
		emit(gen, ")");
	}
	emit(gen, ")");
	if (end_node(gen, node))
		emit(gen, "((%s)1)", type_name(request.type));
}

static void emit_from(struct generator *gen, const struct rule *rules, struct request request)
{
	struct node node = begin_node(gen);

	request.type = SCALAR(random_type(gen).element);
	request.depth--;
	emit(gen, "(");
	expand(gen, pick_rule(gen, rules, offers(request))->text, request);
	emit(gen, ")");
	if (end_node(gen, node))
		emit(gen, "1");
}

static const char *name_for(char letter, struct type type)
{
	switch (letter) {
	case 'T':
		return type_name(type);
	case 'U':
	case 'S':
		return type_name(integer_form(type, letter == 'S'));
	case 'E':
		return types[type.element].name;
	case 'W':
		return element_bits(type) == 64 ? "ulong" : "uint";
	default:
		errx(2, "a rule has the unknown escape $%c", letter);
	}
}

void expression_escape(struct generator *gen, char letter, struct request request)
{
	struct type type = request.type;

	switch (letter) {
	case 'e':
		return emit_expression(gen, request);
	case 'u':
		return emit_expression(gen, retyped(request, integer_form(type, false)));
	case 's':
		return emit_expression(gen, retyped(request, SCALAR(type.element)));
	case 'v':
		return emit_expression(gen, retyped(request, (struct type){ type.element, 4 }));
	case 'x':
		return emit_expression(gen, retyped(request, SCALAR(UINT)));
	case 'f':
		return emit_expression(gen, retyped(request, SCALAR(FLOAT)));
	case 'y':
		type = random_type(gen);
		if (chance(gen, 60))
			type.width = request.type.width;
		return emit_converted(gen, "$e", type, request);
	case 'c':
		return emit_from(gen, conditions, request);
	case 'i':
		return emit_from(gen, indices, request);
	case 'K':
		return emit_literal(gen, type);
	case 'k':
		return emit(gen, "%u", 1 + below(gen, 7));
	case 'm':
		if (gen->scope.counter && chance(gen, 80))
			return emit(gen, "i%u", gen->scope.counter);
		return emit(gen, "%u", below(gen, 8));
	case 'N':
		return emit(gen, "%u", type.width);
	case 'B':
		return emit(gen, "in_%s",
			    types[is_float(type) ? type.element : type.element | 1].name);
	default:
		return emit(gen, "%s", name_for(letter, type));
	}
}

void expand(struct generator *gen, const char *text, struct request request)
{
	expand_with(gen, text, request, expression_escape);
}
