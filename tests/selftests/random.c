// SPDX-License-Identifier: MIT
/*
 * Seeded streams of random batches and ioctls, from two threads on one file. Whatever they do, the
 * errors are documented ones, memory outside their bindings is untouched, every fence signals, and
 * the device still works. MICA_TEST_SEED picks other streams.
 */
#include <pthread.h>

#include "tests/selftests/client/selftest.h"

#define CALLS 4000
#define THREADS 2
/* Random handles, contexts and pages are this small, so that most of them exist. */
#define IDS 6
#define PAGES 8
#define BASE 0x100000ull
#define CANARY 0xc5c5c5c5u

struct stream {
	struct client *client;
	struct buffer arena; /* its middle pages are bound at BASE */
	uint32_t syncobjs[IDS];
	unsigned short state[3];
	unsigned int successes[DRM_MICA_TIMESTAMP + 1];
	int strange_error;
};

static uint32_t below(struct stream *stream, uint32_t bound)
{
	return (uint32_t)jrand48(stream->state) % bound;
}

/* Mostly @usual, sometimes an edge or anything at all. */
static uint64_t mostly(struct stream *stream, uint64_t usual)
{
	const uint64_t edges[] = { 0, 1, usual + 1, UINT32_MAX, INT64_MAX, -PAGE, UINT64_MAX };

	if (below(stream, 40))
		return usual;
	if (below(stream, 2))
		return edges[below(stream, ARRAY_SIZE(edges))];
	return (uint64_t)jrand48(stream->state) << 32 | below(stream, UINT32_MAX);
}

static uint32_t any_id(struct stream *stream)
{
	return mostly(stream, 1 + below(stream, IDS));
}

/* Nothing between small and impossible, which would only fill the guest's memory. */
static uint64_t any_size(struct stream *stream)
{
	uint64_t size = mostly(stream, PAGE);

	return size >> 40 ? size : size % (4 * PAGE);
}

/* In the last page of the binding, or just past its end. */
static uint64_t any_data(struct stream *stream)
{
	return mostly(stream, BASE + (PAGES - 1) * PAGE + 64 * below(stream, 66));
}

static uint64_t any_batch(struct stream *stream)
{
	return mostly(stream, BASE + 1024 * below(stream, 16));
}

static uint32_t *write_command(struct stream *stream, uint32_t *command)
{
#define SHAPE(name, fewest, most, bits) { name, fewest, bits },
	static const struct {
		uint32_t opcode, dwords, bits;
	} shapes[] = { MICA_COMMANDS(SHAPE) };
	const __typeof__(*shapes) *shape = &shapes[below(stream, ARRAY_SIZE(shapes))];
	uint32_t bits = below(stream, 4) ? 0 : shape->bits & below(stream, UINT32_MAX);
	uint32_t reg = MICA_COMPUTE_BASE + MICA_REG_GPR(below(stream, MICA_GPR_COUNT));
	uint64_t address = any_data(stream);
	unsigned int address_at = 1;

	for (uint32_t i = 1; i < shape->dwords; i++)
		command[i] = mostly(stream, 0);
	switch (shape->opcode) {
	case MI_BATCH_BUFFER_START:
		bits |= MI_BATCH_PPGTT;
		address = any_batch(stream);
		break;
	case MI_ATOMIC:
		bits |= (1 + below(stream, MI_ATOMIC_COMPARE_WRITE)) << MI_ATOMIC_OPCODE_SHIFT;
		break;
	case MI_LOAD_REGISTER_IMM:
	case MI_LOAD_REGISTER_REG:
		address = (uint64_t)reg << 32 | mostly(stream, reg);
		break;
	case MI_LOAD_REGISTER_MEM:
	case MI_STORE_REGISTER_MEM:
		command[1] = mostly(stream, reg);
		address_at = 2;
		break;
	case MI_SEMAPHORE_WAIT:
		bits |= MI_GREATER_OR_EQUAL << MI_SEMAPHORE_COMPARE_SHIFT;
		address_at = 2;
		break;
	case PIPE_CONTROL:
		command[1] = mostly(stream, MI_POST_SYNC_IMMEDIATE << MI_POST_SYNC_SHIFT);
		address_at = 2;
		break;
	}
	if (shape->dwords > address_at + 1)
		memcpy(&command[address_at], &address, sizeof(address));
	command[0] =
		mostly(stream, shape->opcode | bits | (shape->dwords > 1 ? shape->dwords - 2 : 0));
	return command + shape->dwords;
}

