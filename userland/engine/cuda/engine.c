// SPDX-License-Identifier: MIT
/* An NVIDIA card as an engine: the first that the driver shows. */
#include <pthread.h>

#include "base/log.h"
#include "engine/cuda/channel.h"
#include "engine/cuda/module.h"
#include "engine/cuda/submit_queue.h"
#include "engine/cuda/work.h"

/* Each local argument is aligned, which applications do not count. This covers 32 of them. */
#define LOCAL_PADDING_BYTES (32 * MICA_KERNEL_ALIGNMENT)
/* The driver spreads a context's streams over this many queues of the hardware. */
#define HARDWARE_QUEUES 8

static const char *obstacle(void)
{
	int version = 0;

	cuda.version(&version);
	if (version < MICA_PTX_DRIVER_VERSION)
		return "its driver is older than CUDA 12.1";
	if (cuda_attribute(CUDA_CAPABILITY_MAJOR) * 10 + cuda_attribute(CUDA_CAPABILITY_MINOR) <
	    MICA_PTX_COMPUTE_CAPABILITY)
		return "its compute capability is below 7.5";
	if (!cuda_attribute(CUDA_SHARES_MANAGED_MEMORY) ||
	    !cuda_attribute(CUDA_USES_HOST_ADDRESSES))
		return "it cannot share addresses with the host";
	if (cuda_attribute(CUDA_COMPUTE_MODE) == CUDA_COMPUTE_PROHIBITED)
		return "its compute mode prohibits all use";
	return NULL;
}

/* If a card is there but cannot be used, this prints why. */
static bool find_card(void)
{
	int result;

	if (!cuda_load())
		return false;
	pthread_atfork(NULL, NULL, card_lose);
	result = cuda.init(0);
	if (result == CUDA_NO_DEVICE ||
	    cuda_check(result ?: cuda.device_get(&cuda_device, 0), "starting"))
		return false;
	if (obstacle()) {
		mica_log("the NVIDIA device is left out: %s", obstacle());
		return false;
	}
	return cuda_attribute(CUDA_MULTIPROCESSORS);
}

static const char *probe(struct engine_caps *caps, bool instrumented)
{
	size_t memory_bytes = 0;

	/* A tool's probes are calls to the host. */
	if (instrumented)
		return "kernels on a card cannot be instrumented";
	if (!find_card())
		return "no usable NVIDIA card was found";
	cuda.device_name(caps->name, sizeof(caps->name), cuda_device);
	cuda.device_memory(&memory_bytes, cuda_device);
	caps->isa = MICA_ISA_PTX;
	caps->compute_units = cuda_attribute(CUDA_MULTIPROCESSORS);
	caps->max_streams = HARDWARE_QUEUES;
	caps->vector_bytes = MICA_WARP_ITEMS * sizeof(float);
	caps->local_bytes = cuda_attribute(CUDA_MAX_SHARED_BYTES) - LOCAL_PADDING_BYTES;
	caps->clock_mhz = cuda_attribute(CUDA_CLOCK_KHZ) / 1000;
	caps->memory_clock_mhz = cuda_attribute(CUDA_MEMORY_CLOCK_KHZ) / 1000;
	caps->memory_bus_bits = cuda_attribute(CUDA_MEMORY_BUS_BITS);
	caps->corrects_errors = cuda_attribute(CUDA_HAS_ECC);
	caps->memory_bytes = memory_bytes;
	caps->cache_bytes = cuda_attribute(CUDA_L2_BYTES);
	return NULL;
}

static const struct engine_memory_ops memory_ops = {
	.create = card_memory_create,
	.destroy = card_memory_destroy,
	.used_bytes = card_memory_used,
	.free_bytes = card_free_bytes,
	.kind_at = card_memory_kind_at,
	.mirror = card_memory_mirror,
	.claim = card_memory_claim,
	.describe = card_memory_describe,
	.copy = cuda_copy_now,
	.lend_to_host = card_lend_to_host,
};

const struct engine cuda_engine = {
	.name = "cuda",
	.device_noun = "NVIDIA device",
	.short_noun = "card",
	.unit_noun = "multiprocessor",
	.caps = { .is_gpu = true,
		  .times_copies = true,
		  .max_group_items = MICA_PTX_MAX_GROUP_ITEMS,
		  .max_group_depth = MICA_PTX_MAX_GROUP_DEPTH,
		  .cache_line_bytes = 128 },
	.programs = &card_programs,
	.memory = &memory_ops,
	.probe = probe,
	.busy_ns = card_busy_ns,
	.is_lost = card_is_lost,
	.lose = card_lose,
	.create_channel = card_channel_create,
	.has_ended = card_channel_has_ended,
	.destroy_channel = card_channel_destroy,
	.kick = card_channel_kick,
	.wait = card_channel_wait,
	.before_submit = card_channel_expect_help,
	.after_submit = card_channel_help,
};
