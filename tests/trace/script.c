// SPDX-License-Identifier: MIT
#include "tests/trace/script.h"

#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#define MOST_THREADS 64

static const struct word *vocabulary;

static void *run_block(void *start);

static char **end_of_block(char **script)
{
	for (int depth = 1; *script; script++) {
		depth += !strncmp(*script, "thread", strlen("thread")) || !strcmp(*script, "times");
		if (!strcmp(*script, "end") && !--depth)
			return script;
	}
	errx(2, "a block has no end");
}

static void run_on_threads(char **block, long count)
{
	pthread_t threads[MOST_THREADS];

	for (long i = 0; i < count && i < MOST_THREADS; i++)
		CHECK(pthread_create(&threads[i], NULL, run_block, block));
	for (long i = 0; i < count && i < MOST_THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void run_word(const char *name)
{
	const struct word *word = vocabulary;

	while (word->name && strcmp(word->name, name) != 0)
		word++;
	if (word->name) {
		word->run(word->variant);
	} else if (!strcmp(name, "crash")) {
		raise(SIGKILL);
	} else if (!strcmp(name, "quit")) {
		_exit(0);
	} else if (!strcmp(name, "pause")) {
		puts("paused");
		fflush(stdout);
		while (getchar() != EOF)
			;
	} else {
		errx(2, "no word is called %s", name);
	}
}

static void *run_block(void *start)
{
	for (char **script = start; *script && strcmp(*script, "end") != 0; script++) {
		if (!strcmp(*script, "thread")) {
			run_on_threads(script + 1, 1);
		} else if (!strcmp(*script, "threads") && script[1]) {
			run_on_threads(script + 2, strtol(script[1], NULL, 10));
		} else if (!strcmp(*script, "times") && script[1]) {
			for (long i = strtol(script[1], NULL, 10); i > 0; i--)
				run_block(script + 2);
		} else {
			run_word(*script);
			continue;
		}
		script = end_of_block(script + 1);
	}
	return NULL;
}

void run_script(const struct word *words, char **script)
{
	vocabulary = words;
	run_block(script);
}
