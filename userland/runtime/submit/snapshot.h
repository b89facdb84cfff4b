/* SPDX-License-Identifier: MIT */
/* Copies of submissions, which can be encoded after the call that brought them has returned. */
#ifndef MICA_RUNTIME_SUBMIT_SNAPSHOT_H
#define MICA_RUNTIME_SUBMIT_SNAPSHOT_H

#include "runtime/command.h"

/*
 * Copy the commands, holds and flags of @source with all that they point to, and take the references
 * that encoding them would. The waits and the signal are left out. NULL if memory is lacking.
 */
struct mica_submission *snapshot_create(const struct mica_submission *source);
/* It drops references, so no lock may be held. */
void snapshot_destroy(struct mica_submission *snapshot);

#endif
