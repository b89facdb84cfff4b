// SPDX-License-Identifier: MIT
#include "runtime/submit/graph.h"

#include <stdlib.h>

#include "base/guard.h"

/* Neighbouring nodes of one branch as a list, or else a subgraph. */
struct step {
	size_t branch;
	struct mica_list *list;
	struct mica_executable *subgraph;
};

struct mica_executable {
	struct mica_object object;
	/* Held while a run is submitted. The locks of its subgraphs are taken under it. */
	pthread_mutex_t lock;
	/* It forks and joins the branches. Between runs it stands for the end of the last. */
	struct mica_event *mark;
	struct mica_queue **queues; /* one for each branch, but NULL for branch 0 */
	size_t branch_count;
	/* In the order of their capture, which is what gives a wait for a command event its meaning. */
	struct step *steps;
	size_t step_count;
};

struct builder {
	const struct mica_graph *graph;
	struct mica_executable *executable;
	struct mica_event **private_signals; /* for each node, or NULL */
	struct step *open; /* the last step, if its list takes more */
};

void mica_graph_clear(struct mica_graph *graph)
{
	for (size_t i = 0; i < graph->submissions.count; i++) {
		free(graph->nodes[i].producers);
		if (graph->nodes[i].subgraph)
			mica_executable_put(graph->nodes[i].subgraph);
	}
	mica_mutable_list_clear(&graph->submissions);
	free(graph->nodes);
	free(graph->branches);
	*graph = (struct mica_graph){ 0 };
}

enum mica_status mica_graph_add_branch(struct mica_graph *graph, const struct mica_queue_desc *desc)
{
	struct mica_queue_desc *branches =
		reallocarray(graph->branches, graph->branch_count + 1, sizeof(*branches));

	if (!branches)
		return MICA_ERROR_HOST_MEMORY;
	branches[graph->branch_count++] = *desc;
	graph->branches = branches;
	return MICA_OK;
}

enum mica_status mica_graph_add(struct mica_graph *graph, const struct mica_graph_node *node,
				const struct mica_submission *submission)
{
	size_t index = graph->submissions.count;
	enum mica_status status;

	if (index == graph->node_capacity) {
		struct mica_graph_node *nodes =
			reallocarray(graph->nodes, 2 * index + 8, sizeof(*nodes));

		if (!nodes)
			return MICA_ERROR_HOST_MEMORY;
		graph->nodes = nodes;
		graph->node_capacity = 2 * index + 8;
	}
	status = mica_mutable_list_set(&graph->submissions, index, submission);
	if (status)
		return status;
	graph->nodes[index] = *node;
	if (node->subgraph)
		mica_object_get(&node->subgraph->object);
	return MICA_OK;
}

enum mica_status mica_graph_check_joins(const struct mica_graph *graph)
{
	/* For each branch: the end of branch 0 follows its nodes with an index below this. */
	size_t *awaited = calloc(graph->branch_count + 1, sizeof(*awaited));
	bool joined = true;

	if (!awaited)
		return MICA_ERROR_HOST_MEMORY;
	awaited[0] = SIZE_MAX;
	for (size_t i = graph->submissions.count; i--;) {
		const struct mica_submission *submission = graph->submissions.entries[i];
		const struct mica_graph_node *node = &graph->nodes[i];

		if (i >= awaited[node->branch]) {
			joined &= !submission->command_count && !node->subgraph;
			continue;
		}
		for (size_t j = 0; j < submission->wait_count; j++) {
			size_t from = node->producers[j];

			if (from != MICA_NO_NODE)
				awaited[graph->nodes[from].branch] =
					MAX(awaited[graph->nodes[from].branch], from + 1);
		}
	}
	for (size_t i = 0; i < graph->branch_count; i++)
		joined &= awaited[i] != 0;
	free(awaited);
	return joined ? MICA_OK : MICA_ERROR_INVALID;
}

static void release_executable(struct mica_object *object)
{
	struct mica_executable *executable = container_of(object, struct mica_executable, object);

	for (size_t i = 0; i < executable->step_count; i++) {
		if (executable->steps[i].list)
			mica_list_destroy(executable->steps[i].list);
		if (executable->steps[i].subgraph)
			mica_executable_put(executable->steps[i].subgraph);
	}
	for (size_t i = 1; i < executable->branch_count; i++)
		if (executable->queues[i])
			mica_queue_destroy(executable->queues[i]);
	if (executable->mark)
		mica_event_put(executable->mark);
	free(executable->queues);
	free(executable->steps);
	free(executable);
}

