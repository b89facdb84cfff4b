/* SPDX-License-Identifier: MIT */
/* The engines, in the order of MICA_ENGINES's values and of the devices that the APIs list. */
#ifndef MICA_ENGINE_LIST_H
#define MICA_ENGINE_LIST_H

#include "engine/engine.h"

#define ENGINE_COUNT 2
/* The first runs on the host's own processor, and is the only one with tiles. */
#define HOST_ENGINE 0

extern const struct engine *const engine_list[ENGINE_COUNT];

#endif
