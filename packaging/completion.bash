# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Completion for mica. It reads the subcommands and their options from mica's own help.

_mica()
{
	# shellcheck disable=SC2034 # _init_completion sets them
	local cur prev words cword usage i
	_init_completion || return

	if ((cword == 1)); then
		mapfile -t COMPREPLY < <(compgen -W "--version $("$1" help | awk '/^  [a-z]/ { print $1 }')" -- "$cur")
		return
	fi
	usage=$("$1" "${words[1]}" --help 2>/dev/null | grep -e '^usage:')

	# The first word that is neither an option nor its value starts another command's line.
	for ((i = 2; i <= cword; i++)); do
		if [[ ${words[i]} == -* ]]; then
			[[ $usage == *[[\|]"${words[i]} "[A-Z]* ]] && ((i++))
		elif [[ $usage == *COMMAND* ]]; then
			_command_offset "$i"
			return
		fi
	done
	if [[ $cur == -* ]]; then
		mapfile -t COMPREPLY < <(compgen -W "--help $(grep -oE -e '[[| ]--?[a-z][a-z-]*' <<<"$usage" | cut -c 2-)" -- "$cur")
	else
		_filedir
	fi
}

complete -F _mica mica
