// SPDX-License-Identifier: MIT
/*
 * Vector units such as x86's shuffle cheaply within a *slot* of 16 bytes, and move whole slots
 * cheaply. So one step gives each slot of the vectors the data of as many items as a slot has
 * elements, and another transposes all slots alike. No shuffle takes more than two vectors of one
 * chunk's width, because LLVM takes anything larger apart element by element.
 */
#include "compiler/vectoriser/transpose.h"

#include <string.h>

#include "abi/dispatch.h"

#define SLOT_BYTES 16
/* The bytes of a word in each lane. */
#define LONGEST_SHUFFLE (4 * MICA_MAX_LANES)

static const char *const prefixes[] = {
	[TO_MEMBERS] = "mica.to_members.",
	[TO_PIECES] = "mica.to_pieces.",
};

struct matrix {
	LLVMBuilderRef b;
	LLVMValueRef vectors[MAX_ELEMENTS];
	unsigned int count;
	unsigned int lanes;
	/* Elements in a slot. */
	unsigned int slot;
};

LLVMValueRef shuffle(LLVMBuilderRef builder, LLVMValueRef a, LLVMValueRef b, const int *indices,
		     unsigned int count)
{
	LLVMValueRef selector[LONGEST_SHUFFLE];

	for (unsigned int i = 0; i < count; i++)
		selector[i] = indices[i] < 0 ? LLVMGetPoison(ir_int(32)) : ir_i32(indices[i]);
	return IR(builder, ShuffleVector, a, b ? b : LLVMGetPoison(LLVMTypeOf(a)),
		  LLVMConstVector(selector, count));
}

/* Whether the shuffle @vector takes @count elements from @start on in a row from one operand. */
static bool copies_a_run(LLVMValueRef vector, unsigned int start, unsigned int count)
{
	int first, size;

	if (!LLVMIsAShuffleVectorInst(vector) || start + count > ir_length(vector))
		return false;
	first = LLVMGetMaskValue(vector, start);
	size = (int)ir_length(LLVMGetOperand(vector, 0));
	for (unsigned int i = 1; i < count; i++)
		if (LLVMGetMaskValue(vector, start + i) != first + (int)i)
			return false;
	return first >= 0 && first % size + (int)count <= size;
}

LLVMValueRef slice(LLVMBuilderRef b, LLVMValueRef vector, unsigned int start, unsigned int count)
{
	int indices[MICA_MAX_LANES];

	while (count < ir_length(vector) && copies_a_run(vector, start, count)) {
		unsigned int size = ir_length(LLVMGetOperand(vector, 0));

		start = LLVMGetMaskValue(vector, start);
		vector = LLVMGetOperand(vector, start / size);
		start %= size;
	}
	if (!start && count == ir_length(vector))
		return vector;
	/* Past the end it repeats, so that no element is undefined. */
	for (unsigned int i = 0; i < count; i++)
		indices[i] = (int)((start + i) % ir_length(vector));
	return shuffle(b, vector, NULL, indices, count);
}

LLVMValueRef concatenate(LLVMBuilderRef b, LLVMValueRef *parts, unsigned int count)
{
	int indices[LONGEST_SHUFFLE];

	for (int i = 0; i < LONGEST_SHUFFLE; i++)
		indices[i] = i;
	for (; count > 1; count /= 2) {
		unsigned int size = 2 * ir_length(parts[0]);

		for (size_t i = 0; i < count / 2; i++)
			parts[i] = shuffle(b, parts[2 * i], parts[2 * i + 1], indices, size);
	}
	return parts[0];
}

LLVMValueRef common_scalar(LLVMValueRef value)
{
	unsigned int lanes = ir_length(value);
	LLVMValueRef first;

	if (LLVMIsAConstant(value)) {
		first = LLVMGetAggregateElement(value, 0);
		for (unsigned int i = 1; i < lanes; i++)
			if (LLVMGetAggregateElement(value, i) != first)
				return NULL;
		return first;
	}
	if (!LLVMIsAShuffleVectorInst(value))
		return NULL;
	for (unsigned int i = 0; i < lanes; i++)
		if (LLVMGetMaskValue(value, i))
			return NULL;
	first = LLVMIsAInsertElementInst(LLVMGetOperand(value, 0));
	return first && LLVMIsNull(LLVMGetOperand(first, 2)) ? LLVMGetOperand(first, 1) : NULL;
}

