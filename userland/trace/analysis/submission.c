// SPDX-License-Identifier: MIT
/* A command takes its place in a queue: its dependencies, and its time on the device. */
#include "trace/analysis/model.h"

static bool host_sees(const struct model *model, const struct command *command)
{
	bool is_indirect =
		command->is_indirect || (command->is_kernel && model->all_kernels_are_indirect);

	if (command->is_host_visible || (is_indirect && model->shared_objects) ||
	    (command->signal && command->signal->object.is_shared))
		return true;
	for (size_t i = 0; i < command->access_count; i++) {
		const struct object *object = command->accesses[i].object;

		if (object->is_shared ||
		    (object->kind == KIND_MEMORY && ((const struct memory *)object)->maps))
			return true;
	}
	return false;
}

/* A queue whose waits are all judged, and that takes no more commands. */
static bool is_gone(const struct queue *queue)
{
	return !queue->is_watched && !queue->object.references;
}

/* The last command of @queue needs those of @other up to @position. */
static void depend(struct queue *queue, struct queue *other, uint64_t position,
		   const struct thread *thread)
{
	if (queue->after_queue != other->number || queue->after_position < position)
		queue_rely(other, position, RELY_UP_TO, thread);
}

void queue_note_use(struct queue *queue, const struct access *access, const struct thread *thread)
{
	struct object *object = access->object;
	struct use *own = NULL;

	if (!object->uses)
		object->uses = g_array_sized_new(false, true, sizeof(struct use), 1);
	for (size_t i = 0; i < object->uses->len; i++) {
		struct use *use = &g_array_index(object->uses, struct use, i);

		if (use->queue == queue) {
			own = use;
		} else if (is_gone(use->queue)) {
			object_drop(use->queue);
			g_array_remove_index_fast(object->uses, i--);
		} else {
			depend(queue, use->queue, access->writes ? use->last : use->last_write,
			       thread);
		}
	}
	if (!own) {
		g_array_set_size(object->uses, object->uses->len + 1);
		own = &g_array_index(object->uses, struct use, object->uses->len - 1);
		own->queue = object_hold(queue);
	}
	own->last = queue->count;
	if (access->writes)
		own->last_write = queue->count;
}

void host_needs(struct object *object, const struct thread *thread)
{
	const struct event *event = (const struct event *)object;
	struct queue *queue = (struct queue *)object;

	for_each_element(const struct use *, use, object->uses)
		queue_rely(use->queue, use->last, RELY_EXACTLY, thread);
	if (object->kind == KIND_EVENT && event->queue)
		queue_rely(event->queue, event->position, RELY_EXACTLY, thread);
	if (object->kind == KIND_QUEUE)
		queue_rely(queue, queue->count, RELY_EXACTLY, thread);
}

void queue_signal(struct queue *queue, struct event *event, bool is_whole)
{
	object_hold(queue);
	object_drop(event->queue);
	event->queue = queue;
	event->position = queue->count;
	event->is_whole = is_whole;
	event->lane = queue->has_end ? queue->end_lane : NULL;
	event->end_ns = queue->end_ns;
}

static void add_dependencies(struct queue *queue, const struct command *command,
			     const struct thread *thread)
{
	struct model *model = queue->model;
	bool is_hazard = host_sees(model, command);
	bool may_alias_all = command->may_alias_all || command->is_indirect ||
			     (command->is_kernel && model->all_kernels_are_indirect);

	for (size_t i = 0; i < command->wait_count; i++) {
		const struct event *event = command->waits[i];

		if (event && event->queue == queue && !event->object.is_shared)
			continue;
		/* A wait for this queue also covers the other; a wait for that one flushes it. */
		is_hazard = true;
		if (!event || !event->queue)
			continue;
		queue_rely(event->queue, event->position, RELY_EXACTLY, thread);
		if (event->is_whole && !event->object.is_shared && queue->is_in_order) {
			queue->after_queue = event->queue->number;
			queue->after_position = event->position;
		}
	}
	for (size_t i = 0; i < command->access_count; i++)
		queue_note_use(queue, &command->accesses[i], thread);

	if (may_alias_all) {
		queue->last_aliasing = queue->count;
		model->has_aliasing_commands = true;
	}
	if (model->has_aliasing_commands && (may_alias_all || command->access_count)) {
		for_each_pointer(struct queue *, other, model->watched)
			if (other != queue)
				depend(queue, other,
				       may_alias_all ? other->count : other->last_aliasing, thread);
	}
	if (is_hazard)
		queue_add_hazard(queue, queue->count);
}

