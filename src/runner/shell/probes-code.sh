# These are the probes of `source` and `eval`, which give bash the same code with probes in it.
# Each finds its command's words in the array _warden_words_SITE, from index 2.
# shellcheck disable=SC2154,SC2178

declare -gA _warden_texts=() _warden_copies=() _warden_names=() _warden_evals=()

_warden_on_source() {
  local -n _warden_words=_warden_words_$1
  _warden_last[$1]=${_warden_words[-1]}
  local _warden_at_path=2 _warden_rest=$PATH: _warden_text _warden_reply
  [[ ${_warden_words[2]} != -- ]] || _warden_at_path=3
  local _warden_word=${_warden_words[_warden_at_path]}
  local _warden_path=$_warden_word
  while [[ $_warden_word != */* && $_warden_rest ]]; do
    if [[ -f ${_warden_rest%%:*}/$_warden_word ]]; then _warden_path=${_warden_rest%%:*}/$_warden_word && break; fi
    _warden_rest=${_warden_rest#*:}
  done
  _warden_is_unread[$1]=yes
  if [[ ! -r $_warden_path || -d $_warden_path ]]; then
    _warden_trace unsourced "site=$1" "name=$_warden_word"
  elif [[ -f $_warden_path && $_warden_path != /dev/* && $_warden_path != /proc/* ]]; then
    _warden_word=$_warden_path
    [[ $_warden_path == /* ]] || _warden_path=$PWD/$_warden_path
    # The read succeeds only if the file has a NUL, which no copy could keep.
    LC_ALL=C IFS='' builtin read -r -d '' _warden_text <"$_warden_path" && return
    if [[ ${_warden_texts[$_warden_path]} != "+$_warden_text" ]]; then
      _warden_ask source "path=$_warden_path" "code=$_warden_text" || _warden_reply=''
      _warden_texts[$_warden_path]=+$_warden_text _warden_copies[$_warden_path]=$_warden_reply
    fi
    _warden_path=${_warden_copies[$_warden_path]}
    [[ $_warden_path ]] || return
    _warden_names[$_warden_path]=$_warden_word _warden_words[_warden_at_path]=$_warden_path _warden_is_unread[$1]=''
  fi
}

_warden_on_eval() {
  local -n _warden_words=_warden_words_$1
  _warden_last[$1]=${_warden_words[-1]}
  # shellcheck disable=SC2124
  local _warden_code="${_warden_words[@]:2}" _warden_reply
  _warden_code=${_warden_code#-- }
  _warden_is_unread[$1]=''
  # A trace would show the probes, and a plain assignment needs none.
  if [[ $2 == *x* || ($_warden_code == ?*=* && $_warden_code != *[!A-Za-z0-9_=./-]*) ]]; then
    if _warden_has_hint "$_warden_code"; then _warden_is_unread[$1]=yes; fi
    return
  fi
  local _warden_key="$1 $_warden_code"
  if [[ -z ${_warden_evals[$_warden_key]+known} ]]; then
    _warden_ask eval "site=$1" "code=$_warden_code" || _warden_reply=''
    _warden_evals[$_warden_key]=$_warden_reply
  fi
  case ${_warden_evals[$_warden_key]} in
    '') _warden_is_unread[$1]=yes ;;
    '!'*) _warden_trace unparsed "site=$1" "name=${_warden_evals[$_warden_key]:1}" ;;
    *) _warden_words=("${_warden_words[@]:0:2}" "${_warden_evals[$_warden_key]:1}") ;;
  esac
}

# Code that had no probes may have set any variable.
_warden_on_ran() { if [[ ${_warden_is_unread[$1]} ]]; then _warden_find_secrets; fi; }

# Runs before a command that reads BASH_SOURCE, which names the copies. The command reads _warden_sources instead.
_warden_on_sources() {
  local _warden_path
  _warden_sources=()
  for _warden_path in "${BASH_SOURCE[@]:2}"; do _warden_sources+=("${_warden_names[$_warden_path]-$_warden_path}"); done
}
