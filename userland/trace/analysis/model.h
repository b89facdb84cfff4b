/* SPDX-License-Identifier: MIT */
/*
 * The state of one traced process, as its calls are replayed in the order in which they returned.
 *
 * The dependency graph is held in a reduced form. A queue's commands have positions from 1, which
 * are its implicit edges. An event names a position. Each object knows the last position that used
 * it on each queue, which gives the edges that run through memory.
 *
 * Calls between the files go one way: replay.c, then creation.c, arguments.c and commands.c, then
 * submission.c, waits.c, and last objects.c and reach.c.
 */
#ifndef MICA_TRACE_ANALYSIS_MODEL_H
#define MICA_TRACE_ANALYSIS_MODEL_H

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <level_zero/ze_api.h>

#include "trace/analysis/report.h"

struct model {
	struct report *report;
	struct process *process;
	GHashTable *objects; /* the live ones, by handle and kind */
	GTree *allocations; /* by address */
	GHashTable *short_handles; /* for .atp: memory objects by the low half of their handle */
	GPtrArray *watched; /* the queues with waits that a later call could still prove needed */
	/* Of the live queues that run commands. If there is just one, the sum is its address. */
	uintptr_t queue_address_sum;
	size_t live_queues;
	size_t queues_made;
	size_t shared_objects; /* live memory that the host reaches */
	bool all_kernels_are_indirect, has_aliasing_commands;
	/* The first kernel that was launched without our knowing its code, and if others were. */
	const char *unknown_kernel;
	bool has_more_unknown_kernels;
	uint64_t untraced_objects; /* objects that were used but not seen created */
	GArray *accesses, *waits; /* scratch for the command at hand */
};

struct object {
	uint64_t handle;
	uint64_t created_ns;
	/* Where it was made, which is NULL if the trace does not show that. */
	struct group *origin;
	const struct thread *thread;
	uint64_t sequence;
	GArray *uses; /* of struct use, or NULL */
	uint32_t references; /* the program's */
	uint32_t holds; /* from other objects of the model; the last one frees it */
	uint8_t kind;
	/* The host sees what commands do to it, without a command that reads it back. */
	bool is_shared;
	bool is_read_only;
	bool is_counted; /* in shared_objects */
};

struct use {
	struct queue *queue;
	uint64_t last, last_write; /* positions */
};

/* A memory object or an allocation. */
struct memory {
	struct object object;
	struct memory *whole; /* what it is a part or a view of, or NULL */
	uint64_t size; /* of an allocation */
	uint64_t maps;
};

struct reach {
	unsigned int flags; /* enum mica_reach */
	GHashTable *addresses; /* for reach_has_address() */
};

struct program {
	struct object object;
	GHashTable *kernels; /* of struct reach, by name, or NULL */
	bool is_unknown; /* some build of it may have any code */
};

struct kernel_argument {
	struct memory *memory;
	bool is_host; /* it may point to the host's memory */
	bool may_alias_all; /* it may be a memory object that we do not know */
};

struct kernel {
	struct object object;
	const char *name;
	struct program *program;
	GArray *arguments;
	bool is_indirect; /* it may reach allocations that are not among its arguments */
	bool is_opaque; /* it may reach anything, the host's memory included */
};

/* An event or a fence. A command buffer is one too, and uses only @queue. */
struct event {
	struct object object;
	struct queue *queue; /* of the last command that signals it, or NULL */
	uint64_t position;
	bool is_whole; /* all commands before that one have ended too */
	const struct lane *lane; /* where and when that command ended, if known */
	uint64_t end_ns;
};

struct access {
	struct object *object;
	bool writes;
};

struct command {
	const char *name;
	enum trace_role role;
	bool is_kernel;
	bool is_host_visible; /* the host can see its end, even if none of its objects is shared */
	bool may_alias_all; /* it may touch any memory */
	bool is_indirect;
	bool is_full_barrier;
	uint64_t number; /* for its times; in a list, from 1 within that list */
	struct event *signal;
	struct access *accesses;
	struct event **waits; /* NULL for one that is not known */
	size_t access_count, wait_count;
	struct group *redundant_before; /* a barrier or wait just before it that orders nothing */
};

struct wait {
	struct group *group;
	struct occurrence occurrence;
	uint64_t covers; /* the last position that it waits for */
	bool is_whole; /* and for all before that */
	bool is_ordered; /* the queue orders whatever follows after what it covers */
	bool is_followed, is_measured;
};

#define MOST_QUEUE_LANES 8

