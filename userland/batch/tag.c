// SPDX-License-Identifier: MIT
#include <string.h>

#include "base/macros.h"
#include "batch/tag.h"

/* Two registers and the high dword of one, at each end of a packet. */
#define STAMP_DWORDS (3 * MI_STORE_REGISTER_MEM_MAX_DWORDS)
#define TWO_UNWRITTEN ((uint64_t)MICA_TIMESTAMP_UNWRITTEN << 32 | MICA_TIMESTAMP_UNWRITTEN)

static const struct mica_timestamp_packet unwritten_packet = {
	MICA_TIMESTAMP_UNWRITTEN,
	MICA_TIMESTAMP_UNWRITTEN,
	MICA_TIMESTAMP_UNWRITTEN,
	MICA_TIMESTAMP_UNWRITTEN,
};

/* The increment comes last: after it, the tag may go back to its pool. */
void emit_wait_for_tag(struct batch *batch, struct mica_timestamp_tag *tag)
{
	for (unsigned int i = 0, count = tag_packet_count(tag); i < count; i++)
		mi_semaphore_wait(batch, &tag->packets[i].context_end, MI_NOT_EQUAL,
				  MICA_TIMESTAMP_UNWRITTEN);
	mi_load_register_mem(batch, MICA_REG_STATUS, &tag->status);
	mi_atomic(batch, &tag->gpu_dependencies, MI_ATOMIC_INCREMENT);
}

unsigned int wait_for_tag_dwords(const struct mica_timestamp_tag *tag)
{
	return tag_packet_count(tag) * MI_SEMAPHORE_WAIT_MAX_DWORDS +
	       MI_LOAD_REGISTER_MEM_MAX_DWORDS + MI_ATOMIC_MIN_DWORDS;
}

void emit_clear_status(struct batch *batch)
{
	mi_load_register_imm(batch, MICA_REG_STATUS_CLEAR, 0);
}

static void emit_flush(struct batch *batch)
{
	mi_flush_dw(batch, MI_POST_SYNC_NONE, NULL, 0);
}

static void emit_stamp(struct batch *batch, uint32_t *global, uint32_t *global_high,
		       uint32_t *context)
{
	mi_store_register_mem(batch, global, MICA_REG_TIMESTAMP);
	mi_store_register_mem(batch, global_high, MICA_REG_TIMESTAMP_HIGH);
	mi_store_register_mem(batch, context, MICA_REG_CONTEXT_TIMESTAMP);
}

void emit_tag_start(struct batch *batch, struct mica_timestamp_tag *tag)
{
	emit_flush(batch);
	for (unsigned int i = 0, count = tag_packet_count(tag); i < count; i++)
		emit_stamp(batch, &tag->packets[i].global_start, &tag->high[i].global_start,
			   &tag->packets[i].context_start);
}

unsigned int tag_start_dwords(const struct mica_timestamp_tag *tag)
{
	return MI_FLUSH_DW_MAX_DWORDS + tag_packet_count(tag) * STAMP_DWORDS;
}

void emit_tag_end(struct batch *batch, struct mica_timestamp_tag *tag)
{
	emit_flush(batch);
	mi_store_register_mem(batch, &tag->status, MICA_REG_STATUS);
	for (unsigned int i = 0, count = tag_packet_count(tag); i < count; i++)
		emit_stamp(batch, &tag->packets[i].global_end, &tag->high[i].global_end,
			   &tag->packets[i].context_end);
}

unsigned int tag_end_dwords(const struct mica_timestamp_tag *tag)
{
	return tag_start_dwords(tag) + MI_STORE_REGISTER_MEM_MAX_DWORDS;
}

/* The ends go first, so that a tag never looks complete with half its times gone. */
void emit_tag_reset(struct batch *batch, struct mica_timestamp_tag *tag)
{
	emit_flush(batch);
	for (unsigned int i = tag_packet_count(tag); i--;) {
		mi_store_qword(batch, &tag->packets[i].context_end, TWO_UNWRITTEN);
		mi_store_qword(batch, &tag->packets[i].context_start, TWO_UNWRITTEN);
	}
	mi_store_dword(batch, &tag->status, 0);
}

