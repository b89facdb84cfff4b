// SPDX-License-Identifier: MIT
/*
 * The device times of Level Zero commands. They come from the event that a command signals: the
 * program's, whose pool we give timestamps, or one of ours where it passes none. They are fetched
 * after the program has waited, and before it resets or destroys the event.
 *
 * One lock guards all of this. No call that can wait for the device is made under it.
 */
#include "base/list.h"
#include "trace/record/level_zero_internal.h"

#define POOL_EVENTS 64
/* All pending runs are swept when there are twice as many as the last sweep left, plus this. */
#define SWEEP_STEP 64

/* Timers, contexts and lists start with their handle, for find_handle(). */

/* The means to time one command. */
struct timer {
	ze_event_handle_t event; /* NULL once the program's has gone to another command */
	struct pool *pool; /* if the event is ours */
	struct list *list;
	struct list_head in_list; /* or among the context's spare timers */
	struct list_head pending; /* empty unless a run's times are yet to be fetched */
	uint64_t command, submitted_ns; /* of that run */
};

struct pool {
	struct pool *next;
	ze_event_pool_handle_t handle;
	unsigned int used;
	struct timer timers[POOL_EVENTS];
};

struct context {
	ze_context_handle_t handle;
	struct pool *pools;
	struct list_head spare;
	unsigned int lists;
};

struct list {
	ze_command_list_handle_t handle;
	struct context *context;
	struct device_clock *clock;
	bool is_immediate;
	/* It was submitted again before it had ended, so its events may hold either run's times. */
	bool overlaps;
	ze_command_queue_handle_t queue; /* of its last submission */
	struct list_head timers;
	uint64_t timer_count;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* Trees, by handle. @borrowed has the timers that use the program's events. */
static void *contexts, *lists, *borrowed;
static struct list_head pending = LIST_INITIALIZER(pending);
static size_t pending_count, sweep_at;

/* The parent's events mean nothing to a forked child, and the lock may be held. */
static void forget_all(void)
{
	pthread_mutex_init(&lock, NULL);
	contexts = lists = borrowed = NULL;
	list_init(&pending);
	pending_count = sweep_at = 0;
}

__attribute__((constructor)) static void prepare_for_fork(void)
{
	pthread_atfork(NULL, NULL, forget_all);
}

static void give_up_run(struct timer *timer)
{
	pending_count -= !list_empty(&timer->pending);
	list_del(&timer->pending);
}

static void start_run(struct timer *timer, uint64_t command, uint64_t submitted_ns)
{
	give_up_run(timer);
	timer->command = command;
	timer->submitted_ns = submitted_ns;
	list_add_tail(&timer->pending, &pending);
	pending_count++;
}

static void free_timer(struct timer *timer)
{
	give_up_run(timer);
	if (timer->pool) {
		ze_loader.zeEventHostReset(timer->event);
		list_move_tail(&timer->in_list, &timer->list->context->spare);
		return;
	}
	if (timer->event)
		tdelete(timer, &borrowed, compare_handles);
	list_del(&timer->in_list);
	free(timer);
}

/* Record the times of @timer's run. Return false if it has yet to end. */
static bool fetch_times(struct recorder *recorder, struct timer *timer)
{
	struct device_clock *clock = timer->list->clock;
	ze_kernel_timestamp_result_t stamps;
	ze_result_t result;

	if (list_empty(&timer->pending))
		return true;
	result = ze_loader.zeEventQueryKernelTimestamp(timer->event, &stamps);
	if (result == ZE_RESULT_NOT_READY)
		return false;
	if (!result) {
		uint64_t start =
			device_clock_to_host(clock, stamps.global.kernelStart, timer->submitted_ns);

		record_times(recorder, timer->command, 0, start,
			     start + device_clock_duration(clock, stamps.global.kernelStart,
							   stamps.global.kernelEnd));
	}
	give_up_run(timer);
	return true;
}

/* @idle_queue is one that is known to have ended its work, or NULL. */
static void sweep(struct recorder *recorder, bool whole, ze_command_queue_handle_t idle_queue)
{
	struct timer *timer, *after;

	whole |= pending_count >= sweep_at + SWEEP_STEP;
	list_for_each_entry_safe(timer, after, &pending, pending) {
		struct list *list = timer->list;

		if (list->overlaps && list->queue == idle_queue)
			list->overlaps = false;
		if (list->overlaps || !fetch_times(recorder, timer)) {
			if (!whole)
				return;
		} else if (list->is_immediate) {
			free_timer(timer);
		}
	}
	sweep_at = 2 * pending_count;
}

/* The program's event is about to lose its times. */
static void take_event_back(struct recorder *recorder, uintptr_t event, bool for_good)
{
	struct timer *timer = find_handle(&borrowed, event);

	if (!timer)
		return;
	if (!timer->list->overlaps)
		fetch_times(recorder, timer);
	give_up_run(timer);
	if (timer->list->is_immediate) {
		free_timer(timer);
	} else if (for_good) {
		tdelete(timer, &borrowed, compare_handles);
		timer->event = NULL;
	}
}

static struct timer *make_own_timer(struct context *context)
{
	const ze_event_pool_desc_t pool_desc = {
		.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
		.flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP,
		.count = POOL_EVENTS,
	};
	ze_event_desc_t desc = { .stype = ZE_STRUCTURE_TYPE_EVENT_DESC };
	struct pool *pool = context->pools;
	struct timer *timer;

