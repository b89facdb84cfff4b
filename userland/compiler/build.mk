# SPDX-License-Identifier: MIT
# mica-cc. LLVM is linked statically, which makes it start five times as fast.

LLVM_BINDIR := $(shell $(LLVM_CONFIG) --bindir)
LLVM_CFLAGS := -isystem $(shell $(LLVM_CONFIG) --includedir)
CLANG := $(LLVM_BINDIR)/clang
LLVM_PARTS := x86codegen nvptxcodegen passes irreader linker bitwriter
GLIB_CFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags glib-2.0))

include userland/compiler/builtins/build.mk

COMPILER_SOURCES := $(wildcard $(addprefix userland/compiler/,*.c probes/*.c ptx/*.c spirv/*.c vectoriser/*.c))
COMPILER_OBJECTS := $(call objects,$(COMPILER_SOURCES) userland/abi/binary.c) $(BUILTINS_OBJECTS)

$(BUILD)/obj/userland/compiler/%.o: MICA_CPPFLAGS += $(LLVM_CFLAGS) $(GLIB_CFLAGS)
$(BUILD)/obj/userland/compiler/clang.o: MICA_CPPFLAGS += -DMICA_CLANG='"$(CLANG)"' \
	-DMICA_CLANG_INCLUDE='"$(shell $(CLANG) -print-resource-dir)/include"'

INSTALLED += bin/mica-cc

ifdef READY_COMPILER
$(BUILD)/bin/mica-cc: $(READY_COMPILER)
	@mkdir -p $(@D)
	ln -f $< $@
else
$(BUILD)/bin/mica-cc: $(COMPILER_OBJECTS)
	@mkdir -p $(@D)
	$(CXX) $(LDFLAGS) -no-pie -Wl,--gc-sections,--as-needed $^ -o $@ \
		$(shell $(LLVM_CONFIG) --link-static --ldflags --libs $(LLVM_PARTS)) \
		$(shell pkg-config --libs glib-2.0) -lz -lzstd -lm
endif
