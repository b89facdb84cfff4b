/* SPDX-License-Identifier: MIT */
/* The inside of an event, for the runtime's own files. */
#ifndef MICA_RUNTIME_EVENT_TAG_H
#define MICA_RUNTIME_EVENT_TAG_H

#include "runtime/event.h"
#include "runtime/instance.h"

enum event_kind {
	EVENT_COMMAND,
	EVENT_USER,
	EVENT_POOL,
};

struct mica_event {
	struct mica_object object;
	struct instance *instance;
	enum event_kind kind;
	bool profiled;
	pthread_mutex_t lock;
	struct timestamp_tag *tag; /* only a command event's changes, and may be NULL */
	bool seen_running; /* of that tag, so that the state never goes back */
	struct list_head callbacks; /* of a user event */
};

/* It takes over the caller's reference to @tag, on failure too. */
enum mica_status event_create(enum event_kind kind, struct timestamp_tag *tag,
			      struct mica_event **result);
/* A new reference to its present tag, or NULL. */
struct timestamp_tag *event_get_tag(struct mica_event *event);
/* Point a command event at @tag, which may be NULL, with the caller's reference. */
void event_set_tag(struct mica_event *event, struct timestamp_tag *tag);

struct mica_event_stamps event_stamps_of(const struct mica_timestamp_tag *tag);

#endif