/* The streamer may be running the batch that this overwrites. */
static int random_submit(struct stream *stream)
{
	uint32_t offset = 1024 * below(stream, 16);
	uint32_t *cursor = (uint32_t *)((char *)stream->arena.map + PAGE + offset);
	struct drm_mica_sync syncs[2];

	for (uint32_t commands = below(stream, 5); commands; commands--)
		cursor = write_command(stream, cursor);
	*cursor = MI_BATCH_BUFFER_END;
	for (size_t i = 0; i < ARRAY_SIZE(syncs); i++)
		syncs[i] = (struct drm_mica_sync){ mostly(stream,
							  stream->syncobjs[below(stream, IDS)]),
						   mostly(stream, below(stream, 2)) };
	return try_call(stream->client, SUBMIT, submit, any_id(stream), mostly(stream, 0),
			mostly(stream, BASE + offset),
			{ mostly(stream, address_of(syncs)), mostly(stream, below(stream, 3)),
			  mostly(stream, sizeof(*syncs)) });
}

static int random_wait(struct stream *stream)
{
	const struct drm_mica_memory_fence fence = {
		any_data(stream),  below(stream, 2), UINT64_MAX,
		mostly(stream, 4), below(stream, 7), below(stream, 2) ? any_id(stream) : 0,
		mostly(stream, 0),
	};

	return try_call(stream->client, WAIT, wait,
			{ address_of(&fence), mostly(stream, 1), mostly(stream, sizeof(fence)) },
			now() + below(stream, MS), mostly(stream, below(stream, 2)));
}

/* Rings lie in the arena's bound pages, so batches scribble on them too. */
static int random_context(struct stream *stream)
{
	uint32_t flags = mostly(stream, below(stream, 2));
	struct drm_mica_context_create create = {
		.flags = flags,
		.engine = mostly(stream, below(stream, 8) ? MICA_ENGINE_COMPUTE : MICA_ENGINE_COPY),
		.priority = mostly(stream, below(stream, MICA_PRIORITIES)),
		.watchdog_ms = flags ? 1 + below(stream, 20) : 0,
		.ring_handle = stream->arena.handle,
		.ring_offset = PAGE,
	};
	int error = call(stream->client, DRM_IOCTL_MICA_CONTEXT_CREATE, &create);

	if (!error && create.context > IDS)
		try_call(stream->client, CONTEXT_DESTROY, context_call, create.context);
	return error;
}

static int random_complete(struct stream *stream)
{
	struct mica_work_ring *ring = (void *)((char *)stream->arena.map + PAGE);

	for (uint64_t number = 1; number < 8; number++) {
		ring->completions[number].number = mostly(stream, number);
		ring->completions[number].tile_count = mostly(stream, below(stream, 20));
	}
	return try_call(stream->client, COMPLETE, context_call, any_id(stream), mostly(stream, 0));
}

static int random_call(struct stream *stream, enum drm_mica_ioctl number)
{
	struct client *client = stream->client;

	switch (number) {
	case DRM_MICA_QUERY:
		return try_call(client, QUERY, query, mostly(stream, 1), below(stream, 2), 8);
	case DRM_MICA_GEM_CREATE:
		return try_call(client, GEM_CREATE, gem_create, any_size(stream),
				mostly(stream, 0));
	case DRM_MICA_GEM_MAP:
		return try_call(client, GEM_MAP, gem_map, any_id(stream), mostly(stream, 0));
	case DRM_MICA_BIND:
		return try_call(client, BIND, bind, stream->arena.handle, mostly(stream, 0), BASE,
				PAGE, PAGES * PAGE);
	case DRM_MICA_UNBIND:
		return try_call(client, UNBIND, unbind, below(stream, 8) ? any_data(stream) : BASE);
	case DRM_MICA_CONTEXT_CREATE:
		return random_context(stream);
	case DRM_MICA_CONTEXT_DESTROY:
		return try_call(client, CONTEXT_DESTROY, context_call, any_id(stream));
	case DRM_MICA_CONTEXT_CANCEL:
		return try_call(client, CONTEXT_CANCEL, context_call, any_id(stream),
				below(stream, 4));
	case DRM_MICA_CONTEXT_STATE:
		return try_call(client, CONTEXT_STATE, context_state, any_id(stream),
				mostly(stream, 0));
	case DRM_MICA_WAIT:
		return random_wait(stream);
	case DRM_MICA_DOORBELL:
		return try_call(client, DOORBELL, doorbell, any_data(stream), mostly(stream, 8));
	case DRM_MICA_COMPLETE:
		return random_complete(stream);
	case DRM_MICA_TIMESTAMP:
		return try_call(client, TIMESTAMP, timestamp, mostly(stream, CLOCK_MONOTONIC_RAW));
	default:
		return random_submit(stream);
	}
}

