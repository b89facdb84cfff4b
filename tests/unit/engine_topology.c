// SPDX-License-Identifier: MIT
/* Sizing the thread pool, on made-up copies of /proc and /sys. */
#include "engine/topology.h"
#include "scratch_folder.h"

static struct mica_topology detect(int first_cpu, int cpus, unsigned int threads,
				   unsigned int tiles)
{
	struct mica_topology topology;
	cpu_set_t set;

	CPU_ZERO(&set);
	for (int i = 0; i < cpus; i++)
		CPU_SET(first_cpu + i, &set);
	mica_topology_detect(&topology, ".", &set, threads, tiles);
	return topology;
}

static void write_cache_file(int cpu, const char *name, const char *text)
{
	char path[128];

	snprintf(path, sizeof(path), "sys/devices/system/cpu/cpu%d/cache/index3/%s", cpu, name);
	write_file(path, text);
}

static void threads_follow_the_affinity_mask(void **state)
{
	write_file("proc/self/cgroup", "0::/\n");
	write_file("sys/fs/cgroup/cpu.max", "max 100000\n");
	write_file("sys/fs/cgroup/memory.max", "max\n");
	assert_int_equal(detect(3, 5, 0, 0).threads, 5);
	assert_int_equal(detect(3, 5, 0, 0).tile_count, 1);
	assert_int_equal(detect(3, 5, 0, 0).memory_limit, UINT64_MAX);
}

static void tightest_ancestor_limits_threads_and_memory(void **state)
{
	write_file("proc/self/cgroup", "0::/jobs/one\n");
	write_file("sys/fs/cgroup/jobs/one/cpu.max", "800000 100000\n");
	write_file("sys/fs/cgroup/jobs/cpu.max", "250000 100000\n");
	write_file("sys/fs/cgroup/jobs/memory.max", "1073741824\n");
	assert_int_equal(detect(0, 64, 0, 0).threads, 3);
	assert_int_equal(detect(0, 2, 0, 0).threads, 2);
	assert_int_equal(detect(0, 64, 7, 0).threads, 7);
	assert_int_equal(detect(0, 64, 0, 0).memory_limit, 1 << 30);
}

static void memory_left_is_the_least_of_any_ancestor_and_ignores_cached_files(void **state)
{
	write_file("proc/self/cgroup", "0::/jobs/one\n");
	assert_int_equal(mica_topology_memory_left("."), UINT64_MAX);
	write_file("sys/fs/cgroup/jobs/one/memory.max", "1000\n");
	write_file("sys/fs/cgroup/jobs/one/memory.stat", "anon 100\nfile 700\nshmem 20\n");
	assert_int_equal(mica_topology_memory_left("."), 880);
	write_file("sys/fs/cgroup/jobs/memory.max", "5000\n");
	write_file("sys/fs/cgroup/jobs/memory.stat", "anon 4500\nshmem 20\nanon_thp 4000\n");
	assert_int_equal(mica_topology_memory_left("."), 480);

	write_file("proc/self/cgroup", "3:memory:/\n");
	write_file("sys/fs/cgroup/memory/memory.limit_in_bytes", "1000\n");
	write_file("sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_rss 900\ntotal_shmem 200\n");
	assert_int_equal(mica_topology_memory_left("."), 0);
}

static void first_version_quota_is_found_at_the_root_of_a_container(void **state)
{
	write_file("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/1234\n0::/\n");
	write_file("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
	write_file("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
	assert_int_equal(detect(0, 8, 0, 0).threads, 1);
	write_file("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
	assert_int_equal(detect(0, 8, 0, 0).threads, 8);
}

static void each_last_level_cache_is_a_tile(void **state)
{
	struct mica_topology topology;

	for (int cpu = 0; cpu < 8; cpu++) {
		write_cache_file(cpu, "shared_cpu_list", cpu % 4 < 2 ? "0-1,4-5\n" : "2-3,6-7\n");
		write_cache_file(cpu, "size", "16384K\n");
	}
	topology = detect(0, 7, 0, 0);
	assert_int_equal(topology.tile_count, 2);
	assert_int_equal(topology.tiles[0].threads, 4);
	assert_int_equal(topology.tiles[1].threads, 3);
	assert_int_equal(topology.cache_bytes, 32 << 20);
	assert_true(topology.tiles_are_caches);
	assert_false(detect(0, 7, 0, 3).tiles_are_caches);
	assert_false(detect(0, 7, 4, 2).tiles_are_caches);
	for (int cpu = 0; cpu < 7; cpu++)
		assert_true(CPU_ISSET(cpu, &topology.tiles[cpu % 4 >= 2].cpus));
}

static void any_choice_gives_every_tile_a_thread_and_a_cpu(void **state)
{
	unsigned int seed = 1;

	for (int cpu = 0; cpu < 60; cpu++) {
		char list[32];

		snprintf(list, sizeof(list), "%d-%d\n", cpu / 3 * 3, cpu / 3 * 3 + 2);
		write_cache_file(cpu, "shared_cpu_list", list);
	}
	for (int round = 0; round < 500; round++) {
		int cpus = 1 + rand_r(&seed) % 58;
		unsigned int threads = rand_r(&seed) % 2 * (rand_r(&seed) % 80);
		struct mica_topology topology =
			detect(round % 3, cpus, threads, rand_r(&seed) % 17);
		unsigned int sum = 0;

		assert_in_range(topology.tile_count, 1, TOPOLOGY_MAX_TILES);
		for (unsigned int i = 0; i < topology.tile_count; i++) {
			assert_true(topology.tiles[i].threads > 0 &&
				    CPU_COUNT(&topology.tiles[i].cpus) > 0);
			sum += topology.tiles[i].threads;
		}
		assert_int_equal(sum, threads ? threads : topology.threads);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(threads_follow_the_affinity_mask),
		scratch_test(tightest_ancestor_limits_threads_and_memory),
		scratch_test(memory_left_is_the_least_of_any_ancestor_and_ignores_cached_files),
		scratch_test(first_version_quota_is_found_at_the_root_of_a_container),
		scratch_test(each_last_level_cache_is_a_tile),
		scratch_test(any_choice_gives_every_tile_a_thread_and_a_cpu),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
