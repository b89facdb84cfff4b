// SPDX-License-Identifier: MIT
/* Linear ids, the shape of sub-groups, and votes and ballots, whose 32 lanes fit a mask's x. */
#include "builtin.h"

#define ALL_LANES 32

BUILTIN size_t get_global_linear_id(void)
{
	size_t id = 0;

#pragma unroll
	for (int i = 2; i >= 0; i--)
		id = id * __mica_global_size(i) + (__mica_global_id(i) - __mica_global_offset(i));
	return id;
}

BUILTIN size_t get_local_linear_id(void)
{
	size_t row = __mica_local_id(2) * __mica_local_size(1) + __mica_local_id(1);

	return row * __mica_local_size(0) + __mica_local_id(0);
}

size_t __cl_group_items(void)
{
	return __mica_local_size(0) * __mica_local_size(1) * __mica_local_size(2);
}

static uint sub_groups_of(uint items)
{
	return (items + __mica_sub_group_size() - 1) / __mica_sub_group_size();
}

BUILTIN uint get_num_sub_groups(void)
{
	return sub_groups_of(__cl_group_items());
}

BUILTIN uint get_enqueued_num_sub_groups(void)
{
	return sub_groups_of(__mica_enqueued_local_size(0) * __mica_enqueued_local_size(1) *
			     __mica_enqueued_local_size(2));
}

BUILTIN uint get_sub_group_id(void)
{
	return (uint)get_local_linear_id() / __mica_sub_group_size();
}

BUILTIN uint get_sub_group_local_id(void)
{
	return (uint)get_local_linear_id() % __mica_sub_group_size();
}

BUILTIN uint get_sub_group_size(void)
{
	uint before = get_sub_group_id() * __mica_sub_group_size();

	return min((uint)__cl_group_items() - before, __mica_sub_group_size());
}

static uint own_bit(void)
{
	return 1u << get_sub_group_local_id();
}

/* For a @count from 1 to 32. */
static uint low_bits(uint count)
{
	return UINT_MAX >> (ALL_LANES - count);
}

static uint4 mask_of(uint lanes)
{
	return (uint4)(lanes, 0, 0, 0);
}

/* The lanes of @mask that a whole sub-group has, even if this one is incomplete. */
static uint present_lanes(uint4 mask)
{
	return mask.x & low_bits(__mica_sub_group_size());
}

/* Or -1 if there is none. */
static int highest_lane(uint lanes)
{
	return ALL_LANES - 1 - clz(lanes);
}

static uint active_in_cluster(uint size)
{
	return __mica_sub_group_ballot(1) & low_bits(size) << (get_sub_group_local_id() & -size);
}

int __cl_first_active_lane(void)
{
	return ctz(__mica_sub_group_ballot(1));
}

int __cl_last_active_lane(uint cluster_size)
{
	return highest_lane(active_in_cluster(cluster_size));
}

int __cl_previous_active_lane(uint cluster_size)
{
	return highest_lane(active_in_cluster(cluster_size) & (own_bit() - 1));
}

BUILTIN int sub_group_elect(void)
{
	return get_sub_group_local_id() == (uint)__cl_first_active_lane();
}

BUILTIN int sub_group_all(int predicate)
{
	return !__mica_sub_group_ballot(!predicate);
}

BUILTIN int sub_group_any(int predicate)
{
	return !!__mica_sub_group_ballot(predicate);
}

BUILTIN int sub_group_non_uniform_all(int predicate)
{
	return sub_group_all(predicate);
}

BUILTIN int sub_group_non_uniform_any(int predicate)
{
	return sub_group_any(predicate);
}

BUILTIN uint4 sub_group_ballot(int predicate)
{
	return mask_of(__mica_sub_group_ballot(predicate));
}

BUILTIN int sub_group_inverse_ballot(uint4 mask)
{
	return !!(mask.x & own_bit());
}

BUILTIN int sub_group_ballot_bit_extract(uint4 mask, uint index)
{
	uint word = index < 64 ? (index < 32 ? mask.x : mask.y) : (index < 96 ? mask.z : mask.w);

	return word >> index % 32 & 1;
}

BUILTIN uint sub_group_ballot_bit_count(uint4 mask)
{
	return popcount(present_lanes(mask));
}

BUILTIN uint sub_group_ballot_inclusive_scan(uint4 mask)
{
	return popcount(mask.x & (2 * own_bit() - 1));
}

BUILTIN uint sub_group_ballot_exclusive_scan(uint4 mask)
{
	return popcount(mask.x & (own_bit() - 1));
}

BUILTIN uint sub_group_ballot_find_lsb(uint4 mask)
{
	return ctz(present_lanes(mask));
}

BUILTIN uint sub_group_ballot_find_msb(uint4 mask)
{
	return highest_lane(present_lanes(mask));
}

BUILTIN uint4 get_sub_group_eq_mask(void)
{
	return mask_of(own_bit());
}

BUILTIN uint4 get_sub_group_ge_mask(void)
{
	return mask_of(present_lanes(-own_bit()));
}

BUILTIN uint4 get_sub_group_gt_mask(void)
{
	return mask_of(present_lanes(-2 * own_bit()));
}

BUILTIN uint4 get_sub_group_le_mask(void)
{
	return mask_of(2 * own_bit() - 1);
}

BUILTIN uint4 get_sub_group_lt_mask(void)
{
	return mask_of(own_bit() - 1);
}
