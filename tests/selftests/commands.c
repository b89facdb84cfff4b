// SPDX-License-Identifier: MIT
/* Each command, run by the module's streamer; and the work ring, with the test as its engine. */
#include <poll.h>

#include "tests/selftests/client/selftest.h"

#define ATOMIC(opcode) (MI_ATOMIC | (opcode) << MI_ATOMIC_OPCODE_SHIFT)
#define POST_SYNC(operation) ((operation) << MI_POST_SYNC_SHIFT)
#define PACKETS(count) (((count) - 1) << MICA_WORK_PACKETS_SHIFT)

FIXTURE(batch)
{
	struct client *client;
	struct context context;
	volatile uint32_t *dword;
	volatile uint64_t *qword;
	volatile struct mica_timestamp_tag *tag;
};

FIXTURE_SETUP(batch)
{
	self->client = client_open();
	self->context = context_create(self->client);
	self->dword = self->client->data.dword;
	self->qword = self->client->data.qword;
	self->tag = (volatile void *)&self->qword[256];
	for (int i = 0; i < MICA_MAX_TILES; i++)
		self->tag->packets[i] = (struct mica_timestamp_packet){ 1, 1, 1, 1 };
}

FIXTURE_TEARDOWN(batch)
{
	client_close(self->client);
}

/* Do what an engine does when it has finished work @number. Return the changed rings. */
static uint64_t complete(struct client *client, const struct context *context, uint64_t number)
{
	struct drm_mica_context_call completion = { .context = context->id };

	context->ring->completions[number % MICA_RING_SLOTS].number = number;
	require(!call(client, DRM_IOCTL_MICA_COMPLETE, &completion));
	return completion.rings;
}

TEST_F(batch, noop_store_and_end)
{
	emit(self->client, MI_NOOP);
	emit_store(self->client, &self->dword[0], 0x11223344);
	emit(self->client, MI_STORE_DATA_IMM | MI_STORE_QWORD, ADDRESS(&self->qword[1]),
	     QWORD(0x5566778899aabbcc));
	emit(self->client, MI_BATCH_BUFFER_END);
	emit_store(self->client, &self->dword[1], 1);
	ASSERT_EQ(0, run(self->client, &self->context));
	EXPECT_EQ(0x11223344, self->qword[0]);
	EXPECT_EQ(0x5566778899aabbcc, self->qword[1]);
}

TEST_F(batch, call_returns_and_jump_does_not)
{
	struct client *client = self->client;
	uint64_t increment;

	emit(client, ATOMIC(MI_ATOMIC_INCREMENT), ADDRESS(self->dword));
	increment = end_batch(client);
	emit(client, MI_BATCH_BUFFER_START | MI_BATCH_PPGTT | MI_BATCH_NESTED, QWORD(increment));
	emit(client, MI_BATCH_BUFFER_START | MI_BATCH_PPGTT, QWORD(increment));
	emit_store(client, self->dword, 99);
	ASSERT_EQ(0, run(client, &self->context));
	EXPECT_EQ(2, self->dword[0]);
}

TEST_F(batch, endless_recursion_faults)
{
	emit(self->client, MI_BATCH_BUFFER_START | MI_BATCH_PPGTT | MI_BATCH_NESTED,
	     ADDRESS(self->client->batch));
	EXPECT_EQ(-EIO, run(self->client, &self->context));
	EXPECT_EQ(MICA_FAULT_NESTING, context_state(self->client, &self->context).fault.cause);
}

TEST_F(batch, semaphore_waits_for_each_comparison)
{
	/* Against 10, as a value that fails and one that passes. */
	const uint32_t values[][2] = {
		[MI_GREATER] = { 10, UINT32_MAX },
		[MI_GREATER_OR_EQUAL] = { 9, 10 },
		[MI_LESS] = { 10, 9 },
		[MI_LESS_OR_EQUAL] = { UINT32_MAX, 10 },
		[MI_EQUAL] = { 11, 10 },
		[MI_NOT_EQUAL] = { 10, 11 },
	};

	for (uint32_t compare = 0; compare < ARRAY_SIZE(values); compare++) {
		self->dword[0] = values[compare][0];
		emit(self->client, MI_SEMAPHORE_WAIT | compare << MI_SEMAPHORE_COMPARE_SHIFT, 10,
		     ADDRESS(self->dword));
		submit(self->client, &self->context);
		EXPECT_EQ(DRM_MICA_BLOCKED, context_state(self->client, &self->context).activity);
		store_and_ring(self->client, self->dword, values[compare][1]);
		EXPECT_EQ(compare + 1, self->context.ring->sequence);
	}
}

