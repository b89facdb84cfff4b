# SPDX-License-Identifier: MIT
atp_FUZZ_SOURCES := $(TRACE_FUZZ_SOURCES)
atp_FUZZ_LIBS := $(shell pkg-config --libs glib-2.0)
$(BUILD)/obj/tests/fuzz/atp.o: MICA_CPPFLAGS += $(GLIB_CFLAGS)
