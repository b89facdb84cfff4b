/* SPDX-License-Identifier: MIT */
/* For tests of the runtime alone: kernels written in C, and short ways to submit. */
#ifndef MICA_TESTS_RUNTIME_FIXTURE_H
#define MICA_TESTS_RUNTIME_FIXTURE_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/macros.h"
#include "runtime/submit/command_list.h"
#include "runtime/sync/event.h"
#include "runtime/submit/queue.h"

#define assert_ok(call) assert_int_equal(call, MICA_OK)
/* How long a test waits for what must happen. */
#define PATIENCE_NS (60 * NS_PER_SECOND)

#define assert_eventually(condition)                                                       \
	do {                                                                               \
		for (uint64_t end = mica_deadline(PATIENCE_NS); !(condition); usleep(100)) \
			assert_true(mica_clock_ns() < end);                                \
	} while (0)

/* A kernel whose argument block is one pointer. */
struct c_kernel {
	struct mica_program_info program_info;
	struct mica_program program;
	struct mica_kernel_info info;
	struct mica_kernel *kernel;
	void *argument;
};

static inline struct c_kernel *c_kernel_create(mica_kernel_entry *entry, void *argument)
{
	struct c_kernel *c = calloc(1, sizeof(*c));

	mica_object_init(&c->program.object, NULL);
	c->program.binary.program = &c->program_info;
	c->program.dev = mica_host_device();
	c->info = (struct mica_kernel_info){ .argument_bytes = sizeof(argument), .lanes = 8 };
	c->argument = argument;
	c->kernel = malloc(sizeof(*c->kernel));
	*c->kernel = (struct mica_kernel){ .program = &c->program,
					   .info = &c->info,
					   .name = "c",
					   .code = entry,
					   .arguments = (void *)&c->argument };
	return c;
}

static inline void c_kernel_destroy(struct c_kernel *c)
{
	assert_eventually(c->program.object.references == 1);
	free(c->kernel);
	free(c);
}

static inline void *c_argument(const void *arguments)
{
	return *(void *const *)arguments;
}

static inline struct mica_command launch_of(const struct c_kernel *c, uint64_t groups)
{
	return (struct mica_command){
		.kind = MICA_COMMAND_LAUNCH,
		.launch = { c->kernel,
			    { .dimensions = 1, .local = { 1, 1, 1 }, .global = { groups, 1, 1 } } },
	};
}

static inline struct mica_command call_of(void (*function)(void *data), void *data)
{
	return (struct mica_command){ .kind = MICA_COMMAND_CALL, .call = { function, data } };
}

static inline void increment(void *counter)
{
	++*(atomic_int *)counter;
}

static inline struct mica_queue *new_queue(struct mica_queue_desc desc)
{
	struct mica_queue *queue;

	if (!desc.dev)
		desc.dev = mica_host_device();
	assert_ok(mica_queue_create(&desc, &queue));
	return queue;
}

static inline void finish_and_destroy(struct mica_queue *queue)
{
	assert_ok(mica_queue_wait_idle(queue, MICA_FOREVER));
	mica_queue_destroy(queue);
}

static inline struct mica_event *new_user_event(void)
{
	struct mica_event *event;

	assert_ok(mica_event_create_user(&event));
	return event;
}

/* Any of @command, @wait and @signal may be NULL. */
#define SUBMISSION(command, wait, signal_)                                    \
	(&(struct mica_submission){ .commands = (command),                    \
				    .command_count = (command) != NULL,       \
				    .waits = (struct mica_event *[]){ wait }, \
				    .wait_count = (wait) != NULL,             \
				    .signal = (signal_) })

static inline void submit(struct mica_queue *queue, struct mica_command command,
			  struct mica_event *wait)
{
	const struct mica_command *commands = &command;

	assert_ok(mica_queue_submit(queue, SUBMISSION(commands, wait, NULL)));
}

static inline struct mica_event *
submit_with_event(struct mica_queue *queue, struct mica_command command, struct mica_event *wait)
{
	const struct mica_command *commands = &command;
	struct mica_event *event;

	assert_ok(mica_event_create(true, &event));
	assert_ok(mica_queue_submit(queue, SUBMISSION(commands, wait, event)));
	return event;
}

/* Unless the environment says otherwise, which is how other shapes are tested. */
static inline void use_two_tiles_of_two_threads(void)
{
	setenv("MICA_THREADS", "4", false);
	setenv("MICA_TILES", "2", false);
}

#endif
