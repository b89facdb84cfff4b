// SPDX-License-Identifier: MIT
#include "engine/list.h"

extern const struct engine cpu_engine, cuda_engine;

const struct engine *const engine_list[ENGINE_COUNT] = { &cpu_engine, &cuda_engine };
