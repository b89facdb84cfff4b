; SPDX-License-Identifier: MIT
; Running passes by name.
; RUN: AFTER --passes=canonicalise,variants,vectorise --print-after=variants -o /dev/null --isa avx2
; RUN: UNKNOWN --passes=vectorize
; RUN: FOREIGN --passes=ptx_entries --isa avx2
; RUN: UNUSED --print-after=all --preprocess
; RUN: ABSENT --passes=canonicalise --print-after=groups
; RUN: FORM --passes=canonicalise,vectorise
; RUN: CANONICAL --passes=simplify_items,coalesce

; AFTER-NOT: After canonicalise
; AFTER: ; After variants
; AFTER: store i32
; AFTER-NOT: After
; UNKNOWN: this target has no pass 'vectorize'. It runs: limits,{{.*}},vectorise,
; UNKNOWN: exit status 2
; FOREIGN: this target has no pass 'ptx_entries'
; FOREIGN: exit status 2
; UNUSED: do not go with --preprocess
; UNUSED: exit status 2
; ABSENT: --print-after takes 'all' or a pass that runs: canonicalise
; ABSENT: exit status 2
; FORM: pass 'vectorise' needs variants, and the program has inlined item functions
; FORM: exit status 1
; CANONICAL: pass 'coalesce' needs canonical form
; CANONICAL: exit status 1
define void @item.k(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
  %p = load ptr addrspace(1), ptr %arguments, !mica.argument !{}
  store i32 %x, ptr addrspace(1) %p
  ret void
}
