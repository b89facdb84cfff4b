// SPDX-License-Identifier: MIT
/* Each call goes to the part of the model that its role concerns. Waits are recognised here. */
#include "trace/analysis/replay.h"

#include <inttypes.h>

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <level_zero/ze_api.h>

#include "trace/analysis/model.h"

static struct wait wait_of(struct model *model, const struct call *call)
{
	return (struct wait){ .group = report_group(model->report, GROUP_REDUNDANT, call),
			      .occurrence = occurrence_of(call) };
}

static void wait_for_queue(struct queue *queue, const struct call *call, struct wait wait)
{
	queue_enter(queue, call->thread);
	wait.covers = queue->count;
	wait.is_whole = true;
	if (queue->has_end && queue->end_ns > wait.occurrence.start)
		report_edge(queue->model->report,
			    &(struct edge){ EDGE_HOST_WAIT, queue->end_lane, call->thread->lane,
					    queue->end_ns, call->end });
	queue_judge_wait(queue, wait, !queue->is_in_order && !is_level_zero(call));
}

static void wait_for_events(struct model *model, const struct call *call, struct wait wait,
			    const uint64_t *handles, size_t count)
{
	struct queue *queue = NULL;
	bool is_needed = call->flags & TRACE_CALL_CUT;

	for (size_t i = 0; i < count; i++) {
		const struct event *event = object_find(model, KIND_EVENT, handles[i]);

		if (!event || !event->queue || (queue && event->queue != queue)) {
			is_needed = true;
			continue;
		}
		is_needed |= event->object.is_shared;
		queue = event->queue;
		if (event->position > wait.covers) {
			wait.covers = event->position;
			wait.is_whole = event->is_whole;
		}
		if (event->end_ns > wait.occurrence.start)
			report_edge(model->report,
				    &(struct edge){ EDGE_HOST_WAIT, event->lane, call->thread->lane,
						    event->end_ns, call->end });
	}
	if (!queue) {
		wait.group->needed++;
		return;
	}
	queue_enter(queue, call->thread);
	queue_judge_wait(queue, wait, is_needed || (!queue->is_in_order && !is_level_zero(call)));

	for (size_t i = 0; is_needed && i < count; i++) {
		const struct event *event = object_find(model, KIND_EVENT, handles[i]);

		if (event && event->queue && event->is_whole) {
			queue_enter(event->queue, call->thread);
			queue_settle(event->queue, event->position);
		}
	}
}

static void follow_wait(struct model *model, const struct call *call, struct wait wait)
{
	const struct argument *events = argument_of(call, 'E');
	struct queue *queue = object_get(model, KIND_QUEUE, number_of(call, 'q'));

	if (call->type->function.role == ROLE_FINISH_DEVICE && model->live_queues == 1)
		queue = (struct queue *)model->queue_sum;
	if (queue && !queue->recorded)
		wait_for_queue(queue, call, wait);
	else if (has_parameter(call, 'o'))
		wait_for_events(model, call, wait, &argument_of(call, 'o')->number, 1);
	else
		wait_for_events(model, call, wait, events->items, events->count);
}

static void end_polls(struct thread *thread)
{
	if (thread->polls && g_hash_table_size(thread->polls))
		g_hash_table_remove_all(thread->polls);
}

static uint64_t polled_handle(const struct call *call)
{
	return number_of(call, 'o') ?: number_of(call, 'q');
}

static void poll_in_vain(const struct call *call)
{
	struct thread *thread = call->thread;
	gpointer handle = (gpointer)polled_handle(call);
	struct occurrence first = occurrence_of(call);

	if (!thread->polls)
		thread->polls = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	if (!g_hash_table_contains(thread->polls, handle))
		g_hash_table_insert(thread->polls, handle, g_memdup2(&first, sizeof(first)));
}

/* A call that found the work ended. It closes a busy loop if others before it did not. */
static void follow_success(struct model *model, const struct call *call, bool is_poll)
{
	GHashTable *polls = call->thread->polls;
	gpointer handle = (gpointer)polled_handle(call);
	const struct occurrence *first = polls ? g_hash_table_lookup(polls, handle) : NULL;
	struct wait wait = wait_of(model, call);
	struct object *object;

	if (first) {
		wait.occurrence.sequence = first->sequence;
		wait.occurrence.start = first->start;
		g_hash_table_remove(polls, handle);
	}
	if (!is_poll)
		end_polls(call->thread);
	if (!is_poll || first || call->repeats > 1) {
		wait.group->is_busy_loop |= is_poll;
		follow_wait(model, call, wait);
		return;
	}
	/* One look: the program may count on an earlier wait for its answer, or may not care. */
	wait.group->needed++;
	object = object_find(model, has_parameter(call, 'q') ? KIND_QUEUE : KIND_EVENT,
			     polled_handle(call));
	if (object)
		host_needs(object, call->thread);
}

