# SPDX-License-Identifier: MIT
dump_FUZZ_SOURCES := tools/decode.c tools/disassemble.c
