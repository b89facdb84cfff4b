// SPDX-License-Identifier: MIT
/* What the drm transport adds to the ioctls, where io_uring is allowed and where it is forbidden. */
#include <glob.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "batch/mi.h"
#include "tests/selftests/client/harness.h"

FIXTURE(transport)
{
	struct transport *transport, *other;
	struct batch_pool *pool;
	struct batch batch;
	struct hw_context *context;
	struct bo *data;
	sem_t ring_changes;
};

FIXTURE_VARIANT(transport)
{
	bool forbid_io_uring;
};

FIXTURE_VARIANT_ADD(transport, io_uring){ .forbid_io_uring = false };
FIXTURE_VARIANT_ADD(transport, poll){ .forbid_io_uring = true };

/* As the default profile of a container does. */
static int forbid_io_uring(void)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_io_uring_setup, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		     &(struct sock_fprog){ ARRAY_SIZE(filter), filter });
}

static int open_io_urings(void)
{
	int found = 0;
	glob_t links;

	glob("/proc/self/fd/*", 0, NULL, &links);
	for (size_t i = 0; i < links.gl_pathc; i++) {
		char target[64] = "";

		found += readlink(links.gl_pathv[i], target, sizeof(target) - 1) > 0 &&
			 strstr(target, "io_uring");
	}
	globfree(&links);
	return found;
}

static void count_change(void *changes)
{
	sem_post(changes);
}

FIXTURE_SETUP(transport)
{
	const struct hw_context_config config = { .ring_changed = count_change,
						  .data = &self->ring_changes };
	char error[256];

	if (variant->forbid_io_uring)
		ASSERT_EQ(0, forbid_io_uring());
	self->transport = transport_open(TRANSPORT_AUTO, NULL, error, sizeof(error));
	self->other = transport_open(TRANSPORT_DRM, NULL, error, sizeof(error));
	ASSERT_TRUE(self->transport && self->other) TH_LOG("%s", error);
	ASSERT_STREQ("drm", self->transport->name);

	sem_init(&self->ring_changes, 0, 0);
	ASSERT_EQ(0, hw_context_create(self->transport, &config, &self->context));
	ASSERT_EQ(0, bo_create(self->transport, 1, BO_SHAREABLE, &self->data));
	self->pool = batch_pool_create(self->transport);
	batch_init(&self->batch, self->pool);
}

FIXTURE_TEARDOWN(transport)
{
	hw_context_destroy(self->context);
	batch_finish(&self->batch);
	batch_pool_destroy(self->pool);
	bo_destroy(self->data);
	transport_close(self->transport);
	transport_close(self->other);
}

TEST_F(transport, ring_changed_by_another_file_reaches_its_context)
{
	struct bo *shared;

	ASSERT_EQ(0, bo_import(self->other, bo_export(self->data), 0, &shared));
	for (uint32_t round = 1; round <= 20; round++) {
		mi_semaphore_wait(&self->batch, self->data->map, MI_EQUAL, round);
		emit_copy(&self->batch, &(struct mica_copy){}, 0, NULL);
		ASSERT_EQ(0, batch_submit(&self->batch, self->context, &(struct submission){}));
		while (!sem_trywait(&self->ring_changes))
			continue;

		*(uint32_t *)shared->map = round;
		ASSERT_EQ(0, transport_doorbell(self->other, shared->map, sizeof(round)));
		do {
			ASSERT_EQ(0, sem_wait(&self->ring_changes));
		} while (__atomic_load_n(&self->context->ring->published, __ATOMIC_ACQUIRE) <
			 round);
	}
	EXPECT_EQ(variant->forbid_io_uring ? 0 : 2, open_io_urings());
	bo_destroy(shared);
}

struct long_wait {
	struct transport *transport;
	struct memory_fence fences[300];
	int result;
};

static void *wait_for_any(void *argument)
{
	struct long_wait *wait = argument;

	wait->result = transport_wait(wait->transport, wait->fences, ARRAY_SIZE(wait->fences),
				      TRANSPORT_FOREVER);
	return NULL;
}