void recut_pieces(LLVMBuilderRef b, LLVMValueRef *pieces, unsigned int count, LLVMTypeRef element,
		  unsigned int new_count)
{
	unsigned int lanes = ir_length(pieces[0]), joined = 1, cut = 1;
	LLVMValueRef before[MAX_ELEMENTS];

	/* One count is the other times a power of two. */
	while (joined * new_count < count)
		joined *= 2;
	while (cut * count < new_count)
		cut *= 2;
	memcpy(before, pieces, count * sizeof(LLVMValueRef));
	for (unsigned int i = 0; i < count; i += joined) {
		LLVMValueRef whole = IR(b, BitCast, concatenate(b, before + i, joined),
					LLVMVectorType(element, cut * lanes));

		for (unsigned int part = 0; part < cut; part++)
			*pieces++ = slice(b, whole, part * lanes, lanes);
	}
}

void transpose(LLVMBuilderRef b, enum transposition way, LLVMValueRef *vectors, unsigned int count)
{
	LLVMTypeRef result = LLVMArrayType2(LLVMTypeOf(vectors[0]), count);
	char *spelling = LLVMPrintTypeToString(result);
	g_autofree char *name = g_strconcat(prefixes[way], spelling, NULL);
	LLVMValueRef call = ir_call_pure(b, name, result, vectors, count);

	LLVMDisposeMessage(spelling);
	for (unsigned int i = 0; i < count; i++)
		vectors[i] = IR(b, ExtractValue, call, i);
}

enum transposition transposition_of(LLVMValueRef value)
{
	for (enum transposition way = TO_MEMBERS; way <= TO_PIECES; way++)
		if (ir_calls_prefix(value, prefixes[way]))
			return way;
	return NO_TRANSPOSITION;
}

/*
 * Where the element at @place was before the transposition @way. As members, the matrix has a row
 * of @length elements for each vector.
 */
static unsigned int origin(const struct matrix *m, enum transposition way, unsigned int place,
			   unsigned int length)
{
	if (way == TO_MEMBERS)
		return place % length * m->count + place / length;
	return place % m->count * length + place / m->count;
}

static void move_slots(struct matrix *m, enum transposition way)
{
	unsigned int slots = m->lanes / m->slot;
	LLVMValueRef before[MAX_ELEMENTS], parts[MICA_MAX_LANES];

	memcpy(before, m->vectors, sizeof(before));
	for (unsigned int i = 0; i < m->count; i++) {
		for (unsigned int s = 0; s < slots; s++) {
			unsigned int from = origin(m, way, i * slots + s, slots);

			parts[s] =
				slice(m->b, before[from / slots], from % slots * m->slot, m->slot);
		}
		m->vectors[i] = concatenate(m->b, parts, slots);
	}
}

/* In each slot, take what @picks say: from @a below m->slot, and from @b above. */
static LLVMValueRef shuffle_slots(const struct matrix *m, LLVMValueRef a, LLVMValueRef b,
				  const unsigned int *picks)
{
	int indices[MICA_MAX_LANES];

	for (unsigned int i = 0; i < m->lanes; i++) {
		unsigned int pick = picks[i % m->slot];

		indices[i] = (int)(pick / m->slot * m->lanes + i - i % m->slot + pick % m->slot);
	}
	return shuffle(m->b, a, b, indices, m->lanes);
}

/* Whole pairs move first, as two results mostly share them. */
static LLVMValueRef collect_four(const struct matrix *m, const unsigned int *from)
{
	unsigned int last[] = { from[0] % 2, 2 + from[1] % 2, 4 + from[2] % 2, 6 + from[3] % 2 };
	LLVMValueRef halves[2];

	for (int i = 0; i < 2; i++, from += 2) {
		unsigned int a = from[0] & 2, b = 4 + (from[1] & 2);

		halves[i] = shuffle_slots(m, m->vectors[from[0] / 4], m->vectors[from[1] / 4],
					  (unsigned int[]){ a, a + 1, b, b + 1 });
	}
	return shuffle_slots(m, halves[0], halves[1], last);
}

/* @from numbers the elements of one slot of all the vectors. */
static LLVMValueRef collect(const struct matrix *m, const unsigned int *from)
{
	LLVMValueRef result = LLVMGetPoison(LLVMTypeOf(m->vectors[0]));
	unsigned int picks[SLOT_BYTES];

	if (m->slot == 4)
		return collect_four(m, from);
	for (unsigned int source = 0; source < m->count; source++) {
		bool used = false;

		for (unsigned int i = 0; i < m->slot; i++) {
			used |= from[i] / m->slot == source;
			picks[i] = from[i] / m->slot == source ? m->slot + from[i] % m->slot : i;
		}
		if (used)
			result = shuffle_slots(m, result, m->vectors[source], picks);
	}
	return result;
}

