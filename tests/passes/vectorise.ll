; SPDX-License-Identifier: MIT
; What the target has decides how the lanes reach memory.
; RUN: SSE2 --passes=vectorise,simplify_chunks --isa sse2
; RUN: AVX2 --passes=vectorise,simplify_chunks --isa avx2
; RUN: AVX512 --passes=vectorise,simplify_chunks --isa avx512

define void @item.gather(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) "lanes"="8" {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %x
; SSE2: load <8 x i32>
; AVX2: load <8 x i32>
; AVX512: load <8 x i32>
  %index = load i32, ptr addrspace(1) %own
  %element = getelementptr i32, ptr addrspace(1) %p, i32 %index
; SSE2-COUNT-8: load i32
; AVX2-COUNT-8: load i32
; AVX512: call <8 x i32> @llvm.masked.gather
  %word = load i32, ptr addrspace(1) %element
; SSE2: store <8 x i32>
; AVX2: store <8 x i32>
; AVX512: store <8 x i32>
  store i32 %word, ptr addrspace(1) %own
  ret void
}
