// SPDX-License-Identifier: MIT
/* Syncobjs, sync files and dma-bufs: within a file, between files and between processes. */
#include <glob.h>
#include <libdrm/drm_mode.h>

#include "tests/selftests/client/selftest.h"

#define FENCED .flags = DRM_MICA_CONTEXT_FENCED

/* Return a sync file that signals once @dword is 1. */
static int start_gate(struct client *client, volatile uint32_t *dword)
{
	struct context gate = context_create(client, FENCED);

	emit_wait_for(client, dword, 1);
	return submit_fenced(client, &gate);
}

TEST(job_starts_after_all_its_in_fences_and_keeps_its_place)
{
	struct client *client = client_open();
	volatile uint32_t *dword = client->data.dword;
	struct context context = context_create(client);
	struct drm_mica_sync waits[3] = {};
	const int order[] = { 1, 0, 2 };

	for (int i = 0; i < 3; i++)
		waits[i].handle = syncobj_from_sync_file(client, start_gate(client, &dword[i]));
	emit_store(client, &dword[8], 1);
	submit_synced(client, &context, waits, 3);
	emit_store(client, &dword[8], 2);
	submit(client, &context);

	for (int i = 0; i < 3; i++) {
		EXPECT_EQ(-ETIME, wait_for(client, &dword[8], 1, 10 * MS));
		EXPECT_EQ(0, dword[8]);
		store_and_ring(client, &dword[order[i]], 1);
	}
	EXPECT_EQ(0, finish(client, &context));
	EXPECT_EQ(2, dword[8]);
}

TEST(timeline_points_chain_two_contexts)
{
	struct client *client = client_open();
	struct context contexts[] = { context_create(client, FENCED),
				      context_create(client, FENCED) };
	uint32_t timeline = syncobj_create(client);
	volatile uint32_t *dword = client->data.dword;
	uint64_t reached, last = 6;

	emit_wait_for(client, &dword[0], 1);
	for (uint64_t point = 1; point <= last; point++) {
		const struct drm_mica_sync syncs[] = { { timeline, DRM_MICA_SYNC_SIGNAL, point },
						       { timeline, 0, point - 1 } };

		/* Add 1 only if every earlier job has. */
		emit(client,
		     MI_ATOMIC | MI_ATOMIC_INLINE |
			     MI_ATOMIC_COMPARE_WRITE << MI_ATOMIC_OPCODE_SHIFT,
		     ADDRESS(&dword[1]), point - 1, point, 0, 0, 0, 0, 0, 0);
		submit_synced(client, &contexts[point % 2], syncs, point == 1 ? 1 : 2);
	}
	ASSERT_EQ(0, drmSyncobjQuery(client->fd, &timeline, &reached, 1));
	EXPECT_EQ(0, reached);

	store_and_ring(client, &dword[0], 1);
	EXPECT_EQ(0, drmSyncobjTimelineWait(client->fd, &timeline, &last, 1, now() + PATIENCE, 0,
					    NULL));
	EXPECT_EQ(last, dword[1]);
}

TEST(held_job_can_be_cancelled_before_its_in_fence_signals)
{
	struct client *client = client_open();
	struct context context = context_create(client, FENCED);
	int gate = start_gate(client, client->data.dword), behind;
	const struct drm_mica_sync wait = { syncobj_from_sync_file(client, gate) };

	submit_synced(client, &context, &wait, 1);
	behind = submit_fenced(client, &context);
	ASSERT_EQ(0, try_call(client, CONTEXT_DESTROY, context_call, .context = context.id));
	EXPECT_EQ(-ECANCELED, sync_file_status(behind, 0));
	store_and_ring(client, client->data.dword, 1);
	EXPECT_EQ(1, sync_file_status(gate, 0));
}

TEST(refused_submission_leaves_its_syncobjs_alone)
{
	struct client *client = client_open();
	uint32_t fenced = context_create(client, FENCED).id, endless = context_create(client).id;
	uint32_t banned = context_create(client, FENCED).id;
	uint32_t empty = syncobj_create(client), out = syncobj_create(client);
	uint32_t pending = syncobj_from_sync_file(client, start_gate(client, client->data.dword));
	uint64_t batch = end_batch(client);
	const struct {
		uint32_t context;
		struct drm_mica_sync second;
		int error;
	} cases[] = {
		{ endless, { pending }, -EINVAL },
		{ banned, { pending }, -EIO },
		{ 99, { pending }, -ENOENT },
		{ fenced, { 99 }, -ENOENT },
		{ fenced, { 99, DRM_MICA_SYNC_SIGNAL }, -ENOENT },
		{ fenced, { pending, 2 }, -EINVAL },
		{ fenced, { empty }, -EINVAL },
		{ fenced, { pending, 0, 5 }, -EINVAL },
	};
	int sync_file;

	ASSERT_EQ(0, try_call(client, CONTEXT_CANCEL, context_call, .context = banned));
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const struct drm_mica_sync syncs[] = { { out, DRM_MICA_SYNC_SIGNAL, i % 2 },
						       cases[i].second };

		EXPECT_EQ(cases[i].error, try_call(client, SUBMIT, submit, cases[i].context,
						   .batch = batch, .syncs = ARRAY(syncs, 2)))
		TH_LOG("case %zu", i);
	}
	EXPECT_EQ(-EFAULT, try_call(client, SUBMIT, submit, fenced, .syncs = { 8, 1, 16 }));
	EXPECT_EQ(-ENOSPC, try_call(client, SUBMIT, submit, fenced,
				    .syncs = { 8, query_limits(client).syncs + 1, 16 }));
	EXPECT_NE(0, drmSyncobjExportSyncFile(client->fd, out, &sync_file));
}