static void transpose_slots(struct matrix *m, enum transposition way)
{
	LLVMValueRef after[MAX_ELEMENTS] = { 0 };
	unsigned int from[SLOT_BYTES] = { 0 };

	for (unsigned int i = 0; i < m->count; i++) {
		for (unsigned int e = 0; e < m->slot; e++)
			from[e] = origin(m, way, i * m->slot + e, m->slot);
		after[i] = collect(m, from);
	}
	memcpy(m->vectors, after, sizeof(after));
}

void transposition_replace(LLVMValueRef call, const LLVMValueRef *results)
{
	LLVMValueRef whole = LLVMGetPoison(LLVMTypeOf(call));
	SCOPED_BUILDER(b);

	for_each_use(use, call)
		if (LLVMIsAExtractValueInst(LLVMGetUser(use)))
			ir_replace(LLVMGetUser(use), results[LLVMGetIndices(LLVMGetUser(use))[0]]);
	LLVMPositionBuilderBefore(b, call);
	for (unsigned int i = 0; LLVMGetFirstUse(call) && i < LLVMGetNumArgOperands(call); i++)
		whole = IR(b, InsertValue, whole, results[i], i);
	ir_replace(call, whole);
}

static void expand_by_shuffles(struct matrix *m, enum transposition way)
{
	LLVMTypeRef element = LLVMGetElementType(LLVMTypeOf(m->vectors[0]));
	uint64_t bytes = LLVMStoreSizeOfType(ir_layout(ir_function(m->b)), element);

	if (m->count == 1)
		return;
	m->slot = MIN(SLOT_BYTES / bytes, m->lanes);
	if (way == TO_MEMBERS)
		move_slots(m, way);
	transpose_slots(m, way);
	if (way == TO_PIECES)
		move_slots(m, way);
}

/* The elements have @bits, and fill words. */
static void expand_by_shifts(struct matrix *m, enum transposition way, unsigned int bits)
{
	unsigned int count = m->count, in_word = bits == 8 && count > 2 ? 4 : 2;
	LLVMTypeRef type = LLVMTypeOf(m->vectors[0]),
		    narrow = LLVMVectorType(ir_int(bits), m->lanes);
	LLVMTypeRef word = LLVMVectorType(ir_int(in_word * bits), m->lanes);
	struct matrix words = *m;
	LLVMBuilderRef b = m->b;

	words.count = count / in_word;
	if (way == TO_MEMBERS) {
		recut_pieces(b, words.vectors, count, LLVMGetElementType(word), words.count);
		expand_by_shuffles(&words, way);
	}
	for (unsigned int i = 0; i < count; i++) {
		LLVMValueRef shift = ir_constant(word, (int64_t)(i % in_word) * bits), part;
		LLVMValueRef *whole = &words.vectors[i / in_word];

		if (way == TO_MEMBERS) {
			part = IR(b, Trunc, IR(b, LShr, *whole, shift), narrow);
			m->vectors[i] = IR(b, BitCast, part, type);
			continue;
		}
		/* The spare element of a 3-vector must not spoil its neighbours. */
		part = IR(b, BitCast, IR(b, Freeze, m->vectors[i]), narrow);
		part = IR(b, Shl, IR(b, ZExt, part, word), shift);
		*whole = i % in_word ? IR(b, Or, *whole, part) : part;
	}
	if (way == TO_PIECES) {
		expand_by_shuffles(&words, way);
		recut_pieces(b, words.vectors, words.count, LLVMGetElementType(type), count);
		memcpy(m->vectors, words.vectors, sizeof(m->vectors));
	}
}

void transposition_expand(LLVMValueRef call)
{
	LLVMTypeRef element = LLVMGetElementType(LLVMTypeOf(LLVMGetOperand(call, 0)));
	SCOPED_BUILDER(b);
	struct matrix m = { .b = b,
			    .count = LLVMGetNumArgOperands(call),
			    .lanes = ir_length(LLVMGetOperand(call, 0)) };
	uint64_t bits;

	LLVMPositionBuilderBefore(b, call);
	bits = LLVMSizeOfTypeInBits(ir_layout(ir_function(b)), element);
	for (unsigned int i = 0; i < m.count; i++)
		m.vectors[i] = LLVMGetOperand(call, i);
	if (bits >= 8 && fills_words(bits, bits * m.count))
		expand_by_shifts(&m, transposition_of(call), bits);
	else
		expand_by_shuffles(&m, transposition_of(call));
	transposition_replace(call, m.vectors);
}
