# SPDX-License-Identifier: MIT
dump_FUZZ_SOURCES := tools/decode/decode.c tools/decode/disassemble.c
dump_FUZZ_LIBS := $(shell pkg-config --libs glib-2.0)
