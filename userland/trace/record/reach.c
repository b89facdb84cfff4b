// SPDX-License-Identifier: MIT
/*
 * Asking mica-cc what the kernels of a program that has just been built can reach. This runs within
 * the program's call, while its headers and its current folder are as they were.
 */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "abi/binary.h"
#include "abi/reach.h"
#include "base/file.h"
#include "base/spawn.h"
#include "trace/record/recorder.h"

/* mica-cc needs only the variables that find its tools, and must not get our preloaded library. */
static void pick_environment(char *picked[static 3])
{
	static const char *const starts[] = { "PATH=", "LD_LIBRARY_PATH=" };

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		char **entry = environ;

		while (entry && *entry && strncmp(*entry, starts[i], strlen(starts[i])) != 0)
			entry++;
		if (entry && *entry)
			*picked++ = *entry;
	}
	*picked = NULL;
}

/* The program may reap the child before we do, so only its output tells how it went. */
static void run(const char *const *argv, int input, int output)
{
	posix_spawn_file_actions_t actions;
	char *environment[3];
	pid_t child;

	pick_environment(environment);
	posix_spawn_file_actions_init(&actions);
	if (!posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) &&
	    !posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) &&
	    !posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO) &&
	    !posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0) &&
	    !mica_spawn(&child, &actions, (char **)argv, environment))
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	posix_spawn_file_actions_destroy(&actions);
}

/* @line has the form that abi/reach.h describes, without the newline. */
static void record_kernel(struct recorder *recorder, uint64_t number, char *line)
{
	struct trace_record *record = &recorder->record;
	const char *name = strchr(line, '=');
	uint64_t flags = strtoul(line, &line, 10), count = 0;

	if (!name)
		return;
	for (const char *at = line; at < name; at++)
		count += at[0] == '.' ? 2 : 0;
	if (count > TRACE_MOST_ITEMS) {
		flags |= MICA_REACH_ANYWHERE;
		count = 0;
	}
	trace_record_begin(record, TRACE_RECORD_KERNEL);
	trace_put_number(record, number);
	trace_put_text(record, name + 1);
	trace_put_number(record, flags);
	trace_put_number(record, count);
	while (count--)
		trace_put_number(record, strtoul(line + 1, &line, 10));
	recorder_commit(recorder);
}

uint64_t record_reach(struct recorder *recorder, const void *code, size_t size, const char *options)
{
	/* Our binary holds the code that runs. Another driver may compile a source differently. */
	const char *argv[] = { recorder->session->compiler,
			       mica_binary_has_trailer(code, size) ? "--reach" : "--portable-reach",
			       "--options",
			       options ?: "",
			       "--output=/proc/self/fd/1",
			       "/proc/self/fd/0",
			       NULL };
	SCOPED_FD input = mica_file_in_memory("mica-code", code, size);
	SCOPED_FD output = mica_file_in_memory("mica-reach", NULL, 0);
	uint64_t number = 0;
	char *text = NULL;

	if (input < 0 || output < 0)
		return 0;
	run(argv, input, output);
	if (!mica_file_read(output, &text, &size) && size && text[size - 1] == '\n')
		number = recorder_number_commands(recorder, 1);
	for (char *rest = text; number && rest;)
		record_kernel(recorder, number, strsep(&rest, "\n"));
	free(text);
	return number;
}
