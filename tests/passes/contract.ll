; SPDX-License-Identifier: MIT
; RUN: FMA --passes=contract --isa avx2
; RUN: PLAIN --passes=contract --isa sse2

; FMA-LABEL: @expression(
; FMA-NEXT: call float @llvm.fma.f32(float %a, float %b, float %c)
; PLAIN-LABEL: @expression(
; PLAIN-NEXT: [[PRODUCT:%.*]] = fmul float %a, %b
; PLAIN-NEXT: fadd float [[PRODUCT]], %c
define float @expression(float %a, float %b, float %c) {
  %sum = call float @llvm.fmuladd.f32(float %a, float %b, float %c)
  ret float %sum
}

; FMA-LABEL: @difference(
; FMA: [[MINUS:%.*]] = fneg float %a
; FMA-NEXT: call float @llvm.fma.f32(float [[MINUS]], float %b, float %c)
define float @difference(float %a, float %b, float %c) {
  %product = fmul contract float %a, %b
  %rest = fsub contract float %c, %product
  ret float %rest
}

; The other use sees the rounded product.
; FMA-LABEL: @shared_product(
; FMA-NOT: llvm.fma
; FMA: ret float
define float @shared_product(float %a, float %b, float %c, ptr %out) {
  %product = fmul contract float %a, %b
  store float %product, ptr %out
  %sum = fadd contract float %product, %c
  ret float %sum
}

; FMA-LABEL: @not_allowed(
; FMA-NOT: llvm.fma
; FMA: fdiv float %{{.*}}, %c
define float @not_allowed(float %a, float %b, float %c) {
  %product = fmul float %a, %b
  %sum = fadd contract float %product, %c
  %quotient = fdiv float %sum, %c
  ret float %quotient
}

; FMA-LABEL: @reciprocal(
; FMA-NEXT: [[INVERSE:%.*]] = fdiv float 1.000000e+00, %b
; FMA-NEXT: fmul float %a, [[INVERSE]]
define float @reciprocal(float %a, float %b) {
  %quotient = fdiv arcp float %a, %b
  ret float %quotient
}

; FMA-LABEL: @licensed(
; FMA-NEXT: fadd float
; FMA-NEXT: fneg float
; FMA-NEXT: call float @llvm.sqrt.f32(
; FMA-NEXT: fcmp olt float
; FMA-NEXT: select i1
define float @licensed(float %a, float %b) {
  %sum = fadd fast float %a, %b
  %minus = fneg nsz float %sum
  %root = call afn float @llvm.sqrt.f32(float %minus)
  %less = fcmp nnan olt float %root, %a
  %least = select nnan i1 %less, float %root, float %a
  ret float %least
}

declare float @llvm.sqrt.f32(float)
declare float @llvm.fmuladd.f32(float, float, float)

; The pass runs on programs that have item functions.
define void @item.k(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
  ret void
}
