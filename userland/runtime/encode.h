/* SPDX-License-Identifier: MIT */
/*
 * From commands to a batch. Callers first add up the room that a submission needs and reserve it,
 * so that nothing can fail once the first dword is written.
 */
#ifndef MICA_RUNTIME_ENCODE_H
#define MICA_RUNTIME_ENCODE_H

#include "runtime/command.h"
#include "runtime/recording.h"
#include "runtime/tag_pool.h"

struct encoder {
	struct recording *recording;
	struct stream *stream; /* NULL when recording a list */
	uint32_t tile_mask;
	uint32_t launch_tiles; /* the same, unless tuning has narrowed it */
	struct list_head spare_tags; /* reserved */
	uint64_t gate; /* of this submission's waits so far */
	uint64_t earlier_gate; /* of what is ahead of it in the stream */
	bool for_card;
	bool waited; /* a wait has been emitted, which may set the status register */
};

struct encoder_room {
	struct recording_room recording;
	size_t tags;
	bool needs_compute_engine;
	bool too_large; /* a launch in it needs more private memory than there is */
	bool waits_unseen; /* a list in it waits for events */
	bool inherited; /* a list in it is from before a fork */
};

void room_for_waits(struct encoder_room *room, size_t count);
void room_for_command(struct encoder_room *room, const struct mica_command *command);
/* For its commands and holds. */
void room_for_commands(struct encoder_room *room, const struct mica_submission *submission);
/* For signalling a tag that exists; the next also reserves a new one. */
void room_for_stamps(struct encoder_room *room);
void room_for_signal(struct encoder_room *room);

/* Reserve @room in a list's recording. */
enum mica_status encoder_begin_list(struct encoder *encoder, struct recording *recording,
				    const struct mica_gpu *gpu, struct tag_pool *tags,
				    const struct encoder_room *room);
/* Reserve @room in @stream. On success it is locked until encoder_submit(). */
enum mica_status encoder_begin(struct encoder *encoder, struct stream *stream,
			       const struct encoder_room *room);
/* @wait_fd is as for stream_submit(). */
enum mica_status encoder_submit(struct encoder *encoder, int wait_fd);
/* Submit nothing but a new tag's stamps. The caller gets a reference, unless @tag is left alone. */
enum mica_status submit_marker(struct stream *stream, int wait_fd, struct timestamp_tag **tag);

/* Hold later commands until @tag is complete. Nothing is emitted where that is sure already. */
void encode_wait(struct encoder *encoder, struct timestamp_tag *tag);
void encode_wait_for_event(struct encoder *encoder, struct mica_event *event);

/* Note that this submission completes @tag. */
void encode_signalling(struct encoder *encoder, struct timestamp_tag *tag);
/*
 * The tag that signalling @event completes. A command event gets a reserved one; so does NULL, and
 * then only the recording holds it.
 */
struct timestamp_tag *encode_signal_tag(struct encoder *encoder, struct mica_event *event,
					unsigned int packets);
/* Stamp a reserved tag after all earlier work, and return a reference to it. */
struct timestamp_tag *encode_stamps(struct encoder *encoder);

/*
 * A lone walker carries its tag itself, and so does a lone copy or fill for a card, whose own clock
 * times it. Anything else lies between two stamps.
 */
bool carries_its_tag(const struct encoder *encoder, const struct mica_submission *submission);
/* Only such a command takes a @tag. */
void encode_command(struct encoder *encoder, const struct mica_command *command,
		    struct mica_timestamp_tag *tag);
/* A launch with nothing around it. Its arguments take the next bytes of the recording. */
struct mica_walker encode_walker(struct encoder *encoder, const struct mica_command *command,
				 struct mica_timestamp_tag *tag);
void encode_query(struct encoder *encoder, struct mica_event *event, void *to);
void encode_holds(struct encoder *encoder, const struct mica_submission *submission);
/* Its commands and holds, stamping @tag if that is not NULL. */
void encode_submission(struct encoder *encoder, const struct mica_submission *submission,
		       struct timestamp_tag *tag);

#endif
