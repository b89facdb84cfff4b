/* SPDX-License-Identifier: MIT */
/* Each kind of command: the room that it needs, and its dwords. */
#ifndef MICA_RUNTIME_SUBMIT_ENCODE_H
#define MICA_RUNTIME_SUBMIT_ENCODE_H

#include "runtime/command.h"
#include "runtime/program/kernel.h"
#include "runtime/submit/encoder.h"

/* What a tool or a profiler puts around commands in the batch, or in their place. */
struct observer {
	unsigned int kinds; /* a bit for each enum mica_command_kind that it sees */
	unsigned int depth; /* its commands go around those of deeper observers */
	/* Room for its own commands; the observed one has its room already. */
	void (*add_room)(struct encoder_room *room, const struct mica_command *command);
	/* This emits the command too, by encode_within(). */
	void (*encode)(struct encoder *encoder, const struct mica_command *command);
	struct observer *next;
};

/* Call before the first command of those kinds is sized. No observer is ever removed. */
void observer_add(struct observer *observer);
/* Emit @command with only the observers that lie deeper than @observer. */
void encode_within(const struct observer *observer, struct encoder *encoder,
		   const struct mica_command *command);

void room_for_waits(struct encoder_room *room, size_t count);
void room_for_command(struct encoder_room *room, const struct mica_command *command);
/* For signalling a tag that exists; the next also reserves a new one. */
void room_for_stamps(struct encoder_room *room);
void room_for_signal(struct encoder_room *room);

/*
 * A lone walker carries its tag itself, and so does a lone copy or fill if the engine's own clock
 * times those. Anything else, or what is observed, lies between two stamps.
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
/*
 * Submit nothing but the stamps of a new tag, which gets @gate. The caller gets a reference, unless
 * @tag is left alone.
 */
enum mica_status submit_marker(struct stream *stream, int wait_fd, struct gate *gate,
			       struct timestamp_tag **tag);

#endif
