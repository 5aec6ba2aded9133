#include "libfmt/text/text.h"

#include <stdbool.h>
#include <string.h>
#include <wchar.h>

#define ELLIPSIS "…"
#define NOT_A_CHARACTER (-1)

// Reads one character, or one byte that is none.
static int next_character(const char **text) {
    if ((unsigned char)**text < 0x80)
        return *(*text)++;
    wchar_t character;
    size_t size = mbrtowc(&character, *text, strnlen(*text, 4), &(mbstate_t){0});
    bool is_valid =
        size <= 4 && character <= 0x10ffff && (character < 0xd800 || character > 0xdfff);
    *text += is_valid ? size : 1;
    return is_valid ? (int)character : NOT_A_CHARACTER;
}

// Line separators and changes of direction act on a terminal too; U+FFFE and U+FFFF break XML.
static bool is_control(int character) {
    return character < ' ' || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069) || character == 0xfffe ||
           character == 0xffff;
}

// Writes the replacement for a character and returns its end, or returns NULL to keep it.
typedef char *replacer(char *to, int character, const char *bytes, size_t size);

static char *replace(const char *text, replacer *replacement, const char *quote) {
    enum { MAX_GROWTH = 6 };
    char *copy = allocate_zeroed(MAX_GROWTH * strlen(text) + 3, 1), *to = stpcpy(copy, quote);
    while (*text) {
        // Nearly all text is of characters that no replacer changes.
        if (*text >= ' ' && *text <= '~' && *text != '"' && *text != '\\') {
            *to++ = *text++;
            continue;
        }
        const char *start = text;
        int character = next_character(&text);
        size_t size = (size_t)(text - start);
        to = replacement(to, character, start, size) ?: mempcpy(to, start, size);
    }
    return reallocate(copy, (size_t)(stpcpy(to, quote) - copy) + 1, 1);
}

static char *escape_control(char *to, int character, const char *bytes, size_t size) {
    if (!is_control(character))
        return NULL;
    for (size_t i = 0; i < size; i++)
        to += sprintf(to, "\\x%02x", (unsigned char)bytes[i]);
    return to;
}

static char *mend_invalid(char *to, int character, const char *bytes, size_t size) {
    (void)bytes, (void)size;
    return character == NOT_A_CHARACTER ? stpcpy(to, "\ufffd") : NULL;
}

static char *escape_json(char *to, int character, const char *bytes, size_t size) {
    if (character == '"' || character == '\\')
        return to + sprintf(to, "\\%c", character);
    if (character != NOT_A_CHARACTER && is_control(character))
        return to + sprintf(to, "\\u%04x", (unsigned)character);
    return mend_invalid(to, character, bytes, size);
}

char *text_clean(const char *text) {
    return replace(text, escape_control, "");
}

char *text_valid(const char *text) {
    return replace(text, mend_invalid, "");
}

char *text_json(const char *text) {
    return text ? replace(text, escape_json, "\"") : copy_text("null");
}

void text_put_json(FILE *out, const char *text) {
    AUTO_FREE char *json = text_json(text);
    fputs(json, out);
}

void text_put_xml(FILE *out, const char *clean_text) {
    for (const char *at = clean_text; *at; at++) {
        if (strchr("<>&\"'", *at))
            fprintf(out, "&#%d;", *at);
        else
            putc(*at, out);
    }
}

static size_t next_width(const char **text) {
    int character = next_character(text);
    int width = character < 0x80 ? 1 : wcwidth((wchar_t)character);
    return width < 0 ? 1 : (size_t)width;
}

size_t text_width(const char *text) {
    size_t width = 0;
    while (*text)
        width += next_width(&text);
    return width;
}

size_t text_put_end(FILE *out, const char *text, size_t width) {
    size_t left = text_width(text);
    bool is_cut = left > width;
    while (is_cut && *text && left + 1 > width)
        left -= next_width(&text);
    fputs(is_cut ? ELLIPSIS : "", out);
    fputs(text, out);
    return left + is_cut;
}

size_t text_put_start(FILE *out, const char *text, size_t width) {
    bool is_cut = text_width(text) > width;
    size_t used = is_cut;
    const char *end = text;
    for (const char *next = end; *next; end = next) {
        size_t more = next_width(&next);
        if (used + more > width)
            break;
        used += more;
    }
    fprintf(out, "%.*s%s", (int)(end - text), text, is_cut ? ELLIPSIS : "");
    return used;
}

void text_put_wrapped(FILE *out, const char *text, size_t width, size_t indent) {
    for (size_t column = indent; *text;) {
        AUTO_FREE char *word = checked(strndup(text, strcspn(text, " ")));
        if (column > indent && column + 1 + text_width(word) > width) {
            fprintf(out, "\n%*s", (int)indent, "");
            column = indent;
        }
        fprintf(out, "%s%s", column > indent ? " " : "", word);
        column += (column > indent) + text_width(word);
        text += strlen(word);
        text += *text == ' ';
    }
    putc('\n', out);
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