/*
 * The device's clock is ours plus an offset that puts the instant of queueing within the call.
 * The offset moves only as far as it must, so it converges, and follows a drift.
 */
static bool find_times(struct queue *queue, const struct call *call, uint64_t number,
		       struct device_times *times)
{
	if (!number || !call->find_times(call, number, times))
		return false;
	if (times->queued) {
		uint64_t queued = clamp_time(times->queued + queue->clock_offset);

		queue->clock_offset = CLAMP(queued, call->start, call->end) - times->queued;
		times->start += queue->clock_offset;
		times->end += queue->clock_offset;
	}
	times->start = clamp_time(times->start);
	times->end = MAX(clamp_time(times->end), times->start);
	return true;
}

static struct lane *choose_lane(struct queue *queue, const struct device_times *times)
{
	struct model *model = queue->model;
	unsigned int i = 0;

	if (!model->report->observers)
		return NULL;
	while (!queue->is_in_order && i + 1 < MOST_QUEUE_LANES && queue->lanes[i] &&
	       queue->lanes[i]->busy_until > times->start)
		i++;
	if (!queue->lanes[i]) {
		g_autofree char *name = g_strdup_printf(i ? "Queue %u, track %u" : "Queue %u",
							queue->number, i + 1);

		queue->lanes[i] = report_add_lane(model->report, model->process, true, name);
	}
	queue->lanes[i]->busy_until = MAX(queue->lanes[i]->busy_until, times->end);
	return queue->lanes[i];
}

static void show_command(struct queue *queue, const struct command *command,
			 const struct call *call, const struct device_times *times)
{
	struct report *report = queue->model->report;
	const struct lane *lane = choose_lane(queue, times);

	report_span(report, &(struct span){ command->is_kernel ? SPAN_KERNEL : SPAN_TRANSFER, lane,
					    command->name, times->start, times->end, call });
	report_edge(report, &(struct edge){ EDGE_SUBMISSION, call->thread->lane, lane, call->start,
					    times->start });
	for (size_t i = 0; i < command->wait_count; i++) {
		const struct event *event = command->waits[i];

		if (event)
			report_edge(report, &(struct edge){ EDGE_EVENT, event->lane, lane,
							    event->end_ns, times->start });
	}
	if (!queue->has_end || times->end >= queue->end_ns) {
		queue->end_lane = lane;
		queue->end_ns = times->end;
	}
}

static void account_for_run(struct queue *queue, const struct command *command,
			    const struct call *call, const struct device_times *times)
{
	struct usage *usage = report_usage(queue->model->report, command->name, command->is_kernel);
	uint64_t duration;

	usage->count++;
	if (!times)
		return;
	duration = times->end - times->start;
	usage->shortest_ns = usage->timed++ ? MIN(usage->shortest_ns, duration) : duration;
	usage->longest_ns = MAX(usage->longest_ns, duration);
	usage->total_ns += duration;
	if (command->redundant_before && queue->has_end) {
		struct tally *tally = &command->redundant_before->tally;
		uint64_t gap = time_between(MAX(queue->end_ns, call->end), times->start);

		tally->idle_ns += gap;
		tally->saving_ns += gap;
		tally->has_idle = true;
	}
}

void queue_submit(struct queue *queue, const struct command *command, uint64_t number,
		  const struct call *call)
{
	struct model *model = queue->model;
	struct device_times times;
	bool does_work = command->role != ROLE_MARKER && command->role != ROLE_BARRIER;
	bool is_timed = does_work && find_times(queue, call, number, &times);

	if (!queue->number) {
		queue->number = ++model->queues_made;
		model->report->queues++;
	}
	queue_follow_waits(queue, command);
	if (does_work) {
		queue_measure_waits(queue, is_timed ? &times.start : NULL);
		account_for_run(queue, command, call, is_timed ? &times : NULL);
		if (is_timed)
			show_command(queue, command, call, &times);
		queue->has_end = is_timed;
		queue->last_name = command->name;
	}
	queue->count++;
	queue->ends_with_barrier = command->is_full_barrier;
	queue->last_call_ns = call->end;
	model->report->commands++;
	add_dependencies(queue, command, call->thread);
	if (command->signal) {
		queue_signal(queue, command->signal,
			     queue->is_in_order || command->is_full_barrier);
		if (is_timed)
			command->signal->end_ns = times.end;
	}
}
