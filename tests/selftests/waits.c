// SPDX-License-Identifier: MIT
/* Memory fences and the doorbell, through ioctls and through io_uring. */
#include <signal.h>

#include "tests/selftests/client/selftest.h"
#include "tests/selftests/client/uring.h"

/* Start a process that waits, through the same file, until the first dword of data is 1. */
static pid_t start_waiter(struct client *client, uint32_t context)
{
	struct drm_mica_memory_fence fence = fence_for(client->data.dword, 1);
	pid_t child = fork();

	fence.context = context;
	if (!child)
		_exit(-try_call(client, WAIT, wait, .fences = ARRAY(&fence, 1),
				.deadline = DRM_MICA_FOREVER));
	await_sleep_in(child, "mica_wait");
	return child;
}

TEST(wait_names_the_fence_that_holds)
{
	struct client *client = client_open();
	struct drm_mica_memory_fence fences[] = {
		fence_for(&client->data.dword[0], 1),
		{ address_of(&client->data.qword[1]), 1ull << 40, UINT64_MAX, 8, MI_GREATER },
		{ address_of(&client->data.qword[1]), 0x1ab, 0xff, 8, MI_EQUAL },
	};
	struct drm_mica_wait wait = { .fences = ARRAY(fences, 3) };

	EXPECT_EQ(-ETIME, call(client, DRM_IOCTL_MICA_WAIT, &wait));
	EXPECT_EQ(3, wait.first);
	client->data.qword[1] = 0xffab;
	EXPECT_EQ(0, call(client, DRM_IOCTL_MICA_WAIT, &wait));
	EXPECT_EQ(2, wait.first);
	client->data.qword[1] = 1ull << 41;
	EXPECT_EQ(0, call(client, DRM_IOCTL_MICA_WAIT, &wait));
	EXPECT_EQ(1, wait.first);
}

TEST(wait_lasts_until_its_deadline)
{
	struct client *client = client_open();
	uint64_t start = now();

	EXPECT_EQ(-ETIME, wait_for(client, client->data.dword, 1, 30 * MS));
	EXPECT_GE(now() - start, 30 * MS);
}

TEST(wait_ends_on_a_batchs_store_a_doorbell_or_a_bare_store)
{
	struct client *client = client_open();
	struct context context = context_create(client);
	pid_t waiter = start_waiter(client, 0);

	emit_store(client, client->data.dword, 1);
	emit_store(client, client->data.dword, 0);
	submit(client, &context);
	EXPECT_EQ(0, reap(waiter));

	waiter = start_waiter(client, 0);
	store_and_ring(client, client->data.dword, 1);
	client->data.dword[0] = 0;
	EXPECT_EQ(0, reap(waiter));

	waiter = start_waiter(client, 0);
	client->data.dword[0] = 1;
	EXPECT_EQ(0, reap(waiter));
}

TEST(wait_ends_when_its_context_or_memory_goes)
{
	struct client *client = client_open();
	uint32_t id = context_create(client).id;
	pid_t waiter = start_waiter(client, id);

	ASSERT_EQ(0, try_call(client, CONTEXT_DESTROY, context_call, .context = id));
	EXPECT_EQ(EIO, reap(waiter));

	waiter = start_waiter(client, 0);
	ASSERT_EQ(0, try_call(client, UNBIND, unbind, .address = address_of(client->data.map)));
	EXPECT_EQ(EFAULT, reap(waiter));
}

TEST(wait_goes_on_after_a_stop_signal)
{
	struct client *client = client_open();
	pid_t waiter = start_waiter(client, 0);

	kill(waiter, SIGSTOP);
	ASSERT_EQ(waiter, waitpid(waiter, NULL, WUNTRACED));
	kill(waiter, SIGCONT);
	await_sleep_in(waiter, "mica_wait");
	store_and_ring(client, client->data.dword, 1);
	EXPECT_EQ(0, reap(waiter));
}

TEST(wait_for_rings_ends_when_one_changes)
{
	struct client *client = client_open();
	struct context context = context_create(client);
	struct drm_mica_wait wait = { .flags = DRM_MICA_WAIT_RINGS, .deadline = now() + PATIENCE };
	pid_t parent = getpid(), child;

	emit_wait_for(client, client->data.dword, 1);
	emit_work(client, MICA_FILL, MICA_FILL_MIN_DWORDS, NULL);
	submit(client, &context);
	child = fork();
	if (!child) {
		await_sleep_in(parent, "mica_wait");
		client->data.dword[0] = 1;
		_exit(0);
	}
	EXPECT_EQ(0, call(client, DRM_IOCTL_MICA_WAIT, &wait));
	EXPECT_EQ(DRM_MICA_RING_BIT(context.id), wait.rings);
	EXPECT_EQ(0, reap(child));
}

