# shellcheck shell=bash
# Completion for samegrind. Where it offers nothing and does not say otherwise, bash offers files.
_samegrind() {
  local current=${COMP_WORDS[COMP_CWORD]} at=$((COMP_CWORD - 1)) typed='' listed=''
  local option='' kind=words words='' options='' runs='' word i
  local summaries=(@SUMMARIES@)
  COMPREPLY=()

  # bash splits words at `=`, and replaces only what follows the last one.
  if [[ $current == = ]]; then current='' at=$COMP_CWORD; fi
  while [[ ${COMP_WORDS[at]} == = ]]; do
    ((--at))
    [[ ${COMP_WORDS[at]} == -* ]] || typed=${COMP_WORDS[at--]}=$typed
  done
  for ((i = 2; i < COMP_CWORD; ++i)); do
    [[ ${COMP_WORDS[i]} == -- ]] && break
  done
  ((i < COMP_CWORD)) || option=${COMP_WORDS[at]}

  ((COMP_CWORD == 1)) && words="${summaries[*]%%:*}" options='--help --version'
  ((COMP_CWORD == 1)) || case ${COMP_WORDS[1]} in
# @COMMANDS@
  esac

  if ((i < COMP_CWORD)); then
    if [[ $runs && $current != */* ]] && ((i + 1 == COMP_CWORD)); then
      mapfile -t COMPREPLY < <(compgen -c -- "$current")
    fi
    return
  fi
  if [[ $options && $current == -* ]]; then kind=words words=$options; fi
  if [[ $option == --report && $typed ]]; then kind='file'; fi
  case $kind in
    folder) compopt +o default -o dirnames 2>/dev/null ;;
    words)
      compopt +o default 2>/dev/null
      [[ $option == --vary && $current == *,* ]] && listed=${current%,*},
      for word in $words; do
        [[ $listed$word == "$typed$current"* ]] && COMPREPLY+=("$listed${word#"$typed"}")
      done
      [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
      ;;
  esac
}
complete -o default -F _samegrind samegrind