TEST_F(batch, user_interrupt_makes_waiters_look_again)
{
	struct context interrupter = context_create(self->client);

	emit_wait_for(self->client, self->dword, 1);
	submit(self->client, &self->context);
	self->dword[0] = 1;
	emit(self->client, MI_USER_INTERRUPT);
	submit(self->client, &interrupter);
	EXPECT_EQ(1, self->context.ring->sequence);
}

TEST_F(batch, atomics)
{
	const uint32_t minus_three = -3;
	/* Memory holds 12. */
	const uint32_t cases[][3] = {
		{ MI_ATOMIC_AND, 10, 8 },
		{ MI_ATOMIC_OR, 10, 14 },
		{ MI_ATOMIC_XOR, 10, 6 },
		{ MI_ATOMIC_MOVE, 10, 10 },
		{ MI_ATOMIC_INCREMENT, 0, 13 },
		{ MI_ATOMIC_DECREMENT, 0, 11 },
		{ MI_ATOMIC_ADD, 10, 22 },
		{ MI_ATOMIC_SUB, 10, 2 },
		{ MI_ATOMIC_REVERSE_SUB, 9, minus_three },
		{ MI_ATOMIC_SIGNED_MAX, minus_three, 12 },
		{ MI_ATOMIC_SIGNED_MIN, minus_three, minus_three },
		{ MI_ATOMIC_UNSIGNED_MAX, minus_three, minus_three },
		{ MI_ATOMIC_UNSIGNED_MIN, minus_three, 12 },
		{ MI_ATOMIC_COMPARE_WRITE, 12, 77 },
		{ MI_ATOMIC_COMPARE_WRITE, 13, 12 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		self->dword[i] = 12;
		emit(self->client, ATOMIC(cases[i][0]) | MI_ATOMIC_INLINE, ADDRESS(&self->dword[i]),
		     cases[i][1], 77, 0, 0, 0, 0, 0, 0);
	}
	self->qword[32] = UINT32_MAX;
	emit(self->client, ATOMIC(MI_ATOMIC_INCREMENT | MI_ATOMIC_8B) | MI_ATOMIC_QWORD,
	     ADDRESS(&self->qword[32]));
	ASSERT_EQ(0, run(self->client, &self->context));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(cases[i][2], self->dword[i]) TH_LOG("case %zu", i);
	}
	EXPECT_EQ(1ull << 32, self->qword[32]);
}

TEST_F(batch, registers_load_add_and_store)
{
	const uint32_t base = MICA_COMPUTE_BASE;
	struct client *client = self->client;

	self->dword[0] = 7;
	emit(client, MI_LOAD_REGISTER_IMM, base + MICA_REG_GPR(0), UINT32_MAX);
	emit(client, MI_LOAD_REGISTER_MEM, base + MICA_REG_GPR(1), ADDRESS(&self->dword[0]));
	emit(client, MI_LOAD_REGISTER_REG, base + MICA_REG_GPR(1), base + MICA_REG_GPR(2));
	emit(client, MI_MATH, MI_ALU(MI_ALU_LOAD, MI_ALU_SRCA, 0),
	     MI_ALU(MI_ALU_LOAD, MI_ALU_SRCB, 2), MI_ALU(MI_ALU_ADD, 0, 0),
	     MI_ALU(MI_ALU_STORE, 3, MI_ALU_ACCU));
	submit(client, &self->context);
	emit(client, MI_STORE_REGISTER_MEM, base + MICA_REG_GPR(3), ADDRESS(&self->dword[2]));
	emit(client, MI_STORE_REGISTER_MEM, base + MICA_REG_GPR(3) + 4, ADDRESS(&self->dword[3]));
	ASSERT_EQ(0, run(client, &self->context));
	EXPECT_EQ(0x100000006, self->qword[1]);
}