TEST(wait_refusals)
{
	struct client *client = client_open();
	const uint64_t data = address_of(client->data.map);
	const struct drm_mica_memory_fence good = fence_for(client->data.dword, 0);
	const struct {
		struct drm_mica_memory_fence fence;
		int error;
	} cases[] = {
		{ { .address = data, .bytes = 0 }, -EINVAL },
		{ { .address = data, .bytes = 2 }, -EINVAL },
		{ { .address = data + 4, .bytes = 8 }, -EINVAL },
		{ { .address = data, .bytes = 4, .compare = MI_NOT_EQUAL + 1 }, -EINVAL },
		{ { .address = data, .bytes = 4, .compare = UINT32_MAX }, -EINVAL },
		{ { .address = data, .bytes = 4, .pad = 1 }, -EINVAL },
		{ { .address = data, .bytes = 4, .context = 9 }, -ENOENT },
		{ { .address = address_of(&client), .bytes = 4 }, -EFAULT },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(cases[i].error,
			  try_call(client, WAIT, wait, .fences = ARRAY(&cases[i].fence, 1)))
		TH_LOG("case %zu", i);
	}
	EXPECT_EQ(-EINVAL, try_call(client, WAIT, wait, .fences = ARRAY(&good, 0)));
	EXPECT_EQ(-EINVAL, try_call(client, WAIT, wait, .fences = ARRAY(&good, 1), .flags = 2));
	EXPECT_EQ(-ENOSPC, try_call(client, WAIT, wait,
				    .fences = ARRAY(&good, query_limits(client).fences + 1)));
	EXPECT_EQ(-EFAULT, try_call(client, WAIT, wait, .fences = { 8, 1, sizeof(good) }));
}

TEST(array_elements_may_be_older_or_newer_than_the_module)
{
	struct client *client = client_open();
	struct {
		struct drm_mica_memory_fence known;
		uint64_t unknown;
	} fences[] = { { fence_for(client->data.dword, 1) }, { fence_for(client->data.dword, 0) } };
	const uint32_t old_size = offsetof(struct drm_mica_memory_fence, context);
	const uint64_t second = address_of(&fences[1]);

	EXPECT_EQ(0, try_call(client, WAIT, wait, .fences = ARRAY(fences, 2)));
	fences[1].unknown = 1;
	EXPECT_EQ(-E2BIG, try_call(client, WAIT, wait, .fences = ARRAY(fences, 2)));
	fences[1].known.pad = 1;
	EXPECT_EQ(0, try_call(client, WAIT, wait, .fences = { second, 1, old_size }));
	EXPECT_EQ(-EINVAL, try_call(client, WAIT, wait, .fences = { second, 1, 0 }));
	EXPECT_EQ(-EINVAL, try_call(client, WAIT, wait, .fences = { second, 1, 4097 }));
}

TEST(doorbell_refusals)
{
	struct client *client = client_open();
	const uint64_t data = address_of(client->data.map);

	EXPECT_EQ(0, try_call(client, DOORBELL, doorbell, data, PAGE));
	EXPECT_EQ(-EFAULT, try_call(client, DOORBELL, doorbell, data, PAGE + 1));
	EXPECT_EQ(-EFAULT, try_call(client, DOORBELL, doorbell, data + 8, -8));
	EXPECT_EQ(-EFAULT, try_call(client, DOORBELL, doorbell, 8, 4));
	EXPECT_EQ(-EINVAL, try_call(client, DOORBELL, doorbell, data, 4, .flags = 1));
	EXPECT_EQ(-EINVAL, try_call(client, DOORBELL, doorbell, data, 4, .pad = 1));
}

FIXTURE(uring)
{
	struct client *client;
	struct io_uring uring;
	struct drm_mica_memory_fence fences[3];
	struct drm_mica_wait waits[3]; /* each for a dword of data to become 1 */
};

FIXTURE_SETUP(uring)
{
	self->client = client_open();
	ASSERT_EQ(0, io_uring_queue_init(128, &self->uring, 0));
	for (size_t i = 0; i < ARRAY_SIZE(self->waits); i++) {
		self->fences[i] = fence_for(&self->client->data.dword[i], 1);
		self->waits[i] = (struct drm_mica_wait){ .fences = ARRAY(&self->fences[i], 1),
							 .deadline = DRM_MICA_FOREVER };
	}
}

FIXTURE_TEARDOWN(uring)
{
	io_uring_queue_exit(&self->uring);
}

