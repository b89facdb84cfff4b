; SPDX-License-Identifier: MIT
; RUN: CHECK --passes=x86_half --isa avx2

; CHECK-LABEL: define void @item.floor(
define void @item.floor(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  %halves = load <8 x half>, ptr addrspace(1) %p
; CHECK: fpext <8 x half> %halves to <8 x float>
; CHECK: call <8 x float> @llvm.floor.v8f32
  %whole = call <8 x half> @llvm.floor.v8f16(<8 x half> %halves)
; CHECK: fadd <8 x half>
  %twice = fadd <8 x half> %whole, %whole
  store <8 x half> %twice, ptr addrspace(1) %p
  ret void
}
