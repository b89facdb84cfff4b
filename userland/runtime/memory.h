/* SPDX-License-Identifier: MIT */
/* Application memory. For the CPU every kind is an ordinary mapping; card.h tells of a card. */
#ifndef MICA_RUNTIME_MEMORY_H
#define MICA_RUNTIME_MEMORY_H

#include <stddef.h>

#include "runtime/gpu.h"
#include "runtime/object.h"

enum mica_memory_kind {
	MICA_MEMORY_BUFFER, /* named by a handle: mica_memory_find() does not see it */
	MICA_MEMORY_HOST,
	MICA_MEMORY_DEVICE,
	MICA_MEMORY_SHARED,
	MICA_MEMORY_SVM,
	MICA_MEMORY_RESERVED, /* a range of virtual addresses */
};

struct mica_memory_desc {
	enum mica_memory_kind kind;
	size_t size;
	size_t alignment; /* a power of two or 0; never less than MICA_KERNEL_ALIGNMENT is given */
	bool exportable; /* it takes whole pages, so that mica_memory_export() can work */
	bool will_be_exported; /* with @exportable: it is in a file from the start */
	/*
	 * A buffer then lives on the card. Other memory does too if @gpu is the card, and is otherwise
	 * pinned for it.
	 */
	bool card_may_use;
	bool pins_twin; /* of such a buffer, so that copies from and to it need no thread */
	struct mica_gpu *gpu;
	/* The rest is only stored, for the API layers. */
	void *owner;
	uint64_t api_flags;
	bool read_only; /* for kernels; only a tool enforces it */
};

struct mica_memory {
	struct mica_object object;
	struct mica_memory_desc desc;
	void *address;
	uint64_t id; /* unique in the process */
	_Atomic int given_fd; /* for the API layers: the last that the application got, or 0 */
};

/* The contents start undefined. */
enum mica_status mica_memory_allocate(const struct mica_memory_desc *desc,
				      struct mica_memory **result);
/* Describe memory that the caller owns. For a card, it becomes the twin of a buffer. */
enum mica_status mica_memory_wrap(const struct mica_memory_desc *desc, void *address,
				  struct mica_memory **result);
/* Hide @memory from mica_memory_find() and drop the creator's reference. Commands may hold more. */
void mica_memory_free(struct mica_memory *memory);
void mica_memory_free_owned(const void *owner);
/* The allocation that contains @address, or NULL. It takes no reference. */
struct mica_memory *mica_memory_find(const void *address);
/* Bytes now allocated. */
uint64_t mica_memory_used(void);

/*
 * A descriptor through which another process can map @exported: a dma-buf on the module, else a
 * memfd. It belongs to the memory. Unless the memory is in a file already, its contents move there
 * at a moment when no command runs: MICA_ERROR_BUSY if none comes within @timeout_ns. A host thread
 * that stores to it meanwhile waits, where write_hold_begin() works. Large memory that was not made
 * for export may start within a memfd's first page, which then tells mica_memory_import() where.
 */
enum mica_status mica_memory_export(struct mica_memory *exported, uint64_t timeout_ns, int *fd);
/* How many bytes into the file @fd its memory starts. */
size_t mica_memory_lead_in(int fd);
/* Map a memfd or dma-buf, which stays the caller's. A size of 0 means all of it. */
enum mica_status mica_memory_import(const struct mica_memory_desc *desc, int fd,
				    struct mica_memory **result);

#endif
