/* SPDX-License-Identifier: MIT */
/* The CUDA engine's side of one ring. The functions match those of the CPU engine's channels. */
#ifndef MICA_ENGINE_CUDA_CHANNEL_H
#define MICA_ENGINE_CUDA_CHANNEL_H

#include "engine/engine.h"

struct card_channel;

/* Global time is CLOCK_MONOTONIC plus @clock_offset. */
int card_channel_create(const struct engine_channel_config *config, int64_t clock_offset,
			struct card_channel **result);
bool card_channel_has_ended(const struct card_channel *channel);
void card_channel_destroy(struct card_channel *channel);
void card_channel_kick(struct card_channel *channel);
/* Call these before and after a submission, and the caller starts a plain launch itself. */
void card_channel_expect_help(struct card_channel *channel);
void card_channel_help(struct card_channel *channel);
/* Help until @done, or @deadline, or so long that sleeping would cost little in comparison. */
void card_channel_await(struct card_channel *channel, bool (*done)(const void *data),
			const void *data, uint64_t deadline);

#endif
