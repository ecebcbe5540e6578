#compdef samegrind

# Offers the words. One that ends in `=` is followed by a file.
_samegrind_words() {
  local -a offered=("$@")
  if [[ $offered[1] != *= ]]; then
    compadd -a offered
  elif compset -P 1 '*='; then
    _files
  else
    compadd -S '' -a offered
  fi
}

local runs dashes
local -a specs summaries=(@SUMMARIES@)
if (( CURRENT == 2 )); then
  _describe command summaries || compadd -- --help --version
  return
fi
shift words
(( CURRENT-- ))
case $words[1] in
# @COMMANDS@
esac

dashes=${words[(ie)--]}
if [[ -n $runs ]] && (( dashes < CURRENT )); then
  shift $dashes words
  (( CURRENT -= dashes ))
  _normal
else
  _arguments -S $specs '--help[Show the options]'
fi