/* More rounds than the file's limit on fences would allow, if a wait left any of its parts behind. */
TEST_F(transport, wait_for_more_fences_than_an_ioctl_takes)
{
	struct long_wait wait = { self->transport };
	uint32_t *words = self->data->map;
	pthread_t thread;

	for (uint32_t round = 1; round <= 20; round++) {
		unsigned int chosen = 15 * round - 1;

		for (size_t i = 0; i < ARRAY_SIZE(wait.fences); i++)
			wait.fences[i] = (struct memory_fence){ &words[i], round, 4, MI_EQUAL };
		EXPECT_EQ(-ETIME,
			  transport_wait(self->transport, wait.fences, ARRAY_SIZE(wait.fences), 1));
		ASSERT_EQ(0, pthread_create(&thread, NULL, wait_for_any, &wait));
		/* Long enough, once, for Linux 6.1 to cut the commands short. */
		usleep(round == 1 ? 1200000 : 2000);
		__atomic_store_n(&words[chosen], round, __ATOMIC_RELEASE);
		ASSERT_EQ(0, transport_doorbell(self->transport, &words[chosen], sizeof(*words)));
		pthread_join(thread, NULL);
		EXPECT_EQ(chosen, wait.result);
	}
	/* One for each device's rings, and the one for these waits. */
	EXPECT_EQ(variant->forbid_io_uring ? 0 : 3, open_io_urings());
}

TEST_F(transport, sync_files_go_in_and_out)
{
	const struct memory_fence stored = { self->data->map, 2, 4, MI_EQUAL, self->context };
	struct pollfd gate = { .events = POLLIN };
	struct hw_context *fenced;
	struct batch gate_batch;

	ASSERT_EQ(0, hw_context_create(self->transport,
				       &(struct hw_context_config){ .fenced = true }, &fenced));
	batch_init(&gate_batch, self->pool);
	mi_semaphore_wait(&gate_batch, self->data->map, MI_EQUAL, 1);
	ASSERT_EQ(0,
		  batch_submit(&gate_batch, fenced, &(struct submission){ .signal_fd = &gate.fd }));

	mi_store_dword(&self->batch, self->data->map, 2);
	EXPECT_EQ(-EINVAL, batch_submit(&self->batch, self->context,
					&(struct submission){ .wait_fds = (int[]){ STDIN_FILENO },
							      .wait_count = 1 }));
	ASSERT_EQ(0, batch_submit(&self->batch, self->context,
				  &(struct submission){ .wait_fds = &gate.fd, .wait_count = 1 }));
	EXPECT_EQ(-ETIME, transport_wait(self->transport, &stored, 1, 10000000));
	EXPECT_EQ(0, poll(&gate, 1, 0));

	*(uint32_t *)self->data->map = 1;
	EXPECT_EQ(0, transport_wait(self->transport, &stored, 1, TRANSPORT_FOREVER));
	EXPECT_EQ(1, poll(&gate, 1, 0));
	hw_context_destroy(fenced);
	batch_finish(&gate_batch);
}

TEST_F(transport, buffer_keeps_its_handle_when_an_import_of_it_goes)
{
	struct bo *import;

	*(uint32_t *)self->data->map = 5;
	ASSERT_EQ(0, bo_import(self->transport, bo_export(self->data), 0, &import));
	EXPECT_EQ(5, *(uint32_t *)import->map);
	bo_destroy(import);
	EXPECT_GE(bo_export(self->data), 0);
	EXPECT_EQ(-EINVAL, bo_import(self->transport, STDIN_FILENO, 0, &import));
}

TEST_F(transport, fault_reaches_the_caller)
{
	const struct memory_fence never = { self->data->map, 1, 4, MI_EQUAL, self->context };
	struct mica_fault fault;

	mi_store_dword(&self->batch, &fault, 1);
	ASSERT_EQ(0, batch_submit(&self->batch, self->context, &(struct submission){}));
	EXPECT_EQ(0, sem_trywait(&self->ring_changes));
	EXPECT_EQ(-EIO, transport_wait(self->transport, &never, 1, TRANSPORT_FOREVER));
	ASSERT_EQ(0, hw_context_fault(self->context, &fault));
	EXPECT_EQ(MICA_FAULT_UNBOUND, fault.cause);
	EXPECT_EQ((uintptr_t)&fault, fault.detail);
}

TEST_HARNESS_MAIN
