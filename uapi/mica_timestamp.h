/* SPDX-License-Identifier: (GPL-2.0 WITH Linux-syscall-note) OR MIT */
/* Timestamp tags: how a command tells the host and other contexts that it has finished. */
#ifndef MICA_UAPI_TIMESTAMP_H
#define MICA_UAPI_TIMESTAMP_H

#include <linux/types.h>

/* Global time is the kernel's CLOCK_MONOTONIC, so the 32 bits of a packet wrap every 4.3 s. */
#define MICA_TICKS_PER_SECOND 1000000000u
/* What each field of a packet starts as. No stamp has this value. */
#define MICA_TIMESTAMP_UNWRITTEN 1u
#define MICA_MAX_TILES 16
#define MICA_TAG_ALIGNMENT 64

/* The times of one tile. context_end is written last, after the tag's status too. */
struct mica_timestamp_packet {
	__u32 context_start;
	__u32 global_start;
	__u32 context_end;
	__u32 global_end;
};

/* Bits 32 to 63 of a packet's global times. */
struct mica_timestamp_high {
	__u32 global_start;
	__u32 global_end;
};

/* A tag is complete when both ends of every used packet differ from MICA_TIMESTAMP_UNWRITTEN. */
struct mica_timestamp_tag {
	struct mica_timestamp_packet packets[MICA_MAX_TILES];
	/* Each batch that waits for the tag adds 1 here when it has finished with it. */
	__u32 gpu_dependencies;
	/* Starts at 1. The host sets it before anything waits for the tag. */
	__u32 packets_used;
	/* 0, or why the command failed. The streamer passes the value on and gives it no meaning. */
	__s32 status;
	__u32 reserved[11];
	/* For the processes that share the tag to agree on its times. The streamer ignores it. */
	__u64 clock_note;
	struct mica_timestamp_high high[MICA_MAX_TILES];
};

#endif
