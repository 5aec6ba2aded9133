# shellcheck shell=bash
# Completes fprof in bash. The program knows the candidates: see cli/main/complete.h.

# Sets REPLY to $1, escaped for the quote that is open at the end of $2, if any.
_fprof_escape() {
    case $2 in
    *\') REPLY=${1//\'/\'\\\'\'} ;;
    *\")
        REPLY=${1//\\/\\\\}
        REPLY=${REPLY//\"/\\\"}
        REPLY=${REPLY//\$/\\\$}
        REPLY=${REPLY//\`/\\\`}
        REPLY=${REPLY//\!/\"\\\!\"}
        ;;
    *)
        printf -v REPLY %q "$1"
        REPLY=${1:+$REPLY}
        ;;
    esac
}

_fprof() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword REPLY answer line
    _init_completion -n =: || return

    # Readline replaces only what follows the last colon, equals sign or open quote.
    local replaced=${2-$cur}
    local kept=${cur%"$replaced"}
    # Candidates that part at two escaped characters leave half an escape on the line.
    if [[ $replaced =~ (^|[^\\])(\\\\)*\\$ && $kept != *\' ]]; then
        replaced=${replaced%\\}
    fi
    words[cword]=$kept$replaced

    mapfile -t answer < <("${words[0]/#\~\//$HOME/}" __complete "$cword" "${words[@]:1}" 2>/dev/null)
    case ${answer[0]-} in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    command)
        # COMP_WORDS has more words before the command: it splits --clock=sampled in three.
        local before offset
        printf -v before %s "${words[@]:0:answer[1]}"
        for ((offset = 0; offset < COMP_CWORD && ${#before}; offset++)); do
            before=${before:${#COMP_WORDS[offset]}}
        done
        _command_offset "$offset"
        ;;
    words | dumps)
        for line in "${answer[@]:3}"; do
            line=${line%$'\t'*}
            if [[ ${answer[0]} == dumps ]]; then
                # Readline escapes file names itself, and marks the folders.
                compopt -o filenames
                line=${line%/}
                COMPREPLY+=("${line#"${kept%[\'\"]}"}")
            else
                _fprof_escape "${line#"${answer[2]}"}" "$kept"
                COMPREPLY+=("$replaced$REPLY")
            fi
        done
        ;;
    esac
}

complete -F _fprof fprof