void mica_executable_put(struct mica_executable *executable)
{
	mica_object_put(&executable->object);
}

static enum mica_status close_step(struct builder *builder)
{
	struct step *step = builder->open;

	builder->open = NULL;
	return step ? mica_list_close(step->list) : MICA_OK;
}

static struct step *add_step(struct builder *builder, size_t branch)
{
	struct step *step = &builder->executable->steps[builder->executable->step_count++];

	step->branch = branch;
	return step;
}

static enum mica_status record(struct builder *builder, size_t branch,
			       const struct mica_submission *submission)
{
	if (!builder->open || builder->open->branch != branch) {
		enum mica_status status = close_step(builder);

		builder->open = add_step(builder, branch);
		if (!status)
			status = mica_list_create(builder->graph->branches[branch].dev,
						  &builder->open->list);
		if (status)
			return status;
	}
	return mica_list_append(builder->open->list, submission);
}

/* For lists and queries, which never share a submission with commands of another kind. */
static bool consists_of(const struct mica_submission *submission, enum mica_command_kind kind)
{
	return submission->command_count && submission->commands->kind == kind;
}

/* A list cannot hold lists or graphs, so they become steps between the node's waits and its signal. */
static enum mica_status record_nested(struct builder *builder, const struct mica_graph_node *node,
				      const struct mica_submission *submission)
{
	const struct mica_submission before = { .waits = submission->waits,
						.wait_count = submission->wait_count };
	enum mica_status status = record(builder, node->branch, &before) ?: close_step(builder);

	if (status)
		return status;
	if (node->subgraph) {
		mica_object_get(&node->subgraph->object);
		add_step(builder, node->branch)->subgraph = node->subgraph;
	}
	for (size_t i = 0; i < submission->command_count; i++) {
		struct step *step = add_step(builder, node->branch);

		step->list = mica_list_share(submission->commands[i].list);
		if (!step->list)
			return MICA_ERROR_HOST_MEMORY;
	}
	return record(builder, node->branch,
		      &(struct mica_submission){ .signal = submission->signal });
}

/* The event that takes the place of @event in node @index: private, if its last signal was. */
static struct mica_event *stand_in(const struct builder *builder, size_t index,
				   struct mica_event *event)
{
	while (index--)
		if (builder->graph->submissions.entries[index]->signal == event)
			return builder->private_signals[index] ?: event;
	return event;
}

/* A query must read the event that the run signals, which may not be the application's. */
static enum mica_status record_queries(struct builder *builder, size_t index,
				       struct mica_submission submission)
{
	struct mica_command *queries = calloc(submission.command_count, sizeof(*queries));
	enum mica_status status;

	if (!queries)
		return MICA_ERROR_HOST_MEMORY;
	for (size_t i = 0; i < submission.command_count; i++) {
		queries[i] = submission.commands[i];
		queries[i].query.event = stand_in(builder, index, queries[i].query.event);
	}
	submission.commands = queries;
	status = record(builder, builder->graph->nodes[index].branch, &submission);
	free(queries);
	return status;
}

static enum mica_status record_node(struct builder *builder, size_t index)
{
	struct mica_submission submission = *builder->graph->submissions.entries[index];
	struct mica_event **waits = calloc(submission.wait_count + 1, sizeof(*waits));
	const struct mica_graph_node *node = &builder->graph->nodes[index];
	enum mica_status status = MICA_OK;

	if (!waits)
		return MICA_ERROR_HOST_MEMORY;
	for (size_t i = 0; i < submission.wait_count; i++) {
		size_t from = node->producers[i];

		waits[i] = from != MICA_NO_NODE && builder->private_signals[from] ?
				   builder->private_signals[from] :
				   submission.waits[i];
	}
	submission.waits = waits;
	if (node->private_signal) {
		status = mica_event_create(false, &builder->private_signals[index]);
		submission.signal = builder->private_signals[index];
	}
	if (!status && (node->subgraph || consists_of(&submission, MICA_COMMAND_LIST)))
		status = record_nested(builder, node, &submission);
	else if (!status && consists_of(&submission, MICA_COMMAND_QUERY_TIMESTAMPS))
		status = record_queries(builder, index, submission);
	else if (!status)
		status = record(builder, node->branch, &submission);
	free(waits);
	return status;
}

