; SPDX-License-Identifier: MIT
; RUN: CHECK --passes=ptx_accesses --isa ptx

; CHECK-LABEL: define void @item.copy(
define void @item.copy(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
; CHECK: load volatile i32, {{.*}} align 8
; CHECK: load volatile i32, {{.*}} align 4
; CHECK: load volatile i32, {{.*}} align 8
; CHECK: load volatile i32, {{.*}} align 4
  %words = load volatile <4 x i32>, ptr addrspace(1) %p, align 8
; CHECK: store <4 x i32>
  store <4 x i32> %words, ptr addrspace(1) %p, align 16
  ret void
}
