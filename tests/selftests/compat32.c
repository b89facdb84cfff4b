// SPDX-License-Identifier: MIT
/* The ioctls from a 32-bit process. */
#include <limits.h>

#include "tests/selftests/client/selftest.h"

/* As in compat32_client.c. */
#define BOUND_AT 0x123400000000ull

TEST(a_32_bit_process_submits_and_waits)
{
	struct client *client = client_open();
	char program[PATH_MAX];
	pid_t child;

	emit(client, MI_STORE_DATA_IMM, QWORD(BOUND_AT + 64), 32);
	end_batch(client);
	ASSERT_EQ(0, try_call(client, BIND, bind, client->commands.handle, 0, BOUND_AT, 0, PAGE));

	snprintf(program, sizeof(program), "%s_client", program_invocation_name);
	child = fork();
	if (!child) {
		dup2(client->fd, STDIN_FILENO);
		_exit(execl(program, program, NULL));
	}
	EXPECT_EQ(0, reap(child));
	EXPECT_EQ(32, client->commands.dword[16]);
}

TEST_HARNESS_MAIN
