// SPDX-License-Identifier: MIT
/* Each call goes to the part of the model that its role concerns. Waits are recognised here. */
#include <inttypes.h>

#include "trace/analysis/model.h"
#include "trace/analysis/reader.h"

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
		queue = (struct queue *)model->queue_address_sum;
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

static void follow_pending_poll(const struct call *call)
{
	struct thread *thread = call->thread;
	gpointer handle = (gpointer)polled_handle(call);
	struct occurrence first = occurrence_of(call);

	if (!thread->polls)
		thread->polls = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	if (!g_hash_table_contains(thread->polls, handle))
		g_hash_table_insert(thread->polls, handle, g_memdup2(&first, sizeof(first)));
}

/* A wait or poll that found the work complete. After polls that did not, it ends a busy loop. */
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
	/* A lone poll may have succeeded only thanks to an earlier wait, which must then stay. */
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
		follow_pending_poll(call);
	} else if (!status) {
		follow_success(model, call, is_poll);
	} else {
		struct object *failed = object_find(model, KIND_EVENT, number_of(call, 'o'));

		wait_of(model, call).group->needed++;
		if (failed)
			host_needs(failed, call->thread);
	}
}

static void rely_on_all(struct model *model, const struct thread *thread, bool only_aliasing)
{
	for_each_pointer(struct queue *, queue, model->watched)
		queue_rely(queue, only_aliasing ? queue->last_aliasing : queue->count, RELY_UP_TO,
			   thread);
}

/* The object that a call acts on. An allocation may be named by any address within it. */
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
	for_each_element(const struct use *, use, object->uses)
		queue_add_hazard(use->queue, use->last);
}

static void follow_release(struct model *model, const struct call *call)
{
	enum trace_kind kind = call->type->function.kind;
	struct object *object = object_find(model, kind, number_of(call, 'o'));

	if (kind == KIND_ALLOCATION || (kind == KIND_MEMORY && is_level_zero(call)))
		rely_on_all(model, call->thread, true);
	/* While the call was returning, another thread may have been given the same handle. */
	if (!object || (call->start < object->created_ns && call->thread != object->thread))
		return;
	/* Only OpenCL keeps an object alive for its commands, and not an allocation. */
	if (is_level_zero(call) || kind == KIND_ALLOCATION)
		host_needs(object, call->thread);
	object_release(model, object);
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

static void stop_judging(struct model *model, const char *verb, const char *function)
{
	g_autofree char *reason =
		g_strdup_printf("it %s %s, whose effects the trace does not show", verb, function);

	if (!model->process->why_unjudged)
		model->process->why_unjudged = report_text(model->report, reason);
}

static void follow_function_address(struct model *model, const struct call *call)
{
	const char *name = argument_of(call, 's')->text;
	/* Only our OpenCL layer can put itself between a program and such an address. */
	bool is_traced = !is_level_zero(call) && trace_function_named(name);

	if (!is_traced && (call->returned || number_of(call, 'O')) && could_affect_device(name))
		stop_judging(model, "asks for", name);
}

static void follow_residency(struct model *model, G_GNUC_UNUSED const struct call *call)
{
	model->all_kernels_are_indirect = true;
}

static void follow_host_signal(struct model *model, const struct call *call)
{
	rely_on_all(model, call->thread, false);
}

static void follow_unknown(struct model *model, const struct call *call)
{
	stop_judging(model, "calls", call->type->function.name);
}

static void follow_submission(struct model *model, const struct call *call)
{
	end_polls(call->thread);
	follow_command(model, call);
}

/* Only ROLE_PLAIN has none. */
static void (*const followers[])(struct model *model, const struct call *call) = {
	[ROLE_CREATE... ROLE_CREATE_LIST] = follow_creation,
	[ROLE_RETAIN] = follow_retain,
	[ROLE_RELEASE] = follow_release,
	[ROLE_BUILD] = follow_build,
	[ROLE_SET_ARGUMENT] = follow_argument,
	[ROLE_SET_INDIRECT] = follow_indirection,
	[ROLE_SET_QUEUE_PROPERTY... ROLE_RESET_LIST] = follow_queue_change,
	[ROLE_NEED... ROLE_RESET_EVENT] = follow_need,
	[ROLE_MAKE_RESIDENT] = follow_residency,
	[ROLE_HOST_SIGNAL] = follow_host_signal,
	[ROLE_GET_FUNCTION] = follow_function_address,
	[ROLE_UNFOLLOWABLE] = follow_unknown,
	[ROLE_FINISH... ROLE_POLL] = follow_wait_or_poll,
	[ROLE_KERNEL... ROLE_EXECUTE] = follow_submission,
};

static void follow_failure(struct model *model, const struct call *call)
{
	struct occurrence occurrence = occurrence_of(call);

	tally_add(model->report, &report_group(model->report, GROUP_FAILURE, call)->tally,
		  &occurrence);
	if (trace_is_wait(call->type->function.role))
		wait_of(model, call).group->needed++;
	/* Even a failed call shows that the program relies on its earlier waits. */
	if (call->type->function.role == ROLE_NEED)
		follow_need(model, call);
}

void replay_call(struct report *report, struct call *call)
{
	enum trace_role role = call->type->function.role;
	struct process *process = call->thread->process;
	struct span span = { SPAN_CALL,	  call->thread->lane, call->type->function.name,
			     call->start, call->end,	      call };

	if (!process->model)
		process->model = model_new(report, process);
	call->sequence = ++call->thread->calls;
	report->calls++;
	if (call_failed(call))
		span.kind = SPAN_FAILED;
	else if (trace_is_wait(role) || number_of(call, 'b'))
		span.kind = SPAN_WAIT;
	report_span(report, &span);

	if (call_failed(call))
		follow_failure(process->model, call);
	else if (followers[role] && (!call->result || trace_is_wait(role) || role == ROLE_NEED))
		followers[role](process->model, call);
}

void replay_end(struct report *report, struct process *process, const char *path)
{
	g_autofree char *name = describe_process(process);
	struct model *model = g_steal_pointer(&process->model);

	if (!model)
		return;
	if (process->why_unjudged)
		report_note(report, "%s: the waits of %s are not judged: %s.", path, name,
			    process->why_unjudged);
	if (model->unknown_kernel && !process->why_unjudged)
		report_note(report,
			    "%s: the waits of %s for %s%s are kept: the trace does not show what "
			    "that code can reach.",
			    path, name, model->unknown_kernel,
			    model->has_more_unknown_kernels ? " and other kernels" : "");
	if (model->untraced_objects) {
		report->is_partial = true;
		report_note(report,
			    "%s: %s uses %" PRIu64
			    " object%s whose creation is not in the trace, so "
			    "the trace may be partial. Waits on such a queue are not judged.",
			    path, name, model->untraced_objects,
			    model->untraced_objects == 1 ? "" : "s");
	}
	while (model->watched->len)
		queue_retire(g_ptr_array_index(model->watched, model->watched->len - 1));
	model_free(model, process->has_exited);
}
