// SPDX-License-Identifier: MIT
#include "race.h"

#include <err.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* A turn takes samples for this long, and at least two: the first finds the caches cold. */
#define TURN_SECONDS 0.03
#define SLOW_ROUNDS 2
#define TIMEOUT_MS (300 * 1000)

struct runner {
	const char *name;
	pid_t pid;
	int socket;
};

void withdraw(void)
{
	_exit(EXIT_WITHDRAWN);
}

static double take_turn(const struct contest *contest, double (*sample)(const struct contest *))
{
	double end = now() + TURN_SECONDS, best = sample(contest);

	if (!contest->slow) {
		do
			best = fmin(best, sample(contest));
		while (now() < end);
	}
	return best;
}

/* Answer once when ready, and then once for each turn. @peer is NULL for plain C. */
static _Noreturn void serve(const struct contest *contest, const struct peer *peer, int socket)
{
	double score = NAN;
	char turn;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (peer) {
		setenv("OCL_ICD_VENDORS", peer->driver, 1);
		if (*peer->setting)
			putenv((char *)peer->setting);
		if (contest->prepare)
			contest->prepare(contest);
	}
	while (write(socket, &score, sizeof(score)) > 0 && read(socket, &turn, 1) == 1)
		score = take_turn(contest, peer ? contest->sample : contest->native);
	_exit(0);
}

static struct runner start(const struct contest *contest, const struct peer *peer)
{
	struct runner runner = { runner_name = peer ? peer->name : "C" };
	int sockets[2];

	fflush(stdout);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) ||
	    (runner.pid = fork()) < 0)
		err(2, "cannot start a process");
	if (!runner.pid)
		serve(contest, peer, sockets[1]);
	close(sockets[1]);
	runner.socket = sockets[0];
	return runner;
}

/* Return the wait status. */
static int stop(struct runner *runner)
{
	int status = 0;

	kill(runner->pid, SIGKILL);
	waitpid(runner->pid, &status, 0);
	close(runner->socket);
	runner->pid = 0;
	return status;
}

static void collect(struct runner *runner, double *best, bool *failed)
{
	struct pollfd answer = { runner->socket, POLLIN };
	bool in_time = poll(&answer, 1, TIMEOUT_MS) > 0;
	double score;
	int status;

	if (in_time && read(runner->socket, &score, sizeof(score)) == sizeof(score)) {
		kill(runner->pid, SIGSTOP);
		*best = fmin(*best, score);
		return;
	}
	status = stop(runner);
	if (WIFSIGNALED(status))
		fprintf(stderr, "# %s, %s: %s\n", contest_name, runner->name,
			in_time ? strsignal(WTERMSIG(status)) : "timed out");
	*failed = !WIFEXITED(status) || WEXITSTATUS(status) != EXIT_WITHDRAWN;
	*best = NAN;
}

struct scores race(const struct contest *contest, unsigned int rounds)
{
	unsigned int count = peer_count + (contest->native && !on_card);
	struct runner runners[MAX_PEERS + 1];
	struct scores scores = {};

	contest_name = contest->name;
	if (contest->slow && rounds > SLOW_ROUNDS)
		rounds = SLOW_ROUNDS;
	for (unsigned int i = 0; i <= MAX_PEERS; i++)
		scores.best[i] = NAN;
	for (unsigned int i = 0; i < count; i++)
		runners[i] = start(contest, i < peer_count ? &peers[i] : NULL);
	for (unsigned int i = 0; i < count; i++)
		collect(&runners[i], &scores.best[i], &scores.failed[i]);

	for (unsigned int round = 0; round < rounds; round++) {
		for (unsigned int turn = 0; turn < count; turn++) {
			/* No one always goes first. */
			unsigned int i = (round + turn) % count;

			if (!runners[i].pid)
				continue;
			kill(runners[i].pid, SIGCONT);
			send(runners[i].socket, "", 1, MSG_NOSIGNAL);
			collect(&runners[i], &scores.best[i], &scores.failed[i]);
		}
	}
	for (unsigned int i = 0; i < count; i++)
		if (runners[i].pid)
			stop(&runners[i]);
	return scores;
}