unsigned int tag_reset_dwords(const struct mica_timestamp_tag *tag)
{
	return MI_FLUSH_DW_MAX_DWORDS + tag_packet_count(tag) * 2 * MI_STORE_DATA_IMM_MAX_DWORDS +
	       MI_STORE_DATA_IMM_MIN_DWORDS;
}

void tag_init(struct mica_timestamp_tag *tag)
{
	for (unsigned int i = 0; i < MICA_MAX_TILES; i++)
		tag->packets[i] = unwritten_packet;
	tag->gpu_dependencies = 0;
	tag->packets_used = 1;
	tag->status = 0;
	memset(tag->reserved, 0, sizeof(tag->reserved));
	tag->clock_note = 0;
}

/* The streamer may be polling context_end. */
static void write_packet(struct mica_timestamp_packet *packet, uint32_t value)
{
	__atomic_store_n(&packet->context_start, value, __ATOMIC_RELAXED);
	__atomic_store_n(&packet->global_start, value, __ATOMIC_RELAXED);
	__atomic_store_n(&packet->global_end, value, __ATOMIC_RELAXED);
	__atomic_store_n(&packet->context_end, value, __ATOMIC_RELEASE);
}

void tag_reset(struct mica_timestamp_tag *tag)
{
	for (unsigned int i = tag_packet_count(tag); i--;)
		write_packet(&tag->packets[i], MICA_TIMESTAMP_UNWRITTEN);
	__atomic_store_n(&tag->status, 0, __ATOMIC_RELAXED);
}

int tag_signal(struct transport *transport, struct mica_timestamp_tag *tag, int32_t status)
{
	/* Once the last packet is written, the tag may have a new owner. */
	unsigned int packets = tag_packet_count(tag);
	uint64_t now = transport_time(transport);

	now += (uint32_t)now == MICA_TIMESTAMP_UNWRITTEN;
	__atomic_store_n(&tag->status, status, __ATOMIC_RELAXED);
	for (unsigned int i = 0; i < packets; i++) {
		tag->high[i] = (struct mica_timestamp_high){ now >> 32, now >> 32 };
		write_packet(&tag->packets[i], now);
	}
	return transport_doorbell(transport, tag->packets, packets * sizeof(tag->packets[0]));
}

struct memory_fence tag_fence(const struct mica_timestamp_tag *tag, struct hw_context *context)
{
	return (struct memory_fence){
		.address = &tag->packets[tag_packet_count(tag) - 1].context_end,
		.value = MICA_TIMESTAMP_UNWRITTEN,
		.bytes = sizeof(uint32_t),
		.compare = MI_NOT_EQUAL,
		.context = context,
	};
}

/*
 * The value with the low dword @stamp that is nearest to @estimate, and not negative. While a
 * command runs, context time keeps within two seconds of the pace of global time.
 */
static uint64_t widen(uint32_t stamp, uint64_t estimate)
{
	int64_t wide = estimate + (int32_t)(stamp - (uint32_t)estimate);

	return wide < 0 ? stamp : (uint64_t)wide;
}

struct tag_times tag_packet_times(const struct mica_timestamp_tag *tag, unsigned int packet)
{
	const struct mica_timestamp_packet *low = &tag->packets[packet];
	const struct mica_timestamp_high *high = &tag->high[packet];
	struct tag_times times = {
		.global_start = (uint64_t)high->global_start << 32 | low->global_start,
		.global_end = (uint64_t)high->global_end << 32 | low->global_end,
		.context_start = low->context_start,
	};

	times.context_end = times.context_start + widen(low->context_end - low->context_start,
							times.global_end - times.global_start);
	return times;
}

struct tag_times tag_times(const struct mica_timestamp_tag *tag)
{
	struct tag_times first = tag_packet_times(tag, 0), last = first;

	for (unsigned int i = 1, count = tag_packet_count(tag); i < count; i++) {
		struct tag_times times = tag_packet_times(tag, i);

		if (times.global_start < first.global_start)
			first = times;
		if (times.global_end > last.global_end)
			last = times;
	}
	first.context_end = first.context_start + widen(last.context_end - first.context_start,
							last.global_end - first.global_start);
	first.global_end = last.global_end;
	return first;
}
