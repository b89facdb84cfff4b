// SPDX-License-Identifier: MIT
/* The program cache as a store of files, and what goes into its keys. */
#include <fcntl.h>
#include <sys/wait.h>
#include <time.h>

#include "base/macros.h"
#include "runtime/program/build_key.h"
#include "scratch_folder.h"

#define ENTRY_BYTES 1000

static struct cache cache;

static struct cache_key key_of(uint64_t number)
{
	return (struct cache_key){ number, 0 };
}

static void open_cache(const char *base, uint64_t capacity)
{
	free(cache.directory);
	cache_open(&cache, base, capacity);
}

/* Return the entry's path, which lasts until the next call, or NULL. */
static const char *store(uint64_t number)
{
	static char path[4096];
	char binary[ENTRY_BYTES];
	struct build_output output = { binary, sizeof(binary), "a warning\n" };

	memset(binary, (int)number, sizeof(binary));
	cache_store(&cache, key_of(number), &output);
	if (!output.path)
		return NULL;
	snprintf(path, sizeof(path), "%s", output.path);
	free(output.path);
	return path;
}

static bool holds(uint64_t number)
{
	struct build_output output;

	if (!cache_find(&cache, key_of(number), &output))
		return false;
	assert_int_equal(output.size, ENTRY_BYTES);
	for (size_t i = 0; i < output.size; i++)
		assert_int_equal(output.binary[i], (char)number);
	assert_string_equal(output.log, "a warning\n");
	build_output_free(&output);
	return true;
}

static void entry_comes_back_with_its_log(void **state)
{
	open_cache("not/yet/there", 1 << 20);
	assert_false(holds(1));
	assert_non_null(store(1));
	assert_true(holds(1));
	assert_false(holds(2));
}

static void any_damage_is_a_miss(void **state)
{
	struct stat status;
	char *other;

	open_cache(".", 1 << 20);
	assert_int_equal(stat(store(1), &status), 0);
	for (off_t at = 0; at < status.st_size; at += at < ENTRY_BYTES ? 100 : 3) {
		int fd = open(store(1), O_WRONLY);

		assert_int_equal(pwrite(fd, "\xa5\x5a", 2, at), 2);
		assert_false(holds(1));
		assert_int_equal(ftruncate(fd, at), 0);
		assert_false(holds(1));
		close(fd);
	}
	other = strdup(store(2));
	assert_int_equal(rename(other, store(1)), 0);
	assert_false(holds(1));
	free(other);
}

static void set_age(const char *path, time_t seconds)
{
	const struct timespec then = { .tv_sec = time(NULL) - seconds };

	assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){ then, then }, 0), 0);
}

static void full_cache_drops_what_was_used_longest_ago(void **state)
{
	/* These keys share one of 17 folders, with room for three entries. */
	open_cache(".", 17 * 3500);
	for (int i = 1; i <= 3; i++)
		set_age(store(i), 100000 - i);
	assert_true(holds(1));
	store(4);
	assert_false(holds(2));
	assert_true(holds(1) && holds(3) && holds(4));

	open_cache(".", 17 * 500);
	assert_null(store(5));
}

static void oldest_copies_of_sources_go_with_their_folders(void **state)
{
	static char text[100000 + 1];

	memset(text, 'x', sizeof(text) - 1);
	open_cache(".", 17 * 250000);
	write_file("mica/sources/a/k.cl", text);
	write_file("mica/sources/b/k.cl", text);
	write_file("mica/sources/c/k.cl", text);
	assert_int_equal(utimensat(AT_FDCWD, "mica/sources/b", (struct timespec[2]){}, 0), 0);
	cache_trim_sources(&cache);
	assert_int_equal(access("mica/sources/a/k.cl", F_OK), 0);
	assert_int_equal(access("mica/sources/b", F_OK), -1);
	assert_int_equal(access("mica/sources/c/k.cl", F_OK), 0);
}

static void folder_that_others_can_write_is_not_used(void **state)
{
	open_cache(".", 1 << 20);
	store(1);
	assert_int_equal(chmod("mica", 0777), 0);
	open_cache(".", 1 << 20);
	assert_false(holds(1));
	assert_null(store(1));
}

static void unusable_folder_is_only_a_miss(void **state)
{
	write_file("file", "");
	open_cache("file/below", 1 << 20);
	assert_null(store(1));
	assert_false(holds(1));
}

static void racing_processes_see_whole_entries_or_none(void **state)
{
	open_cache(".", 17 * 5000);
	for (unsigned int seed = 0; seed < 4; seed++) {
		if (fork())
			continue;
		setenv("CMOCKA_TEST_ABORT", "1", true);
		for (int i = 0; i < 300; i++) {
			int number = rand_r(&seed) % 8;

			if (!holds(number))
				store(number);
		}
		_exit(0);
	}
	for (int i = 0, end; i < 4; i++) {
		assert_true(wait(&end) > 0);
		assert_int_equal(end, 0);
	}
}

static bool reads_surroundings(const char *source, const char *options)
{
	const struct mica_build_input input = { source, strlen(source) };

	return build_reads_surroundings(
		&(struct mica_build){ .options = options, .inputs = &input, .input_count = 1 });
}

static void every_spelling_of_an_include_is_noticed(void **state)
{
	static const char *const sources[] = {
		"#include \"a.h\"",
		" #\t include <a.h>",
		"#inc\\\r\nlude \"a.h\"",
		"#/**/include \"a.h\"",
		"%:include \"a.h\"",
		"?\?=include \"a.h\"",
		"#if __has_include(\"a.h\")\n#endif",
		"constant char d[] = __DATE__;",
		"#include \"a.h\"\n// This source ends as a program binary does: " MICA_BINARY_MAGIC,
	};

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		assert_true(reads_surroundings(sources[i], NULL));
	assert_true(reads_surroundings("kernel void k() {}", "-include a.h"));
	assert_true(reads_surroundings("kernel void k() {}", "-DWHEN=__TIME__"));
	assert_false(reads_surroundings("// the ends are included\nkernel void k() {}",
					"-I /usr/include -DN=1"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(entry_comes_back_with_its_log),
		scratch_test(any_damage_is_a_miss),
		scratch_test(full_cache_drops_what_was_used_longest_ago),
		scratch_test(oldest_copies_of_sources_go_with_their_folders),
		scratch_test(folder_that_others_can_write_is_not_used),
		scratch_test(unusable_folder_is_only_a_miss),
		scratch_test(racing_processes_see_whole_entries_or_none),
		cmocka_unit_test(every_spelling_of_an_include_is_noticed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
