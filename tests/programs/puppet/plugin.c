#include "puppet.h"

void plugin(void) {
    play();
}
