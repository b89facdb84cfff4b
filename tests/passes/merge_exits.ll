; SPDX-License-Identifier: MIT
; RUN: CHECK --passes=merge_exits

; CHECK-LABEL: define void @item.many(
; CHECK-DAG: [[NUMBER:%.*]] = phi i32
; CHECK-DAG: [[VALUE:%.*]] = phi float
; CHECK-NOT: phi
; CHECK: switch i32 [[NUMBER]]
define void @item.many(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
entry:
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  br label %t0
t0: %v0 = load volatile float, ptr addrspace(1) %p  %c0 = fcmp ogt float %v0, 0.0  br i1 %c0, label %e0, label %t1
t1: %v1 = load volatile float, ptr addrspace(1) %p  %c1 = fcmp ogt float %v1, 0.0  br i1 %c1, label %e1, label %t2
t2: %v2 = load volatile float, ptr addrspace(1) %p  %c2 = fcmp ogt float %v2, 0.0  br i1 %c2, label %e2, label %t3
t3: %v3 = load volatile float, ptr addrspace(1) %p  %c3 = fcmp ogt float %v3, 0.0  br i1 %c3, label %e3, label %t4
t4: %v4 = load volatile float, ptr addrspace(1) %p  %c4 = fcmp ogt float %v4, 0.0  br i1 %c4, label %e4, label %t5
t5: %v5 = load volatile float, ptr addrspace(1) %p  %c5 = fcmp ogt float %v5, 0.0  br i1 %c5, label %e5, label %t6
t6: %v6 = load volatile float, ptr addrspace(1) %p  %c6 = fcmp ogt float %v6, 0.0  br i1 %c6, label %e6, label %t7
t7: %v7 = load volatile float, ptr addrspace(1) %p  %c7 = fcmp ogt float %v7, 0.0  br i1 %c7, label %e7, label %t8
t8: %v8 = load volatile float, ptr addrspace(1) %p  %c8 = fcmp ogt float %v8, 0.0  br i1 %c8, label %e8, label %t0
e0: store volatile float %v0, ptr addrspace(1) %p, align 1  ret void
e1: store volatile float %v1, ptr addrspace(1) %p, align 2  ret void
e2: store volatile float %v2, ptr addrspace(1) %p, align 4  ret void
e3: store volatile float %v3, ptr addrspace(1) %p, align 8  ret void
e4: store volatile float %v4, ptr addrspace(1) %p, align 16  ret void
e5: store volatile float %v5, ptr addrspace(1) %p, align 32  ret void
e6: store volatile float %v6, ptr addrspace(1) %p, align 64  ret void
e7: store volatile float %v7, ptr addrspace(1) %p, align 128  ret void
e8: store volatile float %v8, ptr addrspace(1) %p, align 256  ret void
}

; CHECK-LABEL: define void @item.few(
; CHECK-NOT: switch
define void @item.few(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
entry:
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  br label %t0
t0: %v0 = load volatile float, ptr addrspace(1) %p  %c0 = fcmp ogt float %v0, 0.0  br i1 %c0, label %e0, label %t1
t1: %v1 = load volatile float, ptr addrspace(1) %p  %c1 = fcmp ogt float %v1, 0.0  br i1 %c1, label %e1, label %t0
e0: store volatile float %v0, ptr addrspace(1) %p, align 1  ret void
e1: store volatile float %v1, ptr addrspace(1) %p, align 2  ret void
}