static enum mica_status record_nodes(struct mica_executable *executable,
				     const struct mica_graph *graph)
{
	struct builder builder = { .graph = graph, .executable = executable };
	size_t count = graph->submissions.count, most_steps = 1;
	enum mica_status status = MICA_OK;

	for (size_t i = 0; i < count; i++)
		most_steps += 3 + graph->submissions.entries[i]->command_count;
	executable->steps = calloc(most_steps, sizeof(*executable->steps));
	if (executable->steps)
		builder.private_signals = calloc(count + 1, sizeof(*builder.private_signals));
	if (!builder.private_signals)
		return MICA_ERROR_HOST_MEMORY;
	for (size_t i = 0; i < count && !status; i++)
		status = record_node(&builder, i);
	for (size_t i = 0; i < count; i++)
		if (builder.private_signals[i])
			mica_event_put(builder.private_signals[i]);
	free(builder.private_signals);
	return status ?: close_step(&builder);
}

static enum mica_status create_queues(struct mica_executable *executable,
				      const struct mica_graph *graph)
{
	enum mica_status status = MICA_OK;

	executable->queues = calloc(graph->branch_count + 1, sizeof(*executable->queues));
	if (!executable->queues)
		return MICA_ERROR_HOST_MEMORY;
	executable->branch_count = graph->branch_count;
	for (size_t i = 1; i < graph->branch_count && !status; i++)
		status = mica_queue_create(&graph->branches[i], &executable->queues[i]);
	return status;
}

enum mica_status mica_executable_create(const struct mica_graph *graph,
					struct mica_executable **result)
{
	struct mica_executable *executable = malloc(sizeof(*executable));
	enum mica_status status;

	if (!executable)
		return MICA_ERROR_HOST_MEMORY;
	*executable = (struct mica_executable){ .lock = PTHREAD_MUTEX_INITIALIZER };
	mica_object_init(&executable->object, release_executable);
	status = mica_event_create(false, &executable->mark) ?: create_queues(executable, graph);
	if (!status)
		status = record_nodes(executable, graph);
	if (status)
		mica_executable_put(executable);
	else
		*result = executable;
	return status;
}

static enum mica_status signal_mark(struct mica_executable *executable, struct mica_queue *queue)
{
	return mica_queue_submit(queue, &(struct mica_submission){ .signal = executable->mark });
}

static enum mica_status await_mark(struct mica_executable *executable, struct mica_queue *queue)
{
	return mica_queue_submit(
		queue, &(struct mica_submission){ .waits = &executable->mark, .wait_count = 1 });
}

static enum mica_status submit_run(struct mica_executable *executable, struct mica_queue *queue)
{
	struct mica_queue **others = executable->queues;
	enum mica_status status;

	guard(mutex, &executable->lock);
	status = await_mark(executable, queue);
	for (size_t i = 1; i < executable->branch_count && !status; i++)
		status = signal_mark(executable, queue) ?: await_mark(executable, others[i]);
	for (size_t i = 0; i < executable->step_count && !status; i++) {
		const struct step *step = &executable->steps[i];
		const struct mica_command replay = { .kind = MICA_COMMAND_LIST,
						     .list = step->list };
		struct mica_queue *own = step->branch ? others[step->branch] : queue;

		if (step->subgraph)
			status = submit_run(step->subgraph, own);
		else
			status = mica_queue_submit(own,
						   &(struct mica_submission){ .commands = &replay,
									      .command_count = 1 });
	}
	for (size_t i = 1; i < executable->branch_count && !status; i++)
		status = signal_mark(executable, others[i]) ?: await_mark(executable, queue);
	return status ?: signal_mark(executable, queue);
}

enum mica_status mica_executable_run(struct mica_executable *executable, struct mica_queue *queue,
				     const struct mica_submission *events)
{
	const struct mica_submission before = { .waits = events->waits,
						.wait_count = events->wait_count };
	const struct mica_submission after = { .signal = events->signal, .flags = events->flags };
	enum mica_status status = before.wait_count ? mica_queue_submit(queue, &before) : MICA_OK;

	if (!status)
		status = submit_run(executable, queue);
	if (!status && (after.signal || after.flags))
		status = mica_queue_submit(queue, &after);
	return status;
}
