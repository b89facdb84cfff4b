// SPDX-License-Identifier: MIT
// RUN: ONE --kernel k --options -DWHO=id --assume local=64x1x1,lanes --isa avx2 --print-after=single_lane
// RUN: TWO --kernel k --options -DWHO=id%4 --assume local=64x1x1,lanes --isa avx2 --print-after=single_lane

// ONE: call {{.*}}only_lane
// TWO-NOT: only_lane
// TWO: ret void
kernel void k(global int *out, global int *in, int which)
{
	uint id = get_local_id(0);
	int at = in[id];

	if (WHO == which)
		while (at)
			out[id] += at = in[at];
}
