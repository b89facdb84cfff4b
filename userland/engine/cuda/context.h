/* SPDX-License-Identifier: MIT */
/* The CUDA context that the engine works in, and what it means when a call in it fails. */
#ifndef MICA_ENGINE_CUDA_CONTEXT_H
#define MICA_ENGINE_CUDA_CONTEXT_H

#include <stdint.h>

#include "engine/cuda/driver.h"

/* A fault on the card, or a fork, ends all use of it by this process. */
bool card_is_lost(void);
void card_lose(void);
/* The bytes of its memory that no process has. */
uint64_t card_free_bytes(void);

struct cuda_scope {
	int error;
	enum cuda_capture_mode outer_mode;
};

/*
 * Make the engine's context the calling thread's until the end of the scope, creating it the first
 * time. @name is then 0 or a negative errno. What the application has set for the thread is put back.
 */
#define CUDA_SCOPE(name)                                                                    \
	__attribute__((cleanup(cuda_leave))) const struct cuda_scope scope_ = cuda_enter(); \
	const int name = scope_.error
struct cuda_scope cuda_enter(void);
void cuda_leave(const struct cuda_scope *scope);
/* Leave the context and enter it again, around application code on a channel's thread. */
void cuda_step_out(void);
int cuda_step_in(void);
/* False once the application has reset a context that it shares with the engine. */
bool cuda_context_exists(void);

/*
 * Turn @result into 0 or a negative errno, and print the cause of a failure after @what, which may
 * be NULL to keep quiet about a lack of memory. A fault loses the card, and gives -EIO.
 */
int cuda_check(int result, const char *what);

/* In a scope: a stream that nothing else uses. */
int cuda_borrow_stream(struct cuda_stream **stream);
/* Wait for its work and give it back. Return @error, or else that of the wait. */
int cuda_return_stream(struct cuda_stream *stream, int error);
/* Copy between any two addresses, and wait for that. */
int cuda_copy_now(void *to, const void *from, size_t bytes);
/* How long to sleep between two polls when the card has worked for @waited_ns: 0 at first. */
uint64_t cuda_backoff_ns(uint64_t waited_ns);

#endif
