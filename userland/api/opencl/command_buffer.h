/* SPDX-License-Identifier: MIT */
/*
 * cl_khr_command_buffer 0.9.8. Older headers declare its clCommand* functions with the parameters of
 * earlier drafts, so those have names of our own. Each stands beside its clEnqueue* form.
 */
#ifndef MICA_API_OPENCL_COMMAND_BUFFER_H
#define MICA_API_OPENCL_COMMAND_BUFFER_H

#include "api/opencl/request.h"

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
