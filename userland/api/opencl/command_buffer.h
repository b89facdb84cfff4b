/* SPDX-License-Identifier: MIT */
/*
 * cl_khr_command_buffer 0.9.8. Older headers declare its clCommand* functions with the parameters of
 * earlier drafts, so those have names of our own. Each stands beside its clEnqueue* form.
 */
#ifndef MICA_API_OPENCL_COMMAND_BUFFER_H
#define MICA_API_OPENCL_COMMAND_BUFFER_H

#include "api/opencl/request.h"
#include "runtime/submit/mutable_list.h"

/* What an update can change of a recorded launch. */
struct cl_launch_state {
	cl_kernel
		arguments; /* a clone that keeps its arguments; held, and never changed once in use */
	size_t offset[3], global[3];
	size_t local[3]; /* zeros unless @has_local */
	bool has_local, lacks_arguments;
};

/* A launch for which the application has asked for a handle. Its command-buffer owns it. */
struct _cl_mutable_command_khr {
	struct cl_handle handle;
	cl_command_buffer_khr buffer;
	cl_mutable_command_khr next;
	size_t entry; /* in the buffer's submissions */
	cl_kernel kernel; /* held */
	cl_uint dimensions;
	cl_mutable_dispatch_fields_khr fields; /* those that may change */
	struct cl_property_list properties;
	struct cl_launch_state state; /* under the buffer's lock */
};

struct _cl_command_buffer_khr {
	struct cl_handle handle;
	cl_command_queue queue; /* held */
	struct cl_property_list properties;
	bool is_mutable;
	cl_bitfield asserts;
	pthread_mutex_t lock; /* held to change the rest */
	/* If mutable, NULL until it is finalized. Each update replaces it. */
	struct mica_list *list;
	struct mica_mutable_list submissions; /* empty unless it is mutable */
	cl_mutable_command_khr launches; /* the newest first */
	_Atomic cl_command_buffer_state_khr state;
	_Atomic cl_sync_point_khr commands; /* sync-points count them from 1 */
};

/* The parameters that begin and end every clCommand* call. */
#define CL_RECORD_TARGET                                                      \
	cl_command_buffer_khr command_buffer, cl_command_queue command_queue, \
		const cl_properties *properties
#define CL_RECORD_ORDER                                                                      \
	cl_uint num_sync_points_in_wait_list, const cl_sync_point_khr *sync_point_wait_list, \
		cl_sync_point_khr *sync_point, cl_mutable_command_khr *mutable_handle
/* As cl_enqueue(). */
#define cl_record(step, ...)                                                                 \
	({                                                                                   \
		struct cl_request request_;                                                  \
		first_error(cl_command_buffer_open(&request_, command_buffer, command_queue, \
						   properties, num_sync_points_in_wait_list, \
						   sync_point_wait_list, sync_point,         \
						   mutable_handle),                          \
			    step(&request_, __VA_ARGS__));                                   \
	})

cl_int cl_command_buffer_open(struct cl_request *request, CL_RECORD_TARGET, CL_RECORD_ORDER);
cl_int cl_check_dispatch_asserts(cl_context context, cl_bitfield asserts);
/* Record @submission. On success the command-buffer takes over @launch, which may be NULL. */
cl_int cl_command_buffer_append(const struct cl_request *request,
				const struct mica_submission *submission,
				cl_mutable_command_khr launch);
/* With the lock, once it is finalized: set its state by whether every launch has its arguments. */
void cl_command_buffer_update_state(cl_command_buffer_khr buffer);
/* clUpdateMutableCommandsKHR, which older headers declare in an earlier form too. */
cl_int cl_update_mutable_commands(cl_command_buffer_khr command_buffer, cl_uint num_configs,
				  const cl_uint *config_types, const void **configs);

cl_int cl_record_barrier(CL_RECORD_TARGET, CL_RECORD_ORDER);
cl_int cl_record_copy_buffer(CL_RECORD_TARGET, cl_mem src_buffer, cl_mem dst_buffer,
			     size_t src_offset, size_t dst_offset, size_t size, CL_RECORD_ORDER);
cl_int cl_record_copy_buffer_rect(CL_RECORD_TARGET, cl_mem src_buffer, cl_mem dst_buffer,
				  const size_t *src_origin, const size_t *dst_origin,
				  const size_t *region, size_t src_row_pitch,
				  size_t src_slice_pitch, size_t dst_row_pitch,
				  size_t dst_slice_pitch, CL_RECORD_ORDER);
cl_int cl_record_fill_buffer(CL_RECORD_TARGET, cl_mem buffer, const void *pattern,
			     size_t pattern_size, size_t offset, size_t size, CL_RECORD_ORDER);
cl_int cl_record_copy_image(CL_RECORD_TARGET, cl_mem src_image, cl_mem dst_image,
			    const size_t *src_origin, const size_t *dst_origin,
			    const size_t *region, CL_RECORD_ORDER);
cl_int cl_record_copy_image_to_buffer(CL_RECORD_TARGET, cl_mem src_image, cl_mem dst_buffer,
				      const size_t *src_origin, const size_t *region,
				      size_t dst_offset, CL_RECORD_ORDER);
cl_int cl_record_copy_buffer_to_image(CL_RECORD_TARGET, cl_mem src_buffer, cl_mem dst_image,
				      size_t src_offset, const size_t *dst_origin,
				      const size_t *region, CL_RECORD_ORDER);
cl_int cl_record_fill_image(CL_RECORD_TARGET, cl_mem image, const void *fill_color,
			    const size_t *origin, const size_t *region, CL_RECORD_ORDER);
cl_int cl_record_svm_copy(CL_RECORD_TARGET, void *dst_ptr, const void *src_ptr, size_t size,
			  CL_RECORD_ORDER);
cl_int cl_record_svm_fill(CL_RECORD_TARGET, void *svm_ptr, const void *pattern, size_t pattern_size,
			  size_t size, CL_RECORD_ORDER);
cl_int cl_record_launch(CL_RECORD_TARGET, cl_kernel kernel, cl_uint work_dim,
			const size_t *global_work_offset, const size_t *global_work_size,
			const size_t *local_work_size, CL_RECORD_ORDER);

#endif
