; SPDX-License-Identifier: MIT
; RUN: AVX2 --passes=vectorise,simplify_chunks --isa avx2
; RUN: SSE2 --passes=vectorise,simplify_chunks --isa sse2

; The stride is a guess, so the scalar loads stay behind a test.
; AVX2: br i1
; AVX2: call <8 x i32> @llvm.x86.avx2.permd
; SSE2-NOT: permd
; SSE2: store <8 x i32>
define void @item.halves(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) "lanes"="8" {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  %half = lshr i32 %x, 1
  %index = zext i32 %half to i64
  %element = getelementptr i32, ptr addrspace(1) %p, i64 %index
  %word = load i32, ptr addrspace(1) %element
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %x
  store i32 %word, ptr addrspace(1) %own
  ret void
}