struct queue {
	struct object object;
	struct model *model;
	bool is_in_order, is_synchronous;
	GArray *recorded; /* of struct command, if it is a list that runs later */
	uint64_t recorded_numbers;

	uint64_t count; /* of commands */
	const char *last_name;
	bool ends_with_barrier;
	uint64_t last_call_ns;
	/* An event orders its next commands after this position of the queue with this number. */
	unsigned int after_queue;
	uint64_t after_position;
	struct wait *barrier; /* its last command, if that is a barrier that orders nothing */

	/* The state of waits.c, whose opening comment explains the terms. */
	const struct thread *user; /* the last thread to use the queue */
	bool has_many_users, is_watched, is_retired;
	uint64_t settled, first_hazard, last_hazard, last_aliasing; /* positions, or 0 */
	/* The last positions that other threads enqueued, and that a wait in @tallies covers. */
	uint64_t foreign_through, tallied_through;
	GArray *pending; /* of struct wait, from @first_pending on */
	size_t first_pending;
	GHashTable *tallies; /* by group */

	/* The device's side. */
	uint64_t clock_offset;
	const struct lane *end_lane;
	uint64_t end_ns; /* of the last command */
	bool has_end;
	unsigned int number;
	struct lane *lanes[MOST_QUEUE_LANES];
};

/* objects.c */
struct model *model_new(struct report *report, struct process *process);
/* Report what leaked if @report_leaks, and free the model. No queue may still be watched. */
void model_free(struct model *model, bool report_leaks);
void *object_find(struct model *model, enum trace_kind kind, uint64_t handle);
/* If the handle is new, an object of which nothing is known. NULL only for a null handle. */
void *object_get(struct model *model, enum trace_kind kind, uint64_t handle);
/* The allocation that holds @address, or NULL. */
struct memory *allocation_at(struct model *model, uint64_t address);
void *object_hold(void *object);
void object_drop(void *pointer);
/* Return the new object. */
void *object_create(struct model *model, const struct call *call, enum trace_kind kind,
		    uint64_t handle);
/* Drop one of the program's references. */
void object_release(struct model *model, struct object *object);
void object_share(struct model *model, struct object *object);
/* Forget the commands that @list has recorded. */
void list_reset(struct queue *list);

/* The object whose bytes @memory has. */
static inline struct memory *whole_of(struct memory *memory)
{
	return memory->whole ?: memory;
}

/* creation.c */
void follow_creation(struct model *model, const struct call *call);
void follow_build(struct model *model, const struct call *call);

/* arguments.c */
void kernel_set_argument(struct kernel *kernel, size_t index, struct kernel_argument value);
void follow_argument(struct model *model, const struct call *call);

/* reach.c */
void program_note_creation(struct program *program, const struct call *call);
void program_note_build(struct program *program, const struct call *call);
/* NULL if @kernel may do anything. */
const struct reach *reach_of(const struct model *model, const struct kernel *kernel);
/* Whether the kernel uses this word of eight bytes, in this argument, as an address. */
bool reach_has_address(const struct reach *reach, uint64_t argument, uint64_t word);

/* commands.c */
void follow_command(struct model *model, const struct call *call);

/* submission.c */
void queue_submit(struct queue *queue, const struct command *command, uint64_t number,
		  const struct call *call);
/* The queue's last command makes @access. */
void queue_note_use(struct queue *queue, const struct access *access, const struct thread *thread);
/* The queue's last command signals @event, and all before it have ended by then if @is_whole. */
void queue_signal(struct queue *queue, struct event *event, bool is_whole);
/* The host goes on to rely on the end of every command that used @object. */
void host_needs(struct object *object, const struct thread *thread);

/* waits.c */
enum reliance {
	RELY_EXACTLY, /* on the command at this position */
	RELY_UP_TO, /* on any of the commands up to it */
};

void queue_enter(struct queue *queue, const struct thread *thread);
void queue_add_hazard(struct queue *queue, uint64_t position);
void queue_rely(struct queue *queue, uint64_t position, enum reliance reliance,
		const struct thread *thread);
/* A call that is not reported as redundant has waited for all commands up to @position. */
void queue_settle(struct queue *queue, uint64_t position);
void queue_judge_wait(struct queue *queue, struct wait wait, bool is_needed);
/* Call these before the queue counts @command. @start_ns is NULL if it has no times. */
void queue_follow_waits(struct queue *queue, const struct command *command);
void queue_measure_waits(struct queue *queue, const uint64_t *start_ns);
/* Make the verdicts on its waits final, and stop watching it. */
void queue_retire(struct queue *queue);

#endif
