/* SPDX-License-Identifier: MIT */
/* The CUDA engine's side of one ring. These are the operations of struct engine. */
#ifndef MICA_ENGINE_CUDA_CHANNEL_H
#define MICA_ENGINE_CUDA_CHANNEL_H

#include "engine/engine.h"

int card_channel_create(const struct engine_channel_config *config, void **result);
bool card_channel_has_ended(void *data);
void card_channel_destroy(void *data);
void card_channel_kick(void *data);
/* Between these two comes a submission. If it is a plain launch, the caller starts it itself. */
void card_channel_expect_help(void *channel);
void card_channel_help(void *channel);
void card_channel_wait(void *data, void *helper, struct engine_goal goal, uint64_t deadline);

#endif
