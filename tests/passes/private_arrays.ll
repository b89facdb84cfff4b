; SPDX-License-Identifier: MIT
; RUN: CHECK --passes=private_arrays

; CHECK-LABEL: define void @item.interleaved(
define void @item.interleaved(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) "lanes"="8" {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  %array = alloca [4 x i32]
  %element = getelementptr i32, ptr %array, i32 %y
; CHECK-NOT: alloca
; CHECK: store i32 %x, {{.*}} !mica.interleaved
  store i32 %x, ptr %element
  ret void
}

; Whoever loads this address expects a whole array there.
; CHECK-LABEL: define void @item.escapes(
define void @item.escapes(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) "lanes"="8" {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  %array = alloca [4 x i32]
  %element = getelementptr i32, ptr %array, i32 %y
; CHECK-NOT: {{alloca|mica.interleaved}}
; CHECK: ret void
  store i32 %x, ptr %element
  store ptr %array, ptr addrspace(1) %p
  ret void
}