static void follow_wait_or_poll(struct model *model, const struct call *call)
{
	bool is_poll = call->type->function.role == ROLE_POLL ||
		       (has_parameter(call, 'z') && !number_of(call, 'z'));
	int32_t status = is_level_zero(call) ? call->result : (int32_t)number_of(call, 'A');

	if (is_poll && !is_level_zero(call) &&
	    number_of(call, 'I') != CL_EVENT_COMMAND_EXECUTION_STATUS)
		return;
	if (status > 0) {
		poll_in_vain(call);
	} else if (!status) {
		follow_success(model, call, is_poll);
	} else {
		struct object *failed = object_find(model, KIND_EVENT, number_of(call, 'o'));

		wait_of(model, call).group->needed++;
		if (failed)
			host_needs(failed, call->thread);
	}
}

static void rely_on_all(struct model *model, const struct thread *thread, bool only_wild)
{
	for (size_t i = 0; i < model->watched->len; i++) {
		struct queue *queue = g_ptr_array_index(model->watched, i);

		queue_rely(queue, only_wild ? queue->last_wild : queue->count, RELY_UP_TO, thread);
	}
}

/* The object of a call that names memory by any address within it. */
static struct object *subject_of(struct model *model, const struct call *call)
{
	enum trace_kind kind = call->type->function.kind;
	uint64_t handle = number_of(call, 'o');

	return kind == KIND_ALLOCATION ? (struct object *)allocation_at(model, handle) :
					 object_find(model, kind, handle);
}

static void follow_need(struct model *model, const struct call *call)
{
	struct object *object = subject_of(model, call);
	struct event *event = (struct event *)object;

	if (!object)
		return;
	if (object->kind == KIND_MEMORY)
		object = &whole_of((struct memory *)object)->object;
	host_needs(object, call->thread);
	if (call->type->function.role == ROLE_RESET_EVENT) {
		object_drop(g_steal_pointer(&event->queue));
		event->lane = NULL;
	}
	if (call->type->function.role != ROLE_SHARE)
		return;
	object_share(model, object);
	if (object->kind == KIND_EVENT && event->queue)
		queue_add_hazard(event->queue, event->position);
	for (size_t i = 0; object->uses && i < object->uses->len; i++) {
		const struct use *use = &g_array_index(object->uses, struct use, i);

		queue_add_hazard(use->queue, use->last);
	}
}

static void follow_release(struct model *model, const struct call *call)
{
	enum trace_kind kind = call->type->function.kind;

	if (kind == KIND_ALLOCATION || (kind == KIND_MEMORY && is_level_zero(call)))
		rely_on_all(model, call->thread, true);
	object_release(model, call, kind, number_of(call, 'o'));
}

static void follow_retain(struct model *model, const struct call *call)
{
	enum trace_kind kind = call->type->function.kind;
	struct object *object = object_find(model, kind, number_of(call, 'o'));

	if (object)
		object->references++;
	else if (kind == KIND_MEMORY)
		object_get(model, kind, number_of(call, 'o'));
}

static void follow_indirection(struct model *model, const struct call *call)
{
	struct kernel *kernel = object_get(model, KIND_KERNEL, number_of(call, 'k'));

	if (kernel && is_level_zero(call))
		kernel->is_indirect = number_of(call, 'I');
	else if (kernel)
		kernel->is_opaque = true;
}

static void follow_queue_change(struct model *model, const struct call *call)
{
	struct queue *queue = object_get(model, KIND_QUEUE, number_of(call, 'q'));

	if (!queue)
		return;
	if (call->type->function.role == ROLE_RESET_LIST) {
		host_needs(&queue->object, call->thread);
		if (queue->recorded)
			list_reset(queue);
	} else if (number_of(call, 'f') & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) {
		queue_rely(queue, queue->count, RELY_UP_TO, call->thread);
		queue->is_in_order = false;
		queue->after_position = 0;
	}
}

