#!/bin/sh
# SPDX-License-Identifier: MIT
# The PTX of the tests' kernels, read and never run. With PTXAS=ptxas it is also assembled.
tests=$(dirname "$0")/..
# shellcheck source=tests/tap.sh
. "$tests/tap.sh"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cc=$MICA_BUILD/bin/mica-cc

# compile INPUT [OPTIONS]: leave its PTX, which ends at the first NUL of the binary, in $work/ptx.
compile() {
	"$cc" --isa ptx --report --options "${2-}" -o "$work/binary" "$1" >"$work/report" &&
		head -z -n 1 "$work/binary" | tr -d '\0' >"$work/ptx"
}

has() {
	grep -Eq "$1" "$work/ptx" || { echo "the PTX lacks $1" && false; }
}

lacks() {
	! grep -E "$1" "$work/ptx"
}

# Each kernel has an entry, and there is nothing left for a linker to find.
is_whole() {
	compile "$@" && has '^\.target sm_75' && lacks '\.func|\bcall\b|__mica_' &&
		[ "$(grep -c '^\.visible \.entry' "$work/ptx")" = "$(wc -l <"$work/report")" ] &&
		{ [ -z "${PTXAS-}" ] || "$PTXAS" -arch=sm_75 -o "$work/cubin" "$work/ptx"; }
}

benchmark_is_whole() {
	is_whole "$tests/bench/kernels/$1"
}

module_is_whole() {
	is_whole "$MICA_BUILD/tests/spirv/$1.spv"
}

builtins_are_whole() {
	is_whole "$tests/ptx/builtins.cl" "-cl-std=CL3.0 -DT=$1"
}

# kernel_of STATEMENTS [OPTIONS]
kernel_of() {
	echo "kernel void k(global float *f, global atomic_int *a, constant int *c) { $1 }" >"$work/k.cl"
	is_whole "$work/k.cl" "-cl-std=CL3.0 ${2-}"
}

division_and_root_are_exact_only_if_asked() {
	kernel_of 'f[0] = sqrt(f[1]) / f[2];' && has 'div\.full' && has 'sqrt\.approx' &&
		kernel_of 'f[0] = sqrt(f[1]) / f[2];' -cl-fp32-correctly-rounded-divide-sqrt &&
		has 'div\.rn' && has 'sqrt\.rn' && lacks 'approx|\.full'
}

exact_builtin_keeps_its_exact_division() {
	kernel_of 'f[0] = fmod(f[1], f[2]);' && has 'div\.rn' && lacks 'approx|\.full'
}

only_native_sine_is_the_instruction() {
	kernel_of 'f[0] = native_sin(f[1]);' && has 'sin\.approx' &&
		kernel_of 'f[0] = half_sin(f[1]) + sin(f[2]);' && lacks 'sin\.approx'
}

atomic_has_the_fences_of_its_order_and_scope() {
	kernel_of 'atomic_fetch_add_explicit(a, 1, memory_order_relaxed);' && lacks membar &&
		kernel_of 'atomic_store_explicit(a, 1, memory_order_release, memory_scope_work_group);' &&
		has 'membar\.cta' && lacks 'membar\.gl' &&
		kernel_of 'atomic_fetch_add(a, 1);' &&
		[ "$(grep -Eo 'membar\.gl|atom\.' "$work/ptx" | xargs)" = 'membar.gl atom. membar.gl' ]
}

vector_is_one_access_and_constants_are_cached() {
	kernel_of '((global float4 *)f)[get_global_id(0)] *= c[get_group_id(0)];' &&
		has 'ld\.global\.v4\.f32' && has 'st\.global\.v4\.f32' && has 'ld\.global\.nc'
}

vector_is_no_wider_than_its_alignment() {
	kernel_of '*(global char16 *)f = vload16(1, (global char *)a);' &&
		has 'ld\.global\.u8' && lacks 'ld\.global\.(v|u32)' &&
		kernel_of '*(global long16 *)f = *(global long16 *)a;' &&
		has 'ld\.global\.v2\.u64' && lacks '\.u8'
}

vectors_of_halves_are_converted_and_compared() {
	kernel_of '*(global float16 *)f = convert_float16(*(global half16 *)a);' &&
		[ "$(grep -c 'cvt\.f32\.f16' "$work/ptx")" = 16 ] &&
		kernel_of '*(global double8 *)f = convert_double8(*(global half8 *)a);' &&
		[ "$(grep -c 'cvt\.f64\.f16' "$work/ptx")" = 8 ] &&
		kernel_of '*(global short2 *)f = isless(*(global half2 *)f, *(global half2 *)a);' &&
		has 'setp\.lt\.f16'
}

only_short_loops_over_private_arrays_are_unrolled() {
	loop='float h[8] = { 0 }; for (int i = 0; i < N; i++) h[i & 7] += f[i]; f[0] = h[1] * h[6];'
	kernel_of "$loop" -DN=64 && lacks '\.local' &&
		kernel_of "$loop" -DN=16384 && [ "$(wc -l <"$work/ptx")" -lt 500 ]
}

null_pointers_of_all_spaces_are_equal() {
	kernel_of 'local int *l = NULL; global int *g = NULL; int *p = l; f[0] = g == p && p == NULL;' &&
		has '1065353216|0f3F800000' && lacks cvta
}

string_that_looks_like_ir_is_left_alone() {
	kernel_of 'printf("(addrspace(2)");' &&
		has '\{40, 97, 100, 100, 114, 115, 112, 97, 99, 101, 40, 50, 41'
}

undefined_function_is_named() {
	! kernel_of 'int missing(void); f[0] = missing();' 2>"$work/log" &&
		grep "undefined function 'missing'" "$work/log"
}

stored_binaries_rebuild_for_the_other_device() {
	is_whole "$tests/data/program-v1.bin" &&
		"$cc" --report "$tests/data/program-v1-ptx.bin" | grep '^saxpy: vectorised'
}

asking_for_a_card_that_is_not_there_says_so() {
	! CUDA_VISIBLE_DEVICES='' MICA_ENGINES=cuda "$MICA_BUILD/bin/mica" info --device 2>"$work/log" &&
		grep 'no usable NVIDIA card' "$work/log"
}

for kernel in "$tests"/bench/kernels/*.cl; do
	tap_case benchmark_is_whole "${kernel##*/}"
done
for module in builtins constants dpcpp instructions kernels pointers sycl; do
	tap_case module_is_whole "$module"
done
for type in half float double; do
	tap_case builtins_are_whole "$type"
done
tap_case division_and_root_are_exact_only_if_asked
tap_case exact_builtin_keeps_its_exact_division
tap_case only_native_sine_is_the_instruction
tap_case atomic_has_the_fences_of_its_order_and_scope
tap_case vector_is_one_access_and_constants_are_cached
tap_case vector_is_no_wider_than_its_alignment
tap_case vectors_of_halves_are_converted_and_compared
tap_case only_short_loops_over_private_arrays_are_unrolled
tap_case null_pointers_of_all_spaces_are_equal
tap_case string_that_looks_like_ir_is_left_alone
tap_case undefined_function_is_named
tap_case stored_binaries_rebuild_for_the_other_device
tap_case asking_for_a_card_that_is_not_there_says_so
tap_end
