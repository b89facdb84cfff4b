// SPDX-License-Identifier: MIT
/*
 * What the encoder writes. The dwords are worked out from the bit fields that Intel publishes for
 * Gen12 (hw_cmds_generated_gen12lp.inl and register_offsets.h in compute-runtime), and use none of
 * our constants.
 */
#include "kmod/streamer/command_table.h"
#include "streamer_rig.h"

#define SOMEWHERE ((void *)0x00007f1234567890)
#define LOW 0x34567890
#define HIGH 0x00007f12

#define assert_emitted(...)                                                       \
	do {                                                                      \
		const uint32_t expected[] = { __VA_ARGS__ };                      \
		assert_int_equal(take_dwords(), ARRAY_SIZE(expected));            \
		assert_memory_equal(memory.commands, expected, sizeof(expected)); \
	} while (0)

/* The number of dwords emitted. The next command goes over them. */
static size_t take_dwords(void)
{
	size_t count = batch->cursor - memory.commands;

	batch->cursor = memory.commands;
	return count;
}

static void flow_commands_match_gen12(void **state)
{
	mi_noop(batch);
	mi_user_interrupt(batch);
	assert_emitted(0x00000000, 0x01000000);
	mi_batch_buffer_jump(batch, (uintptr_t)SOMEWHERE);
	assert_emitted(0x18800101, LOW, HIGH);
	mi_batch_buffer_call(batch, (uintptr_t)SOMEWHERE);
	assert_emitted(0x18c00101, LOW, HIGH);
	assert_int_equal(batch_end(batch), 0);
	assert_int_equal(memory.commands[0], 0x05000000);
}

