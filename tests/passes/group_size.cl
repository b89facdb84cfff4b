// SPDX-License-Identifier: MIT
// RUN: DISSOLVED --kernel asks --assume local=6x6x1 --isa avx2 --print-after=group_size
// RUN: KEPT --kernel asks --assume local=64x1x1 --isa avx2 --print-after=group_size
// RUN: KEPT --kernel asks --assume whole --isa avx2 --print-after=group_size
// RUN: KEPT --kernel meets --assume local=6x6x1 --isa avx2 --print-after=group_size
// RUN: KEPT --kernel shares --assume local=6x6x1 --isa avx2 --print-after=group_size
// RUN: KEPT --kernel any_side --assume local=6x6x1 --isa avx2 --print-after=group_size

// DISSOLVED-LABEL: define {{.*}}@item.asks(
// DISSOLVED-NOT: @__mica_local_id
// DISSOLVED: [[OFFSET:%.*]] = call i64 @__mica_global_offset(i32 0)
// DISSOLVED: [[ID:%.*]] = sub i64 %{{.*}}, [[OFFSET]]
// DISSOLVED: urem i64 [[ID]], 6
// DISSOLVED-NOT: @__mica_local_id
// DISSOLVED: ret void

// KEPT-LABEL: define {{.*}}@item.
// KEPT-NOT: urem
// KEPT: call {{.*}}@__mica_local_id(
// KEPT-NOT: urem
// KEPT: ret void
kernel void asks(global ulong *out)
{
	out[get_global_id(0)] = get_local_id(0);
}

kernel void meets(global ulong *out)
{
	out[get_global_id(0)] = get_local_id(0);
	barrier(CLK_GLOBAL_MEM_FENCE);
}

kernel void shares(global ulong *out, local int *count)
{
	out[get_local_id(0)] = atomic_inc(count);
}

kernel void any_side(global ulong *out, uint side)
{
	out[get_global_id(0)] = get_local_id(side);
}
