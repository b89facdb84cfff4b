// SPDX-License-Identifier: MIT
/* Events to and from sync files. */
#include <errno.h>
#include <linux/sync_file.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "runtime/encode.h"
#include "runtime/event_tag.h"
#include "runtime/stream.h"

/* An empty job on a fenced context, which is the only kind that can signal a sync file. */
static int signal_new_file(struct instance *instance, int *fd)
{
	const struct hw_context_config config = { .priority = MICA_PRIORITY_NORMAL,
						  .tile_mask = 1,
						  .fenced = true };
	struct pollfd signalled = { .fd = -1, .events = POLLIN };
	struct submission submission = { .signal_fd = &signalled.fd };
	struct hw_context *context;
	struct batch batch;
	int error = hw_context_create(instance->device, &config, &context);

	if (error)
		return error;
	batch_init(&batch, instance->batches);
	mi_noop(&batch);
	error = batch_submit(&batch, context, &submission);
	if (!error)
		TEMP_FAILURE_RETRY(poll(&signalled, 1, -1));
	*fd = signalled.fd;
	hw_context_destroy(context);
	batch_finish(&batch);
	return error;
}

enum mica_status mica_event_export_sync_file(struct mica_event *event, int *fd)
{
	enum mica_status status;

	if (!event->instance->device->has_sync_files)
		return MICA_ERROR_UNSUPPORTED;
	status = mica_event_wait(event, MICA_FOREVER);
	return status ? status : status_from_errno(signal_new_file(event->instance, fd));
}

enum mica_status mica_event_import_sync_file(int fd, struct mica_event **event)
{
	const struct stream_kind kind = { MICA_ENGINE_COPY, MICA_PRIORITY_NORMAL,
					  mica_gpu_get()->tile_mask, false };
	struct instance *instance = instance_get();
	struct timestamp_tag *tag = NULL;
	enum mica_status status;
	struct stream *stream;

	if (!instance || !instance->device->has_sync_files)
		return MICA_ERROR_UNSUPPORTED;
	/* A submission that is refused costs its stream. */
	if (ioctl(fd, SYNC_IOC_FILE_INFO, &(struct sync_file_info){ 0 }))
		return MICA_ERROR_INVALID;
	status = stream_borrow(instance, &kind, &stream);
	if (status)
		return status;
	stream_retire(stream);
	status = submit_marker(stream, fd, &tag);
	stream_give_back(stream);
	if (!status)
		return event_create(EVENT_COMMAND, tag, event);
	tag_put(tag);
	return status;
}
