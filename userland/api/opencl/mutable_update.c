// SPDX-License-Identifier: MIT
/*
 * Updating the launches of a command-buffer, all or none. The changes are made to copies, which are
 * checked as new launches are, and so get code whose guard they pass. That may compile and call the
 * application, so only the last step, which exchanges the copies for the originals, takes the lock.
 * If another thread has replaced an original by then, the update starts again.
 */
#include <stdlib.h>
#include <string.h>

#include "api/opencl/command_buffer.h"
#include "api/opencl/kernel.h"
#include "base/guard.h"

struct change {
	cl_mutable_command_khr command; /* NULL if this entry stays as it is */
	struct cl_launch_state state;
	cl_kernel original; /* held: the arguments that @state was copied from */
	bool was_uniform;
	size_t staged; /* where its submission is, in the update's list */
};

struct update {
	struct cl_request request;
	struct change *changes; /* one for each of the command-buffer's submissions */
	size_t count;
	struct mica_mutable_list staged;
	bool is_stale;
};

#define for_each_change(change, update)                              \
	for (struct change *change = (update)->changes;              \
	     change < (update)->changes + (update)->count; change++) \
		if (change->command)

static bool is_uniform(const struct cl_launch_state *state)
{
	for (int i = 0; i < 3; i++)
		if (state->local[i] && state->global[i] % state->local[i])
			return false;
	return true;
}

static cl_mutable_dispatch_fields_khr fields_of(const struct current_dispatch_config *config)
{
	return (config->global_work_offset ? CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR : 0) |
	       (config->global_work_size ? CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR : 0) |
	       (config->local_work_size ? CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR : 0) |
	       (config->num_args || config->num_svm_args ? CL_MUTABLE_DISPATCH_ARGUMENTS_KHR : 0) |
	       (config->num_exec_infos ? CL_MUTABLE_DISPATCH_EXEC_INFO_KHR : 0);
}

static cl_int check_config(cl_command_buffer_khr buffer, cl_uint type,
			   const struct current_dispatch_config *config)
{
	cl_context context = buffer->handle.context;

	if (type != CURRENT_DISPATCH_CONFIG_TYPE || !config)
		return cl_refuse(context, CL_INVALID_VALUE,
				 "a config is NULL or of an unknown type");
	if (!cl_is(config->command, CL_KIND_MUTABLE_COMMAND) || config->command->buffer != buffer)
		return cl_refuse(context, CL_INVALID_MUTABLE_COMMAND_KHR,
				 "a config's command is not a launch of command_buffer");
	if (config->work_dim && config->work_dim != config->command->dimensions)
		return cl_refuse(context, CL_INVALID_OPERATION,
				 "work_dim is %u, but was recorded as %u", config->work_dim,
				 config->command->dimensions);
	if (fields_of(config) & ~config->command->fields)
		return cl_refuse(context, CL_INVALID_OPERATION,
				 "the fields %#lx were not recorded as updatable",
				 fields_of(config) & ~config->command->fields);
	return first_error(cl_check_array(context, config->arg_list, config->num_args,
					  CL_INVALID_VALUE, "arg_list"),
			   cl_check_array(context, config->arg_svm_list, config->num_svm_args,
					  CL_INVALID_VALUE, "arg_svm_list"),
			   cl_check_array(context, config->exec_info_list, config->num_exec_infos,
					  CL_INVALID_VALUE, "exec_info_list"));
}

static cl_int begin_change(struct change *change, cl_mutable_command_khr command)
{
	cl_int status;

	pthread_mutex_lock(&command->buffer->lock);
	change->state = command->state;
	change->original = cl_hold(command->state.arguments);
	pthread_mutex_unlock(&command->buffer->lock);
	change->command = command;
	change->was_uniform = is_uniform(&change->state);
	change->state.arguments = clCloneKernel(change->original, &status);
	return status;
}

static cl_int set_arguments(cl_kernel kernel, const struct current_dispatch_config *config)
{
	const cl_mutable_dispatch_arg_khr *plain = config->arg_list, *svm = config->arg_svm_list;
	const cl_mutable_dispatch_exec_info_khr *infos = config->exec_info_list;
	cl_int status = CL_SUCCESS;

	for (cl_uint i = 0; i < config->num_args && !status; i++)
		status = clSetKernelArg(kernel, plain[i].arg_index, plain[i].arg_size,
					plain[i].arg_value);
	for (cl_uint i = 0; i < config->num_svm_args && !status; i++)
		status = clSetKernelArgSVMPointer(kernel, svm[i].arg_index, svm[i].arg_value);
	for (cl_uint i = 0; i < config->num_exec_infos && !status; i++)
		status = clSetKernelExecInfo(kernel, infos[i].param_name, infos[i].param_value_size,
					     infos[i].param_value);
	return status;
}

