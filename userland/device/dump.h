/* SPDX-License-Identifier: MIT */
/*
 * A dump: the batches that were submitted, as MICA_DUMP records them and `mica decode` reads them.
 *
 *	struct dump_header | record | record ...
 *
 * Numbers are little-endian. A record starts with its type and size, and a reader skips the types
 * that it does not know. A submission is followed by its segments: the runs of commands that it can
 * reach through MI_BATCH_BUFFER_START, as they were when it was submitted. Each open device starts
 * with a header again, so several processes can share one file.
 */
#ifndef MICA_DEVICE_DUMP_H
#define MICA_DEVICE_DUMP_H

#include "device/device.h"

#define DUMP_MAGIC "MICADUMP"
#define DUMP_VERSION 1

struct dump_header {
	char magic[8];
	uint32_t version;
	uint32_t reserved;
};

enum dump_record_type {
	DUMP_SUBMISSION = 1,
	DUMP_SEGMENT,
};

struct dump_record {
	uint32_t type;
	uint32_t size; /* in bytes, with this header; a multiple of 4 */
};

struct dump_submission {
	struct dump_record record;
	uint64_t time; /* global */
	uint64_t batch;
	uint32_t process;
	uint32_t context;
	uint32_t engine; /* enum mica_engine_class */
	uint32_t priority; /* enum mica_priority */
};

/* Its commands follow. It stops after an end, a jump or a dword that starts no command. */
struct dump_segment {
	struct dump_record record;
	uint64_t address;
};

struct dump;

/* -EEXIST: @path holds something that is not a dump, and is left alone. */
int dump_open(const char *path, struct dump **result);
void dump_close(struct dump *dump);
int dump_add_bo(struct dump *dump, struct bo *bo);
void dump_remove_bo(struct dump *dump, struct bo *bo);
/* A failure is logged once and ends the recording. */
void dump_submission(struct dump *dump, const struct hw_context *context, uint64_t batch);

#endif