static void go_blind(struct model *model, const char *verb, const char *function)
{
	g_autofree char *reason =
		g_strdup_printf("it %s %s, whose effects the trace does not show", verb, function);

	if (!model->process->blindness)
		model->process->blindness = report_text(model->report, reason);
}

static void follow_function_address(struct model *model, const struct call *call)
{
	const char *name = argument_of(call, 's')->text;
	/* Only our OpenCL layer can put itself between a program and such an address. */
	bool is_traced = !is_level_zero(call) && trace_function_named(name);

	if (is_traced || !(call->returned || number_of(call, 'O')))
		return;
	model->has_untraced_functions = true;
	if (could_affect_device(name))
		go_blind(model, "asks for", name);
}

static void follow(struct model *model, const struct call *call)
{
	switch (call->type->function.role) {
	case ROLE_PLAIN:
		break;
	case ROLE_CREATE:
	case ROLE_CREATE_SHARED:
	case ROLE_CREATE_LIST:
		follow_creation(model, call);
		break;
	case ROLE_RETAIN:
		follow_retain(model, call);
		break;
	case ROLE_RELEASE:
		follow_release(model, call);
		break;
	case ROLE_BUILD:
		follow_build(model, call);
		break;
	case ROLE_SET_ARGUMENT:
		follow_argument(model, call);
		break;
	case ROLE_SET_INDIRECT:
		follow_indirection(model, call);
		break;
	case ROLE_SET_QUEUE_PROPERTY:
	case ROLE_RESET_LIST:
		follow_queue_change(model, call);
		break;
	case ROLE_NEED:
	case ROLE_SHARE:
	case ROLE_RESET_EVENT:
		follow_need(model, call);
		break;
	case ROLE_MAKE_RESIDENT:
		model->all_kernels_are_indirect = true;
		break;
	case ROLE_HOST_SIGNAL:
		rely_on_all(model, call->thread, false);
		break;
	case ROLE_GET_FUNCTION:
		follow_function_address(model, call);
		break;
	case ROLE_UNFOLLOWABLE:
		go_blind(model, "calls", call->type->function.name);
		break;
	case ROLE_FINISH ... ROLE_POLL:
		follow_wait_or_poll(model, call);
		break;
	case ROLE_KERNEL ... ROLE_EXECUTE:
		end_polls(call->thread);
		follow_command(model, call);
		break;
	}
}

static bool is_wait(const struct call *call)
{
	enum trace_role role = call->type->function.role;

	return role >= ROLE_FINISH && role <= ROLE_POLL;
}

static void follow_failure(struct model *model, const struct call *call)
{
	struct occurrence occurrence = occurrence_of(call);

	tally_add(model->report, &report_group(model->report, GROUP_FAILURE, call)->tally,
		  &occurrence);
	if (is_wait(call))
		wait_of(model, call).group->needed++;
	/* The program meant to use what its waits have given it. */
	if (call->type->function.role == ROLE_NEED)
		follow_need(model, call);
}

void replay_call(struct report *report, struct call *call)
{
	struct process *process = call->thread->process;
	struct span span = { SPAN_CALL,	  call->thread->lane, call->type->function.name,
			     call->start, call->end,	      call };

	if (!process->model)
		process->model = model_new(report, process);
	call->sequence = ++call->thread->calls;
	report->calls++;
	if (call_failed(call))
		span.kind = SPAN_FAILED;
	else if (is_wait(call) || number_of(call, 'b'))
		span.kind = SPAN_WAIT;
	report_span(report, &span);

	if (call_failed(call))
		follow_failure(process->model, call);
	else if (!call->result || is_wait(call) || call->type->function.role == ROLE_NEED)
		follow(process->model, call);
}

void replay_end(struct report *report, struct process *process, const char *path)
{
	g_autofree char *name = describe_process(process);
	struct model *model = g_steal_pointer(&process->model);

	if (!model)
		return;
	if (process->blindness)
		report_note(report, "%s: the waits of %s are not judged: %s.", path, name,
			    process->blindness);
	if (model->strangers) {
		report->is_partial = true;
		report_note(report,
			    "%s: %s uses %" PRIu64
			    " object%s whose creation is not in the trace, so "
			    "the trace may be partial. Waits on such a queue are not judged.",
			    path, name, model->strangers, model->strangers == 1 ? "" : "s");
	}
	model_free(model, process->has_exited);
}
