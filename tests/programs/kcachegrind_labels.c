// Preloaded into kcachegrind: echoes each label, since the total appears only in its status bar.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

// QLabel::setText(const QString &)
void _ZN6QLabel7setTextERK7QString(void *label, const void *text) {
    void (*set_text)(void *, const void *) = dlsym(RTLD_NEXT, __func__);
    const unsigned short *(*utf16)(const void *) = dlsym(RTLD_DEFAULT, "_ZNK7QString5utf16Ev");
    char line[512];
    int length = 0;
    for (const unsigned short *unit = utf16(text); *unit && length < (int)sizeof line; unit++)
        line[length++] = (char)(*unit < 128 ? *unit : '?');
    fprintf(stderr, "LABEL %.*s\n", length, line);
    set_text(label, text);
}
