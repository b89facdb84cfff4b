#!/bin/sh
# SPDX-License-Identifier: MIT
# The check of the layers finds a planted fault of each kind, and says where it is.
. tests/tap.sh

checker=$PWD/tools/scripts/check_layers.py

# plant FILE LINE: a source of the tree under test, and its object.
plant() {
	mkdir -p "$(dirname "$1")" "obj/$(dirname "$1")"
	printf '// SPDX-License-Identifier: MIT\n%s\n' "$2" >"$1"
	case $1 in
	*.c) cc -Iuserland -c "$1" -o "obj/${1%.c}.o" ;;
	esac
}

# A case runs in a shell of its own, so this changes the folder of that case alone.
sound_tree() {
	cd "$(mktemp -d)" || return
	plant userland/base/low.h 'void low(void);'
	plant userland/base/low.c 'void low(void) {}'
	plant userland/batch/high.h 'void high(void);'
	plant userland/batch/high.c 'void low(void); void high(void) { low(); }'
	plant userland/engine/cuda/card.h 'void card(void);'
	plant userland/engine/cuda/card.c 'void card(void) {}'
	plant tools/decode/decode.c 'void decode(void) {}'
}

passes() {
	python3 "$checker" obj userland tools
}

# reports TEXT...: the check fails, and prints each text.
reports() {
	output=$(passes 2>&1) && return 1
	echo "$output"
	for text; do
		echo "$output" | grep -qF -- "$text" || return
	done
}

a_callback_is_no_use_by_its_caller() {
	sound_tree
	plant userland/base/each.c 'void each(void (*visit)(void)) { visit(); }'
	plant userland/batch/all.c 'void each(void (*)(void)), high(void); void all(void) { each(high); }'
	passes
}

an_include_may_not_point_up() {
	sound_tree
	plant userland/base/bad.h '#include "batch/high.h"'
	reports 'userland/base/bad.h:2: includes userland/batch/high.h, but batch is not below base'
}

a_symbol_may_not_come_from_above() {
	sound_tree
	plant userland/base/bad.c 'void high(void); void bad(void) { high(); }'
	reports 'userland/base/bad.c: takes high from userland/batch/high.c, but batch is not below base'
}

subfolders_have_an_order() {
	sound_tree
	plant tools/check/bad.c 'void decode(void); void bad(void) { decode(); }'
	reports 'tools/check/bad.c: takes decode from tools/decode/decode.c, but tools/decode is not below'
}

the_cuda_engine_is_private() {
	sound_tree
	plant userland/runtime/bad.h '#include "engine/cuda/card.h"'
	plant userland/runtime/bad.c 'void card(void); void bad(void) { card(); }'
	reports 'bad.h:2: includes userland/engine/cuda/card.h, but engine/cuda is only for' \
		'bad.c: takes card from userland/engine/cuda/card.c, but engine/cuda is only for'
}

a_circle_is_shown_step_by_step() {
	sound_tree
	plant userland/base/third.h ''
	plant userland/base/third.c 'void low(void); void third(void) { low(); }'
	plant userland/base/second.h '#include "base/third.h"'
	plant userland/base/low.h '#include "base/second.h"'
	reports 'circle: ' 'base/low -> base/second' 'base/second -> base/third' 'base/third -> base/low' \
		'low.h:2: includes userland/base/second.h' 'third.c: takes low from userland/base/low.c'
}

a_source_needs_a_licence_and_a_layer() {
	sound_tree
	mkdir userland/new && echo >userland/new/bad.h
	reports 'bad.h:1: no SPDX-License-Identifier' 'bad.h:1: its folder has no layer'
}

tap_case a_callback_is_no_use_by_its_caller
tap_case an_include_may_not_point_up
tap_case a_symbol_may_not_come_from_above
tap_case subfolders_have_an_order
tap_case the_cuda_engine_is_private
tap_case a_circle_is_shown_step_by_step
tap_case a_source_needs_a_licence_and_a_layer
tap_end
