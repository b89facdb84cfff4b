/* SPDX-License-Identifier: MIT */
/* The module's ioctls as io_uring commands. */
#ifndef MICA_TESTS_SELFTESTS_URING_H
#define MICA_TESTS_SELFTESTS_URING_H

#include <liburing.h>
#include <string.h>

#include "tests/selftests/client/client.h"

/* The command's user data is @argument. */
static inline struct io_uring_sqe *uring_queue(struct io_uring *uring, struct client *client,
					       unsigned long request, void *argument)
{
	const struct drm_mica_uring_cmd command = { .argument = address_of(argument) };
	struct io_uring_sqe *entry = io_uring_get_sqe(uring);

	require(entry);
	io_uring_prep_rw(IORING_OP_URING_CMD, entry, client->fd, NULL, 0, 0);
	io_uring_sqe_set_data(entry, argument);
	entry->cmd_op = request;
	memcpy(&entry->addr3, &command, sizeof(command));
	return entry;
}

struct completion {
	uint64_t user_data;
	int res;
};

/* Submit what is queued, and return the next completion. */
static inline struct completion uring_complete(struct io_uring *uring)
{
	struct io_uring_cqe *next;
	struct completion completion;

	require(io_uring_submit(uring) >= 0 && !io_uring_wait_cqe(uring, &next));
	completion = (struct completion){ next->user_data, next->res };
	io_uring_cqe_seen(uring, next);
	return completion;
}

/* As uring_complete(), but submit a wait again that an old kernel has cut short. */
static inline struct completion uring_complete_wait(struct io_uring *uring, struct client *client)
{
	struct completion completion = uring_complete(uring);

	while (completion.res == -EINTR) {
		uring_queue(uring, client, DRM_IOCTL_MICA_WAIT, (void *)completion.user_data);
		completion = uring_complete(uring);
	}
	return completion;
}

#endif
