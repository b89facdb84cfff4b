// SPDX-License-Identifier: MIT
#include "runtime/submit/mutable_list.h"

#include <stdlib.h>

#include "runtime/submit/snapshot.h"
#include "runtime/sync/event.h"

/* A snapshot, with the events that those leave out. */
static struct mica_submission *create_entry(const struct mica_submission *source)
{
	struct mica_event **waits = calloc(source->wait_count ?: 1, sizeof(*waits));
	struct mica_submission *entry = waits ? snapshot_create(source) : NULL;

	if (!entry) {
		free(waits);
		return NULL;
	}
	for (size_t i = 0; i < source->wait_count; i++) {
		waits[i] = source->waits[i];
		mica_event_get(waits[i]);
	}
	if (source->signal)
		mica_event_get(source->signal);
	entry->waits = waits;
	entry->wait_count = source->wait_count;
	entry->signal = source->signal;
	return entry;
}

static void destroy_entry(struct mica_submission *entry)
{
	for (size_t i = 0; i < entry->wait_count; i++)
		mica_event_put(entry->waits[i]);
	if (entry->signal)
		mica_event_put(entry->signal);
	free((void *)entry->waits);
	snapshot_destroy(entry);
}

void mica_mutable_list_clear(struct mica_mutable_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		destroy_entry(list->entries[i]);
	free(list->entries);
	*list = (struct mica_mutable_list){ 0 };
}

static bool grow(struct mica_mutable_list *list)
{
	size_t capacity = 2 * list->capacity + 8;
	struct mica_submission **entries = reallocarray(list->entries, capacity, sizeof(*entries));

	if (!entries)
		return false;
	list->entries = entries;
	list->capacity = capacity;
	return true;
}

enum mica_status mica_mutable_list_set(struct mica_mutable_list *list, size_t index,
				       const struct mica_submission *submission)
{
	struct mica_submission *entry;

	if (index == list->capacity && !grow(list))
		return MICA_ERROR_HOST_MEMORY;
	entry = create_entry(submission);
	if (!entry)
		return MICA_ERROR_HOST_MEMORY;
	if (index < list->count)
		destroy_entry(list->entries[index]);
	else
		list->count++;
	list->entries[index] = entry;
	return MICA_OK;
}

enum mica_status mica_mutable_list_record(const struct mica_mutable_list *list,
					  struct mica_device *dev, struct mica_list **recorded)
{
	struct mica_list *fresh;
	enum mica_status status = mica_list_create(dev, &fresh);

	if (status)
		return status;
	for (size_t i = 0; i < list->count && !status; i++)
		status = mica_list_append(fresh, list->entries[i]);
	if (!status)
		status = mica_list_close(fresh);
	if (status) {
		mica_list_destroy(fresh);
		return status;
	}
	if (*recorded)
		mica_list_destroy(*recorded);
	*recorded = fresh;
	return MICA_OK;
}
