/* SPDX-License-Identifier: MIT */
/* The callback thread. It also drops the references of work that nobody waits for. */
#ifndef MICA_RUNTIME_SUBMIT_CALLBACK_THREAD_H
#define MICA_RUNTIME_SUBMIT_CALLBACK_THREAD_H

#include "runtime/submit/stream.h"

struct watch {
	/* The watcher holds this. When it is watched, it is either in a stream or complete. */
	struct timestamp_tag *tag;
	unsigned int rank; /* among watches of one submission, the lower fires first */
	void (*fire)(struct watch *watch);

	struct list_head link; /* at a gate, or among those that are due */
	struct tree_node node; /* while it waits for a stream: by sequence, rank and serial */
	uint64_t sequence, serial;
};

/* Start the thread if need be. callbacks_watch() relies on it. */
enum mica_status callbacks_start(struct instance *instance);
/* Fire @watch once the submission of its tag has ended. */
void callbacks_watch(struct instance *instance, struct watch *watch);
/* Drop the references of what @stream has been given so far, each when its submission ends. */
void callbacks_retire_later(struct stream *stream);
/* The same, but those that can go now are dropped on this thread. */
void callbacks_retire(struct stream *stream);
/* The same for every stream. */
void callbacks_retire_all(struct instance *instance);
/* With the stream's lock, unless stream->is_holding is set already: it has taken references. */
void callbacks_note_holding(struct stream *stream);

/* Try to free what the stopped @stream has. Call it again whenever a user lets go of it. */
void callbacks_dismantle(struct stream *stream);

#endif
