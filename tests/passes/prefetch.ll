; SPDX-License-Identifier: MIT
; RUN: CHECK --passes=prefetch

; CHECK-LABEL: define void @item.tile(
define void @item.tile(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  %column = load i64, ptr %group
  %row = zext i32 %y to i64
  %element = getelementptr [64 x <16 x float>], ptr addrspace(1) %p, i64 %row, i64 %column
; CHECK: add i64 %column, 2
; CHECK: call void @llvm.prefetch
  store <16 x float> zeroinitializer, ptr addrspace(1) %element
  ret void
}

; CHECK-LABEL: define void @item.one_row(
define void @item.one_row(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  %column = load i64, ptr %group
  %row = zext i32 %x to i64
  %element = getelementptr [64 x <16 x float>], ptr addrspace(1) %p, i64 %row, i64 %column
; CHECK-NOT: call void @llvm.prefetch
  store <16 x float> zeroinitializer, ptr addrspace(1) %element
  ret void
}

; This flag is MICA_KERNEL_IGNORES_GROUPS.
; CHECK-LABEL: define void @item.regrouped(
define void @item.regrouped(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) "flags"="2" {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  %column = load i64, ptr %group
  %row = zext i32 %y to i64
  %element = getelementptr [64 x <16 x float>], ptr addrspace(1) %p, i64 %row, i64 %column
; CHECK-NOT: call void @llvm.prefetch
  store <16 x float> zeroinitializer, ptr addrspace(1) %element
  ret void
}
