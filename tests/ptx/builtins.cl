// SPDX-License-Identifier: MIT
// One use of each builtin that needs something of the PTX back end's own, for the real type T.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define JOIN(a, b) a##b
#define ATOMIC(type) JOIN(atomic_, type)

global int launches;
global int *global counter = &launches;

kernel void maths(global T *out, T x, T y, int n)
{
	T other;

	*out++ = acos(x) + acosh(x) + acospi(x) + asin(x) + asinh(x) + asinpi(x) + atan(x);
	*out++ = atan2(x, y) + atan2pi(x, y) + atanh(x) + atanpi(x) + cbrt(x) + cos(x) + cosh(x);
	*out++ = cospi(x) + erf(x) + erfc(x) + exp(x) + exp2(x) + exp10(x) + expm1(x) + fmod(x, y);
	*out++ = hypot(x, y) + lgamma(x) + log(x) + log2(x) + log10(x) + log1p(x) + pow(x, y);
	*out++ = pown(x, n) + powr(x, y) + rootn(x, n) + round(x) + rsqrt(x) + sincos(x, &other);
	*out++ = sinh(x) + sinpi(x) + sqrt(x) + tan(x) + tanh(x) + tanpi(x) + tgamma(x) + x / y;
	*out++ = fma(x, y, other) + native_exp((float)y) + half_log((float)x);
}

kernel void atomics(global ATOMIC(T) *sum, global atomic_long *count, global long *seen, T x)
{
	local ATOMIC(T) own;

	atomic_store(&own, x);
	atomic_fetch_max(&own, atomic_fetch_add(sum, x));
	atomic_exchange(sum, atomic_load(&own));
	atomic_fetch_sub(sum, x);
	atomic_compare_exchange_strong(count, seen, ++*counter);
	atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);
}

__attribute__((intel_reqd_sub_group_size(8))) kernel void groups(global T *out, local T *shared)
{
	T x = out[get_global_id(0)];
	generic T *either = x > 0 ? (generic T *)out : shared;

	x = sub_group_reduce_add(x) + sub_group_shuffle_xor(x, 1) + sub_group_ballot(x > 0).x;
	x = work_group_scan_exclusive_max(x) + work_group_broadcast(x, 1) + work_group_all(x > 0);
	if (to_local(either))
		*either = sub_group_non_uniform_scan_inclusive_mul(x);
	*out += to_global((generic T *)shared) != 0;
	printf("%f %s\n", x, "done");
}

kernel void images(read_only image2d_t from, write_only image3d_t to, sampler_t sampler)
{
	write_imagef(to, (int4)get_global_id(0), read_imagef(from, sampler, (float2)0.5f));
}
