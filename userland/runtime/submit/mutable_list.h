/* SPDX-License-Identifier: MIT */
/*
 * Submissions that are kept as they came, so that some can be replaced and a list recorded from them
 * again. A batch is never patched: a new launch may need other code and more room, and replays of
 * the old batch may be in flight.
 *
 * To change a launch, copy its command, give that a mica_kernel_clone() with the new arguments, and
 * pass it through mica_launch_prepare(), which finds a version whose guard it passes.
 */
#ifndef MICA_RUNTIME_SUBMIT_MUTABLE_LIST_H
#define MICA_RUNTIME_SUBMIT_MUTABLE_LIST_H

#include "runtime/submit/command_list.h"

/* Zeroed, it is empty. One thread at a time may change it. */
struct mica_mutable_list {
	/* Each owns copies of its commands and kernels, and holds its events, buffers and holds. */
	struct mica_submission **entries;
	size_t count, capacity;
};

/* Leave it empty. It drops references, so no lock of the runtime may be held. */
void mica_mutable_list_clear(struct mica_mutable_list *list);

/*
 * Make entry @index a copy of @submission, which may point into the entry that it replaces. An @index
 * of @list->count adds one. After a failure the list is as it was.
 */
enum mica_status mica_mutable_list_set(struct mica_mutable_list *list, size_t index,
				       const struct mica_submission *submission);

/*
 * Record all entries as a closed list for @dev. On success that takes the place of *@recorded, which
 * is destroyed unless it is NULL; its replays that are in flight go on unchanged.
 */
enum mica_status mica_mutable_list_record(const struct mica_mutable_list *list,
					  struct mica_device *dev, struct mica_list **recorded);

#endif
