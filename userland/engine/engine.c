// SPDX-License-Identifier: MIT
#include "engine/engine.h"

atomic_bool engine_memory_in_use;
