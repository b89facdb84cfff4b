; SPDX-License-Identifier: MIT
; RUN: CHECK --passes=components

; CHECK-LABEL: @shared(
; CHECK-NEXT: [[THIRD:%.*]] = getelementptr inbounds float, ptr addrspace(1) %p, i64 2
; CHECK-NEXT: store float %f, ptr addrspace(1) [[THIRD]], align 8
; CHECK-NEXT: ret void
define void @shared(ptr addrspace(1) %p, float %f) {
  %old = load <4 x float>, ptr addrspace(1) %p, align 16
  %new = insertelement <4 x float> %old, float %f, i32 2
  store <4 x float> %new, ptr addrspace(1) %p, align 16
  ret void
}

; The store puts back the other elements, which the call may have changed.
; CHECK-LABEL: @stale(
; CHECK: store <4 x float> %new
define void @stale(ptr addrspace(1) %p, float %f) {
  %old = load <4 x float>, ptr addrspace(1) %p, align 16
  call void @shared(ptr addrspace(1) %p, float %f)
  %new = insertelement <4 x float> %old, float %f, i32 1
  store <4 x float> %new, ptr addrspace(1) %p, align 16
  ret void
}
