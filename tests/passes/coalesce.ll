; SPDX-License-Identifier: MIT
; RUN: CHECK --passes=coalesce

; CHECK-LABEL: define void @item.neighbours(
define void @item.neighbours(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  %id = zext nneg i32 %x to i64
  %first = getelementptr inbounds [100 x float], ptr addrspace(1) %p, i64 %id
  %second = getelementptr inbounds i8, ptr addrspace(1) %first, i64 4
; CHECK: load <2 x float>
; CHECK-NOT: load
  %a = load float, ptr addrspace(1) %first
  %b = load float, ptr addrspace(1) %second
  ret void
}

; The store may be to the second element.
; CHECK-LABEL: define void @item.store_between(
define void @item.store_between(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  %id = zext nneg i32 %x to i64
  %first = getelementptr inbounds [100 x float], ptr addrspace(1) %p, i64 %id
  %second = getelementptr inbounds i8, ptr addrspace(1) %first, i64 4
; CHECK-NOT: <2 x float>
  %a = load float, ptr addrspace(1) %first
  store float %a, ptr addrspace(1) %p
  %b = load float, ptr addrspace(1) %second
  ret void
}

; CHECK-LABEL: define void @item.volatile(
define void @item.volatile(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  %id = zext nneg i32 %x to i64
  %first = getelementptr inbounds [100 x float], ptr addrspace(1) %p, i64 %id
  %second = getelementptr inbounds i8, ptr addrspace(1) %first, i64 4
; CHECK-NOT: <2 x float>
  %a = load volatile float, ptr addrspace(1) %first
  %b = load volatile float, ptr addrspace(1) %second
  ret void
}
