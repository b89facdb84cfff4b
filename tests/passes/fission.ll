; SPDX-License-Identifier: MIT
; Each chain takes all 16 registers of AVX2.
; RUN: CHECK --passes=fission --isa avx2

; CHECK-LABEL: define void @item.two_chains(
define void @item.two_chains(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
entry:
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  %own = getelementptr <16 x float>, ptr addrspace(1) %p, i32 %x
  %start = load <16 x float>, ptr addrspace(1) %own
  %other = fadd <16 x float> %start, %start
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %a = phi <16 x float> [ %start, %entry ], [ %a2, %loop ]
  %b = phi <16 x float> [ %other, %entry ], [ %b2, %loop ]
  %a2 = fmul <16 x float> %a, %a
  %b2 = fmul <16 x float> %b, %b
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 1000
; CHECK-COUNT-2: br i1
; CHECK-NOT: br i1
  br i1 %again, label %loop, label %done
done:
  %a3 = phi <16 x float> [ %a2, %loop ]
  %b3 = phi <16 x float> [ %b2, %loop ]
  %sum = fadd <16 x float> %a3, %b3
  store <16 x float> %sum, ptr addrspace(1) %own
  ret void
}

; CHECK-LABEL: define void @item.chains_that_meet(
define void @item.chains_that_meet(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
entry:
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  %own = getelementptr <16 x float>, ptr addrspace(1) %p, i32 %x
  %start = load <16 x float>, ptr addrspace(1) %own
  %other = fadd <16 x float> %start, %start
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %a = phi <16 x float> [ %start, %entry ], [ %a2, %loop ]
  %b = phi <16 x float> [ %other, %entry ], [ %b2, %loop ]
  %a2 = fmul <16 x float> %a, %a
  %b2 = fmul <16 x float> %b, %a
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 1000
; CHECK-COUNT-1: br i1
; CHECK-NOT: br i1
  br i1 %again, label %loop, label %done
done:
  %a3 = phi <16 x float> [ %a2, %loop ]
  %b3 = phi <16 x float> [ %b2, %loop ]
  %sum = fadd <16 x float> %a3, %b3
  store <16 x float> %sum, ptr addrspace(1) %own
  ret void
}
