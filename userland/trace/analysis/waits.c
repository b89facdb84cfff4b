// SPDX-License-Identifier: MIT
/*
 * Deciding whether a host's wait for one queue is redundant. The program must still be right when
 * all the reported waits are removed at once. So a wait is either reported or it stays, and only
 * one that stays proves that commands have ended:
 *
 * - @settled is the position up to which such waits have seen the queue end.
 * - A hazard is a command whose end the host can observe. A wait that covers an unsettled one stays.
 * - Any other wait is pending. It is redundant if its thread goes on to a command that the queue
 *   orders after it, and nothing relies on it before the queue is settled past it.
 * - Something relies on it when another queue, or the host, needs a command that it covers. The
 *   first pending wait that gives this then stays.
 *
 * Threads order each other by means that no trace shows, and the order of their calls in one run
 * proves nothing. So when another thread relies on a queue, even its earlier verdicts are withdrawn.
 * Until the queue retires they are kept apart, in @tallies.
 */
#include "trace/analysis/model.h"

/* With this many waits pending, the oldest is resolved. Any later one covers all that it did. */
#define MOST_PENDING (1 << 16)
/* With this many queues watched, those that the program has released are retired. */
#define MOST_WATCHED 256

static size_t pending_count(const struct queue *queue)
{
	return queue->pending ? queue->pending->len - queue->first_pending : 0;
}

/* Pending waits are in rising order of the position that they cover. */
static struct wait *pending_wait(const struct queue *queue, size_t index)
{
	return &g_array_index(queue->pending, struct wait, queue->first_pending + index);
}

static struct wait *last_pending(const struct queue *queue)
{
	return pending_count(queue) ? pending_wait(queue, pending_count(queue) - 1) : NULL;
}

static struct wait take_first(struct queue *queue)
{
	struct wait wait = *pending_wait(queue, 0);

	if (++queue->first_pending > pending_count(queue)) {
		g_array_remove_range(queue->pending, 0, queue->first_pending);
		queue->first_pending = 0;
	}
	return wait;
}

static struct wait take_last(struct queue *queue)
{
	struct wait wait = *last_pending(queue);

	g_array_set_size(queue->pending, queue->pending->len - 1);
	return wait;
}

static void free_tally(gpointer tally)
{
	tally_clear(tally);
	g_free(tally);
}

/* Nothing has relied on the first pending wait, so it is redundant if a command followed it. */
static void resolve_first(struct queue *queue)
{
	struct wait wait = take_first(queue);
	struct tally *tally;

	if (!wait.is_followed) {
		wait.group->needed++;
		return;
	}
	tally = table_get(queue->tallies, wait.group, sizeof(*tally));
	tally_add(queue->model->report, tally, &wait.occurrence);
	queue->tallied_through = MAX(queue->tallied_through, wait.covers);
}

static void close_tallies(struct queue *queue, bool they_hold)
{
	GHashTableIter iterator;
	struct group *group;
	struct tally *tally;

	g_hash_table_iter_init(&iterator, queue->tallies);
	while (g_hash_table_iter_next(&iterator, (gpointer *)&group, (gpointer *)&tally)) {
		if (they_hold)
			tally_move(tally, &group->tally);
		else
			group->needed += tally->count;
		g_hash_table_iter_remove(&iterator);
	}
	queue->tallied_through = 0;
}

void queue_settle(struct queue *queue, uint64_t position)
{
	if (position <= queue->settled)
		return;
	queue->settled = position;
	/* Of the hazards in between, only the last is known. */
	if (queue->first_hazard && queue->first_hazard <= position)
		queue->first_hazard = queue->last_hazard > position ? position + 1 : 0;
	while (pending_count(queue) && pending_wait(queue, 0)->covers <= position)
		resolve_first(queue);
}

static void keep(struct queue *queue, struct wait wait)
{
	wait.group->needed++;
	if (wait.is_whole)
		queue_settle(queue, wait.covers);
}

void queue_add_hazard(struct queue *queue, uint64_t position)
{
	if (position <= queue->settled)
		return;
	queue->first_hazard = queue->first_hazard ? MIN(queue->first_hazard, position) : position;
	queue->last_hazard = MAX(queue->last_hazard, position);
}

void queue_enter(struct queue *queue, const struct thread *thread)
{
	if (queue->user && queue->user != thread) {
		/* The previous thread's last wait may be how it handed the queue over. */
		if (last_pending(queue))
			keep(queue, take_last(queue));
		queue->has_many_users = true;
		queue->foreign_through = queue->count;
		/* What one thread has waited for, another may not know of. */
		queue->settled = 0;
		queue->first_hazard = queue->last_hazard ? 1 : 0;
	}
	queue->user = thread;
}

