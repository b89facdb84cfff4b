// SPDX-License-Identifier: MIT
/*
 * A wait for many fences is cut into parts, each an io_uring command, and ends with the first that
 * completes. io_uring cannot take back a single command, so each part also watches the recall word.
 */
#include "device/drm_wait.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <xf86drm.h>

#include "base/macros.h"

#define FENCES_PER_PART (TRANSPORT_FENCES_PER_CALL - 1)
/* Half of the fences that a file may wait for at one time. */
#define MOST_PARTS 32

struct part {
	struct drm_mica_wait wait;
	struct drm_mica_memory_fence fences[TRANSPORT_FENCES_PER_CALL];
};

static void part_start(struct part *part, uint64_t deadline)
{
	part->wait = (struct drm_mica_wait){
		.fences = { (uintptr_t)part->fences, 0, sizeof(*part->fences) },
		.deadline = deadline,
	};
}

static void part_add(struct part *part, const struct memory_fence *fences, unsigned int count)
{
	for (const struct memory_fence *fence = fences; fence < fences + count; fence++)
		part->fences[part->wait.fences.count++] = (struct drm_mica_memory_fence){
			.address = (uintptr_t)fence->address,
			.value = fence->value,
			.mask = UINT64_MAX >> (64 - 8 * fence->bytes),
			.bytes = fence->bytes,
			.compare = fence->compare,
			.context = fence->context ? fence->context->id : 0,
		};
}

void uring_queue_wait(struct io_uring *uring, int fd, struct drm_mica_wait *wait,
		      uint64_t user_data)
{
	const struct drm_mica_uring_cmd command = { .argument = (uintptr_t)wait };
	struct io_uring_sqe *entry = io_uring_get_sqe(uring);

	io_uring_prep_rw(IORING_OP_URING_CMD, entry, fd, NULL, 0, 0);
	entry->cmd_op = DRM_IOCTL_MICA_WAIT;
	memcpy(&entry->addr3, &command, sizeof(command));
	io_uring_sqe_set_data64(entry, user_data);
}

static bool start_uring(struct fence_waiter *waiter)
{
	if (!waiter->recall && !waiter->uring_failed) {
		waiter->uring_failed = io_uring_queue_init(MOST_PARTS, &waiter->uring, 0);
		if (!waiter->uring_failed &&
		    bo_create(waiter->transport, sizeof(uint32_t), 0, &waiter->recall))
			io_uring_queue_exit(&waiter->uring);
	}
	return waiter->recall && !waiter->uring_failed;
}

/* Take the next completion, and return its fence's index among those of all parts, or its error. */
static int take_completion(struct fence_waiter *waiter)
{
	struct io_uring_cqe *completion;
	int result;

	do
		result = io_uring_wait_cqe(&waiter->uring, &completion);
	while (result == -EINTR);
	if (result) {
		waiter->uring_failed = true;
		return result;
	}
	result = completion->res;
	if (result >= 0)
		result += (int)completion->user_data * FENCES_PER_PART;
	io_uring_cqe_seen(&waiter->uring, completion);
	return result;
}

static int race_parts(struct fence_waiter *waiter, struct part *parts,
		      const struct memory_fence *fences, unsigned int count, uint64_t deadline)
{
	uint32_t *word = waiter->recall->map;
	const struct memory_fence recall = { word, *word, sizeof(*word), MI_NOT_EQUAL, NULL };
	int queued = 0, running, result = -EOPNOTSUPP;

	for (unsigned int first = 0; first < count; first += FENCES_PER_PART, queued++) {
		part_start(&parts[queued], deadline);
		part_add(&parts[queued], fences + first, MIN(count - first, FENCES_PER_PART));
		part_add(&parts[queued], &recall, 1);
		uring_queue_wait(&waiter->uring, waiter->fd, &parts[queued].wait, queued);
	}
	running = io_uring_submit(&waiter->uring);
	/* Entries that are left in the queue point to @parts, so it must never be submitted again. */
	waiter->uring_failed = running != queued;
	if (!waiter->uring_failed) {
		result = take_completion(waiter);
		running--;
	}

	__atomic_add_fetch(word, 1, __ATOMIC_RELEASE);
	transport_doorbell(waiter->transport, word, sizeof(*word));
	for (; running > 0 && !waiter->uring_failed; running--)
		take_completion(waiter);
	return result;
}

static int wait_in_parts(struct fence_waiter *waiter, const struct memory_fence *fences,
			 unsigned int count, uint64_t deadline)
{
	struct part *parts;
	int result;

	if (count > MOST_PARTS * FENCES_PER_PART || pthread_mutex_trylock(&waiter->lock))
		return -EOPNOTSUPP;
	parts = malloc(DIV_ROUND_UP(count, FENCES_PER_PART) * sizeof(*parts));
	/* Linux before 6.7 ends each command after a second. */
	for (result = -EINTR; result == -EINTR && parts && start_uring(waiter);)
		result = race_parts(waiter, parts, fences, count, deadline);
	pthread_mutex_unlock(&waiter->lock);
	free(parts);

	if (result >= 0 || result == -ETIME || result == -EIO || result == -EFAULT)
		return result;
	return -EOPNOTSUPP;
}

int fence_waiter_wait(struct fence_waiter *waiter, const struct memory_fence *fences,
		      unsigned int count, uint64_t timeout_ns)
{
	struct part whole;
	uint64_t deadline;

	if (__builtin_add_overflow(transport_time(waiter->transport), timeout_ns, &deadline))
		deadline = DRM_MICA_FOREVER;
	if (count > TRANSPORT_FENCES_PER_CALL)
		return wait_in_parts(waiter, fences, count, deadline);

	part_start(&whole, deadline);
	part_add(&whole, fences, count);
	if (drmIoctl(waiter->fd, DRM_IOCTL_MICA_WAIT, &whole.wait))
		return -errno;
	return (int)whole.wait.first;
}

void fence_waiter_init(struct fence_waiter *waiter, struct transport *transport, int fd)
{
	*waiter = (struct fence_waiter){ .transport = transport,
					 .fd = fd,
					 .lock = PTHREAD_MUTEX_INITIALIZER };
}

void fence_waiter_finish(struct fence_waiter *waiter)
{
	if (!waiter->recall)
		return;
	io_uring_queue_exit(&waiter->uring);
	bo_destroy(waiter->recall);
}
