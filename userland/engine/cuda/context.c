// SPDX-License-Identifier: MIT
/*
 * The application may use CUDA itself, and then nearly always in the card's primary context. It can
 * reset that, set its flags and limits, wait for all of it, and capture its default streams. So the
 * engine has a context of its own, and uses no default stream. Only the rules for capturing graphs
 * reach across contexts, and each scope lifts them for its thread.
 *
 * A card in exclusive mode has room for one context. There the engine shares the primary one, and a
 * reset loses the card.
 */
#include "engine/cuda/context.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "base/guard.h"
#include "base/log.h"
#include "base/macros.h"

#define SPARE_STREAMS 32
#define BUSY_SPIN_NS (5 * NS_PER_MS)
/* A sleep between polls is the time waited so far over this, so it adds little latency. */
#define BACKOFF_DIVISOR 64
#define LONGEST_BACKOFF_NS NS_PER_MS

static atomic_bool lost;

/* The child of a fork has lost the card, and so never takes this. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct cuda_stream *spare_streams[SPARE_STREAMS];
static unsigned int spare_count;

/* Set once, under the lock, with the context last. */
static bool is_primary;
static unsigned long long primary_id;
static struct cuda_context *_Atomic context;

bool card_is_lost(void)
{
	return atomic_load_explicit(&lost, memory_order_relaxed);
}

void card_lose(void)
{
	lost = true;
}

/* Whether the context can do no more work, or none that could be trusted. */
static bool is_fatal(int result)
{
	static const int fatal[] = {
		CUDA_SHUTTING_DOWN,
		201, /* the context is not valid */
		214, /* an error that ECC cannot correct */
		220, /* the same on NVLink */
		226, /* an exception that the card has contained */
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
		721, /* a kernel kept its tensor memory */
		810, /* the MPS server has ended this client */
		911, /* another device has failed */
		999, /* unknown */
	};
	size_t free_bytes, total_bytes;

	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		if (result == fatal[i])
			return true;
	/* Drivers gain codes. What marks a fatal one is that even a harmless call then returns it. */
	return result != CUDA_OUT_OF_MEMORY &&
	       cuda.memory_left(&free_bytes, &total_bytes) == result;
}

int cuda_check(int result, const char *what)
{
	const char *name = NULL, *text = NULL;

	if (likely(!result))
		return 0;
	cuda.error_name(result, &name);
	cuda.error_text(result, &text);
	if (context && is_fatal(result)) {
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

static int create_context(struct cuda_context **created)
{
	int result;

	is_primary = cuda_attribute(CUDA_COMPUTE_MODE) == CUDA_COMPUTE_EXCLUSIVE;
	if (is_primary) {
		result = cuda.context_retain(created, cuda_device);
		return result ?: cuda.context_id(*created, &primary_id);
	}
	/* A new context is the thread's current one. */
	result = cuda.context_create(created, CUDA_CONTEXT_MAP_HOST, cuda_device);
	return result ?: cuda.context_pop(created);
}

/* A failure may pass, as when another process has the card or its memory. So each call tries anew. */
static int open_context(void)
{
	struct cuda_context *created = NULL;
	int error = 0;

	guard(mutex, &lock);
	if (!context)
		error = cuda_check(create_context(&created), "opening a context");
	if (!error && created)
		context = created;
	return error;
}

bool cuda_context_exists(void)
{
	unsigned long long id;
	int result;

	if (likely(!is_primary))
		return true;
	result = cuda.context_id(context, &id);
	if (!result && id == primary_id)
		return true;
	/* A reset keeps the context's handle, and gives it a new id when it is next used. */
	if (result)
		cuda_check(result, "looking for the context");
	if (!atomic_exchange(&lost, true))
		mica_log("the NVIDIA device is lost: the application has reset its only context");
	return false;
}

static int push_context(void)
{
	if (!cuda_context_exists())
		return -EIO;
	return cuda_check(cuda.context_push(context), "entering the context");
}

struct cuda_scope cuda_enter(void)
{
	struct cuda_scope scope = { 0, CUDA_CAPTURE_RELAXED };

	if (card_is_lost())
		return (struct cuda_scope){ .error = -EIO };
	scope.error = cuda_check(cuda.swap_capture_mode(&scope.outer_mode), "entering the context");
	if (scope.error)
		return scope;
	if (unlikely(!context))
		scope.error = open_context();
	if (!scope.error)
		scope.error = push_context();
	if (scope.error)
		cuda.swap_capture_mode(&(enum cuda_capture_mode){ scope.outer_mode });
	return scope;
}

void cuda_leave(const struct cuda_scope *scope)
{
	struct cuda_context *left;

	if (scope->error)
		return;
	cuda.context_pop(&left);
	cuda.swap_capture_mode(&(enum cuda_capture_mode){ scope->outer_mode });
}

void cuda_step_out(void)
{
	cuda_leave(&(struct cuda_scope){ 0, CUDA_CAPTURE_GLOBAL });
}

int cuda_step_in(void)
{
	cuda.swap_capture_mode(&(enum cuda_capture_mode){ CUDA_CAPTURE_RELAXED });
	return push_context();
}

uint64_t card_free_bytes(void)
{
	size_t free_bytes, total_bytes;
	CUDA_SCOPE(error);

	if (error || cuda_check(cuda.memory_left(&free_bytes, &total_bytes), NULL))
		return 0;
	return free_bytes;
}

int cuda_borrow_stream(struct cuda_stream **stream)
{
	pthread_mutex_lock(&lock);
	*stream = spare_count ? spare_streams[--spare_count] : NULL;
	pthread_mutex_unlock(&lock);
	if (*stream)
		return 0;
	return cuda_check(cuda.stream_create(stream, CUDA_STREAM_NON_BLOCKING, 0),
			  "creating a stream");
}

int cuda_return_stream(struct cuda_stream *stream, int error)
{
	/* After an error too: what was issued before it still uses the caller's memory. */
	int outcome = cuda_check(cuda.stream_wait(stream), "a copy");
	bool has_room;

	pthread_mutex_lock(&lock);
	has_room = spare_count < SPARE_STREAMS;
	if (has_room)
		spare_streams[spare_count++] = stream;
	pthread_mutex_unlock(&lock);
	if (!has_room)
		cuda.stream_destroy(stream);
	return error ?: outcome;
}

int cuda_copy_now(void *to, const void *from, size_t bytes)
{
	struct cuda_stream *stream;
	CUDA_SCOPE(scope_error);
	int error = scope_error ?: cuda_borrow_stream(&stream);

	if (error)
		return error;
	return cuda_return_stream(stream, cuda_check(cuda.copy(to, from, bytes, stream), "a copy"));
}

uint64_t cuda_backoff_ns(uint64_t waited_ns)
{
	return waited_ns < BUSY_SPIN_NS ? 0 : MIN(waited_ns / BACKOFF_DIVISOR, LONGEST_BACKOFF_NS);
}