	if (!list_empty(&context->spare))
		return list_first_entry(&context->spare, struct timer, in_list);
	if (!pool || pool->used == POOL_EVENTS) {
		pool = calloc(1, sizeof(*pool));
		if (!pool || ze_loader.zeEventPoolCreate(context->handle, &pool_desc, 0, NULL,
							 &pool->handle)) {
			free(pool);
			return NULL;
		}
		pool->next = context->pools;
		context->pools = pool;
	}
	desc.index = pool->used;
	timer = &pool->timers[pool->used];
	if (ze_loader.zeEventCreate(pool->handle, &desc, &timer->event))
		return NULL;
	pool->used++;
	timer->pool = pool;
	list_init(&timer->in_list);
	return timer;
}

static struct timer *borrow_event(struct recorder *recorder, ze_event_handle_t event)
{
	struct timer *timer = calloc(1, sizeof(*timer));

	take_event_back(recorder, (uintptr_t)event, true);
	if (timer)
		timer->event = event;
	if (!timer || !tsearch(timer, &borrowed, compare_handles)) {
		free(timer);
		return NULL;
	}
	list_init(&timer->in_list);
	return timer;
}

static void prepare_command(struct recorder *recorder, struct level_zero_call *call, int signal)
{
	struct list *list = find_handle(&lists, call->traced.arguments[0]);
	ze_event_handle_t *event = call->parameters[signal];
	enum trace_role role = trace_functions[call->traced.id].role;
	struct timer *timer = NULL;

	/* An event of ours would turn a barrier that the driver can drop into work. */
	if (role == ROLE_MARKER || role == ROLE_BARRIER || role == ROLE_EXECUTE || !list)
		take_event_back(recorder, (uintptr_t)*event, true);
	else
		timer = *event ? borrow_event(recorder, *event) : make_own_timer(list->context);
	if (!timer)
		return;
	timer->list = list;
	list_init(&timer->pending);
	list_move_tail(&timer->in_list, &list->timers);
	*event = timer->event;
	call->timer = timer;
}

static void finish_command(struct recorder *recorder, struct level_zero_call *call)
{
	struct timer *timer = call->timer;

	if (call->traced.result) {
		free_timer(timer);
	} else if (timer->list->is_immediate) {
		call->traced.command = recorder_number_commands(recorder, 1);
		start_run(timer, call->traced.command, call->traced.start);
		if (pending_count >= sweep_at + SWEEP_STEP)
			sweep(recorder, true, NULL);
	} else {
		call->traced.command = ++timer->list->timer_count;
	}
}

/* Fetch the times of each list's last run, and ready our events for the next. */
static void prepare_submission(struct recorder *recorder, const uintptr_t *handles, uint32_t count)
{
	for (uint32_t i = 0; handles && i < count; i++) {
		struct list *list = find_handle(&lists, handles[i]);
		struct timer *timer;

		if (!list || list->is_immediate)
			continue;
		list_for_each_entry(timer, &list->timers, in_list)
			list->overlaps |= !list->overlaps && !fetch_times(recorder, timer);
		list_for_each_entry(timer, &list->timers, in_list)
			if (timer->pool && list->queue && !list->overlaps)
				ze_loader.zeEventHostReset(timer->event);
	}
}

/* The timed commands of all the lists get consecutive numbers. */
static void finish_submission(struct recorder *recorder, struct traced_call *call)
{
	const uintptr_t *handles = (const uintptr_t *)call->arguments[2];
	uint32_t count = call->arguments[1];
	uint64_t total = 0, command;
	struct timer *timer;
	struct list *list;

	for (uint32_t i = 0; i < count; i++)
		if ((list = find_handle(&lists, handles[i])))
			total += list->timer_count;
	command = call->command = recorder_number_commands(recorder, total);
	for (uint32_t i = 0; i < count; i++) {
		list = find_handle(&lists, handles[i]);
		if (!list || list->is_immediate)
			continue;
		list->queue = (ze_command_queue_handle_t)call->arguments[0];
		list_for_each_entry(timer, &list->timers, in_list) {
			if (timer->event)
				start_run(timer, command, call->start);
			command++;
		}
	}
}

static void add_list(const struct traced_call *call)
{
	struct context *context = find_handle(&contexts, call->arguments[0]);
	struct list *list = calloc(1, sizeof(*list));

	if (!context && (context = calloc(1, sizeof(*context)))) {
		context->handle = (ze_context_handle_t)call->arguments[0];
		list_init(&context->spare);
		tsearch(context, &contexts, compare_handles);
	}
	if (list) {
		list->handle = *(ze_command_list_handle_t *)call->arguments[3];
		list->context = context;
		list->clock = device_clock_of((ze_device_handle_t)call->arguments[1]);
		list->is_immediate = call->id == ID_zeCommandListCreateImmediate;
		list_init(&list->timers);
		/* Any list that had this handle went with its context. */
		tdelete(list, &lists, compare_handles);
	}
	if (list && context && list->clock && tsearch(list, &lists, compare_handles))
		context->lists++;
	else
		free(list);
}

/*
 * The program resets or destroys the list, so its commands should have ended. If one has not, the
 * device may still signal our event, which is therefore never used again.
 */
static void empty_list(struct recorder *recorder, struct list *list)
{
	struct timer *timer, *after;

	list_for_each_entry_safe(timer, after, &list->timers, in_list) {
		if (fetch_times(recorder, timer) || !timer->pool) {
			free_timer(timer);
		} else {
			give_up_run(timer);
			list_del(&timer->in_list);
		}
	}
	list->timer_count = 0;
	list->overlaps = false;
	list->queue = NULL;
}

static void end_list(struct recorder *recorder, uintptr_t handle, bool is_destroyed)
{
	struct list *list = find_handle(&lists, handle);

	if (list)
		empty_list(recorder, list);
	if (list && is_destroyed) {
		list->context->lists--;
		tdelete(list, &lists, compare_handles);
		free(list);
	}
}

/* Our events stay if a list that holds some of them was never destroyed. */
static void end_context(struct recorder *recorder, uintptr_t handle)
{
	struct context *context = find_handle(&contexts, handle);
	struct timer *timer, *after;

	if (!context)
		return;
	list_for_each_entry_safe(timer, after, &pending, pending)
		if (timer->list->context == context && !fetch_times(recorder, timer))
			give_up_run(timer);
	tdelete(context, &contexts, compare_handles);
	if (context->lists)
		return;
	for (struct pool *pool = context->pools, *next; pool; pool = next) {
		next = pool->next;
		for (unsigned int i = 0; i < pool->used; i++)
			ze_loader.zeEventDestroy(pool->timers[i].event);
		ze_loader.zeEventPoolDestroy(pool->handle);
		free(pool);
	}
	free(context);
}

static void give_pool_timestamps(struct level_zero_call *call)
{
	const ze_event_pool_flags_t plain =
		ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
	const ze_event_pool_desc_t **desc = call->parameters[1];

	/* Other flags exclude timestamps, or have them already. */
	if (!*desc || (*desc)->flags & ~plain)
		return;
	call->pool = **desc;
	call->pool.flags = plain;
	*desc = &call->pool;
}

static bool matters_before(const struct trace_function *function)
{
	return function->role >= ROLE_KERNEL || function->role == ROLE_RELEASE ||
	       function->role == ROLE_RESET_EVENT || function->role == ROLE_RESET_LIST;
}

void level_zero_times_before(struct recorder *recorder, struct level_zero_call *call)
{
	const struct trace_function *function = &trace_functions[call->traced.id];
	const uintptr_t *arguments = call->traced.arguments;
	enum trace_function_id id = call->traced.id;
	int signal;

	call->timer = NULL;
	if (id == ID_zeEventPoolCreate)
		give_pool_timestamps(call);
	if (!matters_before(function))
		return;

	guard(mutex, &lock);
	if (function->role == ROLE_EXECUTE)
		prepare_submission(recorder, (const uintptr_t *)arguments[2], arguments[1]);
	if ((signal = trace_parameter(function, 'g')) >= 0)
		prepare_command(recorder, call, signal);
	else if (id == ID_zeEventHostReset || id == ID_zeEventDestroy)
		take_event_back(recorder, arguments[0], id == ID_zeEventDestroy);
	else if (id == ID_zeCommandListAppendEventReset)
		take_event_back(recorder, arguments[1], false);
	else if (id == ID_zeCommandListReset || id == ID_zeCommandListDestroy)
		end_list(recorder, arguments[0], id == ID_zeCommandListDestroy);
	else if (id == ID_zeContextDestroy)
		end_context(recorder, arguments[0]);
}

void level_zero_times_after(struct recorder *recorder, struct level_zero_call *call)
{
	struct traced_call *traced = &call->traced;
	enum trace_role role = trace_functions[traced->id].role;
	bool is_wait = trace_is_wait(role);
	bool makes_list = traced->id == ID_zeCommandListCreate ||
			  traced->id == ID_zeCommandListCreateImmediate;

	if (!call->timer && (traced->result || !(is_wait || makes_list || role == ROLE_EXECUTE)))
		return;
	guard(mutex, &lock);
	if (call->timer)
		finish_command(recorder, call);
	else if (makes_list)
		add_list(traced);
	else if (role == ROLE_EXECUTE)
		finish_submission(recorder, traced);
	else
		sweep(recorder, false,
		      role == ROLE_FINISH ? (ze_command_queue_handle_t)traced->arguments[0] : NULL);
}
