#include "cli/browse/terminal.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <poll.h>
#include <unistd.h>
#include <wchar.h>

#include "cli/browse/keys.h"
#include "cli/browse/rescue.h"
#include "cli/io/console.h"
#include "libfmt/text/units.h"
#include "libraw/config/environment.h"
#include "libraw/os/clock.h"

// Last, since it makes macros of words such as "lines" and "columns".
#include <term.h>

enum { ESCAPE_DELAY_MS = 50, PROGRESS_EVERY_NS = 100000000, REPLACEMENT_CHARACTER = 0xfffd };

#define INSTEAD "fprof top and fprof tree print the same figures"

static FILE *keyboard;
static SCREEN *screen;
static attr_t attributes[STYLES];

// NULL if the terminal lacks it.
static const char *capability(const char *name) {
    const char *text = tigetstr(name);
    return text == (const char *)-1 ? NULL : text;
}

bool terminal_find(struct messages *messages) {
    if (!isatty(STDOUT_FILENO))
        return fail(messages, "browse needs a terminal, and its output is not one; " INSTEAD);
    // The dump may come on standard input.
    keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
    if (!keyboard)
        return fail(messages, "browse needs a terminal, and has none to read keys from; " INSTEAD);
    const char *name = setting("TERM");
    int status;
    if (!name)
        return fail(messages, "browse needs to know the terminal: set TERM, for example to xterm");
    if (setupterm(name, STDOUT_FILENO, &status) != OK)
        return fail(messages, "browse does not know the terminal '%s'; try TERM=xterm", name);
    bool moves_cursor = capability("cup");
    del_curterm(cur_term);
    return moves_cursor ||
           fail(messages, "the terminal '%s' cannot move its cursor, as browse must; " INSTEAD,
                name);
}

static void choose_attributes(void) {
    static const struct {
        attr_t without_color, with_color;
        short foreground, background; // -1 is the terminal's own
    } looks[STYLES] = {
        [STYLE_PLAIN] = {A_NORMAL, A_NORMAL, -1, -1},
        [STYLE_TITLE] = {A_BOLD, A_BOLD, -1, -1},
        [STYLE_HEADING] = {A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_CYAN},
        [STYLE_CURSOR] = {A_REVERSE, A_REVERSE, -1, -1},
        [STYLE_HEAVY] = {A_NORMAL, A_NORMAL, COLOR_RED, -1},
        [STYLE_MATCH] = {A_BOLD | A_UNDERLINE, A_NORMAL, COLOR_BLACK, COLOR_YELLOW},
        [STYLE_WARNING] = {A_BOLD, A_BOLD, COLOR_MAGENTA, -1},
    };
    bool has_color = console_screen(stdout).has_color && has_colors() && start_color() == OK &&
                     use_default_colors() == OK;
    for (int style = 0; style < STYLES; style++) {
        attributes[style] = has_color ? looks[style].with_color : looks[style].without_color;
        if (has_color && looks[style].foreground >= 0 &&
            init_pair((short)style, looks[style].foreground, looks[style].background) == OK)
            attributes[style] |= COLOR_PAIR(style);
    }
}

static byte_array farewell;

static int add_to_farewell(int byte) {
    ARRAY_PUSH(farewell, (uint8_t)byte);
    return byte;
}

// What endwin would send, for a signal handler, which may not call it.
static void compose_farewell(void) {
    static const char *const names[] = {"sgr0", "ll", "cnorm", "rmkx", "rmcup"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (capability(names[i]))
            tputs(capability(names[i]), 1, add_to_farewell);
    rescue_set_farewell(farewell.items, farewell.count);
}

bool terminal_start(struct messages *messages) {
    // First, so that curses finds the signals taken, and adds no unsafe handlers of its own.
    rescue_arm();
    // LINES and COLUMNS would fix the size for good.
    unsetenv("LINES");
    unsetenv("COLUMNS");
    screen = newterm(NULL, stdout, keyboard);
    if (!screen) {
        rescue_disarm();
        return fail(messages, "cannot set up the terminal '%s'", setting("TERM"));
    }
    compose_farewell();
    cbreak();
    noecho();
    keypad(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    choose_attributes();
    return true;
}

void terminal_stop(void) {
    endwin();
    rescue_disarm();
    delscreen(screen);
    free(farewell.items);
    if (keyboard != stdin)
        fclose(keyboard);
}

struct canvas terminal_canvas(void) {
    return (struct canvas){(size_t)getmaxx(stdscr), (size_t)getmaxy(stdscr)};
}

static void put_piece(const struct piece_of_text *piece) {
    size_t most = strlen(piece->text) + 1;
    AUTO_FREE wchar_t *wide = allocate_zeroed(most, sizeof *wide);
    // Clean text always converts, unless the system has no UTF-8 locale.
    if (mbstowcs(wide, piece->text, most) == (size_t)-1)
        for (size_t i = 0; i < most; i++)
            wide[i] = piece->text[i] & 0x80 ? L'?' : (wchar_t)piece->text[i];
    // The layout gave one column to a character that the locale does not know.
    for (wchar_t *character = wide; *character; character++)
        if (wcwidth(*character) < 0)
            *character = REPLACEMENT_CHARACTER;
    attrset((int)attributes[piece->style]);
    mvaddwstr((int)piece->y, (int)piece->x, wide);
}

void terminal_show(const struct canvas *canvas) {
    erase();
    ARRAY_EACH(piece, canvas->pieces)
        put_piece(piece);
    refresh();
}

void terminal_show_progress(uint64_t done, uint64_t total) {
    static uint64_t next_ns;
    uint64_t now_ns = kernel_clock_ns(CLOCK_MONOTONIC);
    if (done == total || now_ns < next_ns)
        return;
    next_ns = now_ns + PROGRESS_EVERY_NS;
    attrset((int)attributes[STYLE_TITLE]);
    mvaddstr(getmaxy(stdscr) - 2, 0,
             format_short("Reading, %s", format_percent(done, total).text).text);
    clrtoeol();
    refresh();
}

static int special_key(wint_t code) {
    static const struct {
        wint_t code;
        int key;
    } keys[] = {
        {KEY_UP, PRESS_UP},         {KEY_DOWN, PRESS_DOWN},
        {KEY_LEFT, PRESS_LEFT},     {KEY_RIGHT, PRESS_RIGHT},
        {KEY_PPAGE, PRESS_PAGE_UP}, {KEY_NPAGE, PRESS_PAGE_DOWN},
        {KEY_HOME, PRESS_HOME},     {KEY_END, PRESS_END},
        {KEY_ENTER, PRESS_ENTER},   {KEY_BACKSPACE, PRESS_BACKSPACE},
        {KEY_BTAB, PRESS_TAB},
    };
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i].code == code)
            return keys[i].key;
    return PRESS_NOTHING;
}

// Reading also fails on a signal, and on bytes that are not UTF-8.
static bool has_hung_up(void) {
    struct pollfd input = {.fd = fileno(keyboard)};
    return errno == EIO || poll(&input, 1, 0) > 0;
}

int terminal_read_key(void) {
    wint_t code;
    errno = 0;
    int kind = get_wch(&code);
    if (kind == ERR)
        return has_hung_up() ? PRESS_HANGUP : PRESS_NOTHING;
    if (kind == KEY_CODE_YES)
        return special_key(code);
    if (code == CONTROL('l')) {
        clearok(curscr, true);
        return PRESS_NOTHING;
    }
    return code == '\r' ? PRESS_ENTER : code == '\b' ? PRESS_BACKSPACE : (int)code;
}
