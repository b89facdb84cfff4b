// SPDX-License-Identifier: MIT
/* Builtins that come back from the translator under other names or types than clang gives them. */
kernel void builtins(global long *out, const global int *in)
{
	local int staged[4];
	int4 v = vload4(0, in);
	event_t copy = async_work_group_copy(staged, in, 4, 0);
	int *anywhere = staged;

	wait_group_events(1, &copy);
	*out++ = staged[3];
	*out++ = any(v) * 10 + all(v);
	*out++ = clz((uint)v.x);
	*out++ = upsample((short)v.x, (ushort)v.y);
	*out++ = convert_char_sat((uint)v.x);
	*out++ = convert_float4(as_uint4(v)).x > 0;
	*out++ = isnan(as_float4(v)).x;
	*out++ = atomic_cmpxchg(&staged[1], v.y, 7) * 10 + atomic_inc(&staged[1]);
	*out++ = atomic_min((volatile local uint *)&staged[0], 3u) * 0 + staged[0];
	*out++ = (to_local(anywhere) != 0) * 10 + (to_global(anywhere) != 0);
	*out++ = work_group_broadcast(v.z, 0) + sub_group_reduce_max(v.x);
	*out++ = dot(as_char4(v.x), as_char4(v.y));
	*out++ = ldexp(convert_float4(v), 2).w;
}
