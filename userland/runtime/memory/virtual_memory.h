/* SPDX-License-Identifier: MIT */
/*
 * Reserved address ranges, and the physical memory that is mapped into them. Addresses, sizes and
 * offsets are multiples of PAGE_BYTES. A range that breaks a rule gives MICA_ERROR_INVALID.
 */
#ifndef MICA_RUNTIME_MEMORY_VIRTUAL_MEMORY_H
#define MICA_RUNTIME_MEMORY_VIRTUAL_MEMORY_H

#include <stddef.h>

#include "runtime/device.h"
#include "runtime/memory/pages.h"
#include "runtime/object.h"

enum mica_access {
	MICA_ACCESS_NONE,
	MICA_ACCESS_READ_WRITE,
	MICA_ACCESS_READ,
};

/* Each mapping holds a reference. */
struct mica_physical_memory {
	struct mica_object object;
	/* Either it has pages, which other mappings duplicate, or a file of its own. */
	struct pages pages;
	int fd; /* or -1 */
	bool is_dma_buf; /* then it can be mapped only from its start */
	uint64_t start; /* in the file */
	size_t size;
	struct mica_device *dev; /* only stored */
};

/* A run of pages that one call mapped and that have one kind of access. */
struct mica_mapping {
	char *address;
	size_t size;
	enum mica_access access;
	struct mica_physical_memory *physical; /* or NULL */
	size_t offset; /* into it */
	uint64_t id; /* of the reservation */
};

/* Memory that @will_be_exported has a file of its own, and so takes a descriptor. */
enum mica_status mica_physical_create(struct mica_device *dev, size_t size, bool will_be_exported,
				      struct mica_physical_memory **result);
/* The start of what @fd stands for. @fd stays the caller's. */
enum mica_status mica_physical_import(struct mica_device *dev, size_t size, int fd,
				      struct mica_physical_memory **result);
/* The descriptor belongs to the memory. */
enum mica_status mica_physical_export(struct mica_physical_memory *memory, int *fd);

/* The range starts at @hint if that is free. mica_memory_find() sees it. */
enum mica_status mica_virtual_reserve(void *owner, const void *hint, size_t size, void **address);
/* Free one whole reservation, and unmap what is in it. */
enum mica_status mica_virtual_free(const void *address, size_t size);
void mica_virtual_free_owned(const void *owner);

/* These take a range that is reserved throughout. To be mapped, all of it must be unmapped. */
enum mica_status mica_virtual_map(const void *address, size_t size,
				  struct mica_physical_memory *memory, size_t offset,
				  enum mica_access access);
enum mica_status mica_virtual_unmap(const void *address, size_t size);
/* Pages that are not mapped stay out of reach. */
enum mica_status mica_virtual_protect(const void *address, size_t size, enum mica_access access);
/* The access at @address, and for how many of the @size bytes from there it is the same. */
enum mica_status mica_virtual_access(const void *address, size_t size, enum mica_access *access,
				     size_t *same_bytes);
/* Return false if nothing is mapped at @address, which need not be aligned. It takes no reference. */
bool mica_virtual_find(const void *address, struct mica_mapping *mapping);

#endif
