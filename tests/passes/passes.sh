#!/bin/sh
# SPDX-License-Identifier: MIT
# Each line "; RUN: PREFIX OPTION..." of a .ll file here is a case: mica-cc reads the file with those
# options, and what it prints must match the file's lines that start with PREFIX.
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

tap_case output_is_appended_and_its_loss_is_an_error
for path in "$folder"/*.ll; do
	while read -r prefix options; do
		# shellcheck disable=SC2086 # The options are several words.
		tap_case matches "${path##*/}" "$prefix" $options
	done <<-END
		$(sed -n 's/^; RUN: //p' "$path")
	END
done
tap_end
