# SPDX-License-Identifier: MIT
trace_FUZZ_SOURCES := $(TRACE_FUZZ_SOURCES)
trace_FUZZ_LIBS := $(shell pkg-config --libs glib-2.0)
$(BUILD)/obj/tests/fuzz/trace.o: MICA_CPPFLAGS += $(GLIB_CFLAGS)