TEST_F(batch, new_context_sees_no_earlier_registers)
{
	for (int round = 0; round < 2; round++) {
		struct context context = context_create(self->client);

		for (int i = 0; i < MICA_GPR_COUNT; i++) {
			emit(self->client, MI_STORE_REGISTER_MEM | MI_REGISTER_RELATIVE,
			     MICA_REG_GPR(i), ADDRESS(&self->dword[i]));
			emit(self->client, MI_LOAD_REGISTER_IMM | MI_REGISTER_RELATIVE,
			     MICA_REG_GPR(i), 5);
		}
		ASSERT_EQ(0, run(self->client, &context));
		ASSERT_EQ(0, try_call(self->client, CONTEXT_DESTROY, context_call, context.id));
	}
	for (int i = 0; i < MICA_GPR_COUNT; i++)
		EXPECT_EQ(0, self->dword[i]);
}

TEST_F(batch, flush_and_pipe_control_write_after_earlier_work)
{
	struct client *client = self->client;
	uint64_t before;

	emit_work(client, MICA_COPY, MICA_COPY_MIN_DWORDS, NULL);
	emit(client, PIPE_CONTROL, POST_SYNC(MI_POST_SYNC_IMMEDIATE), ADDRESS(&self->qword[0]),
	     QWORD(3));
	emit_store(client, &self->dword[8], 1);
	emit(client, MI_FLUSH_DW | POST_SYNC(MI_POST_SYNC_TIMESTAMP), ADDRESS(&self->qword[1]),
	     QWORD(0));
	submit(client, &self->context);
	EXPECT_EQ(1, self->dword[8]);
	EXPECT_EQ(0, self->qword[0] | self->qword[1] | self->context.ring->sequence);

	before = now();
	complete(client, &self->context, 1);
	EXPECT_EQ(3, self->qword[0]);
	EXPECT_GE(self->qword[1], before);
	EXPECT_LE(self->qword[1], now());
	EXPECT_EQ(1, self->context.ring->sequence);
}

TEST_F(batch, walker_copy_and_fill_reach_the_ring)
{
	const uint32_t work[][2] = { { MICA_WALKER, 15 }, { MICA_COPY, 21 }, { MICA_FILL, 49 } };
	volatile struct mica_work_ring *ring = self->context.ring;

	for (size_t i = 0; i < ARRAY_SIZE(work); i++) {
		volatile struct mica_work *slot = &ring->work[i + 1];

		emit_work(self->client, work[i][0] | MICA_WORK_AFTER_PREVIOUS, work[i][1], NULL);
		EXPECT_EQ(DRM_MICA_RING_BIT(self->context.id),
			  submit(self->client, &self->context).rings);
		EXPECT_EQ(i + 1, ring->published);
		EXPECT_EQ(work[i][0], slot->command);
		EXPECT_EQ(MICA_WORK_AFTER_PREVIOUS, slot->flags);
		for (uint32_t j = 0; j < work[i][1] - MICA_WORK_HEADER_DWORDS; j++)
			EXPECT_EQ(j + 1, slot->payload[j]);
	}
}

TEST_F(batch, walker_is_kept_to_the_tiles_of_its_context)
{
	/* What the walker asks for, and what it gets. */
	const uint32_t masks[][2] = { { 0x2, 0x2 }, { 0xfffd, 0x4 }, { 0x9, 0x6 }, { 0, 0x6 } };
	struct context context = context_create(self->client, .tile_mask = 0x6);

	for (size_t i = 0; i < ARRAY_SIZE(masks); i++) {
		emit(self->client, MICA_WALKER, [13] = masks[i][0], 0);
		submit(self->client, &context);
		EXPECT_EQ(masks[i][1], context.ring->work[i + 1].walker.tile_mask);
	}
}

TEST_F(batch, copy_engine_runs_no_walker)
{
	struct context copier = context_create(self->client, .engine = MICA_ENGINE_COPY);

	emit_work(self->client, MICA_WALKER, MICA_WALKER_MIN_DWORDS, NULL);
	EXPECT_EQ(-EIO, run(self->client, &copier));
	EXPECT_EQ(MICA_FAULT_ENGINE, context_state(self->client, &copier).fault.cause);
}

