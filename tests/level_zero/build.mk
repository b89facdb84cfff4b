# SPDX-License-Identifier: MIT
# Level Zero tests that are not for every transport: the SPIR-V front end, and a current loader.

LEVEL_ZERO_TESTS := $(BUILD)/tests/ze_spirv $(BUILD)/tests/ze_current

$(LEVEL_ZERO_TESTS): $(BUILD)/tests/ze_%: $(BUILD)/obj/tests/level_zero/%.o $(API_HARNESS)
	$(call link_test,$(API_LIBS))

TESTS += $(BUILD)/tests/ze_spirv tests/level_zero/ze_current_loader.sh
TEST_PREREQUISITES += $(LEVEL_ZERO_TESTS) $(filter $(BUILD)/tests/ze_%,$(API_TESTS))
