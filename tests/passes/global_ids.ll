; SPDX-License-Identifier: MIT
; RUN: CHECK --passes=global_ids

; This flag is MICA_KERNEL_UNIFORM_GROUPS.
; CHECK-LABEL: define void @item.spelt_out(
define void @item.spelt_out(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) "flags"="1" {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  %group_id = call i64 @__mica_group_id(i32 0)
  %size = call i64 @__mica_local_size(i32 0)
  %id = call i64 @__mica_local_id(i32 0)
  %first = mul i64 %group_id, %size
; CHECK: call i64 @__mica_global_id(i32 0)
  %sum = add i64 %first, %id
  store i64 %sum, ptr addrspace(1) %p
  ret void
}

; The last group may be smaller, and then the sum is not the global id.
; CHECK-LABEL: define void @item.ragged(
define void @item.ragged(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  %group_id = call i64 @__mica_group_id(i32 0)
  %size = call i64 @__mica_local_size(i32 0)
  %id = call i64 @__mica_local_id(i32 0)
  %first = mul i64 %group_id, %size
; CHECK-NOT: call i64 @__mica_global_id(i32 0)
  %sum = add i64 %first, %id
  store i64 %sum, ptr addrspace(1) %p
  ret void
}

; CHECK-LABEL: define void @item.mixed_dimensions(
define void @item.mixed_dimensions(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) "flags"="1" {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  %group_id = call i64 @__mica_group_id(i32 0)
  %size = call i64 @__mica_local_size(i32 0)
  %id = call i64 @__mica_local_id(i32 1)
  %first = mul i64 %group_id, %size
; CHECK-NOT: call i64 @__mica_global_id(i32 0)
  %sum = add i64 %first, %id
  store i64 %sum, ptr addrspace(1) %p
  ret void
}

declare i64 @__mica_group_id(i32)
declare i64 @__mica_local_size(i32)
declare i64 @__mica_local_id(i32)
