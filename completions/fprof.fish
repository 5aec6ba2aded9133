# Completes fprof in fish. The program knows the candidates: see cli/main/complete.h.

function __fprof_complete
    set -l word (commandline -ct)
    # fish has taken the quotes off the earlier words.
    set -l before (commandline -opc | string replace -r '^~/' "$HOME/")
    set -l typed (string escape -- $before[2..]) "$word"
    set -l answer ($before[1] __complete (count $typed) $typed 2>/dev/null)

    switch "$answer[1]"
        case files
            # A command that has no completions of its own gets fish's files.
            complete -C "'' $word"
        case folders
            complete -C "'' $word" | string match -er '/(?:\t|$)'
        case command
            complete -C "$typed[$answer[2]..]"
        case words dumps
            printf '%s\n' $answer[2]$answer[4..]
    end
end

complete -c fprof -f -a '(__fprof_complete)'