TEST(semaphore_is_woken_by_a_batch_of_another_file)
{
	struct client *waiter = client_open(), *signaller = client_open();
	struct buffer shared = buffer_share(waiter, &waiter->data, signaller);
	struct context waiting = context_create(waiter), signalling = context_create(signaller);

	emit_wait_for(waiter, &waiter->data.dword[5], 1);
	submit(waiter, &waiting);
	/* No poll could catch this. */
	emit_store(signaller, &shared.dword[5], 1);
	emit_store(signaller, &shared.dword[5], 0);
	submit(signaller, &signalling);
	EXPECT_EQ(0, finish(waiter, &waiting));
}

/* Double the first dword of the buffer into the second, after @sync_file. */
static int consume(int dma_buf, int sync_file, int ready)
{
	struct client *client = client_open();
	struct context context = context_create(client);
	const struct drm_mica_sync wait = { syncobj_from_sync_file(client, sync_file) };
	struct buffer buffer;
	uint32_t handle;

	require(!drmPrimeFDToHandle(client->fd, dma_buf, &handle));
	buffer = object_map_and_bind(client, handle, 0);
	emit(client, MI_LOAD_REGISTER_MEM | MI_REGISTER_RELATIVE, MICA_REG_GPR(0),
	     ADDRESS(&buffer.dword[0]));
	for (int i = 0; i < 2; i++)
		emit(client, MI_ATOMIC | MI_ATOMIC_ADD << MI_ATOMIC_OPCODE_SHIFT,
		     ADDRESS(&buffer.dword[1]));
	submit_synced(client, &context, &wait, 1);
	close(ready);
	return -finish(client, &context);
}

TEST(two_processes_are_chained_by_a_sync_file_over_a_shared_buffer)
{
	struct client *client = client_open();
	struct buffer buffer = buffer_create(client, PAGE);
	struct context context = context_create(client, FENCED);
	int dma_buf, sync_file, ready[2];
	pid_t consumer;
	char nothing;

	ASSERT_EQ(0, drmPrimeHandleToFD(client->fd, buffer.handle, DRM_RDWR, &dma_buf));
	emit_wait_for(client, client->data.dword, 1);
	emit_store(client, &buffer.dword[0], 21);
	sync_file = submit_fenced(client, &context);

	ASSERT_EQ(0, pipe(ready));
	consumer = fork();
	if (!consumer)
		_exit(consume(dma_buf, sync_file, ready[1]));
	close(ready[1]);
	ASSERT_EQ(0, read(ready[0], &nothing, 1));
	EXPECT_EQ(0, buffer.qword[0]);

	store_and_ring(client, client->data.dword, 1);
	EXPECT_EQ(0, reap(consumer));
	EXPECT_EQ(42, buffer.dword[1]);
}

TEST(dma_buf_and_sync_file_outlive_their_file)
{
	struct client *client = client_open();
	struct drm_mica_context_create create = { FENCED };
	int dma_buf, sync_file;
	uint32_t *memory;

	ASSERT_EQ(0, call(client, DRM_IOCTL_MICA_CONTEXT_CREATE, &create));
	ASSERT_EQ(0, drmPrimeHandleToFD(client->fd, client->data.handle, DRM_RDWR, &dma_buf));
	emit_store(client, &client->data.dword[3], 33);
	emit_loop(client);
	sync_file = submit_fenced(client, &(struct context){ .id = create.context });
	client_close(client);

	EXPECT_EQ(-ECANCELED, sync_file_status(sync_file, PATIENCE));
	memory = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, dma_buf, 0);
	ASSERT_NE(MAP_FAILED, memory);
	EXPECT_EQ(33, memory[3]);
}

/* vgem stands for another driver. Only its primary node makes buffers. */
static int open_vgem(void)
{
	char path[64];
	glob_t cards;

	require(!glob("/sys/devices/*/vgem/drm/card*", 0, NULL, &cards));
	snprintf(path, sizeof(path), "/dev/dri%s", strrchr(cards.gl_pathv[0], '/'));
	globfree(&cards);
	return open(path, O_RDWR);
}

TEST(another_drivers_buffer_can_be_mapped_but_not_bound)
{
	struct drm_mode_create_dumb create = { .width = 1024, .height = 1, .bpp = 32 };
	struct client *client = client_open();
	int vgem = open_vgem(), dma_buf;
	uint32_t handle, *memory;

	ASSERT_EQ(0, drmIoctl(vgem, DRM_IOCTL_MODE_CREATE_DUMB, &create));
	ASSERT_EQ(0, drmPrimeHandleToFD(vgem, create.handle, DRM_RDWR, &dma_buf));
	memory = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, dma_buf, 0);
	ASSERT_NE(MAP_FAILED, memory);
	memory[7] = 77;

	ASSERT_EQ(0, drmPrimeFDToHandle(client->fd, dma_buf, &handle));
	EXPECT_EQ(77, object_map(client, handle).dword[7]);
	EXPECT_EQ(-EOPNOTSUPP,
		  try_call(client, BIND, bind, .handle = handle, .address = PAGE, .size = PAGE));
}

TEST(another_driver_can_import_a_buffer)
{
	struct client *client = client_open();
	int vgem = open_vgem(), dma_buf;
	uint32_t handle;

	ASSERT_EQ(0, drmPrimeHandleToFD(client->fd, client->data.handle, DRM_RDWR, &dma_buf));
	EXPECT_EQ(0, drmPrimeFDToHandle(vgem, dma_buf, &handle));
}

TEST_HARNESS_MAIN
