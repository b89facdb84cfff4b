// SPDX-License-Identifier: MIT
/*
 * The device times of OpenCL commands. The program's own threads fetch them, after the calls in
 * which they have waited anyway: a callback for each command would wake a thread of the driver.
 */
#include "base/list.h"
#include "trace/record/opencl_internal.h"

#define BACKLOGS 16
/* A backlog is swept when it has grown by this much, and doubled, since the last sweep. */
#define SWEEP_STEP 64

struct watched {
	struct list_head link;
	cl_event event;
	uint64_t command;
};

/* Threads share these by their ring's index. No driver is called under the lock. */
static struct backlog {
	_Alignas(CACHE_LINE_BYTES) pthread_mutex_t lock;
	struct list_head events; /* the oldest first */
	_Atomic size_t count, sweep_at;
} backlogs[BACKLOGS];
static pthread_once_t start_once = PTHREAD_ONCE_INIT;
/* Once this is set, events are no longer released: the driver may be half gone. */
static _Atomic bool is_exiting;

/* Return false if the command has yet to end. */
static bool take_times(struct recorder *recorder, const struct watched *watched)
{
	static const cl_profiling_info names[] = { CL_PROFILING_COMMAND_QUEUED,
						   CL_PROFILING_COMMAND_START,
						   CL_PROFILING_COMMAND_END };
	cl_ulong times[ARRAY_SIZE(names)];
	cl_int status = CL_COMPLETE, error;

	error = opencl_below.clGetEventInfo(watched->event, CL_EVENT_COMMAND_EXECUTION_STATUS,
					    sizeof(status), &status, NULL);
	if (status > CL_COMPLETE)
		return false;
	for (size_t i = 0; !error && i < ARRAY_SIZE(names); i++)
		error = opencl_below.clGetEventProfilingInfo(watched->event, names[i],
							     sizeof(*times), &times[i], NULL);
	/* Some drivers leave the times of a marker at zero. */
	if (!error && !status && times[0] && times[1] && times[1] <= times[2])
		record_times(recorder, watched->command, times[0], times[1], times[2]);
	if (!is_exiting)
		opencl_below.clReleaseEvent(watched->event);
	return true;
}

static void sweep(struct recorder *recorder, struct backlog *backlog, bool whole)
{
	struct list_head taken = LIST_INITIALIZER(taken);
	struct watched *watched, *after;
	size_t ended = 0;

	if (!backlog->count)
		return;
	pthread_mutex_lock(&backlog->lock);
	list_splice_tail(&backlog->events, &taken);
	pthread_mutex_unlock(&backlog->lock);

	list_for_each_entry_safe(watched, after, &taken, link) {
		if (take_times(recorder, watched)) {
			list_del(&watched->link);
			free(watched);
			ended++;
		} else if (!whole) {
			break;
		}
	}

	backlog->count -= ended;
	if (whole || !backlog->count)
		atomic_store_explicit(&backlog->sweep_at, 2 * backlog->count, memory_order_relaxed);
	if (list_empty(&taken))
		return;
	guard(mutex, &backlog->lock);
	/* What is left goes back in front of the events that came meanwhile. */
	list_splice_tail(&backlog->events, &taken);
	list_splice_tail(&taken, &backlog->events);
}

void opencl_collect_times(struct recorder *recorder, enum opencl_collection which)
{
	struct backlog *own = &backlogs[recorder->index % BACKLOGS];

	if (which == COLLECT_ALL) {
		for (unsigned int i = 0; i < BACKLOGS; i++)
			sweep(recorder, &backlogs[i], true);
	} else if (own->count >= own->sweep_at + SWEEP_STEP) {
		sweep(recorder, own, true);
	} else if (which == COLLECT_OLDEST) {
		sweep(recorder, own, false);
	}
}

static void collect_at_exit(void)
{
	struct recorder *recorder;

	is_exiting = true;
	for (unsigned int i = 0; i < BACKLOGS; i++)
		if (backlogs[i].count && (recorder = recorder_get()))
			sweep(recorder, &backlogs[i], true);
}

/* Also in a forked child, to which the parent's events mean nothing. */
static void empty_backlogs(void)
{
	for (unsigned int i = 0; i < BACKLOGS; i++) {
		pthread_mutex_init(&backlogs[i].lock, NULL);
		list_init(&backlogs[i].events);
		backlogs[i].count = backlogs[i].sweep_at = 0;
	}
}

/* At the first command, so that our exit handler runs before those of the driver. */
static void start(void)
{
	empty_backlogs();
	pthread_atfork(NULL, NULL, empty_backlogs);
	atexit(collect_at_exit);
}

void opencl_watch_event(struct recorder *recorder, cl_event event, uint64_t command)
{
	struct backlog *backlog = &backlogs[recorder->index % BACKLOGS];
	struct watched *watched = malloc(sizeof(*watched));

	pthread_once(&start_once, start);
	if (!watched) {
		opencl_below.clReleaseEvent(event);
		return;
	}
	watched->event = event;
	watched->command = command;
	backlog->count++;
	guard(mutex, &backlog->lock);
	list_add_tail(&watched->link, &backlog->events);
}
