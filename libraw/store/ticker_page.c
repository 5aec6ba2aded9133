#include "libraw/store/ticker_page.h"

enum clock_source clock_source_choose(void) {
    struct settings settings = {0};
    const struct setting_spec *spec = &setting_specs[SETTING_CLOCK_SOURCE];
    if (setting(spec->variable))
        spec->parse(setting(spec->variable), &settings);
    return clock_source_for(settings.clock_source);
}
