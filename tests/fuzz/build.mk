# SPDX-License-Identifier: MIT
# Each tests/fuzz/NAME.c defines LLVMFuzzerTestOneInput(), and has its seeds in corpus/NAME/.
# `make test` replays the seeds as the test fuzz_NAME; `make fuzz` runs libFuzzer from them.
#
# A target links the library's objects. If it needs more, tests/fuzz/NAME.mk sets NAME_FUZZ_SOURCES
# and NAME_FUZZ_LIBS. tests/fuzz/NAME.dict, if there is one, is its dictionary.

FUZZ_TARGETS := $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_CHOSEN = $(filter $(ONLY),$(FUZZ_TARGETS))
FUZZ_SECONDS ?= 600

include $(filter-out %/build.mk,$(wildcard tests/fuzz/*.mk))

define fuzz_target
$(BUILD)/tests/fuzz_$(1) $(BUILD)/tests/fuzzer_$(1): \
		$(call objects,tests/fuzz/$(1).c $($(1)_FUZZ_SOURCES)) $(LIBMICA_ARCHIVE)
$(BUILD)/tests/fuzz_$(1): $(call objects,tests/fuzz/replay/main.c)
	$$(call link_test,$(LIBMICA_LIBS) $($(1)_FUZZ_LIBS))
$(BUILD)/tests/fuzzer_$(1):
	$$(call link_test,-fsanitize=fuzzer $(LIBMICA_LIBS) $($(1)_FUZZ_LIBS))
endef
$(foreach target,$(FUZZ_TARGETS),$(eval $(call fuzz_target,$(target))))

TESTS += $(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz_%)

FUZZ_CC ?= $(CLANG)
FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all

.PHONY: run-fuzz
run-fuzz:
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC='$(FUZZ_CC)' CFLAGS='$(FUZZ_CFLAGS)' \
		WARNINGS= $(FUZZ_CHOSEN:%=libfuzzer-%)

# What it finds stays in the build folder, so that the corpus in the tree stays small.
libfuzzer-%: $(BUILD)/tests/fuzzer_%
	@mkdir -p $(BUILD)/corpus/$*
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -close_fd_mask=3 -artifact_prefix=$(BUILD)/$*- \
		$(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) $(BUILD)/corpus/$* tests/fuzz/corpus/$*