static void *run_stream(void *argument)
{
	const int documented[] = { 0, EINVAL, EFAULT, ENOENT, ENOSPC, EEXIST, E2BIG, EIO, ETIME };
	struct stream *stream = argument;

	for (int i = 0; i < CALLS; i++) {
		uint32_t number =
			below(stream, 3) ? below(stream, DRM_MICA_TIMESTAMP + 1) : DRM_MICA_SUBMIT;
		int error = random_call(stream, number);
		bool known = false;

		for (size_t j = 0; j < ARRAY_SIZE(documented); j++)
			known |= error == -documented[j];
		if (!known)
			stream->strange_error = error;
		stream->successes[number] += !error;
	}
	return NULL;
}

static bool holds_canaries(const volatile uint32_t *page)
{
	for (size_t i = 0; i < PAGE / sizeof(*page); i++)
		if (page[i] != CANARY)
			return false;
	return true;
}

TEST(random_batches_and_ioctls_harm_nothing)
{
	const char *seed = getenv("MICA_TEST_SEED");
	struct client *client = client_open(), *bystander = client_open();
	struct stream streams[THREADS] = { { .client = client } };
	struct context context = context_create(bystander);
	struct buffer *arena = &streams[0].arena;
	pthread_t threads[THREADS];

	_Static_assert(sizeof(struct mica_work_ring) <= (PAGES + 1) * PAGE, "a ring fits");
	*arena = object_map(client, object_create(client, (PAGES + 3) * PAGE));
	memset(arena->map, 0xc5, PAGE);
	memset((char *)arena->map + (PAGES + 2) * PAGE, 0xc5, PAGE);
	memset(bystander->data.map, 0xc5, PAGE);
	ASSERT_EQ(0, try_call(bystander, BIND, bind, bystander->data.handle, 0, BASE + PAGES * PAGE,
			      0, PAGE));
	for (int i = 0; i < IDS; i++)
		ASSERT_EQ(0, drmSyncobjCreate(client->fd, DRM_SYNCOBJ_CREATE_SIGNALED,
					      &streams[0].syncobjs[i]));

	for (int i = 0; i < THREADS; i++) {
		streams[i] = streams[0];
		streams[i].state[1] = i;
		streams[i].state[2] = seed ? strtoul(seed, NULL, 0) : 1;
	}
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, run_stream, &streams[i]));
	for (int i = 0; i < THREADS; i++) {
		pthread_join(threads[i], NULL);
		EXPECT_EQ(0, streams[i].strange_error);
	}
	/* Which thread's calls succeed is the scheduler's choice. */
	for (size_t j = 0; j < ARRAY_SIZE(streams->successes); j++) {
		EXPECT_GT(streams[0].successes[j] + streams[1].successes[j], 0)
		TH_LOG("ioctl %zu", j);
	}

	EXPECT_EQ(0, drmSyncobjWait(client->fd, streams[0].syncobjs, IDS, now() + PATIENCE,
				    DRM_SYNCOBJ_WAIT_FLAGS_WAIT_ALL, NULL));
	EXPECT_TRUE(holds_canaries(arena->dword));
	EXPECT_TRUE(holds_canaries(arena->dword + (PAGES + 2) * PAGE / sizeof(uint32_t)));
	EXPECT_TRUE(holds_canaries(bystander->data.dword));
	EXPECT_EQ(0, run(bystander, &context));
}

TEST_HARNESS_MAIN
