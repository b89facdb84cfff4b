/* SPDX-License-Identifier: MIT */
/*
 * What changes for the API layers where an NVIDIA card is among the devices. A buffer that the card
 * may use has a device address, which every command takes. The host can touch only its twin.
 */
#ifndef MICA_RUNTIME_CARD_H
#define MICA_RUNTIME_CARD_H

#include "engine/cuda/memory.h"
#include "runtime/command.h"

/* The card as a device, or NULL if there is none to list. It is looked for by the first call. */
struct mica_gpu *mica_gpu_card(void);
/* Whether the CPU is to be listed. */
bool mica_gpu_lists_cpu(void);

/*
 * A command that makes @range current in its twin, which card_memory_twin() gives. It copies
 * @range. Return false, as is usual without a card, if the host can use the address as it is.
 */
bool mica_command_fetch(struct mica_command *command, struct card_range *range);
/* Copy from the host to any memory, now. No command may be using those bytes. */
enum mica_status mica_memory_store(void *to, const void *from, size_t size);

#endif
