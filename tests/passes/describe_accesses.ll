; SPDX-License-Identifier: MIT
; RUN: X86 --passes=describe_accesses --isa avx2
; RUN: PTX --passes=describe_accesses --isa ptx

; X86: load <4 x float>, ptr addrspace(1) %p, align 4{{$}}
; PTX: load <4 x float>, ptr addrspace(1) %p, align 16{{$}}
; X86: load i32, ptr addrspace(2) %c, align 4, !invariant.load
define void @copy(ptr addrspace(1) %p, ptr addrspace(2) %c) {
  %v = load <4 x float>, ptr addrspace(1) %p, align 16, !tbaa !0
  %k = load i32, ptr addrspace(2) %c, align 4
  ret void
}

!0 = !{!1, !1, i64 0}
!1 = !{!"float", !2, i64 0}
!2 = !{!"root"}
