/* SPDX-License-Identifier: MIT */
/* What builtins are made of: OpenCL C declarations of the calls that later passes replace. */
#ifndef MICA_COMPILER_PRIMITIVES_H
#define MICA_COMPILER_PRIMITIVES_H

#define MICA_CONSTANT __attribute__((const))

/* As their get_* namesakes, for any @dimension. */
MICA_CONSTANT ulong __mica_global_id(uint dimension);
MICA_CONSTANT ulong __mica_local_id(uint dimension);
MICA_CONSTANT ulong __mica_group_id(uint dimension);
MICA_CONSTANT ulong __mica_local_size(uint dimension);
MICA_CONSTANT ulong __mica_enqueued_local_size(uint dimension);
MICA_CONSTANT ulong __mica_global_size(uint dimension);
MICA_CONSTANT ulong __mica_global_offset(uint dimension);
MICA_CONSTANT ulong __mica_group_count(uint dimension);
MICA_CONSTANT uint __mica_work_dim(void);

/* As work_group_barrier(). */
void __mica_barrier(uint flags, int scope);
/*
 * A kernel that calls this runs its items in the order of their linear local ids from one barrier to
 * the next, unless they wait for each other there. So does an atomic operation. It is not for
 * targets that run items at once.
 */
void __mica_keep_item_order(void);

/* The launch's struct mica_printf_buffer. */
MICA_CONSTANT global void *__mica_printf_buffer(void);
/* 0 for private, 1 for global and 3 for local memory. */
MICA_CONSTANT uint __mica_address_space(generic void *pointer);

/* 8, 16 or 32. Sub-groups are consecutive runs of this many linear local ids. */
MICA_CONSTANT uint __mica_sub_group_size(void);
/* A bit for each active item whose @predicate is not 0. */
uint __mica_sub_group_ballot(int predicate);
/* The @value of item @lane: anything, if that is inactive or out of range. */
uint __mica_sub_group_shuffle32(uint value, uint lane);
ulong __mica_sub_group_shuffle64(ulong value, uint lane);
void __mica_sub_group_barrier(uint flags, int scope);

#endif