static cl_int apply(struct update *update, const struct current_dispatch_config *config)
{
	struct change *change = &update->changes[config->command->entry];
	size_t bytes = config->command->dimensions * sizeof(size_t);
	cl_int status = change->command ? CL_SUCCESS : begin_change(change, config->command);

	if (status)
		return status;
	if (config->global_work_offset)
		memcpy(change->state.offset, config->global_work_offset, bytes);
	if (config->global_work_size)
		memcpy(change->state.global, config->global_work_size, bytes);
	if (config->local_work_size)
		memcpy(change->state.local, config->local_work_size, bytes);
	change->state.has_local |= config->local_work_size != NULL;
	return set_arguments(change->state.arguments, config);
}

static cl_int add_to_staged(const struct cl_request *request,
			    const struct mica_submission *submission)
{
	struct update *update = container_of(request, struct update, request);

	return cl_status(request->context,
			 mica_mutable_list_set(&update->staged, update->staged.count, submission));
}

static cl_int stage(struct update *update, struct change *change)
{
	struct cl_launch_state *state = &change->state;
	cl_int status;

	cl_kernel_keep_arguments(state->arguments);
	change->staged = update->staged.count;
	state->lacks_arguments =
		cl_kernel_lacks_arguments(state->arguments, update->request.queue->device);
	status = cl_request_launch(&update->request, state->arguments, change->command->dimensions,
				   state->offset, state->global,
				   state->has_local ? state->local : NULL);
	if (!status && is_uniform(state) != change->was_uniform)
		return cl_refuse(update->request.context, CL_INVALID_OPERATION,
				 "the update changes whether a launch's work-groups are uniform");
	return status;
}

/* A second call undoes the first. */
static void exchange(struct update *update)
{
	struct mica_submission **entries = update->request.recording->submissions.entries;

	for_each_change(change, update) {
		struct mica_submission *submission = entries[change->command->entry];
		struct cl_launch_state state = change->command->state;

		entries[change->command->entry] = update->staged.entries[change->staged];
		update->staged.entries[change->staged] = submission;
		change->command->state = change->state;
		change->state = state;
	}
}

/* Give the list that was replaced in @old, since to destroy it may call the application. */
static enum mica_status commit(struct update *update, struct mica_list **old)
{
	cl_command_buffer_khr buffer = update->request.recording;
	struct mica_list *fresh = NULL;
	enum mica_status status;

	guard(mutex, &buffer->lock);
	for_each_change(change, update)
		update->is_stale |= change->command->state.arguments != change->original;
	if (update->is_stale)
		return MICA_OK;
	exchange(update);
	status = mica_mutable_list_record(&buffer->submissions, buffer->queue->device->dev, &fresh);
	if (status) {
		exchange(update);
		return status;
	}
	*old = buffer->list;
	buffer->list = fresh;
	cl_command_buffer_update_state(buffer);
	return MICA_OK;
}

static cl_int run_update(struct update *update, cl_uint count, const cl_uint *types,
			 const void **configs)
{
	struct mica_list *old = NULL;
	cl_int status = CL_SUCCESS;

	update->is_stale = false;
	for (cl_uint i = 0; i < count && !status; i++)
		status = first_error(check_config(update->request.recording, types[i], configs[i]),
				     apply(update, configs[i]));
	for_each_change(change, update)
		status = status ?: stage(update, change);
	if (!status)
		status = cl_status(update->request.context, commit(update, &old));
	if (old)
		mica_list_destroy(old);
	mica_mutable_list_clear(&update->staged);
	for_each_change(change, update) {
		cl_drop(change->state.arguments);
		cl_drop(change->original);
		change->command = NULL;
	}
	return status;
}

cl_int cl_update_mutable_commands(cl_command_buffer_khr command_buffer, cl_uint num_configs,
				  const cl_uint *config_types, const void **configs)
{
	struct update update;
	cl_context context;
	cl_int status;

	if (!cl_is(command_buffer, CL_KIND_COMMAND_BUFFER))
		return CL_INVALID_COMMAND_BUFFER_KHR;
	context = command_buffer->handle.context;
	if (command_buffer->state == CL_COMMAND_BUFFER_STATE_RECORDING_KHR)
		return cl_refuse(context, CL_INVALID_OPERATION, "command_buffer is not finalized");
	if (!command_buffer->is_mutable)
		return cl_refuse(
			context, CL_INVALID_OPERATION,
			"command_buffer was not created with CL_COMMAND_BUFFER_MUTABLE_KHR");
	status = first_error(
		cl_check_array(context, config_types, num_configs, CL_INVALID_VALUE,
			       "config_types"),
		cl_check_array(context, configs, num_configs, CL_INVALID_VALUE, "configs"));
	if (status || !num_configs)
		return status;
	update = (struct update){
		.request = { .context = context,
			     .queue = command_buffer->queue,
			     .recording = command_buffer,
			     .record = add_to_staged,
			     .may_lack_arguments = true },
		.changes = calloc(command_buffer->submissions.count + 1, sizeof(struct change)),
		.count = command_buffer->submissions.count,
	};
	if (!update.changes)
		return CL_OUT_OF_HOST_MEMORY;
	do
		status = run_update(&update, num_configs, config_types, configs);
	while (update.is_stale);
	free(update.changes);
	return status;
}
