; SPDX-License-Identifier: MIT
; A kernel with many image accesses calls one copy, since build time grows faster than the code.
; RUN: CHECK --passes=items,routines,inline --isa avx2

define void @__cl_write_image(ptr addrspace(1) %image, i32 %kind, <4 x i32> %colour) {
  store volatile <4 x i32> %colour, ptr addrspace(1) %image
  ret void
}

; CHECK-LABEL: define void @item.few(
; CHECK-NOT: call
; CHECK-COUNT-2: store volatile
define spir_kernel void @few(ptr addrspace(1) %image) {
  call void @__cl_write_image(ptr addrspace(1) %image, i32 1, <4 x i32> zeroinitializer)
  call void @__cl_write_image(ptr addrspace(1) %image, i32 1, <4 x i32> zeroinitializer)
  ret void
}

; CHECK-LABEL: define void @item.many(
; CHECK-NOT: store
; CHECK-COUNT-9: call void @routine.__cl_write_image.1_1(
; CHECK-NEXT: ret void
define spir_kernel void @many(ptr addrspace(1) %image) {
  call void @__cl_write_image(ptr addrspace(1) %image, i32 1, <4 x i32> zeroinitializer)
  call void @__cl_write_image(ptr addrspace(1) %image, i32 1, <4 x i32> zeroinitializer)
  call void @__cl_write_image(ptr addrspace(1) %image, i32 1, <4 x i32> zeroinitializer)
  call void @__cl_write_image(ptr addrspace(1) %image, i32 1, <4 x i32> zeroinitializer)
  call void @__cl_write_image(ptr addrspace(1) %image, i32 1, <4 x i32> zeroinitializer)
  call void @__cl_write_image(ptr addrspace(1) %image, i32 1, <4 x i32> zeroinitializer)
  call void @__cl_write_image(ptr addrspace(1) %image, i32 1, <4 x i32> zeroinitializer)
  call void @__cl_write_image(ptr addrspace(1) %image, i32 1, <4 x i32> zeroinitializer)
  call void @__cl_write_image(ptr addrspace(1) %image, i32 1, <4 x i32> zeroinitializer)
  ret void
}
