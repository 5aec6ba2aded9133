#include "libraw/config/quote.h"

#include "libraw/format/packer.h"

static bool needs_quotes(const char *word) {
    for (const char *at = word; *at; at++)
        if (strchr(" \t\n\"'\\$`&|;<>()*?[]#~!{}", *at))
            return true;
    return !*word;
}

void quote_command(char *command, size_t capacity, const char *words, size_t words_size) {
    size_t used = strlen(command);
    struct packer text = packer_over(command + used, capacity - used - 1);
    for (const char *word = words; word < words + words_size; word += strlen(word) + 1) {
        const char *quote = needs_quotes(word) ? "'" : "";
        pack_text(&text, used || word > words ? " " : "");
        pack_text(&text, quote);
        for (const char *at = word; *at; at++) {
            if (*at == '\'')
                pack_text(&text, "'\\'");
            pack_byte(&text, (uint8_t)*at);
        }
        pack_text(&text, quote);
    }
    *text.at = 0;
}
