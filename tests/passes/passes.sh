#!/bin/sh
# SPDX-License-Identifier: MIT
# Each line "; RUN: PREFIX OPTION..." of a .ll file here is a case: mica-cc reads the file with those
# options, and what it prints must match the file's lines that start with PREFIX. A .cl file has
# "// RUN:" lines, and is for passes that need a kernel's arguments or the facts of a launch.
folder=$(dirname "$0")
# shellcheck source=tests/tap.sh
. "$folder/../tap.sh"
cc=$MICA_BUILD/bin/mica-cc

matches() {
	file=$folder/$1 prefix=$2
	shift 2
	{ "$cc" "$@" "$file" 2>&1 || echo "exit status $?"; } |
		"${FILECHECK:-FileCheck}" --check-prefix "$prefix" --implicit-check-not 'exit status' "$file"
}

output_is_appended_and_its_loss_is_an_error() {
	kept=$(mktemp) && echo kept >"$kept" && "$cc" --passes=coalesce "$folder/coalesce.ll" >>"$kept" &&
		[ "$(head -n 1 "$kept")" = kept ] && rm "$kept" &&
		! "$cc" --passes=coalesce "$folder/coalesce.ll" >/dev/full
}

# loops NAME COUNT: an item function of so many loops, which all use one value.
loops() {
	echo "define void @item.$1(ptr, ptr, ptr, ptr addrspace(3), ptr, ptr, i32, i32, i32, i32, i32) {
		%p = load ptr, ptr %0  br label %l1"
	for i in $(seq "$2"); do
		echo "l$i: %c$i = load volatile i1, ptr %p  br i1 %c$i, label %l$i, label %l$((i + 1))"
	done
	echo "l$(($2 + 1)): ret void }"
}

# cases NAME COUNT: one of a loop round a switch.
cases() {
	echo "define void @item.$1(ptr, ptr, ptr, ptr addrspace(3), ptr, ptr, i32, i32, i32, i32, i32) {
		br label %again  again: %n = load volatile i32, ptr %0  switch i32 %n, label %done ["
	seq "$2" | sed 's/.*/i32 &, label %c&/'
	echo "] done: ret void"
	seq "$2" | sed 's/.*/c&: store volatile i32 &, ptr %1  br label %again/'
	echo "}"
}

only_a_huge_function_is_cut() {
	input=$(mktemp --suffix=.ll) &&
		{ loops huge 200 && loops ordinary 100 && cases interpreter 1200; } >"$input" &&
		"$cc" --passes=pieces "$input" | "${FILECHECK:-FileCheck}" "$folder/pieces.check" &&
		rm "$input"
}

tap_case only_a_huge_function_is_cut
tap_case output_is_appended_and_its_loss_is_an_error
for path in "$folder"/*.ll "$folder"/*.cl; do
	while read -r prefix options; do
		# shellcheck disable=SC2086 # The options are several words.
		tap_case matches "${path##*/}" "$prefix" $options
	done <<-END
		$(sed -n 's,^\(;\|//\) RUN: ,,p' "$path")
	END
done
tap_end
