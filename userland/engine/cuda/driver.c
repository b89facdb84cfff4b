// SPDX-License-Identifier: MIT
#include "engine/cuda/driver.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "abi/ptx.h"
#include "base/log.h"
#include "engine/cuda/card.h"

#define CONTROL_DEVICE "/dev/nvidiactl"
#define LIBRARY "libcuda.so.1"
#define CUDA_NO_DEVICE 100

struct cuda_functions cuda;

static struct card card;
static int device;
static struct cuda_context *context;
static int context_error;
static atomic_bool lost;

/* The errors after which the driver refuses all further work of the process. */
static bool is_fatal(int result)
{
	static const int fatal[] = {
		CUDA_SHUTTING_DOWN,
		214, /* an error that ECC cannot correct */
		700, /* an illegal address */
		702, /* a display's watchdog */
		709, /* the context was destroyed */
		710, /* an assertion */
		714, /* the hardware's stack */
		715, /* an illegal instruction */
		716, /* a misaligned address */
		717, /* the wrong address space */
		718, /* a bad program counter */
		719, /* any other exception */
		999, /* unknown */
	};

	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		if (result == fatal[i])
			return true;
	return false;
}

int cuda_check(int result, const char *what)
{
	const char *name = NULL, *text = NULL;

	if (likely(!result))
		return 0;
	cuda.error_name(result, &name);
	cuda.error_text(result, &text);
	if (is_fatal(result)) {
		if (!atomic_exchange(&lost, true) && result != CUDA_SHUTTING_DOWN)
			mica_log("the NVIDIA device is lost: %s (%s)", text ?: "an unknown error",
				 name ?: "");
		return -EIO;
	}
	if (what || result != CUDA_OUT_OF_MEMORY)
		mica_log("%s failed on the NVIDIA device: %s (%s)", what ?: "an allocation",
			 text ?: "an unknown error", name ?: "");
	return result == CUDA_OUT_OF_MEMORY ? -ENOMEM : -EINVAL;
}

static bool load_library(void)
{
#define CUDA_SYMBOL(name, symbol, ...) { #symbol, (void **)&cuda.name },
	static const struct {
		const char *symbol;
		void **function;
	} functions[] = { CUDA_FUNCTIONS(CUDA_SYMBOL) };
	void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);

	for (size_t i = 0; library && i < ARRAY_SIZE(functions); i++) {
		*functions[i].function = dlsym(library, functions[i].symbol);
		if (!*functions[i].function) {
			mica_log("the NVIDIA device is left out: " LIBRARY " has no %s",
				 functions[i].symbol);
			return false;
		}
	}
	return library;
}

static unsigned int attribute(enum cuda_device_attribute name)
{
	int value = 0;

	cuda.device_attribute(&value, name, device);
	return value;
}

static const char *obstacle(void)
{
	int version = 0;

	cuda.version(&version);
	if (version < MICA_PTX_DRIVER_VERSION)
		return "its driver is older than CUDA 12.1";
	if (attribute(CUDA_CAPABILITY_MAJOR) * 10 + attribute(CUDA_CAPABILITY_MINOR) <
	    MICA_PTX_COMPUTE_CAPABILITY)
		return "its compute capability is below 7.5";
	if (!attribute(CUDA_SHARES_MANAGED_MEMORY) || !attribute(CUDA_USES_HOST_ADDRESSES))
		return "it cannot share addresses with the host";
	return NULL;
}

static void probe(void)
{
	size_t memory_bytes = 0;
	int result;

	if (access(CONTROL_DEVICE, F_OK) || !load_library())
		return;
	pthread_atfork(NULL, NULL, card_lose);
	result = cuda.init(0);
	if (result == CUDA_NO_DEVICE ||
	    cuda_check(result ?: cuda.device_get(&device, 0), "starting"))
		return;
	if (obstacle()) {
		mica_log("the NVIDIA device is left out: %s", obstacle());
		return;
	}
	cuda.device_memory(&memory_bytes, device);
	card = (struct card){
		.multiprocessors = attribute(CUDA_MULTIPROCESSORS),
		.clock_mhz = attribute(CUDA_CLOCK_KHZ) / 1000,
		.memory_clock_mhz = attribute(CUDA_MEMORY_CLOCK_KHZ) / 1000,
		.memory_bus_bits = attribute(CUDA_MEMORY_BUS_BITS),
		.cache_bytes = attribute(CUDA_L2_BYTES),
		.local_bytes = attribute(CUDA_MAX_SHARED_BYTES),
		.corrects_errors = attribute(CUDA_HAS_ECC),
		.memory_bytes = memory_bytes,
	};
	cuda.device_name(card.name, sizeof(card.name), device);
}

const struct card *card_find(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, probe);
	return card.multiprocessors ? &card : NULL;
}

bool card_is_lost(void)
{
	return atomic_load_explicit(&lost, memory_order_relaxed);
}

void card_lose(void)
{
	lost = true;
}

static void open_context(void)
{
	context_error = cuda_check(cuda.context_retain(&context, device), "opening a context");
}

int cuda_enter(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (card_is_lost())
		return -EIO;
	pthread_once(&once, open_context);
	return context_error ?: cuda_check(cuda.context_push(context), "entering the context");
}

void cuda_leave(const int *error)
{
	struct cuda_context *left;

	if (!*error)
		cuda.context_pop(&left);
}

uint64_t card_free_bytes(void)
{
	size_t free_bytes, total_bytes;
	CUDA_SCOPE(error);

	return error || cuda_check(cuda.memory_left(&free_bytes, &total_bytes), NULL) ? 0 :
											free_bytes;
}

int cuda_copy_now(void *to, const void *from, size_t bytes)
{
	CUDA_SCOPE(error);

	return error ?:
		       cuda_check(cuda.copy(to, from, bytes, CUDA_THREAD_STREAM) ?:
					  cuda.stream_wait(CUDA_THREAD_STREAM),
				  "a copy");
}
