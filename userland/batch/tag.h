/* SPDX-License-Identifier: MIT */
/*
 * Timestamp tags: the commands that stamp them and wait for them, and the same steps on the host.
 * Each *_dwords() is exactly what the emitter of that name writes.
 *
 * A command with dependencies is
 *
 *	emit_wait_for_tag()...  emit_walker(tag)                                emit_clear_status()
 *	emit_wait_for_tag()...  emit_tag_start()  emit_copy()...  emit_tag_end()  emit_clear_status()
 *
 * If a dependency failed, the work is skipped and the tag gets that status.
 */
#ifndef MICA_BATCH_TAG_H
#define MICA_BATCH_TAG_H

#include "base/streamer_order.h"
#include "batch/mi.h"

/*
 * Read packets_used only through this. Another process can store anything into a shared tag at any
 * time, which may spoil that event but must not lead outside the tag.
 */
static inline unsigned int tag_packet_count(const struct mica_timestamp_tag *tag)
{
	unsigned int count = __atomic_load_n(&tag->packets_used, __ATOMIC_RELAXED);

	return !count ? 1 : count > MICA_MAX_TILES ? MICA_MAX_TILES : count;
}

/* Wait for each used packet, take on the tag's status, then add 1 to its gpu_dependencies. */
void emit_wait_for_tag(struct batch *batch, struct mica_timestamp_tag *tag);
unsigned int wait_for_tag_dwords(const struct mica_timestamp_tag *tag);
/* Let later work run again, after a command that may have failed or inherited a failure. */
void emit_clear_status(struct batch *batch);
#define CLEAR_STATUS_DWORDS MI_LOAD_REGISTER_IMM_MIN_DWORDS

/* Each waits for earlier work, then stamps every used packet. Back to back they are a marker. */
void emit_tag_start(struct batch *batch, struct mica_timestamp_tag *tag);
unsigned int tag_start_dwords(const struct mica_timestamp_tag *tag);
void emit_tag_end(struct batch *batch, struct mica_timestamp_tag *tag);
unsigned int tag_end_dwords(const struct mica_timestamp_tag *tag);
/* After earlier work, make the used packets unwritten again and clear the status. */
void emit_tag_reset(struct batch *batch, struct mica_timestamp_tag *tag);
unsigned int tag_reset_dwords(const struct mica_timestamp_tag *tag);

/* Make any memory a fresh tag with one packet used. */
void tag_init(struct mica_timestamp_tag *tag);
/* As emit_tag_reset(): packets_used and gpu_dependencies stay. */
void tag_reset(struct mica_timestamp_tag *tag);
/* Complete it from the host, with the time now, and ring the doorbell. */
int tag_signal(struct transport *transport, struct mica_timestamp_tag *tag, int32_t status);

/* When this is true, the status and the times can be read. */
static inline bool tag_is_complete(const struct mica_timestamp_tag *tag)
{
	for (unsigned int i = 0, count = tag_packet_count(tag); i < count; i++) {
		const struct mica_timestamp_packet *packet = &tag->packets[i];

		if (streamer_load(&packet->context_end) == MICA_TIMESTAMP_UNWRITTEN ||
		    __atomic_load_n(&packet->global_end, __ATOMIC_RELAXED) ==
			    MICA_TIMESTAMP_UNWRITTEN)
			return false;
	}
	return true;
}

/* Packets are stamped in order, so this fence on the last one stands for the whole tag. */
struct memory_fence tag_fence(const struct mica_timestamp_tag *tag, struct hw_context *context);

/* From the earliest start to the latest end of a complete tag's packets. */
struct tag_times {
	uint64_t global_start, global_end;
	/* The start has 32 valid bits. The end is the start plus the whole duration. */
	uint64_t context_start, context_end;
};

struct tag_times tag_packet_times(const struct mica_timestamp_tag *tag, unsigned int packet);
struct tag_times tag_times(const struct mica_timestamp_tag *tag);

#endif
