/* SPDX-License-Identifier: MIT */
/* What appending, closing and resetting do to a mutable list. */
#ifndef MICA_API_LEVEL_ZERO_MUTABLE_LIST_H
#define MICA_API_LEVEL_ZERO_MUTABLE_LIST_H

#include "api/level_zero/handles.h"
#include "runtime/submit/mutable_list.h"

/* Zeroed, it is empty. */
struct mutable_commands {
	struct mica_mutable_list submissions;
	struct mutable_launch *launches; /* one for each id, which counts from 1 */
	size_t launch_count, launch_capacity;
};

static inline enum mica_status ze_mutable_append(struct mutable_commands *mutable,
						 const struct mica_submission *submission)
{
	return mica_mutable_list_set(&mutable->submissions, mutable->submissions.count, submission);
}

/* Whether an id waits for its launch. @list need not be mutable. */
bool ze_mutable_has_unused_id(ze_command_list_handle_t list);
/* Before and after a launch is appended: it takes the newest id, unless another launch has that. */
ze_result_t ze_mutable_expect_launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
				     const ze_group_count_t *groups, enum launch_kind kind);
void ze_mutable_bind_launch(ze_command_list_handle_t list);

/* Check the launches that have changed, find their code, and record the list. */
ze_result_t ze_mutable_close(ze_command_list_handle_t list);
void ze_mutable_clear(struct mutable_commands *mutable);

#endif