TEST_F(batch, completion_stamps_a_packet_for_each_tile)
{
	volatile struct mica_completion *completion = &self->context.ring->completions[1];
	uint64_t start;

	emit_work(self->client, MICA_WALKER | PACKETS(2), MICA_WALKER_MIN_DWORDS, self->tag);
	submit(self->client, &self->context);
	start = now() & ~1ull;
	usleep(1000);
	completion->status = -5;
	completion->tile_count = 2;
	completion->tiles[0] = (struct mica_tile_times){ start + 10, start + 110 };
	completion->tiles[1] = (struct mica_tile_times){ start + 20, start + 320 };
	EXPECT_EQ(1, self->tag->packets[0].context_end);
	complete(self->client, &self->context, 1);

	EXPECT_EQ(-5, self->tag->status);
	for (int i = 0; i < 2; i++) {
		struct mica_timestamp_packet packet = self->tag->packets[i];
		struct mica_tile_times times = completion->tiles[i];

		EXPECT_EQ(times.start,
			  (uint64_t)self->tag->high[i].global_start << 32 | packet.global_start);
		EXPECT_EQ((uint32_t)times.end, packet.global_end);
		EXPECT_EQ(times.end - times.start, packet.context_end - packet.context_start);
	}
	EXPECT_EQ(1, self->tag->packets[2].context_end);
}

TEST_F(batch, nonsense_on_the_ring_is_harmless)
{
	uint64_t before = now(), end;

	emit_work(self->client, MICA_WALKER, MICA_WALKER_MIN_DWORDS, self->tag);
	submit(self->client, &self->context);
	memset(self->context.memory.map, 0xff, self->context.memory.size);
	ASSERT_EQ(0, try_call(self->client, COMPLETE, context_call, self->context.id));
	EXPECT_EQ(1, self->tag->packets[0].context_end);

	complete(self->client, &self->context, 1);
	end = (uint64_t)self->tag->high[0].global_end << 32 | self->tag->packets[0].global_end;
	EXPECT_GE(end, before);
	EXPECT_LE(end, now());
	EXPECT_EQ(1, self->tag->packets[1].context_end);
	EXPECT_EQ(1, self->context.ring->sequence);
}

TEST_F(batch, full_ring_holds_the_batch_until_completions_come)
{
	volatile struct mica_work_ring *ring = self->context.ring;
	const uint64_t total = 2 * MICA_RING_SLOTS + 1;

	for (uint64_t i = 0; i < total; i++)
		emit_work(self->client, MICA_WALKER, MICA_WALKER_MIN_DWORDS, NULL);
	submit(self->client, &self->context);
	for (uint64_t number = 1; number <= total; number++) {
		ASSERT_GE(ring->published, number);
		ASSERT_LT(ring->published, number + MICA_RING_SLOTS);
		complete(self->client, &self->context, number);
	}
	EXPECT_EQ(0, finish(self->client, &self->context));
}

TEST_F(batch, ring_changed_from_elsewhere_makes_the_file_readable)
{
	struct client *client = self->client, *other = client_open();
	struct buffer shared = buffer_share(client, &client->data, other);
	struct drm_mica_wait take = { .flags = DRM_MICA_WAIT_RINGS };
	struct pollfd request = { .fd = client->fd, .events = POLLIN };

	emit_wait_for(client, self->dword, 1);
	emit_work(client, MICA_WALKER, MICA_WALKER_MIN_DWORDS, NULL);
	EXPECT_EQ(0, submit(client, &self->context).rings);
	EXPECT_EQ(0, poll(&request, 1, 0));
	EXPECT_EQ(-ETIME, call(client, DRM_IOCTL_MICA_WAIT, &take));

	store_and_ring(other, shared.dword, 1);
	EXPECT_EQ(1, poll(&request, 1, PATIENCE / MS));
	EXPECT_EQ(0, call(client, DRM_IOCTL_MICA_WAIT, &take));
	EXPECT_EQ(DRM_MICA_RING_BIT(self->context.id), take.rings);
	EXPECT_EQ(0, poll(&request, 1, 0));
}

TEST_HARNESS_MAIN
