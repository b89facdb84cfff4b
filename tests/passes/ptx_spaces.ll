; SPDX-License-Identifier: MIT
; The cloner that remaps types, on variables, constants, phis, aggregates, attributes and intrinsics.
; RUN: CHECK --passes=ptx_spaces --isa ptx

%pair = type { ptr addrspace(4), [2 x ptr addrspace(2)] }

; CHECK-DAG: @table = addrspace(1) constant [2 x i32] [i32 1, i32 2], align 8
@table = addrspace(2) constant [2 x i32] [i32 1, i32 2], align 8
; CHECK-DAG: @holder = addrspace(1) global {{.*}} { ptr null, [2 x ptr addrspace(1)] [ptr addrspace(1) @table, ptr addrspace(1) getelementptr (i8, ptr addrspace(1) @table, i64 4)] }
@holder = addrspace(1) global %pair {
  ptr addrspace(4) addrspacecast (ptr addrspace(1) null to ptr addrspace(4)),
  [2 x ptr addrspace(2)] [ptr addrspace(2) @table, ptr addrspace(2) getelementptr (i8, ptr addrspace(2) @table, i64 4)] }
; CHECK-DAG: @tile = internal addrspace(3) global i32 undef
@tile = internal addrspace(3) global i32 undef
; CHECK-DAG: @text = addrspace(1) constant [12 x i8] c"addrspace(2)"
@text = addrspace(2) constant [12 x i8] c"addrspace(2)"

; CHECK-LABEL: define void @item.k(ptr %arguments, ptr %dispatch, ptr %group, ptr %local,
define void @item.k(ptr %arguments, ptr %dispatch, ptr %group, ptr addrspace(3) %local, ptr %scratch,
    ptr %frame, i32 %x, i32 %y, i32 %z, i32 %lane, i32 %active) {
entry:
; CHECK: %copy = alloca { ptr, [2 x ptr addrspace(1)] }, align 32
  %copy = alloca %pair, align 32
; CHECK: call void @llvm.memcpy.p0.p1.i64(ptr %local, ptr addrspace(1) @table,
  call void @llvm.memcpy.p3.p2.i64(ptr addrspace(3) %local, ptr addrspace(2) @table, i64 8, i1 false)
  %generic = addrspacecast ptr addrspace(3) %local to ptr addrspace(4)
  br label %loop
loop:
; CHECK: %at = phi ptr [ %local, %entry ], [ %next, %loop ]
  %at = phi ptr addrspace(4) [ %generic, %entry ], [ %next, %loop ]
; CHECK: %next = load volatile ptr, ptr %at, align 2, !nonnull
  %next = load volatile ptr addrspace(4), ptr addrspace(4) %at, align 2, !nonnull !{}
  %whole = load %pair, ptr addrspace(1) @holder
; CHECK: %inner = extractvalue [2 x ptr addrspace(1)] %{{.*}}, 1
  %inner = extractvalue %pair %whole, 1, 1
  %word = load i32, ptr addrspace(2) %inner
; CHECK: store i32 %word, ptr addrspace(3) @tile
  store i32 %word, ptr addrspace(3) @tile
; CHECK: call void @take(ptr byval({ ptr, [2 x ptr addrspace(1)] }) %copy)
  call void @take(ptr byval(%pair) %copy)
  br label %loop
}

declare void @take(ptr byval(%pair))
