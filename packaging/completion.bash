# shellcheck shell=bash
# Completes from what each program's --help lists. Anything else is taken for a file.
_trailspan() {
  local word=${COMP_WORDS[COMP_CWORD]} program=("$1") pattern='s/^  \(-. \[ \)\?\(--[a-z-]*\).*/\2/p'
  if [[ ${1##*/} == trailspan && $COMP_CWORD -gt 1 ]]; then
    program+=("${COMP_WORDS[1]}")
  elif [[ ${1##*/} == trailspan && $word != -* ]]; then
    pattern='s/^  \([a-z][a-z]*\).*/\1/p'
  fi
  [[ $word == -* || $pattern != *--* ]] || return 0
  mapfile -t COMPREPLY < <(compgen -W "$("${program[@]}" --help 2>/dev/null | sed -n "$pattern")" -- "$word")
}
complete -o default -F _trailspan trailspan ggsci logdump
