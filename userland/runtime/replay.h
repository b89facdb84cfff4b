/* SPDX-License-Identifier: MIT */
/* Running a recorded list from a stream. */
#ifndef MICA_RUNTIME_REPLAY_H
#define MICA_RUNTIME_REPLAY_H

#include "runtime/encode.h"

void room_for_replay(struct encoder_room *room, const struct mica_list *list);
void encode_replay(struct encoder *encoder, const struct mica_list *list);

#endif
