/* SPDX-License-Identifier: MIT */
/*
 * Coherence between the host and engines that have memory of their own. A buffer that such an engine
 * may use has a device address, which every command takes. The host can touch only its host mirror.
 */
#ifndef MICA_RUNTIME_MEMORY_COHERENCE_H
#define MICA_RUNTIME_MEMORY_COHERENCE_H

#include "engine/engine.h"
#include "runtime/status.h"

/* Where the host finds the byte at @address: in a mirror, or else at that address. */
void *mica_host_address(const void *address);
/* Copy from the host to any memory, now. No command may be using those bytes. */
enum mica_status mica_memory_store(void *to, const void *from, size_t size);

/* The memory of the engine whose kernels reach @address, or NULL if only the host's do. */
const struct engine_memory_ops *coherence_owner(const void *address);
/* Make @range current for the host, which may wait for a copy. Return 0 or a negative errno. */
int coherence_claim_for_host(const struct engine_range *range);
/* The same for a struct engine_range, as a host function. */
void coherence_fetch(void *range);
/* As in struct engine_channel_ops. */
int coherence_lend_to_host(struct job *job, const struct mica_work *work);

#endif
