#include "libraw/base/messages.h"

bool fail(struct messages *messages, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!messages->error)
        messages->error = format_text_v(format, arguments);
    va_end(arguments);
    return false;
}

void warn_user(struct messages *messages, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = format_text_v(format, arguments);
    va_end(arguments);
    intern_text(&messages->warnings, text);
}

void messages_free(struct messages *messages) {
    free(messages->error);
    intern_table_free(&messages->warnings);
    messages->error = NULL;
}