void queue_rely(struct queue *queue, uint64_t position, enum reliance reliance,
		const struct thread *thread)
{
	bool is_foreign = queue->has_many_users || queue->user != thread;
	uint64_t lowest = reliance == RELY_EXACTLY ? position : 1;

	if (!position || !queue->is_watched)
		return;
	if (is_foreign || !queue->is_in_order) {
		if (is_foreign && queue->tallied_through >= lowest)
			close_tallies(queue, false);
		if (!is_foreign && position <= queue->settled)
			return;
		while (last_pending(queue) && last_pending(queue)->covers >= lowest) {
			struct wait wait = take_last(queue);

			/* Only its own thread learns from a wait, so it settles nothing here. */
			wait.is_whole &= !is_foreign;
			keep(queue, wait);
		}
		return;
	}
	if (position <= queue->settled || !last_pending(queue) ||
	    last_pending(queue)->covers < lowest)
		return;
	position = MIN(position, last_pending(queue)->covers);
	while (pending_wait(queue, 0)->covers < position)
		resolve_first(queue);
	keep(queue, take_first(queue));
}

static void watch(struct queue *queue)
{
	GPtrArray *watched = queue->model->watched;

	for (size_t i = 0; watched->len >= MOST_WATCHED && i < watched->len; i++) {
		struct queue *old = g_ptr_array_index(watched, i);

		if (!old->object.references) {
			/* We shall not see what relies on its waits, so assume the worst. */
			queue_rely(old, old->count, RELY_UP_TO, old->user);
			queue_retire(old);
			break;
		}
	}
	queue->is_watched = true;
	queue->pending = g_array_new(false, false, sizeof(struct wait));
	queue->tallies = g_hash_table_new_full(NULL, NULL, NULL, free_tally);
	g_ptr_array_add(watched, object_hold(queue));
}

void queue_judge_wait(struct queue *queue, struct wait wait, bool is_needed)
{
	const struct wait *last = last_pending(queue);

	/* A command that another thread enqueued during the wait is not one that it waited for. */
	if (queue->last_call_ns > wait.occurrence.start && queue->has_many_users) {
		wait.is_whole = false;
		is_needed = true;
	}
	/* A wait for what is settled costs nothing, and often follows a blocking read. */
	is_needed |= wait.covers <= queue->settled || wait.covers <= queue->foreign_through ||
		     (queue->first_hazard && queue->first_hazard <= wait.covers) ||
		     (last && last->covers > wait.covers) || queue->is_retired;
	if (is_needed) {
		keep(queue, wait);
		return;
	}
	if (!queue->is_watched)
		watch(queue);
	if (pending_count(queue) == MOST_PENDING && queue->is_in_order)
		resolve_first(queue);
	wait.is_ordered = queue->is_in_order || queue->ends_with_barrier;
	wait.occurrence.before = queue->last_name;
	g_array_append_val(queue->pending, wait);
}

void queue_follow_waits(struct queue *queue, const struct command *command)
{
	bool is_ordered = true;
	size_t first = pending_count(queue);

	for (; first && !pending_wait(queue, first - 1)->is_followed; first--)
		is_ordered &=
			pending_wait(queue, first - 1)->is_ordered || command->is_full_barrier;
	for (size_t i = first; is_ordered && i < pending_count(queue); i++) {
		pending_wait(queue, i)->is_followed = true;
		pending_wait(queue, i)->occurrence.after = command->name;
	}
	while (!is_ordered && last_pending(queue) && !last_pending(queue)->is_followed)
		keep(queue, take_last(queue));
}

void queue_measure_waits(struct queue *queue, const uint64_t *start_ns)
{
	struct occurrence *first = NULL;

	for (size_t i = pending_count(queue); i && !pending_wait(queue, i - 1)->is_measured; i--) {
		pending_wait(queue, i - 1)->is_measured = true;
		first = &pending_wait(queue, i - 1)->occurrence;
		first->has_idle = start_ns && queue->has_end;
	}
	/* Of several waits in one gap, the first has caused it. */
	if (first && first->has_idle) {
		first->idle_lane = queue->end_lane;
		first->idle_start = queue->end_ns;
		first->idle_ns = time_between(queue->end_ns, *start_ns);
	}
}

void queue_retire(struct queue *queue)
{
	GPtrArray *watched = queue->model->watched;

	while (pending_count(queue))
		resolve_first(queue);
	close_tallies(queue, !queue->model->process->why_unjudged);
	g_clear_pointer(&queue->pending, g_array_unref);
	g_clear_pointer(&queue->tallies, g_hash_table_unref);
	queue->is_watched = false;
	queue->is_retired = true;
	if (g_ptr_array_index(watched, watched->len - 1) == queue)
		g_ptr_array_set_size(watched, watched->len - 1);
	else
		g_ptr_array_remove(watched, queue);
	object_drop(queue);
}