static void semaphore_comparisons_match_gen12(void **state)
{
	static const struct {
		enum mi_compare compare;
		uint32_t header;
	} cases[] = {
		{ MI_GREATER, 0x0e008003 }, { MI_GREATER_OR_EQUAL, 0x0e009003 },
		{ MI_LESS, 0x0e00a003 },    { MI_LESS_OR_EQUAL, 0x0e00b003 },
		{ MI_EQUAL, 0x0e00c003 },   { MI_NOT_EQUAL, 0x0e00d003 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		mi_semaphore_wait(batch, SOMEWHERE, cases[i].compare, 9);
		assert_emitted(cases[i].header, 9, LOW, HIGH, 0);
	}
}

static void stores_and_atomics_match_gen12(void **state)
{
	mi_store_dword(batch, SOMEWHERE, 0xcafe);
	assert_emitted(0x10000002, LOW, HIGH, 0xcafe);
	mi_store_qword(batch, SOMEWHERE, 0x1111111122222222);
	assert_emitted(0x10200003, LOW, HIGH, 0x22222222, 0x11111111);
	mi_atomic(batch, SOMEWHERE, MI_ATOMIC_INCREMENT);
	assert_emitted(0x17800501, LOW, HIGH);
	mi_atomic(batch, SOMEWHERE, MI_ATOMIC_8B | MI_ATOMIC_DECREMENT);
	assert_emitted(0x17882601, LOW, HIGH);
	mi_atomic_inline(batch, SOMEWHERE, MI_ATOMIC_MOVE, 5, 0);
	assert_emitted(0x17840409, LOW, HIGH, 5, 0, 0, 0, 0, 0, 0, 0);
	mi_atomic_inline(batch, SOMEWHERE, MI_ATOMIC_8B | MI_ATOMIC_COMPARE_WRITE, 0xa0000000b,
			 0xc0000000d);
	assert_emitted(0x178c2e09, LOW, HIGH, 0xb, 0xd, 0xa, 0xc, 0, 0, 0, 0);
}

static void register_commands_match_gen12(void **state)
{
	const uint32_t sum[] = {
		MI_ALU(MI_ALU_LOAD, MI_ALU_SRCA, 0),
		MI_ALU(MI_ALU_LOAD, MI_ALU_SRCB, 1),
		MI_ALU(MI_ALU_ADD, 0, 0),
		MI_ALU(MI_ALU_STORE, 2, MI_ALU_ACCU),
		MI_ALU(MI_ALU_SUB, 0, 0),
		MI_ALU(MI_ALU_STORE, 3, MI_ALU_CF),
	};

	mi_load_register_imm(batch, MICA_REG_GPR(1), 42);
	assert_emitted(0x11020001, 0x2608, 42);
	mi_load_register_mem(batch, MICA_REG_GPR(4), SOMEWHERE);
	assert_emitted(0x14820002, 0x2620, LOW, HIGH);
	mi_load_register_reg(batch, MICA_REG_GPR(0), MICA_REG_TIMESTAMP_HIGH);
	assert_emitted(0x15030001, 0x235c, 0x2600);
	mi_store_register_mem(batch, SOMEWHERE, MICA_REG_TIMESTAMP);
	assert_emitted(0x12020002, 0x2358, LOW, HIGH);
	mi_store_register_mem(batch, SOMEWHERE, MICA_REG_CONTEXT_TIMESTAMP);
	assert_emitted(0x12020002, 0x23a8, LOW, HIGH);
	mi_math(batch, sum, ARRAY_SIZE(sum));
	assert_emitted(0x0d000005, 0x08008000, 0x08008401, 0x10000000, 0x18000831, 0x10100000,
		       0x18000c33);
}

static void reports_and_flushes_match_gen12(void **state)
{
	mi_report_perf_count(batch, (void *)0x00007f1234567880, 4095);
	assert_emitted(0x14000002, 0x34567880, HIGH, 4095);
	mi_flush_dw(batch, MI_POST_SYNC_NONE, NULL, 0);
	assert_emitted(0x13000003, 0, 0, 0, 0);
	mi_flush_dw(batch, MI_POST_SYNC_IMMEDIATE, SOMEWHERE, 0x100000002);
	assert_emitted(0x13004003, LOW, HIGH, 2, 1);
	pipe_control(batch, PIPE_CONTROL_CS_STALL | PIPE_CONTROL_DC_FLUSH, MI_POST_SYNC_IMMEDIATE,
		     SOMEWHERE, 0x100000002);
	assert_emitted(0x7a000004, 0x00104020, LOW, HIGH, 2, 1);
	pipe_control(batch, MI_NOTIFY, MI_POST_SYNC_TIMESTAMP, SOMEWHERE, 0);
	assert_emitted(0x7a000004, 0x0000c100, LOW, HIGH, 0, 0);
}

/* These are our own, and stay as they are because dumps hold them. */
static void work_commands_keep_their_layout(void **state)
{
	struct mica_timestamp_tag *tag = &memory.tags[0];

	tag->packets_used = 3;
	emit_walker(batch, &(struct mica_walker){ 1, 2, 3, 4, 5, 6, 7 }, MICA_WORK_AFTER_PREVIOUS,
		    tag);
	assert_emitted(0xe000210d, ADDRESS(tag), 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 7);
	emit_copy(batch, &(struct mica_copy){ { 1, 2, 3 }, { 4, 5, 6 }, { 7, 8, 9 } }, 0, NULL);
	assert_emitted(0xe0800013, 0, 0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0, 7, 0, 8, 0, 9, 0);
	emit_fill(batch, &(struct mica_fill){ { 1, 2, 3 }, { 4, 5, 6 }, 2, 0, { 0xab, 0xcd } }, 0,
		  NULL);
	assert_emitted(0xe100002f, 0, 0, 1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0, 2, 0,
		       0xcdab, [48] = 0);
}

static void fresh_tag_has_its_documented_layout(void **state)
{
	const uint32_t *dwords = (const uint32_t *)&memory.tags[0];

	memset(&memory.tags[0], 0xff, sizeof(memory.tags[0]));
	tag_init(&memory.tags[0]);
	for (unsigned int i = 0; i < 64; i++)
		assert_int_equal(dwords[i], 1);
	assert_int_equal(dwords[256 / 4], 0);
	assert_int_equal(dwords[260 / 4], 1);
	assert_int_equal(dwords[264 / 4], 0);
	assert_int_equal(offsetof(struct mica_timestamp_tag, gpu_dependencies), 256);
	assert_int_equal(offsetof(struct mica_timestamp_packet, context_end), 8);
	assert_int_equal(sizeof(struct mica_timestamp_tag) % MICA_TAG_ALIGNMENT, 0);
	assert_false(tag_is_complete(&memory.tags[0]));
}

static void wait_on_two_tile_event_emits_two_semaphores(void **state)
{
	char *tag = (char *)&memory.tags[0];

	memory.tags[0].packets_used = 2;
	emit_wait_for_tag(batch, &memory.tags[0]);
	assert_emitted(0x0e00d003, 1, ADDRESS(tag + 8), 0, 0x0e00d003, 1, ADDRESS(tag + 24), 0,
		       0x14820002, 0x27f0, ADDRESS(tag + 264), 0x17800501, ADDRESS(tag + 256));
}

static void copy_end_is_a_flush_then_stores_with_context_end_last(void **state)
{
	char *tag = (char *)&memory.tags[0];

	emit_tag_end(batch, &memory.tags[0]);
	assert_emitted(0x13000003, 0, 0, 0, 0, 0x12020002, 0x27f0, ADDRESS(tag + 264), 0x12020002,
		       0x2358, ADDRESS(tag + 12), 0x12020002, 0x235c, ADDRESS(tag + 324),
		       0x12020002, 0x23a8, ADDRESS(tag + 8));
}

static void size_estimates_equal_what_is_emitted(void **state)
{
	static const struct {
		void (*emit)(struct batch *batch, struct mica_timestamp_tag *tag);
		unsigned int (*dwords)(const struct mica_timestamp_tag *tag);
	} emitters[] = {
		{ emit_wait_for_tag, wait_for_tag_dwords },
		{ emit_tag_start, tag_start_dwords },
		{ emit_tag_end, tag_end_dwords },
		{ emit_tag_reset, tag_reset_dwords },
	};
	struct mica_timestamp_tag *tag = &memory.tags[0];

	for (size_t i = 0; i < ARRAY_SIZE(emitters); i++) {
		for (tag->packets_used = 1; tag->packets_used <= 16; tag->packets_used++) {
			emitters[i].emit(batch, tag);
			assert_int_equal(take_dwords(), emitters[i].dwords(tag));
		}
	}
	emit_clear_status(batch);
	assert_int_equal(take_dwords(), CLEAR_STATUS_DWORDS);
	emit_any_walker(0, NULL);
	assert_int_equal(take_dwords(), MICA_WALKER_MAX_DWORDS);
	emit_copy(batch, &(struct mica_copy){}, 0, NULL);
	assert_int_equal(take_dwords(), MICA_COPY_MAX_DWORDS);
	emit_fill(batch, &(struct mica_fill){}, 0, NULL);
	assert_int_equal(take_dwords(), MICA_FILL_MAX_DWORDS);
}

static void stamp(unsigned int packet, uint64_t start, uint64_t end, uint32_t context_start)
{
	struct mica_timestamp_tag *tag = &memory.tags[0];

	tag->packets[packet] = (struct mica_timestamp_packet){ context_start, start,
							       context_start + (end - start), end };
	tag->high[packet] = (struct mica_timestamp_high){ start >> 32, end >> 32 };
	tag->packets_used = packet + 1;
}

static void times_run_from_earliest_start_to_latest_end_across_wraps(void **state)
{
	struct tag_times times;

	stamp(0, 0x200000010, 0x500000000, 0x110);
	stamp(1, 0x1ffffff00, 0x200000020, 0);
	stamp(2, 0x200000000, 0x300000000, 0x100);
	times = tag_times(&memory.tags[0]);
	assert_int_equal(times.global_start, 0x1ffffff00);
	assert_int_equal(times.global_end, 0x500000000);
	assert_int_equal(times.context_start, 0);
	assert_int_equal(times.context_end, 0x300000100);

	stamp(0, 1000, 1500, 0xffffff00);
	assert_int_equal(tag_times(&memory.tags[0]).context_end, 0xffffff00ull + 500);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		rig_test(flow_commands_match_gen12),
		rig_test(semaphore_comparisons_match_gen12),
		rig_test(stores_and_atomics_match_gen12),
		rig_test(register_commands_match_gen12),
		rig_test(reports_and_flushes_match_gen12),
		rig_test(work_commands_keep_their_layout),
		rig_test(fresh_tag_has_its_documented_layout),
		rig_test(wait_on_two_tile_event_emits_two_semaphores),
		rig_test(copy_end_is_a_flush_then_stores_with_context_end_last),
		rig_test(size_estimates_equal_what_is_emitted),
		rig_test(times_run_from_earliest_start_to_latest_end_across_wraps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