TEST_F(uring, submit_and_wait_can_be_linked)
{
	struct drm_mica_submit submission = { .context = context_create(self->client).id };

	emit_store(self->client, self->client->data.dword, 1);
	submission.batch = end_batch(self->client);
	uring_queue(&self->uring, self->client, DRM_IOCTL_MICA_SUBMIT, &submission)->flags |=
		IOSQE_IO_LINK;
	uring_queue(&self->uring, self->client, DRM_IOCTL_MICA_WAIT, &self->waits[0]);
	EXPECT_EQ(0, uring_complete(&self->uring).res);
	EXPECT_EQ(0, uring_complete(&self->uring).res);
	EXPECT_EQ(1, submission.sequence);
}

TEST_F(uring, waits_complete_in_the_order_of_their_fences)
{
	const int order[] = { 2, 0, 1 };

	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		uring_queue(&self->uring, self->client, DRM_IOCTL_MICA_WAIT, &self->waits[i]);
	ASSERT_EQ(3, io_uring_submit(&self->uring));
	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		struct completion completion;

		store_and_ring(self->client, &self->client->data.dword[order[i]], 1);
		completion = uring_complete_wait(&self->uring, self->client);
		EXPECT_EQ(0, completion.res);
		EXPECT_EQ(address_of(&self->waits[order[i]]), completion.user_data);
	}
}

TEST_F(uring, wait_gives_its_fence_or_times_out)
{
	struct drm_mica_wait any = { .fences = ARRAY(self->fences, 3),
				     .deadline = now() + 20 * MS };

	uring_queue(&self->uring, self->client, DRM_IOCTL_MICA_WAIT, &any);
	EXPECT_EQ(-ETIME, uring_complete(&self->uring).res);
	EXPECT_GE(now(), any.deadline);

	any.deadline = DRM_MICA_FOREVER;
	uring_queue(&self->uring, self->client, DRM_IOCTL_MICA_WAIT, &any);
	ASSERT_EQ(1, io_uring_submit(&self->uring));
	store_and_ring(self->client, &self->client->data.dword[2], 1);
	EXPECT_EQ(2, uring_complete_wait(&self->uring, self->client).res);

	for (any.deadline = 0; any.deadline < 2; any.deadline++) {
		uring_queue(&self->uring, self->client, DRM_IOCTL_MICA_WAIT, &any);
		EXPECT_EQ(2, uring_complete(&self->uring).res);
	}
}

TEST_F(uring, refusals)
{
	struct drm_mica_submit submission = { .context = 9 };

	uring_queue(&self->uring, self->client, DRM_IOCTL_MICA_QUERY, self->waits);
	EXPECT_EQ(-EOPNOTSUPP, uring_complete(&self->uring).res);
	uring_queue(&self->uring, self->client, DRM_IOCTL_MICA_WAIT, NULL);
	EXPECT_EQ(-EFAULT, uring_complete(&self->uring).res);
	uring_queue(&self->uring, self->client, DRM_IOCTL_MICA_WAIT, self->waits)->__pad2[0] = 1;
	EXPECT_EQ(-EINVAL, uring_complete(&self->uring).res);
	self->waits[0].flags = DRM_MICA_WAIT_RINGS;
	uring_queue(&self->uring, self->client, DRM_IOCTL_MICA_WAIT, self->waits);
	EXPECT_EQ(-EINVAL, uring_complete(&self->uring).res);
	uring_queue(&self->uring, self->client, DRM_IOCTL_MICA_SUBMIT, &submission);
	EXPECT_EQ(-ENOENT, uring_complete(&self->uring).res);
}

TEST_F(uring, waiters_of_a_file_are_limited)
{
	struct drm_mica_limits limits = query_limits(self->client);
	struct drm_mica_memory_fence fences[limits.fences];
	struct drm_mica_wait wait = { .fences = ARRAY(fences, limits.fences),
				      .deadline = DRM_MICA_FOREVER };
	unsigned int fitting = limits.waiters / limits.fences;

	for (size_t i = 0; i < limits.fences; i++)
		fences[i] = self->fences[0];
	for (unsigned int i = 0; i <= fitting; i++)
		uring_queue(&self->uring, self->client, DRM_IOCTL_MICA_WAIT, &wait);
	EXPECT_EQ(-ENOSPC, uring_complete_wait(&self->uring, self->client).res);
	store_and_ring(self->client, self->client->data.dword, 1);
	for (unsigned int i = 0; i < fitting; i++)
		EXPECT_GE(uring_complete_wait(&self->uring, self->client).res, 0);
}

TEST_HARNESS_MAIN
